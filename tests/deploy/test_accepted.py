"""Every command, variable and Serve config that the chart renders, before the program that would get it."""

import click
import pytest

from tests.deploy.acceptance import container_settings, parsed, parsed_ray_start, serve_config, settings_of
from tests.deploy.programs import COMPONENT, VALUES, of_kind, pods_of, render


@pytest.mark.parametrize("name", VALUES)
def test_commands(name):
    for pod in pods_of(render(name)):
        container = pod["spec"]["containers"][0]
        if "command" in container:
            assert parsed_ray_start(container["args"][0])["block"]
        else:
            assert parsed(container["args"]).get("host", "0.0.0.0") == "0.0.0.0"


@pytest.mark.parametrize("name", VALUES)
def test_variables(name, tmp_path):
    pods = [pod for pod in pods_of(render(name)) if "models" not in pod["metadata"]["labels"][COMPONENT]]
    first, *others = (container_settings(pod, tmp_path) for pod in pods)
    assert others == [first] * len(others)
    assert first.keys_file == tmp_path / "memstream-keys" / "keys.json"


@pytest.mark.parametrize(("name", "count"), [("cpu", 1), ("gpu", 2), ("secured", 1)])
def test_serve_configs(name, count):
    configs = [serve_config(service["spec"]["serveConfigV2"]) for service in of_kind(render(name), "RayService")]
    assert [config.http_options.host for config in configs] == ["0.0.0.0"] * count


def test_these_checks_do_refuse_what_is_wrong():
    with pytest.raises(click.UsageError):
        parsed(["cluster", "serve", "--hots", "0.0.0.0"])
    with pytest.raises(click.UsageError):
        parsed_ray_start("ulimit -n 9; ray start --num-cpu=1")
    with pytest.raises(AssertionError, match="MEMSTREAM_KAFKA_SERVER"):
        settings_of({"MEMSTREAM_KAFKA_SERVER": "kafka:9092"})
    for misspelt in ("max_ongoing", "autoscaling_config.max_replica"):
        [service] = of_kind(render("cpu", f"ray.deployments.Api.{misspelt}=3"), "RayService")
        with pytest.raises((AssertionError, ValueError), match=misspelt.rpartition(".")[2]):
            serve_config(service["spec"]["serveConfigV2"])
