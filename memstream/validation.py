"""Field types that every way in shares, and the wording of their errors."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, tzinfo
from typing import Annotated, Any, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    JsonValue,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from memstream.errors import InvalidInputError

# What the formats can hold. The settings' own limits lie within these.
MAX_TEXT_CHARS = 500_000
MAX_METADATA_BYTES = 16_384
MAX_ID_CHARS = 512
_MAX_METADATA_DEPTH = 32  # Well within what the parsers of events and rows read back.
_SURROGATE = re.compile("[\ud800-\udfff]")
_EPOCH_DIGITS = 9  # Fewer digits are more likely a year or 20250309 than seconds since 1970.

Model = TypeVar("Model", bound=BaseModel)


def explain(error: ValidationError) -> str:
    """Names each bad field and its cause. Never quotes the value, which may be private."""
    causes = [
        f"{'.'.join(map(str, item['loc'])) or 'request'}: {item['msg'].removeprefix('Value error, ')}"
        for item in error.errors()[:3]
    ]
    return repair_text("; ".join(causes))[:1000]


def validate(model: type[Model], /, **values: object) -> Model:
    """Builds a model, or raises `InvalidInputError`."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InvalidInputError(explain(error)) from None


def repair_text(text: str) -> str:
    """Joins surrogate pairs and replaces lone surrogates, which no store or model accepts, with U+FFFD."""
    if not _SURROGATE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def localise(moment: datetime, timezone: str | None) -> datetime:
    """The moment in the IANA zone if one is given, else at its own offset, else in UTC."""
    zone: tzinfo | None = ZoneInfo(timezone) if timezone else None
    if moment.tzinfo is None:
        return moment.replace(tzinfo=zone or UTC)
    return moment.astimezone(zone) if zone else moment


def json_size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode())


def listed(value: object) -> object:
    """Lets one string stand for a list of one."""
    return [value] if isinstance(value, str) else value


def _repaired(value: object) -> object:
    return repair_text(value) if isinstance(value, str) else value


def _whole(value: object) -> object:
    if isinstance(value, str) and _SURROGATE.search(value):
        raise ValueError("holds a lone surrogate, which is not valid Unicode")
    return value


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("is not an IANA time zone, such as Europe/Lisbon") from None
    return name


def _moment(value: object, read: ValidatorFunctionWrapHandler) -> datetime:
    unreadable = ValueError("is not a readable time; use ISO 8601, such as 2026-03-10T09:00:00+00:00")
    if isinstance(value, str):
        value = value.strip()
        if re.fullmatch(rf"-?\d{{1,{_EPOCH_DIGITS - 1}}}(\.\d*)?", value):
            raise unreadable
    elif isinstance(value, int | float) and abs(value) < 10 ** (_EPOCH_DIGITS - 1):
        raise unreadable
    elif isinstance(value, date) and not isinstance(value, datetime):
        value = datetime.combine(value, time())
    try:
        moment: datetime = read(value)
    except ValidationError:
        raise unreadable from None
    if not 1000 <= moment.year <= 9000:
        raise ValueError("is outside the years 1000 to 9000")
    return moment


def _depth(value: object) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list) else 0


def _storable(metadata: dict[str, Any]) -> dict[str, Any]:
    if _depth(metadata) > _MAX_METADATA_DEPTH:
        raise ValueError(f"is nested past the limit of {_MAX_METADATA_DEPTH} levels")
    try:
        json.dumps(metadata, allow_nan=False, ensure_ascii=False).encode()
    except ValueError:
        raise ValueError("must be JSON, without NaN, infinities or lone surrogates") from None
    return metadata


def _keywords(value: object) -> object:
    if isinstance(value, Mapping) and not all(isinstance(key, str) for key in value):
        raise ValueError("keys must be strings")
    return value


# For a field whose model has its own `__init__`, to which pydantic passes a mapping as keywords unchecked.
KEYWORDS = BeforeValidator(_keywords)
Id = Annotated[str, Field(strict=True, min_length=1, max_length=MAX_ID_CHARS), BeforeValidator(_whole)]
Text = Annotated[str, Field(strict=True), BeforeValidator(_repaired)]
Zone = Annotated[str, Field(strict=True, max_length=64), AfterValidator(_zone)]
Moment = Annotated[datetime, WrapValidator(_moment)]
Metadata = Annotated[dict[str, JsonValue], AfterValidator(_storable)]
