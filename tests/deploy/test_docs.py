"""What the operations page and the runbook tell an operator to type."""

import re
import shlex
import subprocess
import sys
import textwrap

import yaml

from memstream import Memory
from tests.deploy.acceptance import container_settings, parsed
from tests.deploy.programs import CHART, ROOT, VALUES, of_kind, pods_of, render, run

PAGES = "".join((ROOT / "docs" / f"{name}.md").read_text() for name in ("operations", "runbook"))


def test_memstream_commands_are_accepted():
    commands = re.findall(r"(?<!-n )\bmemstream ((?:doctor|keys create|cluster)\b[^`)\n]*)", PAGES)
    assert len(commands) > 10
    for command in commands:
        parsed(shlex.split(command))


def test_the_example_values_are_accepted_over_each_file(tmp_path):
    (tmp_path / "mine.yaml").write_text(textwrap.dedent(re.search(r"```yaml\n(.*?) *```", PAGES, re.DOTALL)[1]))
    for name in ("cpu", "gpu", "embedded"):
        text = run("helm", "template", CHART, f"--values={VALUES[name]}", f"--values={tmp_path / 'mine.yaml'}")
        assert container_settings(pods_of(list(filter(None, yaml.safe_load_all(text))))[0], tmp_path).tenant_metrics


def test_the_steps_for_a_new_embedder_stop_every_process_and_run_the_command():
    stopped, command = re.search(r"stopped=(\S+).*?'(init\.args=\S+)'", PAGES, re.DOTALL).groups()
    resources = render("gpu", stopped, command)
    assert [item["spec"]["replicas"] for item in of_kind(resources, "Deployment")] == [0, 0]
    assert [item["metadata"]["name"] for item in of_kind(resources, "RayService", "ScaledObject")] == [
        "demo-memstream-models"
    ]
    [job] = pods_of(of_kind(resources, "Job"))
    assert job["spec"]["containers"][0]["args"] == ["cluster", "reembed"]


def test_a_copy_of_a_running_embedded_store_restores(tmp_path):
    script = re.search(r'"(import sqlite3.*)" > memstream.db', PAGES)[1]
    (tmp_path / "restored").mkdir()
    with Memory(tmp_path / "memstream-data") as memory, (tmp_path / "restored" / "memstream.db").open("wb") as copy:
        memory.add("I moved to Porto.", user_id="ada")
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, stdout=copy, check=True)
    with Memory(tmp_path / "restored") as memory:
        assert "Porto" in memory.context("Where do I live?", user_id="ada").text
