"""Times the public interface, beside the embedder alone: the part of the work that no design can avoid."""

import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from memstream.bench import chat
from memstream.errors import UnavailableError
from memstream.memory import Memory
from memstream.models.embedder import load_embedder
from memstream.settings import Settings

Input = TypeVar("Input")
Advance = Callable[[int], object]

_USER = "bench"
_BATCH = 250
_SINGLE_TURNS = 200
_IMPORT = "import time; start = time.perf_counter(); import memstream; print(time.perf_counter() - start)"
_FIRST_SEARCH = f"""
import sys, memstream
with memstream.Memory(sys.argv[1]) as memory:
    memory.search(sys.argv[2], user_id={_USER!r})
"""


@dataclass(frozen=True, slots=True)
class Report:
    """A `floor` is the time to embed the same texts once. A `ratio` is our time over it."""

    turns: int
    queries: int
    words_per_turn: float
    cores: int | None
    bulk_turns_per_second: float
    single_turns_per_second: float
    floor_turns_per_second: float
    bulk_ratio: float
    single_ratio: float
    context_median_ms: float
    context_p95_ms: float
    floor_query_ms: float
    context_ratio: float
    peak_rss_mb: float | None
    import_ms: float
    first_search_ms: float


def steps(turns: int, queries: int) -> int:
    """What the calls to `advance` add up to."""
    return 2 * turns + min(turns, _SINGLE_TURNS) + 2 * queries


def measure(turns: int, queries: int, advance: Advance) -> Report:
    messages, questions = chat.turns(turns), chat.queries(queries)
    texts = [message["content"] for message in messages]
    embedder = load_embedder(Settings())
    floors = _each(texts, lambda text: embedder.embed_passages([text]), advance)
    with tempfile.TemporaryDirectory() as folder:
        with Memory(folder) as memory:
            bulk = _write_in_bulk(memory, messages, advance)
            memory.context("Load the index", user_id=_USER)
            latencies = sorted(_each(questions, lambda query: memory.context(query, user_id=_USER), advance))
            query_floors = _each(questions, lambda query: embedder.embed_queries([query]), advance)
            singles = _each(messages[:_SINGLE_TURNS], lambda turn: memory.add(turn, user_id="single"), advance)
        start = time.perf_counter()
        _in_new_process(_FIRST_SEARCH, folder, questions[0])
        first_search = time.perf_counter() - start
    median, query_floor = statistics.median(latencies), statistics.median(query_floors)
    return Report(
        turns=turns,
        queries=queries,
        words_per_turn=round(statistics.fmean(len(text.split()) for text in texts), 1),
        cores=len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count(),
        bulk_turns_per_second=round(turns / bulk, 1),
        single_turns_per_second=round(len(singles) / sum(singles), 1),
        floor_turns_per_second=round(turns / sum(floors), 1),
        bulk_ratio=round(bulk / sum(floors), 2),
        single_ratio=round(sum(singles) / sum(floors[: len(singles)]), 2),
        context_median_ms=_milliseconds(median),
        context_p95_ms=_milliseconds(latencies[math.ceil(0.95 * queries) - 1]),
        floor_query_ms=_milliseconds(query_floor),
        context_ratio=round(median / query_floor, 2),
        peak_rss_mb=_peak_megabytes(),
        import_ms=_milliseconds(float(_in_new_process(_IMPORT))),
        first_search_ms=_milliseconds(first_search),
    )


def _write_in_bulk(memory: Memory, messages: Sequence[dict[str, str]], advance: Advance) -> float:
    start = time.perf_counter()
    for at in range(0, len(messages), _BATCH):
        batch = messages[at : at + _BATCH]
        memory.add(batch, user_id=_USER, wait=False)
        memory.flush()
        advance(len(batch))
    return time.perf_counter() - start


def _each(inputs: Iterable[Input], call: Callable[[Input], object], advance: Advance) -> list[float]:
    seconds = []
    for item in inputs:
        start = time.perf_counter()
        call(item)
        seconds.append(time.perf_counter() - start)
        advance(1)
    return seconds


def _in_new_process(code: str, *arguments: str) -> str:
    done = subprocess.run([sys.executable, "-P", "-c", code, *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise UnavailableError(f"the cold start could not be measured: {cause}")
    return done.stdout


def _peak_megabytes() -> float | None:
    if sys.platform == "win32":
        return None
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6, 1)


def _milliseconds(seconds: float) -> float:
    return round(seconds * 1000, 2)
