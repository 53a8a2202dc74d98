"""What surrounds every request: its id, the guard of a server without keys, its timings, log line and metrics."""

import logging
import re
import time
import uuid
from collections.abc import Callable, Collection

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memstream import metrics, timings
from memstream.api.access import require_local
from memstream.api.problems import problem, problem_of
from memstream.errors import MemstreamError
from memstream.logs import REQUEST_ID

_log = logging.getLogger(__name__)
_GIVEN_ID = re.compile(r"[\w.:-]{1,128}", re.ASCII)
_HUNG_UP = 499  # As nginx logs it. Ray Serve cancels the request of a caller who has gone.
_HEADERS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]


class Envelope:
    def __init__(
        self, app: ASGIApp, paths: Collection[str], has_keys: Callable[[], bool], returns_id: bool = True
    ) -> None:
        self._app = app
        self._paths = paths
        self._has_keys = has_keys
        self._returns_id = returns_id

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, headers, status = time.perf_counter(), Headers(scope=scope), 0
        given = headers.get("x-request-id", "")
        request_id = given if _GIVEN_ID.fullmatch(given) else uuid.uuid4().hex
        token = REQUEST_ID.set(request_id)
        stages: dict[str, float] = {}

        async def stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
                if self._returns_id:
                    message["headers"].append((b"x-request-id", request_id.encode()))
                if stages:
                    message["headers"].append(_server_timing(stages | {"total": time.perf_counter() - started}))
            await send(message)

        try:
            if not self._has_keys():
                require_local(headers)
            with timings.collected(stages):
                await self._app(scope, receive, stamped)
        except Exception as error:
            if not isinstance(error, MemstreamError):
                _log.exception("a request failed")
            if status:
                raise  # The reply has begun, and only a broken connection can now say that it is not whole.
            fault = f"an internal error ({type(error).__name__}); the server's log has it under the request id"
            reply = problem_of(error) if isinstance(error, MemstreamError) else problem("internal", 500, fault)
            await reply(scope, receive, stamped)
        finally:
            self._report(scope, status or _HUNG_UP, time.perf_counter() - started)
            REQUEST_ID.reset(token)

    def _report(self, scope: Scope, status: int, seconds: float) -> None:
        route = scope["path"] if scope["path"] in self._paths else "other"
        metrics.REQUEST_SECONDS.labels(route, str(status)).observe(seconds)
        if label := scope.get("tenant_label"):
            metrics.TENANT_REQUESTS.labels(label, str(status)).inc()
        fields = {"route": route, "status": status, "seconds": round(seconds, 4), "tenant": scope.get("tenant")}
        is_probe = status == 200 and scope["method"] != "POST"
        _log.log(logging.DEBUG if is_probe else logging.INFO, "request", extra={"fields": fields})


def _server_timing(stages: dict[str, float]) -> tuple[bytes, bytes]:
    return b"server-timing", ", ".join(f"{name};dur={seconds * 1000:.2f}" for name, seconds in stages.items()).encode()
