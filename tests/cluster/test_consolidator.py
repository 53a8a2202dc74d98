"""Each test's tenant goes through a fault in the middle of a batch. Its graph must end as that of a quiet run.

A scripted model holds the batch open, and adds nothing. NebulaGraph is the stand-in, unless the suite has its own.
"""

import threading
import uuid
from contextlib import ExitStack

import pytest

from tests.cluster.running import PATIENCE, QUICK_API, metric, running
from tests.consolidate.world import KEPT, USERS, WHOLE, chat_of, graph_of
from tests.nebula.server import Listener, Service
from tests.scripted import scripted
from tests.serving import until


class Model:
    def __init__(self):
        self.free, self.is_holding = threading.Event(), threading.Event()
        self.free.set()

    def __call__(self, handler):
        if not self.free.is_set():
            self.is_holding.set()
        self.free.wait()
        return {"statements": [], "insight": None}


@pytest.fixture(scope="module")
def model():
    return Model()


@pytest.fixture(scope="module")
def nebula():
    return Service()


@pytest.fixture(scope="module")
def cluster(backing, tmp_path_factory, model, nebula):
    with ExitStack() as stack:
        endpoint = stack.enter_context(scripted())
        endpoint.script("consolidator", model)
        hosts = backing.env.get("MEMSTREAM_NEBULA_HOSTS") or stack.enter_context(Listener(nebula)).address
        settings = endpoint.settings(
            "consolidator", nebula_hosts=hosts, nebula_timeout=2, consolidation_quiet_seconds=0.5
        )
        yield stack.enter_context(running(backing, tmp_path_factory.mktemp("cluster"), QUICK_API, **settings))


@pytest.fixture
def worker(cluster, model):
    yield next(item for item in cluster.pipeline.workers if item.log.name.startswith("consolidator"))
    model.free.set()


@pytest.fixture
def tenant():
    return uuid.uuid4().hex


@pytest.fixture
def memory(cluster, tenant):
    return cluster.client(tenant)


def chat(memory, users=USERS):
    for user in users:
        memory.add([{"role": "user", "content": text} for text in chat_of(user)], user_id=user)


def hold_the_first_user(memory, model):
    """Their batch is the one that decides about gazpacho."""
    chat(memory, USERS[1:])
    memory.flush(timeout=PATIENCE)
    model.is_holding.clear()
    model.free.clear()
    chat(memory, USERS[:1])
    assert model.is_holding.wait(PATIENCE)


def settled(cluster, memory, tenant):
    memory.flush(timeout=PATIENCE)
    return graph_of(cluster.stores.knowledge, tenant)


def known(memory):
    return [hit.text for hit in memory.search("What is gazpacho?", user_id="newcomer")]


def test_a_quiet_run_and_an_erasure_that_hides_at_once(cluster, memory, tenant, worker):
    chat(memory)
    assert (settled(cluster, memory, tenant), known(memory)) == (WHOLE, ["Gazpacho is a cold soup."])
    assert metric(worker.port, "memstream_graph_changes_total", item="edge", change="added") >= len(WHOLE)
    until(lambda: metric(worker.port, "memstream_consumer_lag", group="consolidators") == 0)
    assert worker.stop() == 0
    try:
        memory.forget(user_id=USERS[0], everything=True)
        assert known(memory) == []
    finally:
        worker.start().wait()
    assert settled(cluster, memory, tenant) == KEPT


def test_kill_9_during_a_batch(cluster, memory, tenant, model, worker):
    hold_the_first_user(memory, model)
    worker.kill()
    model.free.set()
    worker.start().wait()
    assert settled(cluster, memory, tenant) == WHOLE


def test_a_rebalance_during_a_batch(cluster, memory, tenant, model, worker):
    hold_the_first_user(memory, model)
    second = cluster.pipeline.start_worker("consolidator").wait()
    try:
        until(lambda: metric(second.port, "memstream_consumer_lag", group="consolidators") is not None, PATIENCE)
        model.free.set()
        assert settled(cluster, memory, tenant) == WHOLE
    finally:
        model.free.set()
        assert second.stop() == 0


def test_an_erasure_during_a_batch(cluster, memory, tenant, model, worker):
    hold_the_first_user(memory, model)
    memory.forget(user_id=USERS[0], everything=True)
    model.free.set()
    assert (settled(cluster, memory, tenant), known(memory)) == (KEPT, [])


def test_a_search_goes_on_while_the_graph_is_down(backing, memory, nebula):
    if "MEMSTREAM_NEBULA_HOSTS" in backing.env:
        pytest.skip("only the stand-in can be silenced")
    memory.add("I had gazpacho for lunch.", user_id="ada")
    nebula.answering.clear()
    try:
        found = memory.search("What is gazpacho?", user_id="ada")
    finally:
        nebula.answering.set()
    assert (found.degraded, [hit.kind for hit in found]) == (True, ["episode"])
    until(lambda: not memory.search("What is gazpacho?", user_id="ada").degraded)
