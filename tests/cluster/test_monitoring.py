"""A real Prometheus, and the doctor, on a cluster that is up."""

import json
import time
from contextlib import ExitStack

import pytest

from tests.cluster.running import running
from tests.deploy.monitoring import scraping
from tests.deploy.traffic import LIMITS, PLAN, chat
from tests.nebula.server import Listener, Service
from tests.scripted import scripted
from tests.serving import new_key


@pytest.fixture(scope="module")
def cluster(backing, tmp_path_factory):
    with ExitStack() as stack:
        llm = stack.enter_context(scripted())
        llm.script("planner", PLAN)
        hosts = backing.env.get("MEMSTREAM_NEBULA_HOSTS") or stack.enter_context(Listener(Service())).address
        settings = llm.settings("planner", nebula_hosts=hosts, **LIMITS)
        yield stack.enter_context(running(backing, tmp_path_factory.mktemp("cluster"), **settings))


def test_every_panel_has_data(cluster, tmp_path):
    keys = {name: new_key(cluster.keys_file, name) for name in ("acme", "trial")}
    ports = {
        "api": [cluster.api.probe_port],
        "writer": [cluster.writer.port],
        "consolidator": [cluster.consolidator.port],
    }
    with scraping(tmp_path, ports) as prometheus:
        for number in range(30):
            chat(cluster.url, keys, number)
            if not (empty := prometheus.panels_without_data()):
                break
            time.sleep(1)
        assert not empty
        assert not prometheus.alerts() & {"MemstreamApiDown", "MemstreamConsumersAbsent", "MemstreamDependencyDown"}


def test_the_doctor_finds_no_fault(cluster):
    cluster.settle()
    findings = json.loads(cluster.pipeline.run("doctor", "--cluster", "--json", MEMSTREAM_PLANNER="builtin"))
    assert {item["status"] for item in findings} <= {"ok", "warning"}, findings
    assert all(any(part in item["check"].lower() for item in findings) for part in ("kafka", "milvus", "nebula"))
