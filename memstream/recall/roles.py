"""The roles of the read path as ports, with the built-in planner and selector. Other forms fall back to these."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from memstream.backends.index import Pool
from memstream.events import RecentTurn
from memstream.models.embedder import Vectors
from memstream.recall import absence
from memstream.recall.features import features
from memstream.recall.plan import Intent, plan_query
from memstream.recall.ranker import Ranker


class Asking(NamedTuple):
    query: str
    recent: Sequence[RecentTurn]
    speakers: Sequence[str]
    now: datetime
    top_k: int | None
    aliases: Sequence[tuple[str, str]] = ()


class Judgement(NamedTuple):
    """A score for each candidate. `degraded` says that a simpler form stood in."""

    scores: Vectors
    has_answer: bool
    degraded: bool = False


class Reading(NamedTuple):
    text: str
    abstained: bool


class Planner(Protocol):
    def plan(self, asking: Asking) -> Intent: ...


class Selector(Protocol):
    def judge(self, pool: Pool, intent: Intent) -> Judgement:
        """The pool is not empty."""


class Answerer(Protocol):
    def answer(self, question: str, context: str, now: datetime) -> Reading | None:
        """None if the built-in reader must stand in."""


class BuiltInPlanner:
    def plan(self, asking: Asking) -> Intent:
        return plan_query(*asking)


class BuiltInSelector:
    """It reads the pool's numbers alone, never its episodes."""

    def __init__(self, ranker: Ranker) -> None:
        self._ranker = ranker

    def judge(self, pool: Pool, intent: Intent) -> Judgement:
        found = features(pool, intent)
        scores = self._ranker.score(found)
        return Judgement(scores, absence.has_answer(absence.signs(pool, intent, found, scores), self._ranker.absence))
