"""The chart's resources agree with each other, with KubeRay and with the library."""

import tomllib
from urllib.parse import urlsplit

import pytest
import ray
import yaml

from memstream.backends.kafka.broker import Names
from memstream.models.settings import endpoint_of
from tests.deploy.acceptance import container_settings, serve_config
from tests.deploy.programs import CHART, COMPONENT, ROOT, VALUES, FailedError, kuberay, of_kind, pods_of, render, run

LONG_NAME = "fullnameOverride=" + "n" * 40


def selects(labels, pod):
    return labels.items() <= pod["metadata"]["labels"].items()


def component(resources, name):
    return [pod for pod in pods_of(resources) if pod["metadata"]["labels"][COMPONENT] == name]


def ports_of(pod):
    return {port["name"]: port["containerPort"] for port in pod["spec"]["containers"][0].get("ports", [])}


def reached(resources, host, port):
    """The components behind a port of a Service, KubeRay's own among them."""
    made = [item for service in of_kind(resources, "RayService") for item in kuberay(service)["services"]]
    [service] = [item for item in [*of_kind(resources, "Service"), *made] if item["metadata"]["name"] == host]
    assert port in [item["port"] for item in service["spec"]["ports"]]
    pods = [pod for pod in pods_of(resources) if selects(service["spec"]["selector"], pod)]
    return {pod["metadata"]["labels"][COMPONENT] for pod in pods if port in ports_of(pod).values()}


def test_versions_are_those_of_the_package():
    chart, values = (yaml.safe_load((CHART / name).read_text()) for name in ("Chart.yaml", "values.yaml"))
    assert chart["appVersion"] == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert values["ray"]["version"] == ray.__version__


def test_a_package_holds_the_files_that_the_chart_links_to(tmp_path):
    run("helm", "package", CHART, f"--destination={tmp_path}")
    [package] = tmp_path.glob("*.tgz")
    text = run("helm", "template", "demo", package, "--namespace=chat", f"--values={VALUES['gpu']}")
    assert list(filter(None, yaml.safe_load_all(text))) == render("gpu")


@pytest.mark.parametrize("name", VALUES)
def test_the_ingress_and_the_test_reach_the_api(name):
    resources = render(name, LONG_NAME, "ingress.enabled=true", "ingress.host=memory.example")
    [ingress], [doctor] = of_kind(resources, "Ingress"), component(resources, "doctor")
    for path in ingress["spec"]["rules"][0]["http"]["paths"]:
        service = path["backend"]["service"]
        assert reached(resources, service["name"], service["port"]["number"]) == {"api"}
    url = urlsplit(doctor["spec"]["containers"][0]["args"][-1])
    assert reached(resources, url.hostname, url.port) == {"api"}


def test_the_roles_reach_models_that_vllm_serves_on_gpus(tmp_path):
    resources = render("gpu", LONG_NAME)
    settings = container_settings(component(resources, "writer")[0], tmp_path)
    config = serve_config(of_kind(resources, "RayService")[1]["spec"]["serveConfigV2"])
    served = [model["name"] for model in config.applications[0].args["models"]]
    endpoints = [endpoint_of(settings, role) for role in ("planner", "selector", "writer", "consolidator")]

    assert [endpoint.model for endpoint in endpoints] == [served[0]] * 3 + [served[1]]
    url = urlsplit(endpoints[0].url)
    assert (reached(resources, url.hostname, url.port), url.port) == ({"models"}, config.http_options.port)
    scripts = [pod["spec"]["containers"][0]["args"][0] for pod in component(resources, "models")]
    assert ["--num-gpus=1" in script for script in scripts] == [False, True]


def test_model_pods_get_the_gpu_image_and_no_secret():
    resources = render("secured", "vllm.enabled=true")
    for pod in [*component(resources, "models"), *component(resources, "models-head")]:
        assert {container["image"] for container in pod["spec"]["containers"]} == {"registry.example/memstream:7-gpu"}
        assert "MEMSTREAM_" not in str(pod)
        assert not [volume for volume in pod["spec"]["volumes"] if "secret" in volume]


def test_values_and_secrets_arrive_as_they_were_meant(tmp_path):
    settings = container_settings(component(render("secured"), "writer")[0], tmp_path)
    assert (settings.messages_per_day, settings.requests_per_second) == (25_000_000, 12.5)
    assert settings.tenant_limits["acme inc"].messages_per_day == 10_000_000
    assert (settings.kafka_username, settings.nebula_user) == ("kafka-user/username", "nebula-user/username")
    secrets = [settings.kafka_password, settings.milvus_token, settings.nebula_password, settings.llm_api_key]
    expected = ["kafka-user/password", "milvus-user/token", "nebula-user/password", "model-key/api-key"]
    assert [secret.get_secret_value() for secret in secrets] == expected
    assert settings.kafka_key_file == tmp_path / "kafka-client" / "tls.key"
    assert settings.nebula_ca_file == tmp_path / "nebula-ca" / "ca.crt"


