"""Runs the read path for one query."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from memstream import metrics
from memstream.backends.index import Pool, Probe
from memstream.backends.ports import UserMemory
from memstream.events import RecentTurn
from memstream.filters import Selection, name_tags
from memstream.language.tokens import count_tokens
from memstream.models.embedder import Embedder
from memstream.recall.features import features
from memstream.recall.hits import episode_hit
from memstream.recall.pack import pack
from memstream.recall.plan import Intent, plan_query
from memstream.recall.ranker import Ranker
from memstream.recall.select import Candidate, select
from memstream.records import Context, Results

_VIEW_DEPTH = 100
_TOKENS_PER_CANDIDATE = 12


@dataclass(frozen=True, slots=True)
class Query:
    scope: str
    text: str
    now: datetime
    recent: Sequence[RecentTurn] = ()
    selection: Selection = field(default_factory=Selection)


class Reader:
    def __init__(self, store: UserMemory, embedder: Embedder, ranker: Ranker) -> None:
        self._store = store
        self._embedder = embedder
        self._ranker = ranker

    def search(self, query: Query, top_k: int | None) -> Results:
        intent, pool = self.gather(query, top_k, top_k or 0)
        with metrics.timed("select"):
            chosen = self._select(intent, pool, intent.plan.top_k)
            hits = tuple(episode_hit(item.episode, item.score, item.repeats) for item in chosen)
        return Results(hits, intent.plan, has_answer=bool(hits))

    def context(self, query: Query, max_tokens: int) -> Context:
        limit = min(1000, 5 + max_tokens // _TOKENS_PER_CANDIDATE)
        intent, pool = self.gather(query, None, limit)
        with metrics.timed("select"):
            text, hits = pack(self._select(intent, pool, limit), intent, max_tokens)
            tokens = count_tokens(text)
        metrics.CONTEXT_TOKENS.inc(tokens)
        return Context(text, tokens, Results(tuple(hits), intent.plan, has_answer=bool(hits)))

    def gather(self, query: Query, top_k: int | None = None, at_least: int = 0) -> tuple[Intent, Pool]:
        """The first stage: the plan, and each view's candidates."""
        overview = self._store.overview(query.scope)
        with metrics.timed("plan"):
            intent = plan_query(query.text, query.recent, overview.speakers, query.now, top_k)
        with metrics.timed("embed"):
            vectors = self._embedder.embed_queries([item.text for item in intent.plan.queries])
        tags = name_tags("speaker", intent.plan.persons) | name_tags("name", intent.plan.entities)
        probe = Probe(
            vectors, intent.terms, query.selection, frozenset(tags), intent.periods, max(_VIEW_DEPTH, at_least)
        )
        with metrics.timed("search"):
            return intent, self._store.search(query.scope, probe)

    def _select(self, intent: Intent, pool: Pool, limit: int) -> list[Candidate]:
        if not pool.episodes:
            return []
        return select(pool, self._ranker.score(features(pool, intent)), intent, limit)
