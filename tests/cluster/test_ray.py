"""The Serve application on a Ray node, started from its config file."""

import asyncio
import ipaddress
import json
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
import psutil
import pytest
from memstream.serve import roles

from deploy.local.services import is_ready
from memstream import UnavailableError
from memstream.bench import chat
from memstream.models.breaker import FAILURES
from tests.cluster.running import PATIENCE, insist, metric, running
from tests.doubles import START
from tests.serving import new_key, until

TURNS = chat.turns(60)
QUERIES = chat.queries(12)


@pytest.fixture(scope="module")
def cluster(backing, tmp_path_factory):
    with running(backing, tmp_path_factory.mktemp("cluster"), consolidation=False) as started:
        started.memory.add(TURNS, user_id="sam")
        yield started


@pytest.fixture(scope="module")
def http(cluster):
    headers = {"Authorization": f"Bearer {new_key(cluster.keys_file, 'acme')}"}
    with httpx.Client(base_url=cluster.url, headers=headers, timeout=PATIENCE, trust_env=False) as client:
        yield client


def search(memory, query=QUERIES[0]):
    return memory.search(query, user_id="sam", top_k=5, now=TURNS[-1]["timestamp"])


def kill(cluster, deployment):
    [replica] = cluster.api.replicas(deployment)
    replica.kill()


