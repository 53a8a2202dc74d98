"""The library's ports over deployment handles. They block, so they are called from the service's threads."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from ray.exceptions import RayError, RayTaskError, TaskCancelledError
from ray.serve.exceptions import BackPressureError, RayServeException

from memstream import metrics
from memstream.backends.index import Pool
from memstream.errors import UnavailableError
from memstream.models.breaker import Breaker
from memstream.models.embedder import Vectors
from memstream.recall.plan import Intent
from memstream.recall.roles import Asking, Judgement, Planner, Selector

_log = logging.getLogger(__name__)
_EMBED_SECONDS = 10.0
_ROLE_SECONDS = 2.0


class _Method:
    """Ray holds a call until a dead replica is replaced. Without the breaker, such calls would take every thread."""

    def __init__(self, role: str, method: Any, seconds: float) -> None:
        self._role = role
        self._method = method
        self._seconds = seconds
        self._breaker = Breaker()

    def __call__(self, argument: object) -> Any:
        """None if the deployment fails, is too slow, or has no room."""
        if not self._breaker.admits():
            return None
        response = self._method.remote(argument)
        try:
            result = response.result(timeout_s=self._seconds)
        except TaskCancelledError:  # The caller has hung up.
            return None
        except (RayError, RayServeException, TimeoutError) as error:
            _log.warning("the %s deployment gave no result: %s", self._role, type(error).__name__)
            response.cancel()
            self._breaker.note(is_up=isinstance(error, RayTaskError | BackPressureError))
            return None
        self._breaker.note(is_up=True)
        return result


class RemoteEmbedder:
    def __init__(self, handle: Any, identity: str) -> None:
        self._embed = _Method("embedder", handle.embed, _EMBED_SECONDS)
        self.identity = identity

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        vectors: Vectors | None = self._embed(list(texts))
        if vectors is None:
            raise UnavailableError("the embedder deployment does not answer")
        return vectors

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        """Writers have their own embedder, whose vectors depend on no batch."""
        return np.concatenate([self.embed_queries([text]) for text in texts])


class RemotePlanner:
    def __init__(self, handle: Any, fallback: Planner) -> None:
        self._plan = _Method("planner", handle.plan, _ROLE_SECONDS)
        self._fallback = fallback

    def plan(self, asking: Asking) -> Intent:
        intent: Intent | None = self._plan(asking)
        if intent is None:
            metrics.FALLBACKS.labels("planner").inc()
            return replace(self._fallback.plan(asking), degraded=True)
        return intent


class RemoteSelector:
    def __init__(self, handle: Any, fallback: Selector) -> None:
        self._judge = _Method("selector", handle.judge, _ROLE_SECONDS)
        self._fallback = fallback

    def judge(self, pool: Pool, intent: Intent) -> Judgement:
        # The built-in selector reads no episode, and they are most of the pool's bytes.
        judged: Judgement | None = self._judge((replace(pool, episodes=[]), intent))
        if judged is None:
            metrics.FALLBACKS.labels("selector").inc()
            return self._fallback.judge(pool, intent)._replace(degraded=True)
        return judged
