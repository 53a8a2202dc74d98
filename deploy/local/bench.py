"""`make bench-cluster`: the local pipeline beside the embedded profile, on the same seeded turns."""

import json
import os
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click
import httpx

from memstream import Client, Memory
from memstream.bench import chat
from memstream.evaluate import retrieval
from memstream.evaluate.corpora import Conversation, read_corpus

from .backing import Backing, local_backing
from .pipeline import Pipeline
from .process import Process

Chats = Mapping[str, list[dict[str, str]]]

_TURNS_A_CALL = 10
_SAMPLES = 60


@click.command()
@click.option("--users", default=50, show_default=True)
@click.option("--turns", default=60, show_default=True, help="Each user's.")
@click.option(
    "--locomo", type=click.Path(exists=True, path_type=Path), help="Compare recall on its first test conversation."
)
def main(users: int, turns: int, locomo: Path | None) -> None:
    """Print throughput, CPU for each turn, time to searchable and search latency, as JSON."""
    chats = {f"user-{n}": chat.turns(turns, seed=n) for n in range(users)}
    with tempfile.TemporaryDirectory(prefix="memstream-") as scratch:
        folder = Path(scratch)
        if locomo:
            click.echo(json.dumps(_recall(folder, read_corpus("locomo", locomo, "test")[:1]), indent=2))
            return
        report = {"turns": users * turns, "embedded": _embedded(folder / "embedded", chats)}
        for writers in (1, 2):
            with local_backing(folder / f"backing-{writers}") as backing:
                report[f"writers_{writers}"] = _cluster(folder / f"cluster-{writers}", backing, chats, writers)
    click.echo(json.dumps(report, indent=2))


def _embedded(folder: Path, chats: Chats) -> dict[str, float]:
    with Memory(folder) as memory:
        _warm(memory)
        cpu = time.process_time()
        rate = _write(memory, chats)
        return {"turns_a_second": rate, "cpu_ms_a_turn": _a_turn(time.process_time() - cpu, chats)}


def _cluster(folder: Path, backing: Backing, chats: Chats, writers: int) -> dict[str, Any]:
    with Pipeline(folder, backing.env) as pipeline:
        key, url = pipeline.key("default"), pipeline.start(writers=writers)
        parts = {"api": pipeline.apis, "writers": pipeline.workers[:-1], "consolidator": pipeline.workers[-1:]}
        parts |= {name: [process] for name, process in backing.processes.items()}
        with Client(url, api_key=key) as memory:
            _warm(memory)
            before = {name: _cpu_seconds(processes) for name, processes in parts.items()}
            rate = _write(memory, chats)
            cpu = {name: _a_turn(_cpu_seconds(processes) - before[name], chats) for name, processes in parts.items()}
            return {
                "turns_a_second": rate,
                "cpu_ms_a_turn": cpu,
                "searchable_ms": _searchable(memory, list(chats)),
                "context_ms": _stages(url, key, list(chats)),
            }


def _recall(folder: Path, conversations: Sequence[Conversation]) -> dict[str, Any]:
    def measured(memory: Memory | Client) -> Any:
        retrieval.remember(memory, conversations, lambda count: None)
        return retrieval.report(memory, conversations, lambda count: None)["memstream"]["all"]

    with (
        Memory(folder / "embedded") as embedded,
        local_backing(folder) as backing,
        Pipeline(folder, backing.env) as pipeline,
    ):
        key = pipeline.key("default")
        with Client(pipeline.start(), api_key=key) as client:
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
    return {stage: _spread(milliseconds) for stage, milliseconds in found.items()}


def _spread(values: Sequence[float]) -> dict[str, float]:
    ordered = sorted(values)
    return {"p50": round(statistics.median(ordered), 1), "p95": round(ordered[int(0.95 * (len(ordered) - 1))], 1)}


def _a_turn(seconds: float, chats: Chats) -> float:
    return round(1000 * seconds / sum(map(len, chats.values())), 2)


def _cpu_seconds(processes: Sequence[Process]) -> float:
    """User and system time, as Linux counts it."""
    fields = [Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split() for process in processes]
    return sum(int(own[11]) + int(own[12]) for own in fields) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    main()
