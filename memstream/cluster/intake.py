"""The writer's side of the cluster: from Kafka records to the library's writer."""

import logging
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from memstream.assembly import build_writer
from memstream.backends.kafka.broker import Record
from memstream.backends.milvus.sweep import sweep
from memstream.backends.ports import Delivery
from memstream.cluster.dead_letters import DeadLetters
from memstream.cluster.stores import Stores
from memstream.events import decode
from memstream.models.embedder import Embedder

_log = logging.getLogger(__name__)
_SHARD_EVENTS = 16  # Fewer are not worth their own round trips.
_PAUSED_SECONDS = 3.0  # Less than any time after which Kafka gives a silent writer's partitions to another.


class Intake:
    """One batch at a time."""

    def __init__(self, stores: Stores, embedder: Embedder) -> None:
        self._stores = stores
        self._writer = build_writer(stores.memory, embedder, stores.settings)
        self._dead_letters = DeadLetters(stores)
        self._pool = ThreadPoolExecutor(stores.settings.writer_threads, "memstream-writer")
        self._applied: dict[int, int] = {}

    def apply(self, records: Sequence[Record]) -> dict[int, int]:
        """Returns the offset to commit for each partition: all before it is applied. If it raises, call it again."""
        records = self._without_gaps(records)
        deliveries, invalid = [], []
        for record in records:
            delivery = self._stores.log.delivery(record)
            event = (
                decode(delivery.payload, delivery.scope) if delivery else "its key is no scope, or not of its partition"
            )
            deliveries += [delivery] if delivery else []
            invalid += [(record, event)] if isinstance(event, str) else []
        self._dead_letters.add(invalid)

        started = time.monotonic()
        shards = wait([self._pool.submit(self._writer.apply, shard) for shard in self._shards(deliveries)]).done
        if deliveries and time.monotonic() - started > _PAUSED_SECONDS:
            sweep(self._stores.memory, {delivery.scope for delivery in deliveries})
        for shard in shards:
            shard.result()
        offsets = {record.partition: record.offset + 1 for record in records}
        self._applied |= offsets
        return offsets

    def sweep(self, partitions: Collection[int]) -> None:
        sweep(self._stores.memory, owns=lambda scope: self._stores.log.partition_of(scope) in partitions)

    def lag(self, partitions: Collection[int]) -> dict[int, int]:
        broker = self._stores.broker
        committed = broker.committed(broker.names.writers, broker.names.turns, partitions)
        bounds = broker.bounds(broker.names.turns, partitions)
        return {partition: max(0, end - max(first, committed[partition])) for partition, (first, end) in bounds.items()}

    def close(self) -> None:
        self._pool.shutdown()

    def _without_gaps(self, records: Sequence[Record]) -> list[Record]:
        """The ledger's head passes over an event that comes late, so none may.

        A consumer can drop records around a rebalance. Whatever is missing here is read straight from the log.
        """
        broker = self._stores.broker
        held: defaultdict[int, dict[int, Record]] = defaultdict(dict)
        for record in records:
            held[record.partition][record.offset] = record
        starts = {partition: self._applied.get(partition, 0) for partition in held}
        if jumped := [partition for partition, own in held.items() if min(own) > starts[partition]]:
            committed = broker.committed(broker.names.writers, broker.names.turns, jumped)
            starts |= {partition: max(starts[partition], offset) for partition, offset in committed.items()}
        whole: list[Record] = []
        for partition, own in held.items():
            start, end = min(starts[partition], min(own)), max(own) + 1
            if len(own) == end - start:
                whole += [own[offset] for offset in range(start, end)]
            else:
                _log.warning("reading offsets %d to %d of partition %d from the log", start, end, partition)
                whole += broker.read(broker.names.turns, partition, start, end)
        return whole

    def _shards(self, deliveries: Sequence[Delivery]) -> list[list[Delivery]]:
        """Each user's events stay together and in order."""
        count = max(1, min(self._stores.settings.writer_threads, len(deliveries) // _SHARD_EVENTS))
        shards: defaultdict[int, list[Delivery]] = defaultdict(list)
        for delivery in deliveries:
            shards[int(delivery.scope[:8], 16) % count].append(delivery)
        return list(shards.values())
