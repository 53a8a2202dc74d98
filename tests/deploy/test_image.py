"""What can be checked of the Dockerfile without an engine."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from tests.deploy.acceptance import parsed
from tests.deploy.programs import ROOT

DOCKERFILE = (ROOT / "deploy" / "Dockerfile").read_text()


def image_variables():
    return dict(re.findall(r"(MEMSTREAM_\w+)=(\S+)", DOCKERFILE.rpartition("\nFROM ")[2]))


def test_the_context_and_the_extras_are_those_of_the_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    let_in = set(re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    assert {"memstream", project["project"]["readme"], *project["tool"]["setuptools"]["package-dir"].values()} <= let_in
    extras = set(re.findall(r"EXTRA=(\w+)", DOCKERFILE))
    assert {"cluster", "vllm"} == extras <= project["project"]["optional-dependencies"].keys()


def test_the_default_command_is_accepted():
    assert parsed(json.loads(DOCKERFILE.rpartition("\nCMD ")[2]))["host"] == "0.0.0.0"


def test_the_copied_embedder_needs_no_hub_and_no_home(tmp_path):
    subprocess.run([sys.executable, ROOT / "deploy" / "copy_embedder.py", tmp_path / "embedder"], check=True)
    env = image_variables() | {"MEMSTREAM_EMBEDDER": str(tmp_path / "embedder")}
    env |= {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "none"), "HF_HUB_OFFLINE": "1"}
    command = [Path(sys.executable).with_name("memstream"), "doctor", "--json"]
    findings = json.loads(subprocess.run(command, env=env, cwd=tmp_path, capture_output=True).stdout)
    assert {finding["check"]: finding["status"] for finding in findings} == dict.fromkeys(
        ["settings", "embedder", "store", "keys"], "ok"
    )
