"""Moves notices from Kafka into batches, and batches to threads. The polling thread never waits for one.

So a slow model call cannot cost the consumer its place in the group.
"""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from confluent_kafka import Consumer, KafkaException, Message, TopicPartition
from pydantic import ValidationError

from memstream import metrics
from memstream.backends.kafka.backlog import FLUSH
from memstream.consolidate.batches import Batch, Batches
from memstream.consolidate.consolidator import Consolidator
from memstream.consolidate.settings import ConsolidationSettings
from memstream.errors import UnavailableError, cause_of
from memstream.events import Notice

GROUP = "consolidators"

_log = logging.getLogger(__name__)
_POLL_SECONDS = 0.05
_POLL_RECORDS = 500
_STALLED_SECONDS = 120.0


class Worker:
    """All but `faults`, `is_alive` and `partitions` belong to one thread."""

    def __init__(
        self,
        consumer: Consumer,
        topic: str,
        consolidator: Consolidator,
        settings: ConsolidationSettings,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.partitions: frozenset[int] = frozenset()
        self._consumer = consumer
        self._topic = topic
        self._consolidator = consolidator
        self._settings = settings
        self._clock = clock
        self._batches = Batches(settings)
        self._pool = ThreadPoolExecutor(settings.consolidation_threads, "memstream-consolidator")
        self._running: dict[Future[None], Batch] = {}
        self._committed: dict[int, int] = {}
        self._paused: frozenset[int] = frozenset()
        self._is_full = False
        self._has_joined = False
        self._fault: str | None = None
        self._beat = self._next_report = clock()
        consumer.subscribe([topic], on_assign=self._assigned, on_revoke=self._revoked, on_lost=self._lost)

    def faults(self) -> dict[str, str | None]:
        return {"consolidator": self._fault if self._has_joined else "starting"}

    def is_alive(self) -> bool:
        return self._clock() - self._beat < _STALLED_SECONDS

    def step(self) -> None:
        """Blocks only for Kafka. Raises if the consumer is dead for good, so that the process is started again."""
        self._beat = self._clock()
        self._throttle()
        # One at a time, since a call for many could return some from before a rebalance that it has served.
        for count in range(max(1, min(_POLL_RECORDS, self._batches.room))):
            if (message := self._consumer.poll(0 if count else _POLL_SECONDS)) is None:
                break
            self._take(message)
        self._collect()
        while len(self._running) < self._settings.consolidation_threads and (
            batch := self._batches.start(self._clock())
        ):
            self._running[self._pool.submit(self._consolidator.consolidate, list(batch.notices.values()))] = batch
        self._commit(self.partitions)
        self._report()

    def stop(self, seconds: float) -> bool:
        """Starts no batch, and returns whether those under way ended in time. Open ones are left to the next owner."""
        is_done = not wait(self._running, seconds).not_done
        self._collect()
        self._commit(self.partitions)
        self._consumer.close()
        self._pool.shutdown(wait=False)
        return is_done

    def _take(self, message: Message) -> None:
        if error := message.error():
            if error.fatal():
                raise UnavailableError(f"Kafka: {error.str()}")
            _log.warning("Kafka: %s", error.str())
            return
        partition, offset, value = message.partition() or 0, message.offset() or 0, message.value()
        notice = None
        if value == FLUSH:
            self._batches.close(self._clock(), partition)
        else:
            try:
                notice = Notice.model_validate_json(value or b"")
            except ValidationError:
                _log.error("passing over offset %d of partition %d, which is no notice", offset, partition)
        self._batches.add(partition, offset, notice, self._clock())

    def _collect(self) -> None:
        for future in [future for future in self._running if future.done()]:
            batch, error = self._running.pop(future), future.exception()
            if error is None:
                self._batches.finish(batch)
                self._fault = None
                continue
            if (cause := cause_of(error)) != self._fault:
                _log.error("a batch is held up: %s", cause)
            self._fault = cause
            self._batches.fail(batch, self._clock())

    def _throttle(self) -> None:
        """A full buffer closes every batch, and stops the fetching until half of it is free."""
        if not self._batches.room and not self._is_full:
            self._batches.close(self._clock())
        half = self._settings.consolidation_buffer // 2
        self._is_full = not self._batches.room or (self._is_full and len(self._batches) > half)
        self._pause(self.partitions if self._is_full else frozenset())

    def _pause(self, wanted: frozenset[int]) -> None:
        if more := wanted - self._paused:
            self._consumer.pause([TopicPartition(self._topic, partition) for partition in more])
        if fewer := self._paused - wanted:
            self._consumer.resume([TopicPartition(self._topic, partition) for partition in fewer])
        self._paused = wanted

    def _commit(self, partitions: Collection[int]) -> None:
        """A commit that fails is made at a later step, or its batches are done again by the next owner."""
        offsets = [
            TopicPartition(self._topic, partition, offset)
            for partition, offset in self._batches.offsets().items()
            if partition in partitions and offset != self._committed.get(partition)
        ]
        if offsets:
            with suppress(KafkaException):
                done = self._consumer.commit(offsets=offsets, asynchronous=False)
                self._committed |= {item.partition: item.offset for item in done if not item.error}

    def _report(self) -> None:
        now = self._clock()
        metrics.BUFFERED.set(len(self._batches))
        if now >= self._next_report:
            self._next_report, oldest = now + 1, self._batches.oldest
            metrics.CONSUMER_LAG_SECONDS.labels(GROUP).set(0 if oldest is None else now - oldest)

    def _assigned(self, consumer: Consumer, partitions: Sequence[TopicPartition]) -> None:
        self.partitions |= {item.partition for item in partitions}
        self._has_joined = True

    def _revoked(self, consumer: Consumer, partitions: Sequence[TopicPartition]) -> None:
        self._collect()
        self._commit({item.partition for item in partitions})
        self._lost(consumer, partitions)

    def _lost(self, consumer: Consumer, partitions: Sequence[TopicPartition]) -> None:
        gone = {item.partition for item in partitions}
        self._pause(self._paused - gone)  # Else one that comes back would still be paused.
        self._batches.revoke(gone)
        self._committed = {partition: offset for partition, offset in self._committed.items() if partition not in gone}
        self.partitions -= gone
