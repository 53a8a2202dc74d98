"""A real Prometheus with the shipped rules, which runs the dashboards' queries on any targets on loopback."""

import json
import math
from contextlib import contextmanager
from typing import NamedTuple

import httpx
import yaml

from deploy.local.process import HOST, Process, accepts, free_port
from tests.deploy.programs import ROOT, program
from tests.serving import until

RULES = ROOT / "deploy" / "prometheus" / "rules.yml"


class Query(NamedTuple):
    panel: str
    legend: str
    expression: str


def panel_queries():
    """As Grafana would send them, each with its panel as `BOARD: TITLE`."""
    return [
        Query(
            f"{path.stem}: {panel['title']}",
            target["legendFormat"],
            target["expr"].replace("$job", "memstream").replace("$__rate_interval", "5m"),
        )
        for path in sorted((ROOT / "deploy" / "grafana" / "dashboards").glob("*.json"))
        for panel in json.loads(path.read_text())["panels"]
        for target in panel["targets"]
    ]


class Prometheus:
    def __init__(self, http):
        self._http = http

    def values(self, expression):
        """The numbers that it gives now. An expression that Prometheus refuses fails."""
        reply = self._http.get("/api/v1/query", params={"query": expression}).json()
        assert reply["status"] == "success", (expression, reply)
        return [value for item in reply["data"]["result"] if math.isfinite(value := float(item["value"][1]))]

    def panels_without_data(self):
        """Those with a query that gives no number. A rate needs traffic between two scrapes."""
        return {query.panel for query in panel_queries() if not self.values(query.expression)}

    def alerts(self):
        """The names of those that are pending or firing."""
        return {alert["labels"]["alertname"] for alert in self._http.get("/api/v1/alerts").json()["data"]["alerts"]}


@contextmanager
def scraping(folder, ports):
    """`ports` maps each component (api, writer, consolidator) to its processes' ports. Yields once all are scraped."""
    port = free_port()
    groups = [
        {"targets": [f"{HOST}:{number}" for number in numbers], "labels": {"component": component}}
        for component, numbers in ports.items()
    ]
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(RULES)],
        "scrape_configs": [{"job_name": "memstream", "static_configs": groups}],
    }
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    command = [
        program("prometheus"),
        f"--config.file={folder / 'prometheus.yml'}",
        f"--storage.tsdb.path={folder / 'series'}",
        f"--web.listen-address={HOST}:{port}",
        f"--web.external-url=http://{HOST}:{port}",
    ]
    process = Process(command, folder / "prometheus.log", lambda: accepts(port))
    try:
        process.start().wait()
        with httpx.Client(base_url=f"http://{HOST}:{port}", timeout=60, trust_env=False) as http:
            server = Prometheus(http)
            until(lambda: http.get("/-/ready").is_success and sum(server.values("up")) == sum(map(len, ports.values())))
            yield server
    finally:
        process.kill()
