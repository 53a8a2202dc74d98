"""The built-in planner: reads a query, and says what to search for. It neither searches nor answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from memstream.events import RecentTurn
from memstream.language.dates import TimeMention, find_times
from memstream.language.lexicon import table
from memstream.language.names import find_names
from memstream.language.tokens import fold, stem, terms
from memstream.recall.rewrite import in_first_person, resolve
from memstream.recall.speakers import Aliases
from memstream.records import Plan, PlannedQuery

_BASE_DEPTH, _DEPTH_GAIN, _MAX_DEPTH = 5, 3.0, 20
_MAX_TERMS = 48
_MAX_QUERIES = 5
_READ_CHARS = 2_000
_CARRIED_WEIGHT = 0.6
_FRAMING_WEIGHT = 0.3
_YEARS_BACK = 4


@dataclass(frozen=True, slots=True)
class Intent:
    """The public plan, with what the search and the selector need besides. Its first query is the main one.

    `query` has names for its pronouns. `constraints` are the relations that bear on the advice that it asks for.
    """

    plan: Plan
    query: str
    undated: str
    now: datetime
    terms: dict[str, float]
    cues: frozenset[str]
    periods: tuple[tuple[float, float], ...]
    constraints: tuple[str, ...]
    degraded: bool = False


def plan_query(
    query: str,
    recent: Sequence[RecentTurn],
    speakers: Sequence[str],
    now: datetime,
    top_k: int | None,
    aliases: Aliases = (),
) -> Intent:
    if len(query) > _READ_CHARS:  # What is asked stands at the start or the end of pasted text.
        query = f"{query[: _READ_CHARS // 2]} {query[-_READ_CHARS // 2 :]}"
    query, carried = resolve(query.strip(), recent)
    spoken, persons = in_first_person(query, speakers, aliases)
    folded = fold(query)
    cues = frozenset(name for name, pattern in _cues().items() if pattern.search(folded))
    times = find_times(query, now)
    parts = _parts(spoken)
    depth = top_k or _depth(cues, parts, persons, times)

    own = terms(spoken) or terms(query)
    weights = dict.fromkeys(terms(carried), _CARRIED_WEIGHT)
    weights |= {term: _FRAMING_WEIGHT if term in _framing() else 1.0 for term in own}
    needs = _needs(own) if "advice" in cues else []
    extra = [*parts, *(text for need in needs for text in need["queries"])][: _MAX_QUERIES - 1]
    undated = _undated(query, times)
    main = undated if spoken == query else _undated(spoken, find_times(spoken, now) if times else [])
    queries = [PlannedQuery(f"{carried} {main}".strip(), "episodes", depth)]
    queries += [PlannedQuery(text, "episodes", 1 + depth // 15) for text in extra]
    entities = [name.text for name in find_names(spoken) if name.after or len(own) <= 2]
    plan = Plan(
        queries=tuple(queries),
        top_k=depth,
        persons=tuple(persons),
        entities=tuple(dict.fromkeys(entities))[:8],
        since=min((time.start for time in times), default=None),
        until=max((time.end for time in times), default=None),
    )
    periods = tuple(period for time in times[:4] for period in _periods(time))
    constraints = tuple(dict.fromkeys(relation for need in needs for relation in need["relations"]))
    return Intent(plan, query, undated, now, dict(list(weights.items())[-_MAX_TERMS:]), cues, periods, constraints)


def _depth(cues: frozenset[str], parts: list[str], persons: list[str], times: list[TimeMention]) -> int:
    """SimpleMem's k = k_base * (1 + delta * C), where C runs from 0 for a lookup to 1 for a survey."""
    complexity = (
        0.6 * ("list" in cues)
        + 0.4 * bool(parts)
        + 0.3 * ("reason" in cues or "advice" in cues)
        + 0.2 * (len(persons) > 1)
        + 0.1 * bool(times)
    )
    return min(_MAX_DEPTH, int(_BASE_DEPTH * (1 + _DEPTH_GAIN * complexity)))


def _undated(query: str, times: Sequence[TimeMention]) -> str:
    """The symbolic view matches dates. In a vector they only blur the subject."""
    bare = query
    for time in reversed(times):
        bare = bare[: time.span[0]] + bare[time.span[1] :]
    return bare if times and terms(bare) else query


def _periods(time: TimeMention) -> list[tuple[float, float]]:
    """A date without a year may be that of any recent year."""
    years = range(-1, _YEARS_BACK) if time.yearless else range(1)
    shifts = [round(365.25 * year) * 86_400 for year in years]
    return [(time.start.timestamp() - shift, time.end.timestamp() - shift) for shift in shifts]


def _parts(query: str) -> list[str]:
    for pattern in _part_patterns():
        if len(query) < 400 and (found := pattern.search(query)):
            return [part.strip(" ?,.") for part in found.groups()]
    return []


def _needs(found: Sequence[str]) -> list[dict[str, Any]]:
    return [need for about, need in _needs_by_subject() if not about.isdisjoint(found)]


@cache
def _needs_by_subject() -> list[tuple[frozenset[str], dict[str, Any]]]:
    return [(frozenset(map(stem, need["about"].split())), need) for need in table("questions")["needs"]]


@cache
def _part_patterns() -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE) for pattern in table("questions")["parts"]["patterns"]]


@cache
def _cues() -> dict[str, re.Pattern[str]]:
    return {name: re.compile(pattern) for name, pattern in table("questions")["cues"].items()}


@cache
def _framing() -> frozenset[str]:
    return frozenset(map(stem, table("questions")["framing"].split()))
