"""The connection to Kafka, and the names of what lives there."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, NamedTuple, TypeVar

from confluent_kafka import (
    Consumer,
    ConsumerGroupTopicPartitions,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]

from memstream.errors import LimitExceededError, OverloadedError, UnavailableError
from memstream.settings import Settings

_log = logging.getLogger("librdkafka")

MAX_RECORD_BYTES = 4 << 20
PARTITIONER = "murmur2_random"  # Java's and aiokafka's. librdkafka's own default is CRC32.
_MOVING = {
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.NOT_COORDINATOR,
    KafkaError.LEADER_NOT_AVAILABLE,
    KafkaError.NOT_LEADER_FOR_PARTITION,
    KafkaError.FENCED_LEADER_EPOCH,
    KafkaError.UNKNOWN_LEADER_EPOCH,
    KafkaError.OFFSET_NOT_AVAILABLE,
}

Result = TypeVar("Result")


class Names(NamedTuple):
    turns: str
    episodes: str
    dead_letters: str
    writers: str
    consolidators: str

    @classmethod
    def of(cls, settings: Settings) -> "Names":
        name, generation = settings.cluster_name, settings.kafka_generation
        return cls(*(f"{name}-{part.replace('_', '-')}-{generation}" for part in cls._fields))


class Topic(NamedTuple):
    """`id` changes when a topic is deleted and made again, and its offsets start over."""

    id: str
    partitions: int


class Record(NamedTuple):
    partition: int
    offset: int
    key: bytes
    value: bytes
    timestamp: float


def client_config(settings: Settings) -> dict[str, Any]:
    config: dict[str, Any] = {
        "bootstrap.servers": settings.kafka_servers,
        "security.protocol": settings.kafka_protocol,
        "ssl.ca.location": settings.kafka_ca_file and str(settings.kafka_ca_file),
        "ssl.certificate.location": settings.kafka_cert_file and str(settings.kafka_cert_file),
        "ssl.key.location": settings.kafka_key_file and str(settings.kafka_key_file),
        "reconnect.backoff.max.ms": 1000,
        "allow.auto.create.topics": False,
        "logger": _log,
    }
    if settings.kafka_protocol.startswith("SASL"):
        config["sasl.mechanism"] = settings.kafka_sasl_mechanism
        config["sasl.username"] = settings.kafka_username
        config["sasl.password"] = settings.kafka_password and settings.kafka_password.get_secret_value()
    return {key: value for key, value in config.items() if value is not None}


@contextmanager
def kafka_errors() -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        cause = error.args[0]
        if isinstance(cause, KafkaError) and cause.code() == KafkaError.MSG_SIZE_TOO_LARGE:
            raise LimitExceededError(f"an event is past Kafka's limit of {MAX_RECORD_BYTES:,} bytes") from error
        raise UnavailableError(f"Kafka: {cause.str() if isinstance(cause, KafkaError) else cause}") from error


class Broker:
    """Thread-safe. Creating it does not wait for Kafka."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.names = Names.of(settings)
        self._timeout = settings.kafka_timeout
        self._config = client_config(settings)
        self._refusal: str | None = None
        with kafka_errors():
            self.admin = AdminClient(self._config, error_cb=self._note_refusal)
            self._producer = self._new_producer()
        self._closing = threading.Event()
        self._poller = threading.Thread(target=self._poll, name="memstream-kafka", daemon=True)
        self._poller.start()

    def produce(self, topic: str, records: Sequence[tuple[str, bytes]]) -> list[int]:
        """Blocks until all in-sync replicas have every keyed record, and returns their offsets.

        If it raises, some of them may be logged all the same.
        """
        outcomes: list[int | KafkaError] = [0] * len(records)
        reported = threading.Semaphore(0)
        producer = self._producer

        def reporter(at: int) -> Any:
            def report(error: KafkaError | None, message: Message) -> None:
                outcomes[at] = error or message.offset() or 0
                reported.release()

            return report

        try:
            with kafka_errors():
                for at, (key, value) in enumerate(records):
                    producer.produce(topic, value, key, on_delivery=reporter(at))
                deadline = time.monotonic() + self._timeout + 5
                if not all(reported.acquire(timeout=max(0.0, deadline - time.monotonic())) for _ in records):
                    raise UnavailableError("Kafka: no acknowledgement in time")
                if failed := [outcome for outcome in outcomes if isinstance(outcome, KafkaError)]:
                    raise KafkaException(failed[0])
        except BufferError:
            raise OverloadedError("the queue of events for Kafka is full") from None
        return [outcome for outcome in outcomes if isinstance(outcome, int)]

    def read(self, topic: str, partition: int, start: int, end: int) -> list[Record]:
        """What the partition still holds of the offsets [start, end), outside any consumer group."""
        config = {"group.id": self.names.writers, "enable.auto.commit": False, "enable.partition.eof": True}
        config |= {"auto.offset.reset": "earliest", "fetch.wait.max.ms": 20, "isolation.level": "read_uncommitted"}
        found: list[Record] = []
        if start >= end:
            return found
        with kafka_errors(), closing(Consumer(self._config | config)) as consumer:
            consumer.assign([TopicPartition(topic, partition, start)])
            while not found or found[-1].offset + 1 < end:
                if (message := consumer.poll(self._timeout)) is None:
                    raise UnavailableError(f"Kafka: no reply in time to a read of {topic}")
                if (error := message.error()) and error.code() != KafkaError._PARTITION_EOF:
                    raise KafkaException(error)
                if error or (offset := message.offset() or 0) >= end:
                    break
                if offset >= start:
                    seconds = message.timestamp()[1] / 1000
                    found.append(Record(partition, offset, message.key() or b"", message.value() or b"", seconds))
        return found

    def describe(self, topic: str, timeout: float | None = None) -> Topic | None:
        futures = self.admin.describe_topics(TopicCollection([topic]), request_timeout=timeout or self._timeout)
        with kafka_errors():
            try:
                found = futures[topic].result()
            except KafkaException as error:
                if error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
                    return None
                if refusal := self._refusal:
                    raise UnavailableError(f"Kafka: {refusal}") from error
                raise
        self._refusal = None
        return Topic(str(found.topic_id), len(found.partitions))

    def bounds(self, topic: str, partitions: Iterable[int]) -> dict[int, tuple[int, int]]:
        """Each partition's first offset, and the one after its last."""
        wanted = [TopicPartition(topic, partition) for partition in partitions]

        def ask() -> dict[int, tuple[int, int]]:
            first, last = (
                self.admin.list_offsets(dict.fromkeys(wanted, spec), request_timeout=self._timeout) if wanted else {}
                for spec in (OffsetSpec.earliest(), OffsetSpec.latest())  # type: ignore[no-untyped-call]
            )
            return {item.partition: (first[item].result().offset, last[item].result().offset) for item in wanted}

        return self._patiently(topic, ask)

    def committed(self, group: str, topic: str, partitions: Iterable[int]) -> dict[int, int]:
        """The next offset that the group needs of each partition: 0 where it has committed none."""
        if not (wanted := [TopicPartition(topic, partition) for partition in partitions]):
            return {}
        request = [ConsumerGroupTopicPartitions(group, wanted)]

        def ask() -> dict[int, int]:
            found = self.admin.list_consumer_group_offsets(request, request_timeout=self._timeout)[group].result()
            if errors := [item.error for item in found.topic_partitions if item.error]:
                raise KafkaException(errors[0])
            return {item.partition: max(0, item.offset) for item in found.topic_partitions}

        return self._patiently(topic, ask)

    def close(self) -> None:
        self._closing.set()
        self._poller.join()
        self._producer.flush(self._timeout)

    def _note_refusal(self, error: KafkaError) -> None:
        """A call that cannot connect only times out. The reason comes here."""
        if error.code() in (KafkaError._AUTHENTICATION, KafkaError._SSL, KafkaError._RESOLVE, KafkaError._TRANSPORT):
            self._refusal = error.str()

    def _patiently(self, topic: str, ask: Callable[[], Result]) -> Result:
        """The admin client does not itself wait for a leader or a coordinator that is starting or has moved."""
        deadline = time.monotonic() + self._timeout
        with kafka_errors():
            while True:
                try:
                    return ask()
                except KafkaException as error:
                    if error.args[0].code() not in _MOVING or time.monotonic() > deadline:
                        raise
                time.sleep(0.1)
                self.admin.list_topics(topic, self._timeout)  # It would go on using what it has cached.

    def _new_producer(self) -> Producer:
        return Producer(
            self._config
            | {
                "enable.idempotence": True,
                "acks": "all",
                "partitioner": PARTITIONER,
                "linger.ms": 2,
                "compression.type": "lz4",
                "message.max.bytes": MAX_RECORD_BYTES,
                "message.timeout.ms": int(self._timeout * 1000),
                "queue.buffering.max.kbytes": 256 << 10,
            }
        )

    def _poll(self) -> None:
        """Delivers the producer's reports. An idempotent producer that loses its sequence is dead for good."""
        while not self._closing.is_set():
            try:
                self._producer.poll(0.1)
                self.admin.poll(0)
            except (KafkaException, SystemError) as error:
                _log.error("replacing the producer after a fatal error: %s", error)
                dead, self._producer = self._producer, self._new_producer()
                dead.purge()
