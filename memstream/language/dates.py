"""Resolves the time expressions in a text against the moment it was said.

A rule returns None when its words are not a time here, which leaves them to other rules. It raises when they
are a time that cannot be resolved, which hides them: "31 February 2021" is not read as "February 2021".
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from memstream.language import periods
from memstream.language.date_phrases import FUTURE, PAST, UNKNOWN, Phrase, among, find_phrases, meanings
from memstream.language.periods import DAY, WEEK, Period, day_label

__all__ = ["TimeMention", "day_label", "find_times"]

_YEARS = range(1000, 2201)
_NEAR = 6 * WEEK


@dataclass(frozen=True, slots=True)
class TimeMention:
    span: tuple[int, int]
    """Character offsets of the expression, without a leading preposition."""
    start: datetime
    """Aware, in the anchor's zone. The period meant is [start, end)."""
    end: datetime
    label: str
    """Absolute and short, at the grain that was said."""
    relative: bool
    """The text alone does not give the full date."""
    yearless: bool
    """A month, a day and month, or a season, whose year was inferred from the tense."""


def find_times(text: str, anchor: datetime) -> list[TimeMention]:
    """The time expressions in text order, never overlapping. `anchor` is aware, in the speaker's zone.

    Doubtful and impossible expressions are left out; no text makes this raise.
    """
    mentions: list[TimeMention] = []
    taken = 0
    found = sorted(find_phrases(text, anchor), key=lambda it: (it[1].match.start(), -it[1].match.end()))
    for rule, phrase in found:
        if phrase.match.start() < taken:
            continue
        try:
            if (period := _RULES[rule](phrase)) is None:
                continue
            span, period = _with_modifiers(phrase, period, taken)
            start, end = periods.existing(period.start), periods.existing(period.end)
        except (ValueError, OverflowError):
            taken = phrase.match.end()
            continue
        mentions.append(TimeMention(span, start, end, period.label, period.relative, period.yearless))
        taken = span[1]
    return mentions


def _with_modifiers(phrase: Phrase, base: Period, taken: int) -> tuple[tuple[int, int], Period]:
    (start, end), period = phrase.match.span(), base
    for name, modify in _MODIFIERS.items():
        modifier = phrase.touching("before", name, start)
        if modifier and modifier.match.start() >= taken and (changed := modify(modifier, period)):
            start, period = modifier.match.end("at") if modifier["at"] else modifier.match.start(), changed
    if (modifier := phrase.touching("after", "clock", end)) and (changed := _at_clock(modifier, period)):
        end, period = modifier.match.end(), changed
    return (start, end), replace(period, relative=base.relative, yearless=base.yearless)


def _offset(which: str) -> int:
    return -1 if among(which, "last") else int(not among(which, "this"))


def _date(phrase: Phrase, year: int, month: int = 1, day: int = 1) -> datetime:
    return datetime(year, month, day, tzinfo=phrase.anchor.tzinfo)


def _in_daypart(day: Period, part: str) -> Period:
    return periods.hours_of(day, *meanings("dayparts")[part]) if part else day


def _named_day(phrase: Phrase) -> Period | None:
    if phrase["night"].startswith("last") and phrase.is_ordinal_use():
        return None
    offset, part = meanings("nights").get(phrase["night"]) or (meanings("days")[phrase["day"]], "")
    return _in_daypart(periods.step(phrase.anchor, "day", offset), part or phrase["daypart"])


def _other_day(phrase: Phrase) -> Period | None:
    return None if phrase.following == "of" else _about(phrase.anchor, "day", -2, -3, -7)


def _weekday(phrase: Phrase) -> Period | None:
    if not phrase.names_weekday():
        return None
    anchor, which, weekday = phrase.anchor, phrase["which"], meanings("weekdays")[phrase["name"]]
    if among(which, "next"):
        day = _weekday_of_week(phrase)
    elif among(which, "this") and weekday == anchor.weekday():
        day = periods.day(anchor)
    else:
        day = periods.weekday_beside(anchor, weekday, (which and _offset(which)) or phrase.tense() or FUTURE)
    return _in_daypart(day, phrase["daypart"])


