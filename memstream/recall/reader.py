"""Runs the read path for one query."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple
from weakref import WeakKeyDictionary

from memstream import metrics
from memstream.backends.columns import is_selected
from memstream.backends.index import Pool, Probe
from memstream.backends.ports import Overview, UserMemory
from memstream.events import RecentTurn
from memstream.filters import Selection, name_tags
from memstream.language.tokens import count_tokens
from memstream.models.embedder import Embedder, Vectors
from memstream.recall import absence, answer, insights
from memstream.recall.hits import episode_hit, span_hit
from memstream.recall.knowledge import Findings, KnowledgeReader
from memstream.recall.pack import pack
from memstream.recall.plan import Intent
from memstream.recall.roles import Answerer, Asking, Planner, Selector
from memstream.recall.route import Routing, overlapping, route, successors
from memstream.recall.select import Candidate, select
from memstream.recall.speakers import aliases_of
from memstream.records import Answer, Context, Hit, PlannedQuery, Results
from memstream.rows import Scope
from memstream.scene.fold import Scene
from memstream.scene.relations import Relations
from memstream.scene.spans import Span

_VIEW_DEPTH = 100
_TOKENS_PER_CANDIDATE = 12
_MAX_FACT_HITS = 20
_READ_TOKENS = 550


@dataclass(frozen=True, slots=True)
class Query:
    scope: Scope
    text: str
    now: datetime
    recent: Sequence[RecentTurn] = ()
    selection: Selection = field(default_factory=Selection)


class _Gathered(NamedTuple):
    intent: Intent
    pool: Pool
    scene: Scene
    nearby: list[insights.Nearby]
    vector: Vectors


@dataclass(frozen=True, slots=True)
class _Recalled:
    """`facts` are scored among the candidates, and include insights and knowledge.

    `answers` are the values that answer the query outright.
    """

    intent: Intent
    scene: Scene
    facts: list[Hit]
    answers: list[Span]
    candidates: list[Candidate]
    has_answer: bool
    degraded: bool
    general: tuple[PlannedQuery, ...] = ()

    def with_knowledge(self, found: Findings) -> "_Recalled":
        scores = [hit.score for hit in self.facts] + [item.score for item in self.candidates]
        known = found.scored(sorted(scores, reverse=True), is_settled=bool(self.answers), has_answer=self.has_answer)
        return replace(
            self,
            facts=sorted([*self.facts, *known], key=lambda hit: -hit.score),
            has_answer=self.has_answer or found.has_answer,
            degraded=self.degraded or found.degraded,
            general=found.queries,
        )

    def results(self, hits: Sequence[Hit]) -> Results:
        slots = dict.fromkeys(f"{span.subject} | {span.relation}" for span in self.answers)
        personal = [item for item in self.intent.plan.queries if item.route != "knowledge"]
        queries = (*personal, *(PlannedQuery(slot, "scene", len(self.answers)) for slot in slots), *self.general)
        return Results(
            tuple(hits), replace(self.intent.plan, queries=queries), self.has_answer and bool(hits), self.degraded
        )

    def ranked(self) -> Results:
        episodes = [episode_hit(item.episode, self.scene, item.score, item.repeats) for item in self.candidates]
        return self.results(sorted([*self.facts, *episodes], key=lambda hit: -hit.score)[: self.intent.plan.top_k])

    def packed(self, max_tokens: int) -> Context:
        with metrics.timed("pack"):
            text, hits = pack(self.facts, self.candidates, self.intent, self.scene, max_tokens)
            return Context(text, count_tokens(text), self.results(hits))

    def answered(self) -> Answer:
        """By the built-in reader."""
        results = self.ranked()
        if self.answers:
            return Answer(answer.from_slots(self.answers, self.intent, self.scene), results, abstained=False)
        if not results.has_answer:
            return Answer(answer.NO_ANSWER, results, abstained=True)
        if results[0].kind != "episode":
            return Answer(results[0].text, results, abstained=False)
        text = answer.from_episode(self.candidates[0].episode, self.intent, self.scene)
        return Answer(text, results, abstained=False)


def _facts(
    routing: Routing, candidates: list[Candidate], intent: Intent, scene: Scene, selection: Selection, top_k: int | None
) -> tuple[list[Hit], list[Span]]:
    """The facts to show, scored among the candidates, and the values that answer the query outright."""
    leading = routing.answers + routing.background
    if selection.kinds == {"fact"}:
        leading += overlapping(intent, scene)
    top = candidates[0].score if candidates else 0.0
    scored = {} if routing.looks_back else successors(candidates, scene)
    scored |= {span: top + 1 + 1 / rank for rank, span in reversed(list(enumerate(leading, 1)))}
    support = {span: [fact for fact in span.support if is_selected(fact, selection)] for span in scored}
    spans = sorted((span for span in scored if support[span]), key=lambda span: -scored[span])
    facts = [span_hit(span, scored[span], support[span]) for span in spans[: max(_MAX_FACT_HITS, top_k or 0)]]
    return facts, [span for span in routing.answers if support[span]]


def _candidates_for(max_tokens: int) -> int:
    return min(1000, 5 + max_tokens // _TOKENS_PER_CANDIDATE)


class Reader:
    def __init__(
        self,
        store: UserMemory,
        embedder: Embedder,
        planner: Planner,
        selector: Selector,
        relations: Relations,
        answerer: Answerer | None = None,
        knowledge: KnowledgeReader | None = None,
        *,
        reads_insights: bool = True,
    ) -> None:
        self.knowledge = knowledge
        self._reads_insights = reads_insights
        self._store = store
        self._embedder = embedder
        self._planner = planner
        self._selector = selector
        self._relations = relations
        self._answerer = answerer
        # A fold lives as long as the store keeps the facts that it was made from, and so ends with an erasure.
        self._scenes: WeakKeyDictionary[Overview, Scene] = WeakKeyDictionary()

    def search(self, query: Query, top_k: int | None) -> Results:
        return self._recall(query, top_k, top_k).ranked()

    def context(self, query: Query, max_tokens: int) -> Context:
        context = self._recall(query, None, _candidates_for(max_tokens)).packed(max_tokens)
        metrics.CONTEXT_TOKENS.inc(context.tokens)
        return context

    def ask(self, query: Query) -> Answer:
        """A generative reader is asked only what the absence gate lets through, and may abstain in turn."""
        if self._answerer is None:
            return self._recall(query, None, None).answered()
        found = self._recall(query, None, _candidates_for(_READ_TOKENS))
        context = found.packed(_READ_TOKENS)
        if not context.hits.has_answer:
            return Answer(answer.NO_ANSWER, context.hits, abstained=True)
        with metrics.timed("answer"):
            reading = self._answerer.answer(found.intent.query, context.text, query.now)
        if reading is None:
            return replace(found, degraded=True).answered()
        if reading.abstained:
            return Answer(answer.NO_ANSWER, replace(context.hits, has_answer=False), abstained=True)
        return Answer(reading.text, context.hits, abstained=False)

    def scene(self, scope: Scope) -> Scene:
        return self._folded(self._store.overview(scope.key), scope)

    def gather(self, query: Query, top_k: int | None = None, at_least: int = 0) -> tuple[Intent, Pool, Scene]:
        """The first stage: the plan, each view's candidates, and the user's slots."""
        return self._gather(query, top_k, at_least)[:3]

    def _gather(self, query: Query, top_k: int | None, at_least: int) -> _Gathered:
        with metrics.timed("scene"):
            overview = self._store.overview(query.scope.key)
            scene = self._folded(overview, query.scope)
        with metrics.timed("plan"):
            aliases = aliases_of(scene, overview.speakers)
            intent = self._planner.plan(Asking(query.text, query.recent, overview.speakers, query.now, top_k, aliases))
        with metrics.timed("embed"):
            texts = [item.text for item in intent.plan.queries if item.route == "episodes"]
            vectors = self._embedder.embed_queries(texts)
        tags = frozenset(name_tags("speaker", intent.plan.persons) | name_tags("name", intent.plan.entities))
        probe = Probe(vectors, intent.terms, query.selection, tags, intent.periods, max(_VIEW_DEPTH, at_least))
        with metrics.timed("search"):
            if not (overview.has_insights and self._reads_insights):
                return _Gathered(intent, self._store.search(query.scope.key, probe), scene, [], vectors[0])
            pool, found = self._store.search_with_insights(query.scope.key, probe)
            return _Gathered(intent, pool, scene, insights.nearby(found, query.selection), vectors[0])

    def _recall(self, query: Query, top_k: int | None, limit: int | None) -> _Recalled:
        intent, pool, scene, nearby, vector = self._gather(query, top_k, limit or 0)
        with metrics.timed("abstract"):
            general = (
                self.knowledge.find(query.scope, intent, query.selection, vector) if self.knowledge else Findings()
            )
        with metrics.timed("select"):
            routing = route(intent, scene)
            candidates, has_answer, fell_back = [], False, False
            if pool.episodes:
                scores, has_answer, fell_back = self._selector.judge(pool, intent)
                scores = insights.expanded(pool, scores, nearby, intent)
                candidates = select(pool, scores, intent, limit or intent.plan.top_k)
                best = candidates[0].episode
                has_answer &= not absence.is_near_miss(intent, best, scene, asks_for_vacant_slot=routing.is_vacant)
            facts, answers = _facts(routing, candidates, intent, scene, query.selection, top_k)
            woven = insights.weave(nearby, candidates, pool, intent, scene, keeps_all=top_k is not None)
            own = _Recalled(
                intent=intent,
                scene=scene,
                facts=[*facts, *woven.hits],
                answers=answers,
                candidates=woven.candidates,
                has_answer=has_answer or bool(answers) or woven.has_answer,
                degraded=intent.degraded or fell_back,
            )
            return own.with_knowledge(general)

    def _folded(self, overview: Overview, scope: Scope) -> Scene:
        if (scene := self._scenes.get(overview)) is None:
            scene = self._scenes[overview] = Scene(overview.facts, self._relations, scope.user_id)
        return scene
