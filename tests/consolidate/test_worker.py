"""The consumer's loop, with doubles for Kafka's consumer and for the consolidator."""

import threading
from types import SimpleNamespace

import pytest
from confluent_kafka import KafkaError, KafkaException, TopicPartition

from consolidator.worker import Worker
from memstream import Settings, UnavailableError
from memstream.backends.kafka.backlog import FLUSH
from tests.consolidate.test_batches import notice
from tests.serving import until


class Consumer:
    """A partition that is assigned is read from its committed offset."""

    def __init__(self):
        self.records, self.committed = {0: [], 1: []}, {0: 0, 1: 0}
        self.positions, self.paused = {}, set()
        self.error = self.commit_error = None

    def produce(self, partition, *items):
        self.records[partition] += [
            item if isinstance(item, bytes) else item.model_dump_json().encode() for item in items
        ]

    def subscribe(self, topics, **callbacks):
        self.callbacks = callbacks

    def rebalance(self, change, *partitions):
        self.callbacks[f"on_{change}"](self, [TopicPartition("episodes", partition) for partition in partitions])
        for partition in partitions:
            if self.positions.pop(partition, None) is None:
                self.positions[partition] = self.committed[partition]

    def poll(self, timeout):
        if error := self.error:
            self.error = None
            return SimpleNamespace(error=lambda: error)
        for partition, offset in self.positions.items():
            if partition not in self.paused and offset < len(self.records[partition]):
                self.positions[partition] += 1
                fields = {
                    "error": None,
                    "partition": partition,
                    "offset": offset,
                    "value": self.records[partition][offset],
                }
                return SimpleNamespace(**{name: lambda value=value: value for name, value in fields.items()})
        return None

    def commit(self, offsets, asynchronous):
        if self.commit_error:
            raise KafkaException(self.commit_error)
        assert all(item.partition in self.positions for item in offsets)
        self.committed |= {item.partition: item.offset for item in offsets}
        return offsets

    def pause(self, partitions):
        self.paused |= {item.partition for item in partitions}

    def resume(self, partitions):
        self.paused -= {item.partition for item in partitions}

    def close(self):
        self.positions = {}


class Job:
    def __init__(self):
        self.started, self.written, self.failures = [], [], 0
        self.free = threading.Event()
        self.free.set()

    def consolidate(self, notices):
        self.started.append(notices[0].user_id)
        self.free.wait()
        if self.failures:
            self.failures -= 1
            raise UnavailableError("Milvus is down")
        self.written += [item.user_id for item in notices]


@pytest.fixture
def rig():
    kafka, job, clock = Consumer(), Job(), SimpleNamespace(now=0.0)
    worker = Worker(kafka, "episodes", job, Settings(consolidation_buffer=10), lambda: clock.now)
    assert worker.faults() == {"consolidator": "starting"}
    kafka.rebalance("assign", 0, 1)
    yield SimpleNamespace(
        kafka=kafka, job=job, clock=clock, worker=worker, run=lambda done: until(lambda: worker.step() or done())
    )
    job.free.set()
    assert worker.stop(60)


def test_it_polls_on_through_a_slow_batch_and_commits_only_after_it(rig):
    rig.job.free.clear()
    rig.kafka.produce(0, notice("ada", 12))
    rig.run(lambda: rig.job.started)
    rig.kafka.produce(0, notice("ben", 12))
    rig.clock.now += 1000
    rig.run(lambda: len(rig.job.started) == 2)
    assert (rig.kafka.committed[0], rig.worker.is_alive()) == (0, True)
    rig.job.free.set()
    rig.run(lambda: rig.kafka.committed[0] == 2)


def test_a_flush_closes_its_own_partition_and_junk_is_passed_over(rig):
    rig.kafka.produce(0, notice("ada"), b"{", FLUSH)
    rig.kafka.produce(1, notice("ben"))
    rig.run(lambda: rig.kafka.committed[0] == 3)
    assert (rig.job.written, rig.kafka.committed[1]) == (["ada"], 0)


def test_a_full_buffer_pauses_the_fetching_and_nothing_is_lost(rig):
    rig.job.free.clear()
    rig.kafka.produce(0, *(notice(f"u{number}") for number in range(35)), FLUSH)
    rig.run(lambda: rig.kafka.paused == {0, 1})
    assert rig.kafka.positions[0] == 10
    rig.job.free.set()
    rig.run(lambda: rig.kafka.committed[0] == 36)
    assert sorted(rig.job.written) == sorted(f"u{number}" for number in range(35))


def test_a_failed_batch_is_tried_again_and_shows_in_the_probes(rig):
    rig.job.failures = 1
    rig.kafka.produce(0, notice("ada", 12))
    rig.run(lambda: rig.worker.faults() == {"consolidator": "Milvus is down"})
    assert rig.kafka.committed[0] == 0
    rig.clock.now += 1
    rig.run(lambda: rig.kafka.committed[0] == 1)
    assert rig.worker.faults() == {"consolidator": None}


def test_a_failed_commit_is_made_later(rig):
    rig.kafka.commit_error = KafkaError(KafkaError.REBALANCE_IN_PROGRESS)
    rig.kafka.produce(0, notice("ada", 12))
    rig.run(lambda: rig.job.written)
    rig.kafka.commit_error = None
    rig.run(lambda: rig.kafka.committed[0] == 1)
    assert rig.job.written == ["ada"]


@pytest.mark.parametrize("change", ["revoke", "lost"])
def test_a_partition_that_leaves_in_a_batch_and_comes_back_is_read_again(rig, change):
    rig.job.free.clear()
    rig.kafka.produce(0, *[notice("ada")] * 12, FLUSH)
    rig.run(lambda: rig.kafka.paused and rig.job.started)
    rig.kafka.rebalance(change, 0)
    assert (rig.kafka.paused, rig.worker.partitions) == ({1}, {1})
    rig.job.free.set()
    rig.run(lambda: rig.job.written)
    assert rig.kafka.committed[0] == 0
    rig.kafka.rebalance("assign", 0)
    rig.run(lambda: rig.kafka.committed[0] == 13)
    assert len(rig.job.written) == 22


def test_only_a_fatal_error_of_the_consumer_ends_it(rig):
    rig.kafka.error = KafkaError(KafkaError._TRANSPORT)
    rig.worker.step()
    rig.kafka.error = KafkaError(KafkaError._FATAL, fatal=True)
    with pytest.raises(UnavailableError):
        rig.worker.step()
