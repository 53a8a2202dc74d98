"""Sends ready-made requests at a server and times the replies. It is lean, since it may share the server's cores."""

import http.client
import itertools
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlsplit

_TIMEOUT_SECONDS = 30


class Request(NamedTuple):
    kind: str
    path: str
    body: bytes


class Outcome(NamedTuple):
    """`error` is an HTTP status, or the name of what broke the connection."""

    kind: str
    seconds: float
    error: str | None


@dataclass(frozen=True, slots=True)
class Latency:
    count: int
    p50_ms: float
    p95_ms: float
    p99_ms: float


@dataclass(frozen=True, slots=True)
class Target:
    url: str
    api_key: str | None

    def connect(self) -> http.client.HTTPConnection:
        parts = urlsplit(self.url)
        kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        return kind(parts.netloc, timeout=_TIMEOUT_SECONDS)

    def send(self, connection: http.client.HTTPConnection, path: str, body: bytes | None) -> tuple[int, bytes]:
        """A GET if there is no body. Nothing is retried."""
        headers = {"Content-Type": "application/json"}
        if self.api_key:
            headers["Authorization"] = f"Bearer {self.api_key}"
        connection.request("GET" if body is None else "POST", urlsplit(self.url).path.rstrip("/") + path, body, headers)
        reply = connection.getresponse()
        return reply.status, reply.read()


def drive(
    target: Target, request_of: Callable[[int], Request], seconds: float, connections: int, rate: float | None = None
) -> list[Outcome]:
    """Without `rate`, each connection sends its next request as soon as it has a reply.

    With it, requests are due at even intervals, and their time counts from then: a stall delays all that fall due
    in it. One that is still unsent a second after twice the `seconds` is given up as `unsent`.
    """
    numbers, stop, start = itertools.count(), threading.Event(), time.perf_counter()

    def work() -> list[Outcome]:
        outcomes = []
        with closing(target.connect()) as connection:
            for number in numbers:
                due = number / rate if rate else time.perf_counter() - start
                if due >= seconds or stop.wait(max(0.0, start + due - time.perf_counter())):
                    break
                request = request_of(number)
                is_late = rate and time.perf_counter() - start > 2 * seconds + 1
                error = "unsent" if is_late else _attempt(target, connection, request)
                outcomes.append(Outcome(request.kind, time.perf_counter() - start - due, error))
        return outcomes

    with ThreadPoolExecutor(connections) as pool:
        try:
            return [outcome for part in [pool.submit(work) for _ in range(connections)] for outcome in part.result()]
        finally:
            stop.set()


def latencies(outcomes: Sequence[Outcome]) -> dict[str, Latency]:
    """Of the requests that succeeded, by kind. Percentiles are by nearest rank."""
    found = {}
    for kind in sorted({outcome.kind for outcome in outcomes if not outcome.error}):
        times = sorted(outcome.seconds for outcome in outcomes if outcome.kind == kind and not outcome.error)
        ranks = (math.ceil(percent * len(times) / 100) for percent in (50, 95, 99))
        found[kind] = Latency(len(times), *(round(times[rank - 1] * 1000, 1) for rank in ranks))
    return found


def errors(outcomes: Sequence[Outcome]) -> dict[str, int]:
    return dict(Counter(outcome.error for outcome in outcomes if outcome.error))


def _attempt(target: Target, connection: http.client.HTTPConnection, request: Request) -> str | None:
    try:
        status, _ = target.send(connection, request.path, request.body)
    except (OSError, http.client.HTTPException) as error:
        connection.close()  # The next request opens it again.
        return type(error).__name__
    return None if status in (200, 202) else str(status)
