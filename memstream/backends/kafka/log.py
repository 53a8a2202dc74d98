"""The turn log and the episode log on Kafka. A record's key is the hex key of its scope."""

from collections.abc import Callable, Sequence

from confluent_kafka import murmur2

from memstream.backends.kafka.broker import Broker, Record
from memstream.backends.ports import Delivery
from memstream.errors import UnavailableError
from memstream.events import Event, Notice, encode
from memstream.rows import Scope

_OFFSET_BITS = 48


class KafkaLog:
    """An event's `seq` is its offset, above the generation of the topic, so that it rises from topic to topic."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._topic = broker.names.turns
        self._base = broker.settings.kafka_generation << _OFFSET_BITS
        self._partitions = 0

    @property
    def partitions(self) -> int:
        if not self._partitions:
            if (topic := self._broker.describe(self._topic)) is None:
                raise UnavailableError(f"Kafka has no topic {self._topic}; run `memstream cluster init`")
            self._partitions = topic.partitions
        return self._partitions

    def append(self, events: Sequence[Event]) -> list[int]:
        offsets = self._broker.produce(self._topic, [(event.scope.key, encode(event)) for event in events])
        return [self._base + offset for offset in offsets]

    def barrier(self, scope: Scope | None) -> Callable[[], bool]:
        """Writers commit an offset as soon as all before it is applied."""
        partitions = [self.partition_of(scope.key)] if scope else range(self.partitions)
        ends = {
            partition: end
            for partition, (first, end) in self._broker.bounds(self._topic, partitions).items()
            if end > first
        }

        def passed() -> bool:
            applied = self._broker.committed(self._broker.names.writers, self._topic, ends)
            return all(applied[partition] >= end for partition, end in ends.items())

        return passed

    def announce(self, notices: Sequence[Notice]) -> None:
        records = [(Scope(item.tenant, item.user_id).key, item.model_dump_json().encode()) for item in notices]
        self._broker.produce(self._broker.names.episodes, records)

    def partition_of(self, key: str) -> int:
        return murmur2(key.encode(), self.partitions)

    def delivery(self, record: Record) -> Delivery | None:
        """None for a record that stands in another partition than its key's, where its offset means nothing."""
        key = record.key.decode(errors="replace")
        is_scope = len(key) == 32 and set(key) <= set("0123456789abcdef")
        if not is_scope or self.partition_of(key) != record.partition:
            return None
        return Delivery(key, self._base + record.offset, record.value)
