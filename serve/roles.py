"""The embedder, the planner and the selector as batched deployments."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from ray import serve

from memstream.backends.index import Pool
from memstream.models.batching import SHARED_CHARS
from memstream.models.embedder import Vectors, load_embedder
from memstream.recall.plan import Intent
from memstream.recall.ranker import load_ranker
from memstream.recall.roles import Asking, BuiltInPlanner, BuiltInSelector, Judgement
from memstream.settings import Settings

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH = 32
# Nothing waits for company: a batch is what arrived while the last one ran.
_batched = serve.batch(max_batch_size=_BATCH, batch_wait_timeout_s=0)


def _each(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result | None]:
    """An exception would fail every request of the batch. For None, the caller does the work itself."""
    results: list[Result | None] = []
    for item in items:
        try:
            results.append(work(item))
        except Exception:  # noqa: BLE001 - the caller meets the same error, and reports it under its request.
            results.append(None)
    return results


class Embedder:
    def __init__(self) -> None:
        self._embedder = load_embedder(Settings())

    def identity(self) -> str:
        return self._embedder.identity

    @_batched
    async def embed(self, requests: list[list[str]]) -> list[Vectors]:
        shared = [text for texts in requests for text in texts if len(text) <= SHARED_CHARS]
        vectors = dict(zip(shared, self._embedder.embed_queries(shared), strict=True)) if shared else {}
        return [
            np.array([vectors[text] if text in vectors else self._embedder.embed_queries([text])[0] for text in texts])
            for texts in requests
        ]


class Planner:
    def __init__(self) -> None:
        self._planner = BuiltInPlanner()

    @_batched
    async def plan(self, requests: list[Asking]) -> list[Intent | None]:
        return _each(self._planner.plan, requests)


class Selector:
    def __init__(self) -> None:
        self._selector = BuiltInSelector(load_ranker(Settings().ranker))

    @_batched
    async def judge(self, requests: list[tuple[Pool, Intent]]) -> list[Judgement | None]:
        return _each(lambda request: self._selector.judge(*request), requests)
