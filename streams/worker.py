"""What the agent does with a batch, and between batches. No exception leaves it, since Faust would lose the batch."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from memstream import metrics
from memstream.backends.kafka.broker import Record
from memstream.cluster.intake import Intake
from memstream.cluster.watch import Watch
from memstream.errors import MemstreamError, StoreMismatchError

_log = logging.getLogger(__name__)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0
_HOUSEKEEPING_SECONDS = 2.0
_SWEEP_SECONDS = 3600.0
_STALLED_SECONDS = 120.0
_GROUP = "writers"


class Worker:
    def __init__(self, intake: Intake, watch: Watch) -> None:
        self._intake = intake
        self._watch = watch
        self._fault: str | None = None
        self._oldest: float | None = None
        self._beat = time.monotonic()
        self._lagging: set[int] = set()
        self._has_joined = False
        self._busy = asyncio.Lock()
        self._is_stopping = False
        metrics.CONSUMER_LAG_SECONDS.labels(_GROUP).set_function(lambda: time.time() - (self._oldest or time.time()))

    def faults(self) -> dict[str, str | None]:
        return self._watch.faults | {"writer": self._fault if self._has_joined else "starting"}

    def is_alive(self) -> bool:
        """An outage is no reason for a restart. An event loop that has stopped is."""
        return time.monotonic() - self._beat < _STALLED_SECONDS

    async def write(self, records: Sequence[Record], commit: Callable[[dict[int, int]], Awaitable[object]]) -> None:
        """Tries until the batch is applied, then commits its offsets. It gives up only to shut down."""
        async with self._busy:
            if offsets := await self._apply(records):
                await commit(offsets)

    async def finish(self, seconds: float) -> None:
        """Lets the batch in hand end, and takes no other."""
        self._is_stopping = True
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds), self._busy:
                pass

    async def _apply(self, records: Sequence[Record]) -> dict[int, int]:
        self._oldest, pause = min(record.timestamp for record in records), _FIRST_PAUSE
        while not self._is_stopping:
            try:
                if self._watch.mismatch:
                    raise StoreMismatchError(self._watch.mismatch)
                offsets = await asyncio.to_thread(self._intake.apply, records)
            except Exception as error:  # noqa: BLE001
                cause = str(error) if isinstance(error, MemstreamError) else type(error).__name__
                if cause != self._fault:
                    _log.error("the writer is held up: %s", cause, exc_info=not isinstance(error, MemstreamError))
                self._fault = cause
                await asyncio.sleep(pause)
                pause = min(_LONGEST_PAUSE, 2 * pause)
            else:
                self._fault = self._oldest = None
                return offsets
        return {}

    async def keep_house(self, assignment: Callable[[], set[int]]) -> None:
        """Reports lag, and sweeps this worker's partitions when it gets them and every hour."""
        self._has_joined = True
        next_sweep: dict[int, float] = {}
        while True:
            now = self._beat = time.monotonic()
            try:
                partitions = assignment()
                self._report(await asyncio.to_thread(self._intake.lag, partitions))
                if due := {item for item in partitions if now >= next_sweep.get(item, now)}:
                    await asyncio.to_thread(self._intake.sweep, due)
                next_sweep = {item: now + _SWEEP_SECONDS if item in due else next_sweep[item] for item in partitions}
            except MemstreamError as error:
                _log.debug("housekeeping is put off: %s", error)
            except Exception:  # noqa: BLE001
                _log.exception("housekeeping failed")
            await asyncio.sleep(_HOUSEKEEPING_SECONDS)

    def _report(self, lag: dict[int, int]) -> None:
        for partition in self._lagging - lag.keys():
            metrics.CONSUMER_LAG.remove(_GROUP, str(partition))
        for partition, events in lag.items():
            metrics.CONSUMER_LAG.labels(_GROUP, str(partition)).set(events)
        self._lagging = set(lag)
