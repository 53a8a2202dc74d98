"""Ray Serve adds replicas under load and removes them after it, and no call fails meanwhile."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from deploy.local.services import is_ready
from tests.cluster.running import PATIENCE, running
from tests.serving import until

# The shipped config waits 30 s before it adds a replica, and ten minutes before it removes one.
EAGER = {
    "max_replicas": 2,
    "target_ongoing_requests": 0.01,
    "upscale_delay_s": 0,
    "downscale_delay_s": 5,
    "metrics_interval_s": 0.2,
    "look_back_period_s": 3,
}


def later_probe_ports(api):
    """A replica takes the first free port from the configured one on."""
    listening = (item for replica in api.replicas("Api") for item in replica.net_connections() if not item.raddr)
    return [item.laddr.port for item in listening if 0 < item.laddr.port - api.probe_port < 16]


@pytest.mark.parametrize(("api", "deployment"), [("ray", "Embedder"), ("colocated", "Api")])
def test_a_deployment_grows_and_shrinks(backing, tmp_path, api, deployment):
    with running(backing, tmp_path, api, {deployment: EAGER}, consolidation=False) as cluster:
        cluster.memory.add("I keep bees.", user_id="ada")
        memory, enough = cluster.client("acme", retries=0), threading.Event()

        def search():
            while not enough.is_set():
                assert memory.search("bees " * 200, user_id="ada")[0].text == "user: I keep bees."

        with ThreadPoolExecutor(3) as pool:
            searches = [pool.submit(search) for _ in range(3)]
            try:
                until(lambda: cluster.ray_metric("deployment_replica_healthy", deployment=deployment) == 2, PATIENCE)
                if deployment == "Api":
                    assert any(is_ready(port) for port in later_probe_ports(cluster.api))
            finally:
                enough.set()
            for done in searches:
                done.result()
        until(lambda: len(cluster.api.replicas(deployment)) == 1, PATIENCE)
        assert memory.search("bees", user_id="ada")
