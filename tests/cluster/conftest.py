"""The suite starts Kafka and Milvus, and fails if it cannot.

With MEMSTREAM_TEST_SERVICES=own it uses those that the MEMSTREAM_KAFKA_* and MEMSTREAM_MILVUS_* variables name,
under cluster names of its own that it removes again, and leaves out the tests that kill or start a service.
The API is on Ray Serve, except in some tests of other parts. MEMSTREAM_TEST_API=ray puts it there in those too.
"""

import os
import socket
from pathlib import Path

import pytest

from deploy.local.backing import Backing, local_backing
from tests.cluster.running import running

# Read on import, since the root's fixture clears them.
OWN = {
    name: value
    for name, value in os.environ.items()
    if name.startswith(("MEMSTREAM_KAFKA_", "MEMSTREAM_MILVUS_", "MEMSTREAM_NEBULA_"))
}
USES_OWN = os.environ.get("MEMSTREAM_TEST_SERVICES") == "own"


def pytest_runtest_setup(item):
    if USES_OWN and item.get_closest_marker("local_services"):
        pytest.skip("it kills or starts a service")


def unrouted():
    """How often the network namespace had no route for a connection or a packet."""
    names, values = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    return int(values[names.index("OutNoRoutes")])


@pytest.fixture(scope="module", autouse=True)
def nothing_calls_out():
    """Where loopback is the only network, each try to leave it is counted: a name lookup, telemetry, cloud metadata."""
    is_isolated = [name for _, name in socket.if_nameindex()] == ["lo"]
    before = is_isolated and unrouted()
    yield
    assert not is_isolated or unrouted() == before


@pytest.fixture(scope="session")
def backing(tmp_path_factory):
    if USES_OWN:
        yield Backing(OWN)
    else:
        with local_backing(tmp_path_factory.mktemp("backing")) as started:
            yield started


@pytest.fixture(scope="module")
def cluster(backing, tmp_path_factory):
    with running(backing, tmp_path_factory.mktemp("cluster")) as started:
        yield started
