"""What an operator does and sees: set-up, dead letters, a new log, probes, and the cost of a batch."""

import json
from collections import Counter
from contextlib import closing

import httpx
import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import NewPartitions

from memstream import StoreMismatchError
from memstream.assembly import build_reader, build_writer
from memstream.backends.kafka.broker import PARTITIONER, client_config
from memstream.backends.ports import Delivery
from memstream.cluster.intake import Intake
from memstream.cluster.stores import Stores
from memstream.events import InsightEvent, encode
from memstream.recall.reader import Query
from memstream.rows import Scope
from tests.cluster.running import PATIENCE, metric, opened
from tests.doubles import DIMENSION, START, HashingEmbedder, turn
from tests.serving import until


@pytest.fixture
def stores(backing):
    with opened(backing, HashingEmbedder.identity, embedder_dimension=DIMENSION) as stores:
        yield stores


def changed(stores, identity=HashingEmbedder.identity, **settings):
    return Stores(stores.settings.model_copy(update=settings), identity)


def logged(stores):
    topic = stores.broker.names.turns
    bounds = stores.broker.bounds(topic, range(stores.log.partitions))
    return [record for partition, ends in bounds.items() for record in stores.broker.read(topic, partition, *ends)]


def apply(stores, records):
    with closing(Intake(stores, HashingEmbedder())) as intake:
        return intake.apply(records)


def commit(stores, group, topic, offsets):
    with closing(Consumer(client_config(stores.settings) | {"group.id": group})) as consumer:
        consumer.commit(offsets=[TopicPartition(topic, *item) for item in offsets.items()], asynchronous=False)


def said(stores, scope):
    return [episode.said for episode in stores.memory.scan(scope.key, "episode")]


def test_init_can_be_run_again(cluster):
    cluster.memory.add("I keep bees.", user_id="again")
    assert json.loads(cluster.pipeline.run("cluster", "init", "--json")) == cluster.stores.verify_store().model_dump()
    assert len(cluster.memory.memories(user_id="again").items) == 1


def test_dead_letters_are_replayed_unless_erased(cluster):
    events = [turn(Scope("acme", user), "m1", f"The {user} hive is red.") for user in ("kept", "erased")]
    cluster.broker.produce(cluster.broker.names.turns, [("a wrong key", encode(event)) for event in events])
    cluster.memory.forget(everything=True, user_id="erased")
    cluster.settle()
    listed = cluster.pipeline.run("cluster", "dead-letters", "list", "--json")
    assert len(json.loads(listed)) == 2
    assert "hive" not in listed

    outcomes = json.loads(cluster.pipeline.run("cluster", "dead-letters", "replay", "--json"))
    cluster.settle()
    assert [item["reason"] for item in outcomes] == [None, "an erasure has covered it since"]
    assert [len(cluster.memory.memories(user_id=user).items) for user in ("kept", "erased")] == [1, 0]
    assert metric(cluster.writer.port, "memstream_dead_letters_total") == 2


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_a_producer_may_compress(cluster, codec):
    scope = Scope("acme", codec)
    config = {"partitioner": PARTITIONER, "compression.type": codec}
    producer = Producer(client_config(cluster.stores.settings) | config)
    producer.produce(cluster.broker.names.turns, encode(turn(scope, "m1", "I keep bees. " * 40)), scope.key)
    assert producer.flush(PATIENCE) == 0
    cluster.settle()
    assert cluster.memory.search("bees", user_id=codec)[0].sources == ["m1"]


def test_every_process_has_probes_and_stops_cleanly(cluster):
    for process in (*cluster.pipeline.workers, cluster.api):
        for path in ("healthz", "readyz", "metrics"):
            assert httpx.get(f"http://127.0.0.1:{process.port}/{path}", trust_env=False).status_code == 200
    until(lambda: metric(cluster.writer.port, "memstream_consumer_lag", group="writers") == 0, PATIENCE)
    assert {process.stop() for process in (*cluster.pipeline.workers, cluster.api)} == {0}


