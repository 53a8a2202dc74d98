"""Stand-ins for the parts of the read path, each of which takes one part out or disturbs it."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from memstream.backends.index import Pool, Probe
from memstream.backends.ports import Overview, UserMemory
from memstream.language.tokens import terms
from memstream.recall.features import features
from memstream.recall.plan import Intent
from memstream.recall.roles import Asking, BuiltInPlanner, Judgement
from memstream.records import Plan, PlannedQuery

_DEPTH = 10
_FUSION_GAIN = 4  # Gives the fused scores about the spread of the ranker's, by which the context is packed.


class NoPlanner:
    """Searches for the query as it was typed."""

    def plan(self, asking: Asking) -> Intent:
        query, depth = asking.query, asking.top_k or _DEPTH
        plan = Plan((PlannedQuery(query, "episodes", depth),), depth, (), (), None, None)
        return Intent(plan, query, query, asking.now, dict.fromkeys(terms(query), 1.0), frozenset(), (), ())


class NoisyPlanner:
    """Gives each planned query an unrelated one for company, with its terms."""

    def __init__(self, noise: Sequence[str]) -> None:
        self._noise = noise

    def plan(self, asking: Asking) -> Intent:
        intent, chance = BuiltInPlanner().plan(asking), random.Random(asking.query)
        queries = intent.plan.queries
        noise = [PlannedQuery(chance.choice(self._noise), "episodes", queries[-1].quota) for _ in queries]
        weights = dict.fromkeys(terms(" ".join(query.text for query in noise)), 1.0) | intent.terms
        return replace(intent, plan=replace(intent.plan, queries=(*queries, *noise)), terms=weights)


class NoSelector:
    """Orders by the sum of the dense and the keyword score."""

    def judge(self, pool: Pool, intent: Intent) -> Judgement:
        found = features(pool, intent)
        return Judgement(_FUSION_GAIN * np.add(found["dense"], found["keyword"], dtype=np.float32), has_answer=True)


class NoSymbolicPlanner:
    """Rewrites the query as usual, but names no person, entity or time."""

    def plan(self, asking: Asking) -> Intent:
        intent = BuiltInPlanner().plan(asking)
        return replace(intent, plan=replace(intent.plan, persons=(), entities=()), periods=())


def without_dense(store: UserMemory) -> UserMemory:
    return _probing(store, lambda probe: replace(probe, vectors=np.zeros_like(probe.vectors)))


def without_keywords(store: UserMemory) -> UserMemory:
    # No episode has a term with a space in it.
    return _probing(store, lambda probe: replace(probe, terms={f"{term} ": 1.0 for term in probe.terms}))


def without_facts(store: UserMemory) -> UserMemory:
    def overview(scope: str) -> Overview:
        return replace(store.overview(scope), facts=())

    return cast(UserMemory, _Patched(store, overview=overview))


def _probing(store: UserMemory, change: Callable[[Probe], Probe]) -> UserMemory:
    patched = _Patched(
        store,
        search=lambda scope, probe: store.search(scope, change(probe)),
        search_with_insights=lambda scope, probe: store.search_with_insights(scope, change(probe)),
    )
    return cast(UserMemory, patched)


class _Patched:
    def __init__(self, store: UserMemory, **methods: Callable[..., object]) -> None:
        self._store = store
        vars(self).update(methods)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)
