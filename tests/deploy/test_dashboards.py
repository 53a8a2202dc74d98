import json
import re
import socket
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import promql_parser
import pytest
import yaml
from prometheus_client.metrics import MetricWrapperBase

from deploy.grafana.boards import BOARDS
from deploy.grafana.generate import FOLDER
from deploy.grafana.generate import render as render_board
from deploy.local.process import HOST, Process, accepts, free_port
from memstream import metrics
from tests.deploy.monitoring import RULES, panel_queries, scraping
from tests.deploy.programs import of_kind, render
from tests.deploy.traffic import LIMITS, PLAN, chat
from tests.scripted import scripted
from tests.serving import new_key, until

CLUSTER_ONLY = {query.panel for query in panel_queries() if re.search("consumer_lag|part_up", query.expression)}
ALL_RULES = [rule for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]]


def exported():
    """Each series' name, with its labels."""
    found = {name: set() for name in ("process_cpu_seconds_total", "process_resident_memory_bytes")}
    found |= {rule["record"]: set() for rule in ALL_RULES if "record" in rule}
    suffixes = {"counter": ["_total"], "gauge": [""], "histogram": ["_bucket", "_sum", "_count"]}
    for metric in vars(metrics).values():
        if isinstance(metric, MetricWrapperBase):
            for suffix in suffixes[metric._type]:
                found[metric._name + suffix] = {*metric._labelnames, *(["le"] if suffix == "_bucket" else [])}
    return {name: labels | {"job", "instance", "component"} for name, labels in found.items()}


def labels_of(node):
    """Those of the expression's result. It fails on a metric or a label that is not there to be used."""
    match node:
        case promql_parser.VectorSelector():
            labels = exported()[node.name]
            assert {"job"} <= {matcher.name for matcher in node.matchers.matchers} <= labels
            return labels
        case promql_parser.MatrixSelector():
            return labels_of(node.vector_selector)
        case promql_parser.AggregateExpr():
            kept = set(node.modifier.labels) if node.modifier else set()
            assert kept <= labels_of(node.expr)
            return labels_of(node.expr) if str(node.op) == "topk" else kept
        case promql_parser.Call():
            return set().union(*map(labels_of, node.args))
        case promql_parser.BinaryExpr():
            return labels_of(node.lhs) | labels_of(node.rhs)
        case promql_parser.ParenExpr():
            return labels_of(node.expr)
    assert isinstance(node, promql_parser.NumberLiteral)
    return set()


def test_the_files_and_the_chart_have_what_the_source_says():
    assert {path.stem: path.read_text() for path in FOLDER.iterdir()} == {name: render_board(name) for name in BOARDS}
    [shipped] = of_kind(render("cpu"), "ConfigMap")
    boards = {f"memstream-{name}.json": json.loads(render_board(name)) for name in BOARDS}
    assert {name: json.loads(text) for name, text in shipped["data"].items()} == boards


def test_panels_and_alerts_name_only_metrics_and_labels_that_are_exported():
    for query in panel_queries():
        assert set(re.findall(r"{{(\w+)}}", query.legend)) <= labels_of(promql_parser.parse(query.expression)), query
    for rule in ALL_RULES:
        used = re.findall(r"\$labels\.(\w+)", str(rule.get("annotations")))
        assert set(used) <= labels_of(promql_parser.parse(rule["expr"])), rule


@pytest.mark.parametrize(
    "expression",
    [
        'memstream_erasures{job="a"}',
        'memstream_erasures_total{job="a", tenant="b"}',
        'sum by (route) (memstream_stage_seconds_count{job="a"})',
        "memstream_erasures_total",
    ],
)
def test_that_check_does_refuse_what_is_wrong(expression):
    with pytest.raises((AssertionError, KeyError)):
        labels_of(promql_parser.parse(expression))


@contextmanager
def watched(folder, arguments, **settings):
    """A memstream server's URL, and a Prometheus that scrapes it."""
    port, env = free_port(), {f"MEMSTREAM_{name.upper()}": value for name, value in settings.items()}
    command = [Path(sys.executable).with_name("memstream"), *arguments, f"--port={port}"]
    server = Process(command, folder / "server.log", lambda: accepts(port), env)
    try:
        server.start().wait()
        with scraping(folder, {"api": [port]}) as prometheus:
            yield f"http://{HOST}:{port}", prometheus
    finally:
        server.kill()


def test_every_panel_has_data_from_a_real_server_but_those_of_the_cluster(tmp_path):
    keys = {name: new_key(tmp_path / "store" / "keys.json", name) for name in ("acme", "trial")}
    arguments = ["serve", f"--data={tmp_path / 'store'}"]
    with scripted() as llm, watched(tmp_path, arguments, **llm.settings("planner", **LIMITS)) as (url, prometheus):
        llm.script("planner", PLAN)
        for number in range(30):
            chat(url, keys, number)
            if (empty := prometheus.panels_without_data()) == CLUSTER_ONLY:
                break
            time.sleep(1)
        assert empty == CLUSTER_ONLY
        assert len(prometheus.values("count by (tenant) (memstream_tenant_requests_total)")) == 2
        assert not prometheus.alerts() & {"MemstreamApiDown", "MemstreamConsumersAbsent", "MemstreamErrors"}


def test_the_api_of_a_cluster_that_is_down_stays_alive_and_raises_the_alerts(tmp_path):
    with socket.socket() as refusing:
        refusing.bind((HOST, 0))
        address = f"{HOST}:{refusing.getsockname()[1]}"
        settings = {"kafka_servers": address, "milvus_uri": f"http://{address}", "nebula_hosts": address}
        settings |= {"milvus_timeout": "0.2", "keys_file": str(tmp_path / "keys.json")}
        with watched(tmp_path, ["cluster", "serve"], **settings) as (url, prometheus):
            until(lambda: prometheus.alerts() == {"MemstreamDependencyDown", "MemstreamConsumersAbsent"})
            assert "writes: Dependencies" in CLUSTER_ONLY - prometheus.panels_without_data()
            probes = [httpx.get(f"{url}/{name}", trust_env=False).status_code for name in ("healthz", "readyz")]
            assert probes == [200, 503]
