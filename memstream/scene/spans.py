"""Folds one slot's facts into the values that it has held, and when."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from memstream.language.lexicon import word_set
from memstream.language.tokens import stem, words
from memstream.rows import Assertion

# The earliest that "last month" can begin.
_LAG = timedelta(days=62)


@dataclass(slots=True, eq=False)
class Span:
    """A value over [start, end). `start` is None if it is only known to have ended.

    `support` holds the facts that affirm the value or tell of it as past, and `ended_by` the one that ended it.
    `denials` holds those that deny this very value and are not in `support`.
    """

    subject: str
    relation: str
    value: str
    start: datetime | None
    end: datetime | None
    support: list[Assertion] = field(default_factory=list)
    ended_by: Assertion | None = None
    denials: list[Assertion] = field(default_factory=list)

    @property
    def id(self) -> str:
        """That of its first saying, so that a repeat does not change it."""
        return self.support[0].memory_id

    @property
    def facts(self) -> list[Assertion]:
        """All that name its value."""
        return [*self.support, *self.denials]


def saying_of(fact: Assertion) -> tuple[str, str, str, str]:
    """Equal for a claim that was made again in the same words."""
    return fact.episode_id, fact.claim.subject, fact.claim.relation, fact.claim.value


def value_key(value: str) -> tuple[str, ...]:
    """Equal for spellings of one value. It is not stemmed, since Katy is not Katie."""
    found = words(value)
    bare = [
        word.removesuffix("s") if len(word) > 3 else word for word in found if word not in word_set("words", "articles")
    ]
    return (*(bare or found or value.split()), *(mark for mark in value if mark in "+#"))  # C, C++ and C# differ.


def fold_slot(subject: str, relation: str, facts: Sequence[Assertion], *, many: bool) -> list[Span]:
    """The slot's history, oldest first. It depends on when things were said, and on arrival only to break ties."""
    spans: list[Span] = []
    keys: dict[Span, tuple[str, ...]] = {}
    current: dict[tuple[str, ...], Span] = {}

    def begin(fact: Assertion, start: datetime | None, end: datetime | None) -> Span:
        spans.append(span := Span(subject, relation, fact.claim.value, start, end, [fact]))
        keys[span] = value_key(span.value)
        return span

    def finish(span: Span, moment: datetime, fact: Assertion) -> None:
        span.end, span.ended_by = moment, fact
        del current[keys[span]]

    for moment, fact in in_valid_order(facts):
        claim, key = fact.claim, value_key(fact.claim.value)
        if claim.affirmed and claim.tense == "present":
            if key in current:
                current[key].support.append(fact)
                continue
            for span in () if many else list(current.values()):
                finish(span, moment, fact)
            current[key] = begin(fact, moment, None)
            continue

        # "The Fiat" ends "Fiat Panda", unless the slot also holds "Fiat" itself.
        alike = [span for span in spans if _overlap(keys[span], key)]
        alike = [span for span in alike if keys[span] == key] or alike
        for span in alike:
            is_same_breath = claim.affirmed and span.support[-1].origin.message_id == fact.origin.message_id
            if span.end is None and not is_same_breath:
                finish(span, moment, fact)
        if claim.tense == "past" and key:
            if not alike:
                replaced_at = None if many else next((span.start for span in current.values()), None)
                begin(fact, None, replaced_at or moment)
            elif alike[-1].end is not None:
                alike[-1].support.append(fact)
        elif alike and keys[alike[-1]] == key:
            alike[-1].denials.append(fact)
    return sorted(spans, key=lambda span: (span.start or span.end, span.start is not None))


def _overlap(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    shorter, longer = sorted(
        ({stem(word) if word.endswith("ing") else word for word in key} for key in (one, other)), key=len
    )
    return shorter <= longer


def held_at(spans: Sequence[Span], moment: datetime, *, many: bool) -> list[Span]:
    """A value of unknown start counts from the end of the value before it."""
    known = [span for span in spans if span.start and span.start <= moment and (span.end is None or moment < span.end)]
    undated = [span for span in spans if span.start is None and span.end and moment < span.end]
    if many:
        return known + undated
    if known or not undated:
        return known
    end = undated[0].end or moment
    return [] if any(span.start and moment < span.start < end for span in spans) else undated[:1]


def in_valid_order(facts: Sequence[Assertion]) -> list[tuple[datetime, Assertion]]:
    """News lags: "I moved last week" is newer than yesterday's "I live in Lisbon", though it is dated earlier.

    So a recent change takes effect no sooner than the undated statements that were made before it was told.
    """
    undated = [fact.origin.said_at for fact in facts if fact.claim.valid_from is None]

    def takes_effect(fact: Assertion) -> datetime:
        said_at, dated = fact.origin.said_at, fact.claim.valid_from
        if dated is None:
            return said_at
        return max([dated, *(moment for moment in undated if moment <= said_at and moment - dated <= _LAG)])

    def order(item: tuple[datetime, Assertion]) -> tuple[datetime, datetime, int, bool, bool, int]:
        moment, fact = item
        return moment, fact.origin.said_at, fact.order, fact.claim.affirmed, fact.claim.tense == "past", fact.index

    return sorted(((takes_effect(fact), fact) for fact in facts), key=order)
