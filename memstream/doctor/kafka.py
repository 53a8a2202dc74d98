"""The topics and their consumer groups, for what would lose events or bring erased ones back."""

from collections.abc import Iterator, Mapping

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import ConfigResource  # type: ignore[attr-defined]

from memstream.backends.kafka.broker import Broker, kafka_errors
from memstream.backends.milvus.sweep import TOMBSTONE_SECONDS
from memstream.doctor.findings import Finding
from memstream.errors import StoreMismatchError

_DAY_MS = 86_400_000


def check_topics(broker: Broker) -> Iterator[Finding]:
    names, timeout = broker.names, broker.settings.kafka_timeout
    for name in (names.turns, names.episodes, names.dead_letters):
        if (topic := broker.describe(name)) is None:
            raise StoreMismatchError(f"Kafka has no topic {name}; run `memstream cluster init`")
        yield Finding("kafka", "ok", f"{name} exists; partitions: {topic.partitions}")
    with kafka_errors():
        [future] = broker.admin.describe_configs(
            [ConfigResource("topic", names.turns)], request_timeout=timeout
        ).values()
        config = {key: entry.value for key, entry in future.result().items()}
    yield from judge_turn_log(config, broker.settings.kafka_retention_days)


def judge_turn_log(config: Mapping[str, str], retention_days: int) -> Iterator[Finding]:
    """A topic that existed before `memstream cluster init`, or was altered since, may have any configuration."""

    def fault(key: str, wanted: object, harm: str, *, fails: bool = True) -> Finding:
        fix = f"Set {key}={wanted} on the topic, with kafka-configs.sh"
        return Finding("kafka", "failed" if fails else "warning", f"the turn log's {key} is {config[key]}: {harm}", fix)

    if config.get("cleanup.policy", "delete") != "delete":
        yield fault("cleanup.policy", "delete", "compaction keeps only each user's last event")
    if config.get("message.timestamp.type", "LogAppendTime") != "LogAppendTime":
        yield fault("message.timestamp.type", "LogAppendTime", "a producer could date an event out of retention")
    if config.get("unclean.leader.election.enable") == "true":
        yield fault("unclean.leader.election.enable", "false", "accepted events can be lost")
    if config.get("retention.bytes", "-1") != "-1":
        yield fault("retention.bytes", -1, "a burst can push out events that are not yet written", fails=False)
    wanted = retention_days * _DAY_MS
    kept = int(config.get("retention.ms", wanted))
    if not 0 <= kept < TOMBSTONE_SECONDS * 1000:
        yield fault("retention.ms", wanted, "erased events outlast their tombstones")
    elif kept != wanted:
        yield fault("retention.ms", wanted, f"kafka_retention_days says {retention_days}", fails=False)


def check_group(broker: Broker, command: str, group: str, topic_name: str) -> Iterator[Finding]:
    """`command` is the one that runs the group's members."""
    topic = broker.describe(topic_name)
    partitions = range(topic.partitions if topic else 0)
    committed, bounds = broker.committed(group, topic_name, partitions), broker.bounds(topic_name, partitions)
    yield from judge_group(command, _members(broker, group), committed, bounds)


def _members(broker: Broker, group: str) -> int:
    described = broker.admin.describe_consumer_groups([group], request_timeout=broker.settings.kafka_timeout)
    with kafka_errors():
        try:
            return len(described[group].result().members)
        except KafkaException as error:
            if error.args[0].code() != KafkaError.GROUP_ID_NOT_FOUND:
                raise
    return 0


def judge_group(
    command: str, members: int, committed: Mapping[int, int], bounds: Mapping[int, tuple[int, int]]
) -> Iterator[Finding]:
    check = f"{command}s"
    waiting = sum(max(0, end - max(first, committed[partition])) for partition, (first, end) in bounds.items())
    if lost := sum(max(0, first - committed[partition]) for partition, (first, _) in bounds.items()):
        fix = "Add again what was sent then, and repeat its erasures. Adding a message twice is safe"
        yield Finding(check, "failed", f"up to {lost:,} events left Kafka before they were read", fix)
    detail = f"{members} running; events waiting: {waiting:,}"
    if not members:
        yield Finding(check, "failed", detail, f"Start `memstream {command}`")
    elif members > len(bounds):
        yield Finding(check, "warning", detail, f"Run at most {len(bounds)}, one for each partition")
    else:
        yield Finding(check, "ok", detail)
