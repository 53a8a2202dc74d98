"""The chart against a real kube-apiserver, with the custom resources' own schemas."""

import copy

import pytest
import yaml

from tests.deploy.control_plane import control_plane
from tests.deploy.programs import CHART, COMPONENT, VALUES, FailedError, of_kind, pods_of, render


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("kubernetes")) as running:
        yield running


def live_pods(plane, namespace):
    deployments = plane.items(f"/apis/apps/v1/namespaces/{namespace}/deployments")
    services = plane.items(f"/apis/ray.io/v1/namespaces/{namespace}/rayservices")
    for service in services:
        service.pop("status", None)
    return pods_of([*({"kind": "Deployment"} | item for item in deployments), *services])


def capacities(plane, namespace):
    pods = [pod for pod in live_pods(plane, namespace) if "models" not in pod["metadata"]["labels"][COMPONENT]]
    variables = [pod["spec"]["containers"][0]["env"] for pod in pods]
    return {next((item["value"] for item in env if item["name"] == "MEMSTREAM_CAPACITY"), None) for env in variables}


@pytest.mark.parametrize("name", VALUES)
def test_it_installs_upgrades_and_rolls_back_with_restricted_pods(plane, name):
    namespace = plane.restricted_namespace(name)
    release = ["demo", f"--namespace={namespace}", "--timeout=2m"]
    with plane.finishing_jobs(namespace) as jobs:
        plane.helm("install", *release, CHART, "--values", VALUES[name])
        assert capacities(plane, namespace) == {None}
        plane.helm("upgrade", *release, CHART, "--values", VALUES[name], "--set=settings.capacity=500")
        assert capacities(plane, namespace) == {"500"}
        plane.helm("rollback", *release, "1")
        assert capacities(plane, namespace) == {None}
    assert len({job["metadata"]["uid"] for job in jobs}) == (0 if name == "embedded" else 2)

    hooks = list(filter(None, yaml.safe_load_all(plane.helm("get", "hooks", *release[:2]))))
    for pod in [*live_pods(plane, namespace), *pods_of(hooks)]:
        plane.admit(namespace, pod)

    plane.helm("uninstall", *release)
    assert not live_pods(plane, namespace)
    claims = plane.items(f"/api/v1/namespaces/{namespace}/persistentvolumeclaims")
    assert [claim["metadata"].get("deletionTimestamp") for claim in claims] == ([None] if name == "embedded" else [])


def test_the_namespace_does_refuse_a_pod_that_is_not_restricted(plane):
    [pod, *_] = pods_of(render("embedded", "securityContext.allowPrivilegeEscalation=true"))
    with pytest.raises(AssertionError, match="violates PodSecurity"):
        plane.admit(plane.restricted_namespace("loose"), pod)


@pytest.mark.parametrize(
    "kind", ["RayService", "ScaledObject", "TriggerAuthentication", "PodMonitor", "PrometheusRule"]
)
def test_a_custom_resource_is_held_to_its_schema(plane, kind):
    resource = copy.deepcopy(of_kind(render("secured"), kind)[0])
    resource["metadata"]["namespace"] = "default"
    path = f"/apis/{resource['apiVersion']}/namespaces/default/{kind.lower()}s"
    plane.create(path, resource, dryRun="All")
    resource["spec"]["misspelt"] = True
    with pytest.raises(AssertionError, match="unknown field"):
        plane.create(path, resource, dryRun="All")


def test_an_install_does_refuse_a_misspelt_field(plane):
    namespace = plane.restricted_namespace("misspelt")
    options = [f"--namespace={namespace}", "--no-hooks", "--set=ray.cpu.resources.limit.cpu=1", "-f", VALUES["cpu"]]
    with pytest.raises(FailedError, match="limit"):
        plane.helm("install", "demo", CHART, *options)