def _weekday_of_week(phrase: Phrase) -> Period:
    week = periods.step(phrase.anchor, "week", _offset(phrase["which"]))
    return periods.day(week.start + meanings("weekdays")[phrase["name"]] * DAY)


def _stepped(phrase: Phrase) -> Period | None:
    which, unit = phrase["which"] or "this", meanings("units").get(phrase["unit"], "weekend")
    if phrase.is_ordinal_use() or (not phrase["which"] and (phrase.is_habit() or phrase.following == "of")):
        return None
    offset = _offset(which)
    if unit == "weekend" and periods.weekend(phrase.anchor).start > phrase.anchor:
        if among(which, "coming"):
            offset = 0
        elif offset == 0 and phrase.tense() == PAST:
            offset = -1
    return periods.step(phrase.anchor, unit, offset)


def _before_last(phrase: Phrase) -> Period | None:
    return (
        periods.step(phrase.anchor, phrase["unit"], -2 if phrase["back"] else 2)
        if phrase.ends_phrase("predicates")
        else None
    )


def _in_year(phrase: Phrase, build: Callable[[int], Period]) -> Period:
    """The period in the year that was said, or else in the year that the wording points to."""
    anchor, which = phrase.anchor, phrase["which"]
    if phrase["year"]:
        if int(phrase["year"]) not in _YEARS:
            raise ValueError("year out of range")
        return replace(build(int(phrase["year"])), relative=False)
    if phrase["year_which"]:
        return build(anchor.year + _offset(phrase["year_which"]))
    options = periods.occurrences(build, anchor.year)
    if which and _offset(which):
        return periods.nearest(options, anchor, _offset(which), current=False)
    closest = periods.nearest(options, anchor, UNKNOWN)
    if closest.grain == "day" and abs(closest.start - anchor) <= _NEAR and phrase.tense_is_doubtful():
        return replace(closest, yearless=True)
    return replace(periods.nearest(options, anchor, phrase.tense()), yearless=not which)


def _month_or_season(phrase: Phrase) -> Period | None:
    name = phrase["name"]
    if not phrase.names_month_or_season():
        return None
    if first := meanings("seasons").get(name):
        return _in_year(phrase, lambda year: periods.season(_date(phrase, year, first), name))
    return _in_year(phrase, lambda year: periods.month(_date(phrase, year, meanings("months")[name] + 1)))


def _day_and_month(phrase: Phrase) -> Period | None:
    if not phrase.names_day_of_month():
        return None
    month, day = meanings("months")[phrase["name"]] + 1, int(phrase["day"])
    return _in_year(phrase, lambda year: periods.day(_date(phrase, year, month, day)))


def _bare_day(phrase: Phrase) -> Period | None:
    if not phrase.ends_phrase() or phrase.is_habit():
        return None
    anchor, day = phrase.anchor, int(phrase["day"])
    days = periods.occurrences(lambda n: periods.day(periods.step(anchor, "month", n).start.replace(day=day)), 0)
    return periods.nearest(days, anchor, phrase.tense())


def _year(phrase: Phrase) -> Period | None:
    return _in_year(phrase, lambda year: periods.year(_date(phrase, year))) if phrase.names_year() else None


def _numeric(phrase: Phrase) -> Period | None:
    if among(phrase.previous, "not_dates"):
        return None
    month, day = int(phrase["month"] or phrase["second"]), int(phrase["day"] or phrase["first"])
    if phrase["first"] and day <= 12 and day != month:
        # Month-first dates are not written with dots, though version numbers are.
        if month <= 12 or phrase["mark"] == ".":
            raise ValueError("ambiguous order of day and month")
        month, day = day, month
    period = _in_year(phrase, lambda year: periods.day(_date(phrase, year, month, day)))
    if not phrase["time"]:
        return period
    said = datetime.fromisoformat(f"{period.start.date()}T{phrase['time'].upper()}")
    moment = said.replace(tzinfo=said.tzinfo or phrase.anchor.tzinfo).astimezone(phrase.anchor.tzinfo)
    return replace(periods.clock(moment, 1), relative=False)


