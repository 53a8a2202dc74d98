"""`promtool test rules`, on the rules of the compose file and on those that the chart makes of them."""

import re
from pathlib import Path

import pytest
import yaml

from tests.deploy.monitoring import RULES
from tests.deploy.programs import ROOT, of_kind, render, run

CASES = yaml.safe_load(Path(__file__).with_name("alert_cases.yml").read_text())


def alerts_of(rules):
    return {rule["alert"]: rule for group in rules["groups"] for rule in group["rules"] if "alert" in rule}


def unit_test(rule, case, job):
    def with_job(series):
        name, _, labels = series.rstrip("}").partition("{")
        return f'{name}{{job="{job}", {labels}}}'

    fired = {
        "exp_labels": rule["labels"] | {"job": job} | case.get("labels", {}),
        "exp_annotations": rule["annotations"] | {"summary": case.get("summary")},
    }
    return {
        "interval": "1m",
        "input_series": [{"series": with_job(series), "values": values} for series, values in case["series"].items()],
        "alert_rule_test": [
            {"alertname": rule["alert"], "eval_time": "20m", "exp_alerts": [fired] if "summary" in case else []}
        ],
    }


@pytest.fixture
def charted():
    return of_kind(render("secured"), "PrometheusRule")[0]["spec"]


@pytest.mark.parametrize("job", ["memstream", "chat/demo-memstream"])
def test_each_alert_fires_and_keeps_quiet(charted, tmp_path, job):
    rules = yaml.safe_load(RULES.read_text()) if job == "memstream" else charted
    tests = []
    for name, rule in alerts_of(rules).items():
        assert {"summary" in case for case in CASES[name]} == {True, False}
        tests += [unit_test(rule, case, job) for case in CASES[name]]
    (tmp_path / "rules.yml").write_text(yaml.safe_dump(rules))
    (tmp_path / "tests.yml").write_text(yaml.safe_dump({"rule_files": ["rules.yml"], "tests": tests}))
    assert "SUCCESS" in run("promtool", "test", "rules", tmp_path / "tests.yml")


def test_the_chart_sets_the_objectives_and_the_job_that_it_scrapes(charted):
    recorded = [rule["expr"] for rule in charted["groups"][0]["rules"]]
    assert recorded == ["vector(0.1)", "vector(60)", f"vector({14 * 86_400})"]
    [monitor] = of_kind(render("secured"), "PodMonitor")
    jobs = {endpoint["relabelings"][0]["replacement"] for endpoint in monitor["spec"]["podMetricsEndpoints"]}
    assert set(re.findall(r'job="([^"]+)"', str(charted))) == jobs == {"chat/demo-memstream"}


def test_each_alert_links_to_its_entry_in_the_runbook(charted):
    entries = re.findall(r"^## (Memstream\w+)$", (ROOT / "docs" / "runbook.md").read_text(), re.MULTILINE)
    links = {name: rule["annotations"]["runbook_url"] for name, rule in alerts_of(charted).items()}
    assert links == {name: f"https://wiki.example/memstream#{name.lower()}" for name in entries}
