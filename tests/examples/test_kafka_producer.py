"""Against librdkafka's mock cluster, which speaks Kafka's protocol on loopback from inside this process."""

import ast
import json
from contextlib import closing

import pytest
from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition

from memstream import Settings
from memstream.backends.kafka.broker import Broker, Record, Topic
from memstream.backends.kafka.log import KafkaLog
from memstream.events import decode
from memstream.rows import Scope
from tests.examples.conftest import EXAMPLES

USERS = ["ada", 'quote" and \\', "Inês", "🦊 狐", *(f"user-{number}" for number in range(12))]


@pytest.fixture
def broker(monkeypatch):
    host = Producer({"test.mock.num.brokers": 1})
    [address] = host.list_topics(timeout=30).brokers.values()
    with closing(Broker(Settings(kafka_servers=f"{address.host}:{address.port}"))) as opened:
        # The mock creates a topic that is asked for. It has no controller, so it cannot describe one.
        [topic] = host.list_topics(opened.names.turns, timeout=30).topics.values()
        monkeypatch.setattr(opened, "describe", lambda name: Topic(name, len(topic.partitions)))
        yield opened


def turn(user, number, text, **fields):
    return json.dumps({"user_id": user, "id": f"m{number}", "role": "user", "text": text} | fields, ensure_ascii=False)


def logged(broker, log):
    config = {"bootstrap.servers": broker.settings.kafka_servers, "group.id": "test", "enable.partition.eof": True}
    records, ended = [], 0
    with closing(Consumer(config | {"fetch.wait.max.ms": 10})) as consumer:
        consumer.assign([TopicPartition(broker.names.turns, partition, 0) for partition in range(log.partitions)])
        while ended < log.partitions:
            message = consumer.poll(60)
            if message.error():
                assert message.error().code() == KafkaError._PARTITION_EOF
                ended += 1
            else:
                records.append(Record(message.partition(), message.offset(), message.key(), message.value(), 0))
    return records


def test_its_events_reach_each_users_partition_and_become_memory(run, broker, server):
    lines = [turn(user, 1, "I live in Lisbon.", said_at="2025-01-05T09:00:00Z") for user in USERS]
    lines += ["", *(turn(user, 2, "I moved to Évora.") for user in USERS)]
    bad = ["{", "[]", turn("ada", 3, "Hello", role="robot"), turn("ada", 4, "Hello", said_at="soon"), '{"id": "m5"}']
    done = run("kafka_producer.py", "--servers", broker.settings.kafka_servers, "--tenant", "acme", lines=bad + lines)
    assert done.returncode == 1
    refused = [line.partition(":")[0] for line in done.stderr.splitlines() if line.startswith("line")]
    assert refused == [f"line {number}" for number in range(1, 6)]

    log = KafkaLog(broker)
    records = logged(broker, log)
    keys = [Scope("acme", user).key for user in USERS]
    assert {(record.key.decode(), record.partition) for record in records} == {
        (key, log.partition_of(key)) for key in keys
    }
    assert len({record.partition for record in records}) > 1
    events = [decode(delivery.payload, delivery.scope) for delivery in map(log.delivery, records)]
    assert sorted((event.user_id, event.id) for event in events) == sorted(
        (user, message) for user in USERS for message in ("m1", "m2")
    )

    server.service.profile.log.append(events)
    with server.client(server.key("acme")) as memory:
        memory.flush()
        for user in USERS:
            homes = [(fact.value, fact.status, fact.sources) for fact in memory.facts(user_id=user, history=True)]
            assert homes == [("Lisbon", "superseded", ["m1"]), ("Évora", "current", ["m2"])]


def test_it_imports_nothing_of_memstream():
    nodes = ast.walk(ast.parse((EXAMPLES / "kafka_producer.py").read_text("utf-8")))
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    assert imports
    assert [line for line in imports if "memstream" in line] == []