def _about(anchor: datetime, unit: str, *counts: float) -> Period:
    ends = [periods.step(anchor, unit, count) for count in counts]
    start, end = min(period.start for period in ends), max(period.end for period in ends)
    return Period(start, end, f"about {ends[1].label}", "vague")


def _away(phrase: Phrase, origin: datetime, direction: int) -> Period:
    unit, counts = meanings("units")[phrase["unit"] or phrase["single"]], phrase.amount()
    if len(counts) == 1:
        return periods.step(origin, unit, direction * counts[0])
    return _about(origin, unit, *(direction * count for count in counts))


def _counted(phrase: Phrase) -> Period:
    return _away(phrase, phrase.anchor, PAST if phrase["ago"] else FUTURE)


def _ahead(phrase: Phrase) -> Period | None:
    return None if phrase.is_duration() else _away(phrase, phrase.anchor, FUTURE)


def _since(phrase: Phrase, first: Period) -> Period:
    return Period(first.start, periods.day(phrase.anchor).end, f"since {first.label}", "stretch")


def _ongoing(phrase: Phrase) -> Period | None:
    return _since(phrase, _away(phrase, phrase.anchor, PAST)) if phrase.is_ongoing() else None


def _recent(phrase: Phrase) -> Period | None:
    if phrase.following == "of" or not (among(phrase.previous, "trailing") or "past" in phrase.match[0]):
        return None
    unit = meanings("units")[phrase["unit"] or phrase["single"]]
    return _since(phrase, periods.rolled_back(phrase.anchor, unit, phrase.amount()[-1]))


def _third(modifier: Phrase, whole: Period) -> Period | None:
    if whole.grain not in ("week", "month", "season", "year"):
        return None
    return periods.third_of(whole, meanings("thirds")[modifier["third"]])


def _ranked_week(modifier: Phrase, month: Period) -> Period | None:
    rank = meanings("ranks")[modifier["rank"]]
    return periods.week_from((month.end if rank < 0 else month.start) + rank * WEEK) if month.grain == "month" else None


def _week_of(modifier: Phrase, day: Period) -> Period | None:
    return periods.step(day.start, modifier["unit"], 0) if day.grain == "day" else None


def _shifted(modifier: Phrase, day: Period) -> Period | None:
    name, direction = modifier["name"], PAST if modifier["earlier"] else FUTURE
    if day.grain != "day" or not (name or modifier["unit"]):
        return None
    if modifier["unit"]:
        return _away(modifier, day.start, direction)
    if among(name, "weekdays"):
        return periods.weekday_beside(day.start, meanings("weekdays")[name], direction)
    if name == "weekend":
        weekends = [periods.step(day.start, name, offset) for offset in (-1, 0, 1)]
        return periods.nearest(weekends, day.start, direction, current=False)
    return periods.step(day.start, meanings("units")[name], direction)


def _at_clock(modifier: Phrase, day: Period) -> Period | None:
    minutes = modifier.clock_minutes(day.start.hour, day.end - day.start < DAY) if day.grain == "day" else None
    if minutes is None:
        return None
    return periods.clock(periods.midnight(day.start) + timedelta(minutes=minutes), 1 if minutes % 60 else 60)


_RULES: dict[str, Callable[[Phrase], Period | None]] = {
    "named_day": _named_day,
    "named_night": _named_day,
    "other_day": _other_day,
    "weekday": _weekday,
    "weekday_then_week": _weekday_of_week,
    "week_then_weekday": _weekday_of_week,
    "stepped": _stepped,
    "before_last": _before_last,
    "bare_weekend": _stepped,
    "month_or_season": _month_or_season,
    "day_month": _day_and_month,
    "month_day": _day_and_month,
    "bare_day": _bare_day,
    "year": _year,
    "year_first": _numeric,
    "year_last": _numeric,
    "counted": _counted,
    "ahead": _ahead,
    "ongoing": _ongoing,
    "recent": _recent,
}
_MODIFIERS: dict[str, Callable[[Phrase, Period], Period | None]] = {
    "rank": _ranked_week,
    "third": _third,
    "week_of": _week_of,
    "shift": _shifted,
    "clock": _at_clock,
}