def test_every_process_listens_on_loopback_only(cluster):
    assert len(cluster.api.replicas()) == 4
    hosts = {
        ipaddress.ip_address(connection.laddr.ip.removeprefix("::ffff:"))
        for member in cluster.api.family()
        for connection in member.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    assert hosts
    assert all(host.is_loopback for host in hosts)


def test_the_deployments_decide_as_one_process_does(cluster):
    plain = cluster.pipeline.start_api("plain").wait()
    alone = cluster.client("acme", plain)
    for query in QUERIES:
        asked = {"user_id": "sam", "now": TURNS[-1]["timestamp"]}
        assert cluster.memory.context(query, **asked) == alone.context(query, **asked)
    assert plain.stop() == 0


def test_queries_share_batches_and_each_gets_its_own_result(cluster):
    [embedder] = cluster.api.replicas("Embedder")
    planned = partial(metric, cluster.api.probe_port, "memstream_stage_seconds_count", stage="plan")
    before = planned() or 0
    with ThreadPoolExecutor(len(QUERIES)) as pool:
        embedder.suspend()
        try:
            replies = pool.map(partial(search, cluster.memory), QUERIES)
            until(lambda: (planned() or 0) >= before + 3)
        finally:
            embedder.resume()
        together = list(replies)
    for query, results in zip(QUERIES, together, strict=True):
        alone = search(cluster.memory, query)
        assert results.plan == alone.plan
        assert results[0].id in [hit.id for hit in alone]
    batches = partial(cluster.ray_metric, deployment="Embedder")
    until(lambda: 0 < batches("actual_batch_size_bucket", le="1.0") < batches("actual_batch_size_count"))


def test_one_bad_input_spares_its_batch():
    good = roles.Asking("Where do I live?", (), (), START, None)
    intents = asyncio.run(roles.Planner.plan.__wrapped__(roles.Planner(), [good, "no Asking", good]))
    assert [intent is None for intent in intents] == [False, True, False]


def test_a_reply_has_one_request_id_and_the_log_has_the_same(cluster, http):
    given = http.post("/v1/facts", json={"user_id": "sam"}, headers={"X-Request-Id": "mine-1"})
    assert given.headers.get_list("x-request-id") == ["mine-1"]
    refused = http.post("/v1/facts", json={})
    assert refused.headers.get_list("x-request-id") == [refused.json()["request_id"]]
    line = until(lambda: [line for line in cluster.api.log.read_text().splitlines() if "mine-1" in line])[0]
    assert json.loads(line)["route"] == "/v1/facts"


def test_callers_who_give_one_request_id_get_their_own_replies(http):
    def add(number):
        body = {"user_id": f"twin-{number}", "messages": f"Hive {number} is red.", "wait": False}
        return http.post("/v1/messages", json=body, headers={"X-Request-Id": "same"}).json()["user_id"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(add, range(24))) == [f"twin-{number}" for number in range(24)]


def test_a_caller_who_hangs_up_is_logged_and_the_change_is_kept(cluster, http):
    cluster.writer.send(signal.SIGSTOP)
    try:
        with pytest.raises(httpx.ReadTimeout):
            http.post("/v1/messages", json={"user_id": "gone", "messages": "I keep bees."}, timeout=2)
        until(lambda: metric(cluster.api.probe_port, "memstream_request_seconds_count", status="499"))
    finally:
        cluster.writer.send(signal.SIGCONT)
    cluster.settle()
    assert len(cluster.memory.memories(user_id="gone").items) == 1


@pytest.mark.parametrize("deployment", ["Planner", "Selector"])
def test_the_api_stands_in_for_a_role_until_its_replica_is_replaced(cluster, deployment):
    expected = [hit.id for hit in search(cluster.memory)]
    kill(cluster, deployment)
    results = search(cluster.memory)
    assert ([hit.id for hit in results], results.degraded) == (expected, True)
    until(lambda: not search(cluster.memory).degraded, PATIENCE)


def test_a_role_that_hangs_is_left_alone_for_a_while(cluster):
    def calls():
        return cluster.api.log.read_text().count("the planner deployment gave no result")

    [planner] = cluster.api.replicas("Planner")
    before = calls()
    planner.suspend()
    try:
        assert all(search(cluster.memory).degraded for _ in range(2 * FAILURES))
    finally:
        planner.resume()
    until(lambda: not search(cluster.memory).degraded, PATIENCE)
    assert FAILURES <= calls() - before < 2 * FAILURES


def test_without_the_embedder_changes_go_on_and_searches_are_refused(cluster):
    [embedder] = cluster.api.replicas("Embedder")
    embedder.suspend()
    try:
        assert cluster.memory.add("I keep hens.", user_id="ada").messages[0].status == "stored"
        with pytest.raises(UnavailableError, match="embedder"):
            search(cluster.client("acme", retries=0))
    finally:
        embedder.kill()
    assert insist(lambda: search(cluster.memory))


def test_a_client_outlasts_the_death_of_the_replica_that_serves_it(cluster):
    accepted = partial(metric, cluster.api.probe_port, "memstream_tenant_messages_total")
    before = accepted()
    with ThreadPoolExecutor(1) as pool:
        cluster.writer.send(signal.SIGSTOP)
        try:
            receipt = pool.submit(cluster.client("acme", timeout=PATIENCE).add, "I keep goats.", user_id="bo")
            until(lambda: accepted() > before)
            kill(cluster, "Api")
        finally:
            cluster.writer.send(signal.SIGCONT)
        assert len(receipt.result().messages) == 1
    cluster.settle()
    assert [record["type"] for record in cluster.memory.export(user_id="bo")].count("message") == 1
    assert is_ready(cluster.api.probe_port)


def test_a_stop_answers_the_requests_in_hand_and_leaves_no_process(cluster, http):
    family = cluster.api.family()
    accepted = partial(metric, cluster.api.probe_port, "memstream_tenant_messages_total")
    before = accepted()
    with ThreadPoolExecutor(1) as pool:
        cluster.writer.send(signal.SIGSTOP)
        try:
            reply = pool.submit(http.post, "/v1/messages", json={"user_id": "cy", "messages": "I row.", "timeout": 6})
            until(lambda: accepted() > before)
            assert cluster.api.stop() == 0
        finally:
            cluster.writer.send(signal.SIGCONT)
        assert reply.result().status_code == 202
    assert not psutil.wait_procs(family, timeout=30)[1]
