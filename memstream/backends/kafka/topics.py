"""Creates the topics."""

import time

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import NewTopic  # type: ignore[attr-defined]

from memstream.backends.kafka.broker import MAX_RECORD_BYTES, Broker, Topic, kafka_errors
from memstream.errors import UnavailableError

_DAY_MS = 86_400_000


def create_topics(broker: Broker) -> Topic:
    """Leaves those that exist as they are, and returns the turn log's."""
    settings, names = broker.settings, broker.names
    broker.describe(names.turns)  # It names the cause of a refused connection.
    with kafka_errors():
        replicas = settings.kafka_replicas or min(
            3, len(broker.admin.list_topics(timeout=settings.kafka_timeout).brokers)
        )
        config = {
            "cleanup.policy": "delete",
            "retention.ms": str(settings.kafka_retention_days * _DAY_MS),
            # Kafka drops whole segments, so this bounds how long an erased event outstays the retention.
            "segment.ms": str(_DAY_MS),
            # A producer's own timestamps would let it backdate an event out of retention, or past an erasure.
            "message.timestamp.type": "LogAppendTime",
            "max.message.bytes": str(MAX_RECORD_BYTES),
            "min.insync.replicas": str(min(2, replicas)),
            "unclean.leader.election.enable": "false",
        }
        partitions = {
            names.turns: settings.kafka_partitions,
            names.episodes: settings.kafka_partitions,
            names.dead_letters: 1,
        }
        topics = [NewTopic(name, count, replicas, config=config) for name, count in partitions.items()]
        for future in broker.admin.create_topics(topics, operation_timeout=settings.kafka_timeout).values():
            try:
                future.result()
            except KafkaException as error:
                if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    raise
    deadline = time.monotonic() + settings.kafka_timeout
    while (topic := broker.describe(names.turns)) is None:  # Brokers learn of it a moment after the controller.
        if time.monotonic() > deadline:
            raise UnavailableError(f"Kafka created the topic {names.turns}, but does not list it")
        time.sleep(0.1)
    return topic
