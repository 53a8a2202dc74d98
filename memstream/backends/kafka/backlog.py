"""What the consolidators have yet to do of the episode log."""

import itertools
from collections.abc import Callable, Collection

from memstream.backends.kafka.broker import Broker
from memstream.backends.kafka.log import KafkaLog
from memstream.rows import Scope

FLUSH = b"flush"
"""A record of the episode log that closes the open batches of its partition."""


class Backlog:
    def __init__(self, broker: Broker, log: KafkaLog) -> None:
        self._broker = broker
        self._log = log
        self._topic, self._group = broker.names.episodes, broker.names.consolidators

    def lag(self, partitions: Collection[int]) -> dict[int, int]:
        return {partition: max(0, end - start) for partition, (start, end) in self._waiting(partitions).items()}

    def barrier(self, scope: Scope | None) -> Callable[[], bool]:
        """Closes the open batches, and returns a test of whether all that was announced before is consolidated."""
        partitions = [self._log.partition_of(scope.key)] if scope else range(self._log.partitions)
        ends = {partition: end for partition, (start, end) in self._waiting(partitions).items() if end > start}
        self._broker.produce(self._topic, [(self._key_in(partition), FLUSH) for partition in ends])
        return lambda: all(
            offset >= ends[partition]
            for partition, offset in self._broker.committed(self._group, self._topic, ends).items()
        )

    def _waiting(self, partitions: Collection[int]) -> dict[int, tuple[int, int]]:
        committed = self._broker.committed(self._group, self._topic, partitions)
        bounds = self._broker.bounds(self._topic, partitions)
        return {partition: (max(first, committed[partition]), end) for partition, (first, end) in bounds.items()}

    def _key_in(self, partition: int) -> str:
        return next(key for key in map(str, itertools.count()) if self._log.partition_of(key) == partition)
