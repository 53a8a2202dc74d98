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
from functools import partial

from memstream.bench import chat
from memstream.errors import UnavailableError
from memstream.memory import Memory
from memstream.models.embedder import load_embedder
from memstream.settings import Settings

Advance = Callable[[int], object]

_USER = "bench"
_BATCH = 250
_SINGLE_TURNS = 200
_GROWTH = 10
_ROUND = 25
_IMPORT = "import time; start = time.perf_counter(); import memstream; print(time.perf_counter() - start)"
_FIRST_SEARCH = f"""
import sys, memstream
with memstream.Memory(sys.argv[1]) as memory:
    memory.search(sys.argv[2], user_id={_USER!r})
"""


@dataclass(frozen=True, slots=True)
class Report:
    """A `floor` is the time to embed the same texts once. A `ratio` is our time over it.

    A `growth` is the time for a user of `large_turns` over that for one of `turns`. Writing includes consolidation.
    """

    turns: int
    large_turns: int
    queries: int
    words_per_turn: float
    cores: int | None
    bulk_turns_per_second: float
    single_turns_per_second: float
    floor_turns_per_second: float
    bulk_ratio: float
    single_ratio: float
    write_growth: float
    context_median_ms: float
    context_p95_ms: float
    large_context_median_ms: float
    floor_query_ms: float
    context_ratio: float
    context_growth: float
    peak_rss_mb: float | None
    import_ms: float
    first_search_ms: float


def steps(turns: int, queries: int) -> int:
    """What the calls to `advance` add up to."""
    return (2 + _GROWTH) * turns + min(turns, _SINGLE_TURNS) + 3 * queries


def measure(turns: int, queries: int, advance: Advance) -> Report:
    many, questions = chat.turns(_GROWTH * turns), chat.queries(queries)
    messages = many[:turns]
    texts = [message["content"] for message in messages]
    embedder = load_embedder(Settings())
    floors = _each(texts, lambda text: embedder.embed_passages([text]), advance)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as large_folder:
        with Memory(folder) as memory, Memory(large_folder) as large:
            singles = _write_singly(memory, messages[:_SINGLE_TURNS], advance)
            bulk = _write_in_bulk(memory, messages, advance)
            large_bulk = _write_in_bulk(large, many, advance)
            asks = [partial(store.context, user_id=_USER) for store in (memory, large)]
            latencies, large_latencies, query_floors = _in_turn(
                questions, [*asks, lambda query: embedder.embed_queries([query])], advance
            )
        start = time.perf_counter()
        _in_new_process(_FIRST_SEARCH, folder, questions[0])
        first_search = time.perf_counter() - start
    median, large_median, query_floor = map(statistics.median, (latencies, large_latencies, query_floors))
    single_turns = min(turns, _SINGLE_TURNS)
    return Report(
        turns=turns,
        large_turns=len(many),
        queries=queries,
        words_per_turn=round(statistics.fmean(len(text.split()) for text in texts), 1),
        cores=len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count(),
        bulk_turns_per_second=round(turns / bulk, 1),
        single_turns_per_second=round(single_turns / singles, 1),
        floor_turns_per_second=round(turns / sum(floors), 1),
        bulk_ratio=round(bulk / sum(floors), 2),
        single_ratio=round(singles / sum(floors[:single_turns]), 2),
        write_growth=round(large_bulk / bulk, 2),
        context_median_ms=_milliseconds(median),
        context_p95_ms=_milliseconds(sorted(latencies)[math.ceil(0.95 * queries) - 1]),
        large_context_median_ms=_milliseconds(large_median),
        floor_query_ms=_milliseconds(query_floor),
        context_ratio=round(median / query_floor, 2),
        context_growth=round(large_median / median, 2),
        peak_rss_mb=_peak_megabytes(),
        import_ms=_milliseconds(float(_in_new_process(_IMPORT))),
        first_search_ms=_milliseconds(first_search),
    )


def _write_singly(memory: Memory, messages: Sequence[dict[str, str]], advance: Advance) -> float:
    start = time.perf_counter()
    for message in messages:
        memory.add(message, user_id="single")
        advance(1)
    memory.flush()
    return time.perf_counter() - start


def _write_in_bulk(memory: Memory, messages: Sequence[dict[str, str]], advance: Advance) -> float:
    start = time.perf_counter()
    for at in range(0, len(messages), _BATCH):
        batch = messages[at : at + _BATCH]
        memory.add(batch, user_id=_USER, wait=False)
        memory.flush()
        advance(len(batch))
    return time.perf_counter() - start


def _in_turn(queries: Sequence[str], calls: Sequence[Callable[[str], object]], advance: Advance) -> list[list[float]]:
    """Each call's times. They take turns, so that a change in the machine's speed moves all of them alike."""
    seconds: list[list[float]] = [[] for _ in calls]
    for at in range(0, len(queries), _ROUND):
        for call, own in zip(calls, seconds, strict=True):
            call("Warm the caches")
            own += _each(queries[at : at + _ROUND], call, advance)
    return seconds


def _each(inputs: Iterable[str], call: Callable[[str], object], advance: Advance) -> list[float]:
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
