"""Calendar periods and their labels.

Arithmetic is on the wall clock of the moment's own zone, so a day stays a calendar day across DST. A period
that the calendar cannot hold raises `ValueError` or `OverflowError`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

from memstream.language.lexicon import table

DAY = timedelta(days=1)
WEEK = timedelta(weeks=1)
_SATURDAY = 5
_MULTIPLES = {"fortnight": (2, "week"), "decade": (10, "year")}
_FRACTIONS = {
    "year": (12, "month"),
    "month": (30, "day"),
    "week": (7, "day"),
    "day": (24, "hour"),
    "hour": (60, "minute"),
}
# 29 February can be eight years from the next one.
_LEAP_GAP = 8


@dataclass(frozen=True, slots=True)
class Period:
    start: datetime
    end: datetime
    label: str
    grain: str
    relative: bool = True
    yearless: bool = False


def day_label(moment: datetime) -> str:
    """The day as in "9 March 2021", whatever the locale."""
    return f"{moment.day} {_month_label(moment)}"


def _month_label(moment: datetime) -> str:
    return f"{table('time')['months'][moment.month - 1].split()[0].title()} {moment.year}"


def midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)


def existing(moment: datetime) -> datetime:
    """The same instant, at a wall time that DST does not skip."""
    return moment.astimezone(UTC).astimezone(moment.tzinfo)


def day(moment: datetime) -> Period:
    start = midnight(moment)
    return Period(start, start + DAY, day_label(start), "day")


def week_from(start: datetime) -> Period:
    return Period(start, start + WEEK, f"week of {day_label(start)}", "week")


def week(moment: datetime) -> Period:
    return week_from(midnight(moment) - moment.weekday() * DAY)


def weekend(moment: datetime) -> Period:
    """The weekend that closes the moment's week."""
    start = week(moment).start + _SATURDAY * DAY
    return Period(start, start + 2 * DAY, f"weekend of {day_label(start)}", "weekend")


def month(moment: datetime) -> Period:
    start = midnight(moment).replace(day=1)
    return Period(start, start + relativedelta(months=1), _month_label(start), "month")


def season(start: datetime, name: str) -> Period:
    end = start + relativedelta(months=3)
    years = f"{start.year}" if end.year == start.year else f"{start.year}-{end.year % 100:02}"
    return Period(start, end, f"{name} {years}", "season")


def year(moment: datetime) -> Period:
    start = midnight(moment).replace(month=1, day=1)
    return Period(start, start.replace(year=start.year + 1), str(start.year), "year")


def clock(moment: datetime, minutes: int) -> Period:
    start = existing(moment.replace(second=0, microsecond=0))
    end = (start + timedelta(minutes=minutes)).replace(fold=start.fold)
    return Period(start, end, f"{day_label(start)}, {start.hour:02}:{start.minute:02}", "clock")


def hours_of(whole: Period, first: int, last: int) -> Period:
    start = whole.start
    return replace(whole, start=start + timedelta(hours=first), end=start + timedelta(hours=last))


def third_of(whole: Period, index: int) -> Period:
    if whole.grain == "month":
        cuts = [whole.start + 10 * DAY, whole.start + 20 * DAY]
    elif whole.grain == "week":
        cuts = [whole.start + 2 * DAY, whole.start + 4 * DAY]
    else:
        months = 4 if whole.grain == "year" else 1
        cuts = [whole.start + relativedelta(months=months * n) for n in (1, 2)]
    edges = [whole.start, *cuts, whole.end]
    label = f"{('early', 'mid', 'late')[index]} {whole.label}"
    return replace(whole, start=edges[index], end=edges[index + 1], label=label, grain="part")


def step(moment: datetime, unit: str, count: float) -> Period:
    """The calendar unit `count` units from the moment. A fraction is counted in the next smaller unit."""
    if unit in _MULTIPLES or (count % 1 and unit in _FRACTIONS):
        factor, smaller = _MULTIPLES.get(unit) or _FRACTIONS[unit]
        return step(moment, smaller, count * factor if unit in _MULTIPLES else round(count * factor))
    whole = round(count)
    if unit in ("hour", "minute"):
        minutes = 60 if unit == "hour" else 1
        instant = moment.astimezone(UTC) + timedelta(minutes=minutes * whole)
        return clock(instant.astimezone(moment.tzinfo), minutes)
    if unit == "day":
        return day(moment + whole * DAY)
    if unit == "month":
        return month(moment + relativedelta(months=whole))
    if unit == "year":
        return year(moment + relativedelta(years=whole))
    return (week if unit == "week" else weekend)(moment + whole * WEEK)


def rolled_back(moment: datetime, unit: str, count: float) -> Period:
    """Where a stretch such as "the past month" begins: a month ago to the day, not on the first."""
    factor, unit = _MULTIPLES.get(unit, (1, unit))
    count *= factor
    if unit in ("month", "year"):
        return day(moment - relativedelta(months=round(count * (12 if unit == "year" else 1))))
    return day(moment - count * WEEK) if unit in ("week", "weekend") else step(moment, unit, -count)


def weekday_beside(moment: datetime, weekday: int, direction: int) -> Period:
    """The nearest such weekday before (-1) or after (1) the moment's own day."""
    distance = (direction * (weekday - moment.weekday())) % 7 or 7
    return day(moment + direction * distance * DAY)


def occurrences(build: Callable[[int], Period], around: int) -> list[Period]:
    """What `build` gives for the numbers near `around`, less those that the calendar lacks."""
    found: list[Period] = []
    for reach in (2, _LEAP_GAP):
        found.clear()
        for number in range(around - reach, around + reach + 1):
            try:
                found.append(build(number))
            except (ValueError, OverflowError):
                continue
        if len(found) > 2 * reach:
            break
    return found


def nearest(periods: Iterable[Period], moment: datetime, direction: int, *, current: bool = True) -> Period:
    """The closest period behind (-1), ahead (1) or either side (0); `current` admits the one under way."""

    def admitted(period: Period) -> bool:
        if period.start <= moment < period.end:
            return current
        return direction == 0 or (period.start > moment) == (direction > 0)

    return min(filter(admitted, periods), key=lambda period: max(period.start - moment, moment - period.end))
