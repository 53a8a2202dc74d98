"""The real programs that the set-up scripts provide, and what they render."""

import functools
import json
import os
import subprocess
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
CACHE = ROOT / ".cache" / "deploy"
CHART = ROOT / "helm" / "memstream"
COMPONENT = "app.kubernetes.io/component"
_SHIPPED = {name: CHART / f"values-{name}.yaml" for name in ("cpu", "gpu", "embedded")}
# Between them, these two turn on every branch of the templates that the shipped files leave off.
VALUES = _SHIPPED | {name: Path(__file__).with_name(f"values-{name}.yaml") for name in ("secured", "plain")}


class FailedError(Exception):
    pass


def program(name):
    path = CACHE / "bin" / name
    if not path.exists():
        raise FailedError(f"{name} is missing; `make test-deploy` fetches it")
    return path


def run(name, *arguments, stdin=None, env=None):
    done = subprocess.run(
        [program(name), *map(str, arguments)],
        input=stdin,
        env={"PATH": os.environ["PATH"], "HOME": str(CACHE)} | (env or {}),
        capture_output=True,
        text=True,
        timeout=300,
    )
    if done.returncode:
        raise FailedError(f"{name} {arguments[:1]}: {done.stderr}{done.stdout}")
    return done.stdout


@functools.cache
def render(name, *settings):
    """The chart's resources, as the release `demo` in the namespace `chat`."""
    options = [f"--values={VALUES[name]}", *(f"--set={setting}" for setting in settings)]
    text = run("helm", "template", "demo", CHART, "--namespace=chat", *options)
    return [resource for resource in yaml.safe_load_all(text) if resource]


def of_kind(resources, *kinds):
    return [resource for resource in resources if resource["kind"] in kinds]


def kuberay(service):
    """The `pods` and `services` that KubeRay's own code makes of a RayService, which it validates first."""
    return json.loads(run("operators", stdin=json.dumps(service)))


def pods_of(resources):
    templates = [resource["spec"]["template"] for resource in of_kind(resources, "Deployment", "Job")]
    pods = [{"apiVersion": "v1", "kind": "Pod"} | template for template in templates] + of_kind(resources, "Pod")
    return pods + [pod for service in of_kind(resources, "RayService") for pod in kuberay(service)["pods"]]


def compose(folder, env=""):
    """The compose file as Compose resolves it, in a project folder whose .env is `env`."""
    (folder / ".env").write_text(env)
    options = ["--file", ROOT / "docker-compose.yml", "--project-directory", folder]
    no_engine = {"DOCKER_HOST": f"unix://{folder}/none"}
    return json.loads(run("docker-compose", *options, "config", "--format=json", env=no_engine))["services"]
