"""Sends what a survey found to a store."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby

from memstream.errors import LimitExceededError, OverloadedError
from memstream.importers.reading import Record
from memstream.importers.summary import Summary
from memstream.importers.survey import Survey
from memstream.interface import Interface
from memstream.records import Receipt

# About a second of writing, which is all that an interrupt has to wait for.
_BATCH, _BATCH_CHARS = 128, 200_000
_LONGEST_PAUSE = 60.0
_EDITED = "stored before with another text or speaker, and the first version stands"


def load(
    memory: Interface, found: Survey, timezone: str | None = None, advance: Callable[[int], object] | None = None
) -> None:
    """Stores the messages in order and adds their outcomes to the summary. If it raises, it is safe to run again."""
    for batch in _batches(found.staging.records()):
        runs = [list(run) for _, run in groupby(batch, _destination)]
        sent = [item for run in runs for item in _send(memory, run, timezone, wait=run is runs[-1])]
        for run, receipt in sent:
            if receipt.pending and (receipt := _patiently(partial(memory.status, receipt))).pending:
                memory.flush(user_id=receipt.user_id)
                receipt = _patiently(partial(memory.status, receipt))
            _count(found.summary, run, receipt)
        if advance:
            advance(len(batch))


def _destination(record: Record) -> tuple[str, str | None, str | None]:
    return record.user_id or "", record.session_id, record.agent_id


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += len(record.text)
        if len(batch) == _BATCH or size >= _BATCH_CHARS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _send(
    memory: Interface, run: list[Record], timezone: str | None, *, wait: bool
) -> Iterator[tuple[list[Record], Receipt]]:
    user_id, session_id, agent_id = _destination(run[0])
    messages = [
        {"id": item.id, "role": item.role, "name": item.name, "content": item.text, "timestamp": item.said_at}
        for item in run
    ]

    def add() -> Receipt:
        return memory.add(
            messages, user_id=user_id, session_id=session_id, agent_id=agent_id, timezone=timezone, wait=wait
        )

    try:
        receipt = _patiently(add)
    except LimitExceededError:
        # A server does not tell its limits, and accepts nothing of a call that passes one.
        if len(run) == 1:
            raise
        for half in (run[: len(run) // 2], run[len(run) // 2 :]):
            yield from _send(memory, half, timezone, wait=wait)
    else:
        yield run, receipt


def _patiently(call: Callable[[], Receipt]) -> Receipt:
    """Waits out a rate limit or a full queue, but not a day's quota."""
    deadline = time.monotonic() + _LONGEST_PAUSE
    while True:
        try:
            return call()
        except OverloadedError as error:
            if time.monotonic() + error.retry_after > deadline:
                raise
            time.sleep(error.retry_after)


def _count(summary: Summary, run: list[Record], receipt: Receipt) -> None:
    counters = {"skipped": summary.skipped, "erased": summary.skipped, "conflict": summary.conflict}
    for record, item in zip(run, receipt.messages, strict=True):
        if item.status == "stored":
            summary.stored += 1
        elif item.status == "conflict" and record.is_exported:
            summary.skipped[_EDITED] += 1
        else:
            counters.get(item.status, summary.failed)[item.reason or item.status] += 1
