"""2,000 turns of 50 users go through a fault, and some are erased. The memory must end as in a quiet run.

Consolidation is off, since insights depend on when batches close. It meets faults in a suite of its own.
"""

import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest
from confluent_kafka import Consumer, TopicPartition

from memstream.backends.kafka.broker import client_config
from memstream.bench import chat
from memstream.cluster.dead_letters import DeadLetters
from memstream.rows import Scope
from tests.cluster.running import PATIENCE, QUICK_API, insist, metric, running
from tests.serving import until

USERS = {f"user-{n}": chat.turns(40, seed=n) for n in range(50)}
TOTAL = sum(map(len, USERS.values()))
# So many that any batch holds some of them.
GONE, HALVED = list(USERS)[::5], list(USERS)[1::5]
CALLS = [(user, turns[at : at + 4], f"day-{at // 20}") for at in range(0, 40, 4) for user, turns in USERS.items()]


def send(cluster, calls):
    for user, turns, session_id in calls:
        insist(partial(cluster.memory.add, turns, user_id=user, session_id=session_id, wait=False))


def under_way(cluster, fault):
    """Calls `fault` when some turns are written, some wait in the log, and some are still being sent."""
    half = len(CALLS) // 2
    with ThreadPoolExecutor(1) as pool:
        send(cluster, CALLS[: half // 2])
        until(lambda: cluster.applied() > 0, PATIENCE)
        send(cluster, CALLS[half // 2 : half])
        rest = pool.submit(send, cluster, CALLS[half:])
        assert cluster.applied() < TOTAL
        fault()
        rest.result()
    cluster.settle()


def erase(cluster):
    for user in GONE:
        cluster.memory.forget(everything=True, user_id=user, wait=False)
    for user in HALVED:
        cluster.memory.forget(session_id="day-0", user_id=user, wait=False)
    cluster.settle()


def memory_of(cluster):
    """Exports show what is visible. The rows show any duplicate or leftover that is not."""
    rows = Counter((row["scope"], row["row_id"]) for row in cluster.raw_rows() if row["kind"] in ("episode", "fact"))
    return {user: list(cluster.memory.export(user_id=user)) for user in USERS}, rows


@pytest.fixture(scope="module")
def cluster(backing, tmp_path_factory):
    with running(backing, tmp_path_factory.mktemp("cluster"), QUICK_API, consolidation=False) as started:
        yield started


@pytest.fixture(scope="module")
def quiet(cluster):
    under_way(cluster, lambda: None)
    assert metric(cluster.writer.port, "memstream_messages_total", status="stored") == TOTAL
    erase(cluster)
    exports, rows = memory_of(cluster)
    kept = {user: sum(record["type"] == "message" for record in records) for user, records in exports.items()}
    assert kept == {user: 0 if user in GONE else 20 if user in HALVED else 40 for user in USERS}
    return exports, rows


@pytest.fixture
def shaken(request, quiet, backing, tmp_path):
    with running(backing, tmp_path, getattr(request, "param", QUICK_API), consolidation=False) as started:
        yield started


def test_a_replay_from_the_first_offset(cluster, quiet):
    assert cluster.writer.stop() == 0
    names = cluster.broker.names
    with closing(Consumer(client_config(cluster.stores.settings) | {"group.id": names.writers})) as consumer:
        consumer.commit(offsets=[TopicPartition(names.turns, n, 0) for n in range(4)], asynchronous=False)
    assert cluster.applied() == 0
    cluster.writer.start().wait()
    cluster.settle()
    assert memory_of(cluster) == quiet


def test_kill_9_of_a_writer(shaken, quiet):
    def fault():
        shaken.writer.kill()
        shaken.writer.start()

    under_way(shaken, fault)
    erase(shaken)
    assert memory_of(shaken) == quiet


@pytest.mark.local_services
def test_kill_9_of_the_broker_during_which_reads_go_on(shaken, backing, quiet):
    def fault():
        backing.processes["kafka"].kill()
        try:
            until(lambda: shaken.parts()["kafka"] == "down")
            assert any(shaken.memory.search("What did I buy?", user_id=user) for user in USERS)
        finally:
            backing.processes["kafka"].start().wait()

    under_way(shaken, fault)
    erase(shaken)
    assert memory_of(shaken) == quiet


@pytest.mark.local_services
@pytest.mark.parametrize("shaken", ["ray"], indirect=True)
def test_kill_9_of_milvus_during_which_writes_go_on(shaken, backing, quiet):
    def fault():
        backing.processes["milvus"].kill()
        try:
            until(lambda: shaken.parts()["milvus"] == "down")
            [status] = shaken.memory.add(USERS["user-2"][:1], user_id="user-2", session_id="day-0").messages
            assert status.status == "pending"
            assert "Milvus" in status.reason
        finally:
            backing.processes["milvus"].start().wait()

    under_way(shaken, fault)
    erase(shaken)
    assert memory_of(shaken) == quiet


def test_a_second_writer_joins(shaken, quiet):
    # It has loaded its model and waits outside the group, so that it joins while there is work.
    second = shaken.pipeline.start_worker("writer")
    until(lambda: "kafka is up" in second.log.read_text(), PATIENCE)
    second.send(signal.SIGSTOP)
    under_way(shaken, lambda: second.send(signal.SIGCONT))
    assert all(metric(writer.port, "memstream_messages_total", status="stored") for writer in (shaken.writer, second))
    erase(shaken)
    assert memory_of(shaken) == quiet


def test_a_writer_is_paused_past_a_rebalance_and_resumed_after_an_erasure(shaken, quiet):
    def fault():
        until(lambda: metric(shaken.writer.port, "memstream_consumer_lag_seconds") > 0)
        shaken.writer.send(signal.SIGSTOP)
        second.append(shaken.pipeline.start_worker("writer"))

    second = []
    under_way(shaken, fault)
    erase(shaken)
    shaken.writer.send(signal.SIGCONT)
    # It ends the batch that it held before it is alone in the group, and so before it has applied these.
    assert second[0].stop() == 0
    for user in list(USERS)[2::5]:
        shaken.memory.add(USERS[user][:1], user_id=user, session_id="day-0", wait=False)
    shaken.settle()
    assert memory_of(shaken) == quiet
    erased = {Scope("acme", user).key for user in GONE}
    assert not [row for row in shaken.raw_rows() if row["scope"] in erased and "Sam" in row["body"]]


def test_invalid_events(shaken, quiet):
    key = Scope("acme", "user-2").key
    invalid = [(key, b"\xff not JSON"), (key, b'{"type": "turn", "text": "a secret"}'), ("no scope", b"{}"), (key, b"")]
    under_way(shaken, lambda: shaken.broker.produce(shaken.broker.names.turns, invalid))
    erase(shaken)
    assert memory_of(shaken) == quiet
    letters = DeadLetters(shaken.stores).waiting()
    assert len(letters) == len(invalid)
    assert "secret" not in repr(letters) + shaken.writer.log.read_text()
