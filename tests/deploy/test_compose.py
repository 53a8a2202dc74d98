"""The compose file, as Compose itself resolves it."""

import re
import subprocess
from urllib.parse import urlsplit

import pytest
import yaml

from memstream.models.settings import endpoint_of
from tests.deploy.acceptance import parsed, settings_of
from tests.deploy.programs import CHART, ROOT, compose, run
from tests.deploy.test_image import image_variables

OWN = ("init", "api", "writer", "consolidator")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("compose")


@pytest.fixture(scope="module")
def services(folder):
    return compose(folder, (ROOT / "deploy" / "gpu.env").read_text())


def settings(service):
    return settings_of(image_variables() | service["environment"])


def test_without_the_gpu_profile_no_model_is_needed(tmp_path):
    services = compose(tmp_path)
    assert "vllm" not in services
    assert {settings(services[name]).writer for name in OWN} == {"builtin"}


@pytest.mark.parametrize("name", OWN)
def test_commands_and_variables_are_accepted_and_name_these_services(services, name):
    options, read = parsed(services[name]["command"]), settings(services[name])
    assert f"PLAINTEXT://{read.kafka_servers}" == services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    assert urlsplit(read.milvus_uri).hostname in services
    host, port = read.nebula_hosts.split(":")
    assert f"--port={port}" in services[host]["command"]
    for role in ("planner", "selector", "writer"):
        endpoint = endpoint_of(read, role)
        assert endpoint.model == services[urlsplit(endpoint.url).hostname]["command"][0]
    if name != "init":
        probed = urlsplit(services[name]["healthcheck"]["test"][-1]).port
        assert (options.get("host", read.probe_host), options.get("port", read.probe_port)) == ("0.0.0.0", probed)
        prometheus = yaml.safe_load((ROOT / "deploy" / "prometheus" / "prometheus.yml").read_text())
        assert [
            item["port"] for item in prometheus["scrape_configs"][0]["dns_sd_configs"] if name in item["names"]
        ] == [probed]


def test_images_are_pinned_ports_are_loopback_and_servers_are_checked(services, folder):
    version = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
    assert {services[name]["image"] for name in OWN} == {f"memstream:{version}"}
    for service in services.values():
        assert re.search(r":v?\d+\.\d+\.\d+$", service["image"])
        assert {port["host_ip"] for port in service.get("ports", [])} <= {"127.0.0.1"}
        assert ("healthcheck" in service) == (service.get("restart") == "unless-stopped")
        for volume in service.get("volumes", []):
            assert volume["type"] == "volume" or (ROOT / volume["source"].removeprefix(f"{folder}/")).is_dir()
    for name in ("kafka", "milvus", "metad", "storaged", "api", "prometheus"):
        assert "volume" in [volume["type"] for volume in services[name]["volumes"]]


def test_prometheus_accepts_its_configuration():
    assert "SUCCESS" in run("promtool", "check", "config", ROOT / "deploy" / "prometheus" / "prometheus.yml")


@pytest.mark.parametrize(("is_new", "added"), [(True, 1), (False, 0)])
def test_the_storage_host_is_added_only_if_it_is_not_online(services, tmp_path, is_new, added):
    console = """nebula-console() {
        case "$*" in
            *'-e ADD HOSTS "storaged":9779') touch online; echo added;;
            *'-e SHOW HOSTS') test -e online && echo '| "storaged" | 9779 | "ONLINE" |';;
        esac
    }
    sleep() { :; }
    """
    if not is_new:
        (tmp_path / "online").touch()
    script = console + services["nebula-hosts"]["entrypoint"][-1].replace("$$", "$")
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.count("added") == added
