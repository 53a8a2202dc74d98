"""Reads times as files spell them, and learns from all of them whether the day or the month comes first."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from dateutil import parser

from memstream.errors import InvalidInputError
from memstream.importers.options import DateOrder
from memstream.importers.spelling import quoted, tidy

_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_SPREADSHEET_DAYS = (30_000, 80_000)
_FILLERS = (datetime(2004, 1, 1), datetime(2008, 3, 2))  # noqa: DTZ001
_LONGEST = 100

_MORNING = ("上午", "早上", "凌晨", "清晨", "午前", "오전", "ص", "vorm.", "ÖÖ", "π.μ.", "SA")
_AFTERNOON = ("下午", "晚上", "傍晚", "中午", "午後", "오후", "م", "nachm.", "ÖS", "μ.μ.", "CH")
HALF_DAY = "|".join([r"[AaPp]\.? ?[Mm]\b\.?", *map(re.escape, _MORNING + _AFTERNOON)])
_HALF_DAY = re.compile(rf"(?<![A-Za-z])(?:{HALF_DAY})(?![A-Za-z])")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_OFFSET = r"[+-]\d\d(?::?\d\d)?"
_ISO = re.compile(rf"\d{{4}}-?\d\d-?\d\d[T ]\d\d:?\d\d(?::?\d\d(?:[.,]\d+)?)?(?:Z|{_OFFSET})?")
_CLOCK_ALONE = re.compile(rf"\D{{0,6}}\d{{1,2}}(?:[:.h]\d\d(?:[:.]\d\d(?:[.,]\d+)?)?| ?(?=[AaPp]))\D*(?:{_OFFSET})?")
_MONTH_NAME = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_NUMERIC_DATE = re.compile(r"(?<![\d:])(\d{1,4})([-/.年]) ?(\d{1,2})(?:\2|月) ?(\d{4}|\d{1,2})(?![\d:])[.日]?")
_CLOCK = re.compile(r"(?<![\d+.:-])(\d{1,2})[:.h](\d\d)(?:[:.](\d\d)([.,]\d+)?)?(?!\d)")
_FILLER_WORDS = re.compile(r"\b(?:at|um|à|às|klo|kl|Uhr)\b\.?|[,،]|\(.*\)|(?<!\S)-(?!\S)")
# dateutil reads GMT+1 as POSIX does, an hour behind; and refuses a zone's name after its offset.
_NAME_BESIDE_OFFSET = re.compile(r"(?:UTC|GMT) ?(?=[+-]\d)|(?<=[+-]\d{4}) [A-Z]{3,5}$")
_ZONE_NAME = re.compile(r"\[?\b([A-Z][a-z]+(?:/[\w+-]+)+)\]?$")
# Only abbreviations with one meaning: CST, IST and BST each have several.
_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_HOURS |= {"KST": 9, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


@dataclass(slots=True)
class _Case:
    """What the dates so far say about one order."""

    refuted_by: str | None = None
    first: date = date.max
    last: date = date.min
    previous: date = date.min
    steps_back: int = 0

    def add(self, day: date, is_sequence: bool) -> None:
        self.first, self.last = min(self.first, day), max(self.last, day)
        # Flying west can set a phone back by a day.
        self.steps_back += is_sequence and (self.previous - day).days > 1
        self.previous = day


class Calendar:
    """Without an `order` it reads by the likeliest so far. Ask `order_to_reread` once all has been read."""

    def __init__(self, order: DateOrder | None, zone: str | None) -> None:
        self.order = order
        self._zone = zone
        self._cases = {order: _Case() for order in _ORDERS}
        self._used: set[DateOrder] = set()
        self._doubt: str | None = None
        self._has_slashes = False
        self._source = ""

    def read(self, value: object, place: str, *, is_sequence: bool = False) -> datetime:
        """`is_sequence` says that the file is written oldest first. Raises `InvalidInputError`."""
        try:
            moment = self._read(value, place, is_sequence)
        except InvalidInputError:
            raise
        except (ValueError, ArithmeticError, LookupError, OSError):
            moment = None
        if moment is None or not 1000 <= moment.year <= 9000:
            raise InvalidInputError(f"{quoted(value)} is not a readable time, such as 2026-03-10 09:00")
        return moment

    def next_file(self, source: str) -> None:
        self._source = source
        for case in self._cases.values():
            case.previous = date.min

    def order_to_reread(self) -> DateOrder | None:
        """Settles `order`, and returns it if some date was read by another. Raises if the dates leave it open."""
        if self.order or not self._used:
            return None
        self.order = self._settled()
        return self.order if self._used != {self.order} else None

    def _settled(self) -> DateOrder:
        cases = {order: case for order, case in self._cases.items() if not case.refuted_by}
        usual = {order: case for order, case in cases.items() if order != "ymd"}
        if not usual:
            raise InvalidInputError(
                f"the dates follow no one order: {self._cases['dmy'].refuted_by} is not day first, and "
                f"{self._cases['mdy'].refuted_by} is not month first. Correct them, or pass --date-order"
            )
        if not self._has_slashes and "dmy" in usual:
            usual.pop("mdy", None)  # No country writes the month first with dots.
        in_sequence = {order: case for order, case in usual.items() if not case.steps_back} or usual
        left: list[DateOrder] = list(in_sequence)
        # Most dates with a short year also read year first, so that counts only if it draws them closer together.
        if (rival := cases.get("ymd")) and all(
            rival.last - rival.first < case.last - case.first for case in in_sequence.values()
        ):
            left.append("ymd")
        elif not self._doubt:
            return left[0]
        if len(left) > 1:
            choices = " or ".join(f"--date-order {order}" for order in left)
            example = self._doubt or "the file"
            raise InvalidInputError(f"no date shows whether the day comes first in {example}: pass {choices}")
        return left[0]

    def _read(self, value: object, place: str, is_sequence: bool) -> datetime | None:
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            return None
        if not isinstance(value, str):
            return _from_number(value)
        if len(value) > _LONGEST:
            return None
        text = _plain(value)
        if _NUMBER.fullmatch(text):
            number = int(text) if text.isdecimal() else float(text.replace(",", "."))
            if _SPREADSHEET_DAYS[0] < number < _SPREADSHEET_DAYS[1]:
                return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
            return _from_number(number)
        if _ISO.fullmatch(text):
            return datetime.fromisoformat(text)
        if named := _ZONE_NAME.search(text):
            moment = self._read(text[: named.start()], place, is_sequence)
            return moment and (moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(named[1])))
        if found := _NUMERIC_DATE.search(text):
            # The clock first, so that a value which is no time does not count as evidence.
            clock = _clock(f"{text[: found.start()]} {text[found.end() :].removeprefix('T')}")
            day = self._day(found, place, is_sequence)
            moment = datetime.combine(day, clock) if day else None
        elif not _MONTH_NAME.search(text):
            return None
        else:
            moment = _parsed(text, _FILLERS[0])
            # dateutil fills in a missing year, month or day without a word.
            if moment.date() != _parsed(text, _FILLERS[1]).date():
                return None
        return self._in_own_zone(moment) if moment else None

    def _day(self, found: re.Match[str], place: str, is_sequence: bool) -> date | None:
        parts = found[1], found[3], found[4]
        if len(parts[0]) > 2 or found[2] == "年":
            return _dated(parts, "ymd")
        if self.order:
            if not (day := _dated(parts, self.order)):
                raise InvalidInputError(f"{quoted(found[0])} is not a date in the order {self.order}")
            return day
        days = {order: day for order in _ORDERS if (day := _dated(parts, order))}
        if not days or ("dmy" not in days and "mdy" not in days and self._cases["ymd"].refuted_by):
            return None
        example = f"{found[0]} ({self._source}{place})"
        for order, case in self._cases.items():
            if order in days:
                case.add(days[order], is_sequence)
            else:
                case.refuted_by = case.refuted_by or example
        self._has_slashes |= found[2] != "."
        if days.get("dmy") != days.get("mdy"):
            self._doubt = self._doubt or example
        chosen = min(days, key=lambda order: bool(self._cases[order].refuted_by))
        self._used.add(chosen)
        return days[chosen]

    def _in_own_zone(self, moment: datetime) -> datetime:
        """An abbreviation with several meanings is good only if it is that of --timezone."""
        if not isinstance(moment.tzinfo, _Unknown):
            return moment
        own = moment.replace(tzinfo=ZoneInfo(self._zone or "UTC"))
        for fold in (0, 1):
            if own.replace(fold=fold).tzname() == moment.tzinfo.name:
                return own.replace(fold=fold)
        raise InvalidInputError(f"the zone {moment.tzinfo.name} is unknown or has several meanings; pass --timezone")


class _Unknown(tzinfo):
    def __init__(self, name: str) -> None:
        self.name = name

    def utcoffset(self, _: datetime | None) -> timedelta:
        return timedelta()

    def dst(self, _: datetime | None) -> None:
        return None

    def tzname(self, _: datetime | None) -> str:
        return self.name


def is_clock(value: object) -> bool:
    """Whether this is a time of day with no date."""
    return isinstance(value, str) and bool(_CLOCK_ALONE.fullmatch(value.strip()))


def _parsed(text: str, filler: datetime) -> datetime:
    half = ""
    if found := _HALF_DAY.search(text):
        half = " AM" if found[0] in _MORNING or found[0][0] in "Aa" else " PM"
        text = f"{text[: found.start()]} {'' if _CLOCK.search(text) else half} {text[found.end() :]}"
    text = _CLOCK.sub(lambda clock: f"{clock[1]}:{clock[2]}:{clock[3] or '00'}{clock[4] or ''}{half}", text, 1)
    text = _NAME_BESIDE_OFFSET.sub("", _FILLER_WORDS.sub(" ", text).strip())
    return parser.parse(text, default=filler, tzinfos=_zone_of)


@lru_cache(maxsize=4096)
def _clock(text: str) -> time:
    return _parsed(f"2000-01-01 {text}", _FILLERS[0]).timetz()


def _zone_of(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name is None:
        return None
    return timezone(timedelta(hours=_HOURS[name])) if name in _HOURS else _Unknown(name)


def _plain(text: str) -> str:
    text = tidy(text)
    if text.isascii():
        return text
    return "".join(str(unicodedata.decimal(char, char)) for char in unicodedata.normalize("NFKC", text))


def _dated(parts: tuple[str, ...], order: DateOrder) -> date | None:
    named = dict(zip(order, parts, strict=True))
    if len(named["y"]) not in (2, 4) or len(named["d"]) > 2:
        return None
    year = int(named["y"])
    if len(named["y"]) == 2:
        year += 2000 if year < 70 else 1900
    try:
        return date(year, int(named["m"]), int(named["d"]))
    except ValueError:
        return None


def _from_number(number: float) -> datetime | None:
    if re.fullmatch(r"(19|20)\d{6}(\d{6})?", digits := str(number)):
        return datetime.strptime(digits.ljust(14, "0"), "%Y%m%d%H%M%S")  # noqa: DTZ007
    # Seconds, or their thousandths, millionths or billionths: each covers 1973 to 2286 and no other's range.
    for unit in (1, 10**3, 10**6, 10**9):
        if 1e8 <= number / unit < 1e10:
            return _EPOCH + timedelta(seconds=number / unit)
    return None
