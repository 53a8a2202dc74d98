"""The library's ports over deployment handles. They block, so they are called from the service's threads."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from ray.exceptions import RayError
from ray.serve.exceptions import RayServeException

from memstream import metrics
from memstream.backends.index import Pool
from memstream.errors import UnavailableError
from memstream.models.embedder import Vectors
from memstream.recall.plan import Intent
from memstream.recall.roles import Asking, Judgement, Planner, Selector

_log = logging.getLogger(__name__)
_EMBED_SECONDS = 10.0
_ROLE_SECONDS = 2.0


def _result(method: Any, argument: object, seconds: float) -> Any:
    """None if the deployment fails, is too slow, or has no room."""
    response = method.remote(argument)
    try:
        return response.result(timeout_s=seconds)
    except (RayError, RayServeException, TimeoutError) as error:
        _log.warning("a deployment gave no result: %s", type(error).__name__)
        response.cancel()
        return None


class RemoteEmbedder:
    def __init__(self, handle: Any, identity: str) -> None:
        self._handle = handle
        self.identity = identity

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        vectors: Vectors | None = _result(self._handle.embed, list(texts), _EMBED_SECONDS)
        if vectors is None:
            raise UnavailableError("the embedder deployment does not answer")
        return vectors

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        """Writers have their own embedder, whose vectors depend on no batch."""
        return np.concatenate([self.embed_queries([text]) for text in texts])


class RemotePlanner:
    def __init__(self, handle: Any, fallback: Planner) -> None:
        self._handle = handle
        self._fallback = fallback

    def plan(self, asking: Asking) -> Intent:
        intent: Intent | None = _result(self._handle.plan, asking, _ROLE_SECONDS)
        if intent is None:
            metrics.FALLBACKS.labels("planner").inc()
            return replace(self._fallback.plan(asking), degraded=True)
        return intent


class RemoteSelector:
    def __init__(self, handle: Any, fallback: Selector) -> None:
        self._handle = handle
        self._fallback = fallback

    def judge(self, pool: Pool, intent: Intent) -> Judgement:
        # The built-in selector reads no episode, and they are most of the pool's bytes.
        judged: Judgement | None = _result(self._handle.judge, (replace(pool, episodes=[]), intent), _ROLE_SECONDS)
        if judged is None:
            metrics.FALLBACKS.labels("selector").inc()
            return self._fallback.judge(pool, intent)._replace(degraded=True)
        return judged
