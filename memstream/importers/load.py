"""Counts what a reader yields, and sends its records to a store."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby, islice

from memstream.importers.reading import Item, Problem, Record, Skip
from memstream.interface import Interface
from memstream.records import Receipt

Advance = Callable[[int], object]

_BATCH = 128  # About a second of writing, which is all that an interrupt has to wait for.
_NAMED_PROBLEMS = 20


@dataclass(slots=True)
class Summary:
    """`messages` counts what is fit to send. The counters go by reason; `problems` names the first `bad` records."""

    messages: int = 0
    undated: int = 0
    earliest: datetime | None = None
    latest: datetime | None = None
    stored: int = 0
    repaired: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    conflict: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    bad: int = 0
    problems: list[str] = field(default_factory=list)


def survey(items: Iterable[Item], advance: Advance) -> Summary:
    """Reads to the end without a store."""
    summary = Summary()
    for item in items:
        match item:
            case Skip():
                summary.skipped[item.reason] += 1
            case Problem():
                summary.bad += 1
                if summary.bad <= _NAMED_PROBLEMS:
                    summary.problems.append(str(item))
            case Record():
                _count_record(summary, item)
        advance(1)
    return summary


def load(
    memory: Interface, items: Iterable[Item], summary: Summary, user_id: str, timezone: str | None, advance: Advance
) -> None:
    """Stores the records in order and adds their outcomes to `summary`. If it raises, it is safe to run again."""
    records = (item for item in items if isinstance(item, Record))
    while batch := list(islice(records, _BATCH)):
        receipts = [
            memory.add(
                map(_as_message, run),
                user_id=user_id,
                session_id=session,
                agent_id=agent,
                timezone=timezone,
                wait=False,
            )
            for (session, agent), run in groupby(batch, lambda record: (record.session_id, record.agent_id))
        ]
        memory.flush(user_id=user_id)
        for receipt in receipts:
            _count_outcomes(summary, memory.status(receipt))
        advance(len(batch))


def _as_message(record: Record) -> dict[str, object]:
    return {
        "id": record.id,
        "role": record.role,
        "name": record.name,
        "content": record.text,
        "timestamp": record.said_at,
    }


def _count_record(summary: Summary, record: Record) -> None:
    summary.messages += 1
    if record.repair:
        summary.repaired[record.repair] += 1
    if (said_at := record.said_at) is None:
        summary.undated += 1
    else:
        summary.earliest = min(summary.earliest or said_at, said_at)
        summary.latest = max(summary.latest or said_at, said_at)


def _count_outcomes(summary: Summary, receipt: Receipt) -> None:
    counters = {"skipped": summary.skipped, "erased": summary.skipped, "conflict": summary.conflict}
    for item in receipt.messages:
        if item.status == "stored":
            summary.stored += 1
        else:
            counters.get(item.status, summary.failed)[item.reason or item.status] += 1