def test_keda_watches_the_groups_that_the_workers_join(tmp_path):
    resources = render("secured")
    names = Names.of(container_settings(component(resources, "writer")[0], tmp_path))
    deployments = {item["metadata"]["name"]: item["spec"] for item in of_kind(resources, "Deployment")}
    [authentication], watched = of_kind(resources, "TriggerAuthentication"), {}
    for scaled in of_kind(resources, "ScaledObject"):
        [trigger], deployment = scaled["spec"]["triggers"], deployments[scaled["spec"]["scaleTargetRef"]["name"]]
        [command] = deployment["template"]["spec"]["containers"][0]["args"]
        watched[command] = [trigger["metadata"][key] for key in ("topic", "consumerGroup", "lagThreshold")]
        assert "replicas" not in deployment
        assert (trigger["metadata"]["tls"], trigger["metadata"]["sasl"]) == ("enable", "scram_sha512")
        assert trigger["authenticationRef"]["name"] == authentication["metadata"]["name"]
    assert watched == {
        "writer": [names.turns, names.writers, "2000000"],
        "consolidator": [names.episodes, names.consolidators, "5000"],
    }


@pytest.mark.parametrize("name", VALUES)
def test_each_process_is_probed_scraped_guarded_and_sized(name, tmp_path):
    resources = render(name, "monitoring.enabled=true")
    [monitor], [policy] = of_kind(resources, "PodMonitor"), of_kind(resources, "NetworkPolicy")
    scraped = {endpoint["port"] for endpoint in monitor["spec"]["podMetricsEndpoints"]}
    assert scraped in [{port["port"] for port in rule.get("ports", [])} for rule in policy["spec"]["ingress"]]
    for pod in pods_of(resources):
        assert selects(policy["spec"]["podSelector"]["matchLabels"], pod)
        container = pod["spec"]["containers"][0]
        assert container["resources"]["limits"]["memory"]
        if pod["metadata"]["labels"][COMPONENT] in ("api", "writer", "consolidator"):
            assert {"livenessProbe", "readinessProbe"} <= container.keys()
            assert selects(monitor["spec"]["selector"]["matchLabels"], pod)
            own = {"http": 8000, "probes": container_settings(pod, tmp_path).probe_port}
            assert own.items() & ports_of(pod).items()
    for budget in of_kind(resources, "PodDisruptionBudget"):
        assert any(selects(budget["spec"]["selector"]["matchLabels"], pod) for pod in pods_of(resources))


def test_an_empty_list_of_peers_admits_nobody():
    [policy] = of_kind(render("plain"), "NetworkPolicy")
    assert all(rule["from"] and {"port": 8000} not in rule.get("ports", []) for rule in policy["spec"]["ingress"])


@pytest.mark.parametrize("name", ["cpu", "plain"])
def test_the_api_can_be_stopped_while_the_workers_go_on(name):
    components = {pod["metadata"]["labels"][COMPONENT] for pod in pods_of(render(name, "api.enabled=false"))}
    assert components == {"init", "doctor", "writer", "consolidator"}


def test_without_consolidation_no_consolidator_runs_or_is_missed():
    resources = render("gpu", "settings.consolidation=false")
    kinds = ("Deployment", "ScaledObject", "PodDisruptionBudget", "PrometheusRule")
    assert "writer" in str(of_kind(resources, "PrometheusRule"))
    assert not [item for item in of_kind(resources, *kinds) if "consolidator" in item["metadata"]["name"]]
    assert "consolidator" not in str(of_kind(resources, "PrometheusRule"))


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("kafka.servers=", "set kafka.servers"),
        ("kafka.servers=kafka", "/kafka/servers"),
        ("kafka.protocol=SASL_SSL", "SASL needs kafka.existingSecret"),
        ("kafka.retentionDays=29", "/kafka/retentionDays"),
        ("writer.replica=3", "replica"),
        ("llm.roles={planner}", "a generative planner needs llm."),
        ("settings.kafka_password=secret", "/settings/kafka_password"),
        ("settings.kafka_partitions=4", "settings.kafka_partitions is set by another"),
        ("ingress.enabled=true", "set ingress.host"),
        ("ingress.paths={/}", "/ingress/paths"),
    ],
)
def test_bad_values_are_refused_with_their_cause(setting, cause):
    with pytest.raises(FailedError, match=cause):
        render("cpu", setting)
