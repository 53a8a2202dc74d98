"""Measures a running server: its top throughput on a mix of reads and writes, then its latency below that."""

import http.client
import json
import random
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from prometheus_client.parser import text_string_to_metric_families

from memstream import calls
from memstream.bench import chat, traffic
from memstream.bench.traffic import Latency, Request, Target
from memstream.client import Client
from memstream.errors import UnavailableError

Advance = Callable[[int], object]

_WRITE_EVERY = 5
_TEXTS = 2_000
_FLUSH_EVERY = 100
_CLOSED_CONNECTIONS = 8
_OPEN_CONNECTIONS = 32


@dataclass(frozen=True, slots=True)
class Load:
    """`history` is each user's turns at the start. `seconds` is the length of each phase."""

    users: int
    history: int
    seconds: float
    rate: float | None = None
    keep: bool = False

    @property
    def steps(self) -> int:
        """What the calls to `advance` add up to."""
        return self.users * (1 if self.keep else 2)


@dataclass(frozen=True, slots=True)
class Phase:
    """`per_second` counts successes, over a time that includes `drain_seconds`: the writer's backlog at the end."""

    offered_per_second: float | None
    per_second: float
    drain_seconds: float
    latency: dict[str, Latency]
    errors: dict[str, int]
    rss_bytes: int | None
    cache_bytes: int | None


@dataclass(frozen=True, slots=True)
class LoadReport:
    """The users are `user_prefix` and a number. `top` is None if the rate was given."""

    users: int
    history: int
    user_prefix: str
    seeded_rss_bytes: int | None
    top: Phase | None
    paced: Phase


def measure_load(target: Target, load: Load, advance: Advance) -> LoadReport:
    prefix = f"bench-{uuid.uuid4().hex[:12]}-"
    users = [f"{prefix}{number}" for number in range(load.users)]
    turns = chat.turns(max(_TEXTS, 2 * load.history))
    seeded: list[str] = []
    with Client(target.url, api_key=target.api_key) as client:
        if not load.keep:
            client.forget(user_id=users[0], everything=True)  # A key that cannot clean up fails before it writes.
        try:
            for number, user in enumerate(users):
                start = 2 * number * load.history % (len(turns) - load.history) // 2 * 2
                seeded.append(user)
                client.add(turns[start : start + load.history], user_id=user, wait=False)
                _pace(client, number, advance)
            client.flush()
            seeded_rss, _ = _memory(target)
            top, rate = None, load.rate
            if rate is None:
                top = _phase(target, client, _mix(users, turns), load.seconds, None)
                if not (rate := top.per_second / 2):
                    raise UnavailableError(f"no request succeeded: {top.errors}")
            paced = _phase(target, client, _mix(users, turns), load.seconds, rate)
        finally:
            if not load.keep:
                for number, user in enumerate(seeded):
                    client.forget(user_id=user, everything=True, wait=False)
                    _pace(client, number, advance)
                client.flush()
    return LoadReport(load.users, load.history, prefix, seeded_rss, top, paced)


def _pace(client: Client, number: int, advance: Advance) -> None:
    """Keeps the server's backlog short."""
    if number % _FLUSH_EVERY == _FLUSH_EVERY - 1:
        client.flush()
    advance(1)


def _mix(users: Sequence[str], turns: Sequence[dict[str, str]]) -> Callable[[int], Request]:
    """Users are drawn evenly, which is the worst case for the cache."""
    queries, chance = chat.queries(_TEXTS), random.Random()

    def request_of(number: int) -> Request:
        body: dict[str, object] = {"user_id": chance.choice(users)}
        if number % _WRITE_EVERY == _WRITE_EVERY - 1:
            turn = chance.choice(turns)
            body |= {"messages": [{"role": turn["role"], "content": turn["content"]}], "wait": False}
            return Request(calls.ADD.name, calls.ADD.path, json.dumps(body).encode())
        body["query"] = chance.choice(queries)
        return Request(calls.CONTEXT.name, calls.CONTEXT.path, json.dumps(body).encode())

    return request_of


def _phase(target: Target, client: Client, mix: Callable[[int], Request], seconds: float, rate: float | None) -> Phase:
    start = time.perf_counter()
    outcomes = traffic.drive(target, mix, seconds, _OPEN_CONNECTIONS if rate else _CLOSED_CONNECTIONS, rate)
    sent = time.perf_counter()
    client.flush()
    end = time.perf_counter()
    per_second = sum(not outcome.error for outcome in outcomes) / max(seconds, end - start)
    timed, failed = traffic.latencies(outcomes), traffic.errors(outcomes)
    return Phase(rate, round(per_second, 1), round(end - sent, 2), timed, failed, *_memory(target))


def _memory(target: Target) -> tuple[int | None, int | None]:
    """The resident size and the cache's size. A gateway may well hide /metrics."""
    try:
        with closing(target.connect()) as connection:
            status, body = target.send(connection, "/metrics", None)
        families = list(text_string_to_metric_families(body.decode())) if status == 200 else []
    except (OSError, ValueError, http.client.HTTPException):
        families = []
    values = {sample.name: sample.value for family in families for sample in family.samples}
    rss, cache = (values.get(name) for name in ("process_resident_memory_bytes", "memstream_cache_bytes"))
    return None if rss is None else int(rss), None if cache is None else int(cache)
