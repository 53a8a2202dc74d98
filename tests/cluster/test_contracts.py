from contextlib import closing

import pytest
from aiokafka.partitioner import DefaultPartitioner
from confluent_kafka import Consumer, TopicPartition

from memstream.backends.kafka.broker import client_config
from memstream.backends.milvus.server import Server
from memstream.backends.milvus.sweep import TOMBSTONE_SECONDS, sweep, tombstones
from memstream.rows import Scope, anchor
from tests.backends.mixins import TurnLogContract, UserMemoryContract, erasure, ids
from tests.cluster.running import opened
from tests.doubles import DIMENSION, change, episode, turn


@pytest.fixture(scope="module")
def stores(backing):
    with opened(backing, embedder_dimension=DIMENSION) as stores:
        yield stores


@pytest.fixture
def log(stores):
    return stores.log


@pytest.fixture
def store(stores):
    return stores.memory


class TestKafkaLog(TurnLogContract):
    @pytest.fixture(autouse=True)
    def broker(self, stores):
        self.broker = stores.broker

    def receive(self, log, scope, count):
        names, partition = self.broker.names, log.partition_of(scope.key)
        start = self.broker.committed(names.writers, names.turns, [partition])[partition]
        records = self.broker.read(
            names.turns, partition, start, self.broker.bounds(names.turns, [partition])[partition][1]
        )
        return [delivery for delivery in map(log.delivery, records) if delivery.scope == scope.key]

    def acknowledge(self, log, deliveries):
        names = self.broker.names
        offsets = [TopicPartition(names.turns, log.partition_of(item.scope), item.seq + 1) for item in deliveries]
        with closing(Consumer(client_config(self.broker.settings) | {"group.id": names.writers})) as consumer:
            consumer.commit(offsets=offsets, asynchronous=False)

    def test_both_clients_put_a_key_in_the_same_partition(self, log):
        scopes = [Scope("acme", f"u{n}") for n in range(40)]
        log.append([turn(scope, "m1", "x") for scope in scopes])
        topic, partitions = self.broker.names.turns, list(range(log.partitions))
        placed = {
            record.key: record.partition
            for partition, bounds in self.broker.bounds(topic, partitions).items()
            for record in self.broker.read(topic, partition, *bounds)
        }
        keys = [scope.key.encode() for scope in scopes]
        assert [placed[key] for key in keys] == [DefaultPartitioner()(key, partitions, partitions) for key in keys]


class TestMilvusMemory(UserMemoryContract):
    def held(self, store, scope):
        return sorted(
            row["row_id"] for row in store.server.query(store.episodes, f'scope == "{scope.key}"', ["row_id"])
        )

    def test_a_sweep_deletes_what_a_paused_writer_left_behind_a_tombstone(self, store, scope):
        store.commit([erasure(scope, 5, {anchor("message", "m1")})])
        store.commit([change(scope, [episode(1, "bees"), episode(2, "goats")])])
        assert self.held(store, scope) == ["e1", "e2"]
        sweep(store, [scope.key])
        assert self.held(store, scope) == ["e2"]

    def test_a_tombstone_goes_only_when_it_has_outlived_the_log(self, store, scope):
        store.commit([erasure(scope, 5, None)])
        [(_, _, written_at)] = tombstones(store, [scope.key])
        for age, left in ((TOMBSTONE_SECONDS - 1, 1), (TOMBSTONE_SECONDS + 1, 0)):
            sweep(store, [scope.key], clock=lambda age=age: written_at + age)
            assert len(tombstones(store, [scope.key])) == left

    def test_a_query_goes_on_past_one_page(self, stores, store, scope):
        store.commit([change(scope, [episode(n, f"bee {n}") for n in range(1, 9)])])
        with closing(Server(stores.settings, page=3)) as server:
            found = server.query(store.episodes, f'scope == "{scope.key}"', ["row_id"])
        assert sorted(row["row_id"] for row in found) == ids(store.scan(scope.key, "episode"))
        assert len(found) == 8