def test_another_embedder_is_refused_until_the_store_is_embedded_again(stores, scope):
    stores.log.append([turn(scope, "m1", "I keep bees.")])
    apply(stores, logged(stores))
    with changed(stores, "another") as moved:
        with pytest.raises(StoreMismatchError, match="memstream cluster reembed"):
            moved.verify_store()
        assert moved.reembed(HashingEmbedder(), lambda count: None) == 1
        assert said(moved, scope) == ["I keep bees."]
        with pytest.raises(StoreMismatchError):
            stores.verify_store()
        assert stores.reembed(HashingEmbedder(), lambda count: None) == 1


def test_a_resized_topic_is_refused_and_a_new_generation_keeps_the_order(stores, scope):
    stores.log.append([turn(scope, f"m{n}", f"Hive {n} is red.") for n in (1, 2)])
    with changed(stores, kafka_generation=1, kafka_partitions=7) as wider:
        with pytest.raises(StoreMismatchError, match="let its writers finish"):
            wider.initialise()
        commit(stores, stores.broker.names.writers, stores.broker.names.turns, apply(stores, logged(stores)))
        with pytest.raises(StoreMismatchError, match="let its consolidators finish"):
            wider.initialise()

        topic = stores.broker.names.turns
        stores.broker.admin.create_partitions([NewPartitions(topic, 5)])[topic].result()
        until(lambda: stores.broker.describe(topic).partitions == 5)
        with pytest.raises(StoreMismatchError, match="MEMSTREAM_KAFKA_GENERATION=1"):
            stores.verify_log(stores.verify_store())

        assert wider.initialise().partitions == 7
        wider.log.append([turn(scope, "m3", "Hive 3 is red.")])
        apply(wider, logged(wider))
        assert said(wider, scope) == [f"Hive {n} is red." for n in (1, 2, 3)]
        with pytest.raises(StoreMismatchError, match="moved on"):
            stores.verify_store()


def test_records_that_a_consumer_dropped_are_read_from_the_log(stores, scope):
    stores.log.append([turn(scope, f"m{n}", f"Hive {n} is red.") for n in range(4)])
    records = logged(stores)
    assert apply(stores, [records[1], records[3]]) == {records[0].partition: 4}
    assert said(stores, scope) == [f"Hive {n} is red." for n in range(4)]


def test_a_batch_costs_the_same_calls_whatever_its_size(stores, monkeypatch):
    server, calls = stores.memory.server, Counter()
    call = server._call
    monkeypatch.setattr(server, "_call", lambda *arguments: calls.update([size]) or call(*arguments))
    writer = build_writer(stores.memory, HashingEmbedder(), stores.settings)
    for size in (1, 12):
        scopes = [Scope("acme", f"{size}-{n}") for n in range(size)]
        events = [turn(scope, f"m{n}", f"Hive {n} is red.") for n in range(size) for scope in scopes]
        writer.apply([Delivery(event.scope.key, seq, encode(event)) for seq, event in enumerate(events)])
    assert calls[1] == calls[12] > 0


def test_a_search_makes_two_round_trips(stores, scope, monkeypatch):
    stores.log.append([turn(scope, "m1", "I live in Porto, and met Marta."), turn(scope, "m2", "I rang Marta.")])
    apply(stores, logged(stores))
    rows = {row.id: row.seq for row in stores.memory.scan(scope.key, "episode")}
    stores.log.append([InsightEvent(**scope._asdict(), accepted_at=START, text="Meets Marta.", rows=rows)])
    apply(stores, logged(stores))
    assert stores.memory.overview(scope.key).has_insights
    server, trips, inside = stores.memory.server, [], []
    call, together = server._call, server.together

    def at_once(*calls):
        trips.append("together")
        inside.append(True)
        results = together(*calls)
        inside.clear()
        return results

    monkeypatch.setattr(server, "together", at_once)
    monkeypatch.setattr(server, "_call", lambda *args: (inside or trips.append("alone"), call(*args))[1])
    reader = build_reader(stores.memory, HashingEmbedder(), stores.settings)
    assert reader.search(Query(scope, "Where do I live, and who did I meet with Marta last week?", START), None)
    assert len(trips) == 2
