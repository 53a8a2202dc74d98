from types import SimpleNamespace

from memstream import Settings
from memstream.backends.kafka.backlog import FLUSH, Backlog
from memstream.backends.kafka.broker import Names, Topic
from memstream.backends.kafka.log import KafkaLog


def test_a_flush_marks_only_the_partitions_that_wait_and_passes_when_they_are_committed():
    bounds, committed, produced = {0: (0, 5), 1: (0, 9), 2: (7, 7), 3: (4, 6)}, {0: 5, 1: 3, 2: 0, 3: 0}, []
    broker = SimpleNamespace(
        settings=Settings(),
        names=Names.of(Settings()),
        describe=lambda topic: Topic("id", 4),
        bounds=lambda topic, partitions: {item: bounds[item] for item in partitions},
        committed=lambda group, topic, partitions: {item: committed[item] for item in partitions},
        produce=lambda topic, records: produced.extend(records),
    )
    log = KafkaLog(broker)
    backlog = Backlog(broker, log)
    assert backlog.lag(range(4)) == {0: 0, 1: 6, 2: 0, 3: 2}
    passed = backlog.barrier(None)
    assert [(log.partition_of(key), value) for key, value in produced] == [(1, FLUSH), (3, FLUSH)]
    committed[1] = 10
    assert not passed()
    committed[3] = 6
    assert passed()
