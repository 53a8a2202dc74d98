"""`make bench-cluster`: the local pipeline beside the embedded profile, on the same seeded turns."""

import json
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

import click
import httpx
import psutil

from memstream import Client, Memory
from memstream.bench import chat
from memstream.evaluate import retrieval
from memstream.evaluate.corpora import Conversation, read_corpus

from .backing import Backing, local_backing
from .pipeline import Api, Pipeline
from .ray_api import RayApi

Chats = Mapping[str, list[dict[str, str]]]
Parts = Mapping[str, Sequence[psutil.Process]]

_TURNS_A_CALL = 10
_SAMPLES = 60
_IDLE_SECONDS = 10


@click.command()
@click.option("--users", default=50, show_default=True)
@click.option("--turns", default=60, show_default=True, help="Each user's.")
@click.option(
    "--locomo", type=click.Path(exists=True, path_type=Path), help="Compare recall on its first test conversation."
)
@click.option("--api", default="ray", show_default=True, type=click.Choice(get_args(Api)), help="What serves it.")
@click.option("--writers", default=(1, 2), multiple=True, show_default=True, help="One run for each.")
def main(users: int, turns: int, locomo: Path | None, api: Api, writers: Sequence[int]) -> None:
    """Print throughput, CPU for each turn, time to searchable and search latency, as JSON."""
    chats = {f"user-{n}": chat.turns(turns, seed=n) for n in range(users)}
    with tempfile.TemporaryDirectory(prefix="memstream-") as scratch:
        folder = Path(scratch)
        if locomo:
            click.echo(json.dumps(_recall(folder, read_corpus("locomo", locomo, "test")[:1], api), indent=2))
            return
        report = {"turns": users * turns, "embedded": _embedded(folder / "embedded", chats)}
        for count in writers:
            with local_backing(folder / f"backing-{count}") as backing:
                report[f"writers_{count}"] = _cluster(folder / f"cluster-{count}", backing, chats, count, api)
    click.echo(json.dumps(report, indent=2))


def _embedded(folder: Path, chats: Chats) -> dict[str, float]:
    with Memory(folder) as memory:
        _warm(memory)
        cpu = time.process_time()
        rate = _write(memory, chats)
        return {"turns_a_second": rate, "cpu_ms_a_turn": _a_turn(time.process_time() - cpu, chats)}


def _cluster(folder: Path, backing: Backing, chats: Chats, writers: int, api: Api) -> dict[str, Any]:
    with Pipeline(folder, backing.env) as pipeline:
        key, url = pipeline.key("default"), pipeline.start(writers=writers, api=api)
        parts = _parts(pipeline, backing)
        with Client(url, api_key=key) as memory:
            _warm(memory)
            with _cpu(parts, sum(map(len, chats.values()))) as a_turn:
                rate = _write(memory, chats)
            searchable = _searchable(memory, list(chats))
            with _cpu(parts, _SAMPLES) as a_context:
                stages = _stages(url, key, list(chats))
            with _cpu(parts, _IDLE_SECONDS) as idle:
                time.sleep(_IDLE_SECONDS)
    return {
        "turns_a_second": rate,
        "cpu_ms_a_turn": a_turn,
        "cpu_ms_a_context": a_context,
        "cpu_ms_an_idle_second": idle,
        "searchable_ms": searchable,
        "context_ms": stages,
    }


def _parts(pipeline: Pipeline, backing: Backing) -> Parts:
    [api], [*writers, consolidator] = pipeline.apis, pipeline.workers
    ours = api.replicas() if isinstance(api, RayApi) else api.family()
    return {
        "api": ours,
        "writers": [member for writer in writers for member in writer.family()],
        "consolidator": consolidator.family(),
        "ray": [member for member in api.family() if member not in ours],
        **{name: process.family() for name, process in backing.processes.items()},
    }


def _recall(folder: Path, conversations: Sequence[Conversation], api: Api) -> dict[str, Any]:
    def measured(memory: Memory | Client) -> Any:
        retrieval.remember(memory, conversations, lambda count: None)
        return retrieval.report(memory, conversations, lambda count: None)["memstream"]["all"]

    with (
        Memory(folder / "embedded") as embedded,
        local_backing(folder) as backing,
        Pipeline(folder, backing.env) as pipeline,
    ):
        key = pipeline.key("default")
        with Client(pipeline.start(api=api), api_key=key) as client:
            return {"embedded": measured(embedded), "cluster": measured(client)}


def _warm(memory: Memory | Client) -> None:
    """Enough users to reach every writer, each of which loads its word lists at its first turn."""
    for n in range(16):
        memory.add(chat.turns(2, seed=n), user_id=f"warm-{n}", wait=False)
    memory.flush()


def _write(memory: Memory | Client, chats: Chats) -> float:
    started = time.perf_counter()
    for at in range(0, max(map(len, chats.values())), _TURNS_A_CALL):
        for user, turns in chats.items():
            memory.add(turns[at : at + _TURNS_A_CALL], user_id=user, wait=False)
    memory.flush()
    return round(sum(map(len, chats.values())) / (time.perf_counter() - started), 1)


def _searchable(memory: Client, users: Sequence[str]) -> dict[str, float]:
    """One turn at a time, from the call until its receipt says `stored`."""
    seconds = []
    for at, turn in enumerate(chat.turns(_SAMPLES, seed=-1)):
        started = time.perf_counter()
        memory.add(turn["content"], user_id=users[at % len(users)])
        seconds.append(time.perf_counter() - started)
    memory.flush()
    return _spread([1000 * item for item in seconds])


def _stages(url: str, key: str, users: Sequence[str]) -> dict[str, dict[str, float]]:
    found = defaultdict(list)
    with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, trust_env=False) as http:
        for at, query in enumerate(chat.queries(_SAMPLES)):
            reply = http.post("/v1/context", json={"user_id": users[at % len(users)], "query": query})
            for item in reply.raise_for_status().headers["server-timing"].split(", "):
                stage, _, milliseconds = item.partition(";dur=")
                found[stage].append(float(milliseconds))
            found["at_the_client"].append(1000 * reply.elapsed.total_seconds())
    return {stage: _spread(milliseconds) for stage, milliseconds in found.items()}


def _spread(values: Sequence[float]) -> dict[str, float]:
    ordered = sorted(values)
    return {"p50": round(statistics.median(ordered), 1), "p95": round(ordered[int(0.95 * (len(ordered) - 1))], 1)}


def _a_turn(seconds: float, chats: Chats) -> float:
    return round(1000 * seconds / sum(map(len, chats.values())), 2)


@contextmanager
def _cpu(parts: Parts, units: int) -> Iterator[dict[str, float]]:
    """On exit, holds the milliseconds of user and system time that each part took for one unit."""

    def seconds() -> dict[str, float]:
        return {name: sum(sum(member.cpu_times()[:2]) for member in members) for name, members in parts.items()}

    spent: dict[str, float] = {}
    before = seconds()
    yield spent
    spent |= {name: round(1000 * (after - before[name]) / units, 2) for name, after in seconds().items()}


if __name__ == "__main__":
    main()
