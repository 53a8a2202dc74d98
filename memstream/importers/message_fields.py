"""Makes records of the fields of a JSON message or of a table's row."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memstream.errors import InvalidInputError
from memstream.importers.fields import ROLES
from memstream.importers.identity import within
from memstream.importers.reading import NO_TEXT, Reading, Record, Role, Skip
from memstream.importers.spelling import key_of, person_of, quoted, tidy
from memstream.importers.times import is_clock

_MISSING = frozenset(("", "NaN", "nan", "NaT", "NULL", "null", "None", "N/A", "n/a", "#N/A", "NA", "\\N", "-"))
_TEXT_PARTS = ("text", "inputtext", "outputtext")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")
_WHOLE = re.compile(r"(\d+)[.,]0")
_ALSO_NAMES = ("Ai", "Bing")
_COUNTER_DIGITS = 6


@dataclass(frozen=True, slots=True)
class Setting:
    """Whose a message or a whole conversation is, and where it took place."""

    session_id: str | None
    agent_id: str | None
    user_id: str | None = None
    account: tuple[str, str] | None = None


def setting_of(fields: Mapping[str, Any], outer: Setting) -> Setting:
    """`fields["account"]` is a column's name and its value."""
    column, account = fields.get("account", ("", None))
    return Setting(
        identifier(fields.get("session"), "session") or outer.session_id,
        identifier(fields.get("agent"), "agent") or outer.agent_id,
        identifier(fields.get("user"), "user") or outer.user_id,
        (column, str(account).strip()) if isinstance(account, str | int) and _is_given(account) else outer.account,
    )


def time_of(fields: Mapping[str, Any], place: str, reading: Reading) -> datetime | None:
    time, day = (value if _is_given(value := fields.get(name)) else None for name in ("time", "date"))
    if day is None and is_clock(time) and ":" in str(time):
        raise InvalidInputError(
            f"the time {quoted(time)} has no date; name its column with --column date=NAME, or leave the times aside "
            "with --column time="
        )
    if day is not None and is_clock(time):
        midnight = reading.calendar.read(day, place)
        return reading.calendar.read(f"{midnight:%Y-%m-%d} {time}", place)
    value = day if time is None else time
    return None if value is None else reading.calendar.read(value, place)


def records_of(fields: Mapping[str, Any], place: str, outer: Setting, reading: Reading) -> list[Record | Skip]:
    """A message, and the reply if it stands beside it. An `id` is empty if the file has none.

    Raises `InvalidInputError` for a bad message.
    """
    role, name = _speaker(fields, reading)
    if role != "user" and role != "assistant":
        return [Skip(f"{role} messages are not remembered")]
    if role == "user" and "text" not in fields:
        raise InvalidInputError("a user message needs `content`")
    sides: list[tuple[Role, str | None, object, str]] = [
        ("user" if role == "user" else "assistant", name, fields.get("text"), "")
    ]
    if _is_given(fields.get("reply")):
        sides.append(("assistant", None, fields["reply"], "/reply"))
    setting, said_at = setting_of(fields, outer), time_of(fields, place, reading)
    own_id = identifier(fields.get("id"), "id") or ""
    if own_id.isdecimal() and len(own_id) <= _COUNTER_DIGITS:
        own_id = within(setting.session_id, own_id)
    return [
        Record(
            place,
            own_id and own_id + suffix,
            side,
            text,
            said_at,
            speaker,
            setting.session_id,
            setting.agent_id,
            setting.user_id,
            account=setting.account,
        )
        if (text := tidy("\n".join(_texts(content))))
        else NO_TEXT
        for side, speaker, content, suffix in sides
    ]


def identifier(value: object, field: str) -> str | None:
    if not _is_given(value):
        return None
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InvalidInputError(f"the {field} is neither text nor a number")
    text = tidy(str(value))
    if _ROUNDED.fullmatch(text):
        raise InvalidInputError(f"the {field} {quoted(text)} was rounded by a spreadsheet; export that column as text")
    # Data frames write 12.0 in a column that has gaps.
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text or None


def _is_given(value: object) -> bool:
    return value is not None and not (isinstance(value, str) and value.strip() in _MISSING)


def _speaker(fields: Mapping[str, Any], reading: Reading) -> tuple[str, str | None]:
    role, name = fields.get("role"), fields.get("name")
    if isinstance(name, dict):
        person = {key_of(key): value for key, value in name.items()}
        role, name = role or person.get("role"), person.get("name") or person.get("username") or person.get("id")
    name = identifier(name, "name")
    if (role := identifier(role, "role")) is None:
        if name is None and "role" in fields:
            raise InvalidInputError("the message has neither a role nor a speaker")
        if name is None or name in _ALSO_NAMES or key_of(name) not in ROLES:
            return "user", name
        role, name = name, None
    options = reading.options
    if person_of(role) in map(person_of, options.me + options.assistants):
        return "user", role  # `ownership` knows the speaker by this name.
    if known := ROLES.get(key_of(role)):
        return known, name
    raise InvalidInputError(
        f"the role {quoted(role)} is unknown; say who that is with --me or --assistant, or read the roles as speakers' "
        "names with --column name=role"
    )


def _texts(content: object) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, list):
        for part in content:
            yield from _texts(part)
    elif isinstance(content, dict):
        part = {key_of(key): value for key, value in content.items()}
        if key_of(str(part.get("type", "text"))) not in _TEXT_PARTS or part.get("thought") is True:
            return
        if "text" not in part and "parts" not in part and "value" not in part and "type" in part:
            raise InvalidInputError("a part of the type text has no `text`")
        yield from _texts(part.get("text") or part.get("parts") or part.get("value"))
    elif isinstance(content, int | float) and not isinstance(content, bool):
        yield str(content)
