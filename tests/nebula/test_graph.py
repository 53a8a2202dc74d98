"""The adapter through the real client, against the stand-in.

With MEMSTREAM_TEST_NEBULA=host:port the contract runs against that server instead, in the space `memstream_test`,
as MEMSTREAM_TEST_NEBULA_USER with MEMSTREAM_TEST_NEBULA_PASSWORD.
"""

import os
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from memstream import Settings, StoreMismatchError, UnavailableError
from memstream.backends.nebula.graph import NebulaGraph
from memstream.backends.nebula.sessions import RefusedError, Sessions
from memstream.schemas import schema_files
from tests.backends.graph_mixins import GraphContract, node
from tests.nebula.server import Listener, Service

SOUP = node("tenant", "soup")


@pytest.fixture(scope="module")
def graph():
    with ExitStack() as stack:
        settings = Settings(
            cluster_name="memstream_test",
            nebula_hosts=os.environ.get("MEMSTREAM_TEST_NEBULA") or stack.enter_context(Listener(Service())).address,
            nebula_user=os.environ.get("MEMSTREAM_TEST_NEBULA_USER", "root"),
            nebula_password=os.environ.get("MEMSTREAM_TEST_NEBULA_PASSWORD", "nebula"),
        )
        graph = stack.enter_context(closing(NebulaGraph(settings)))
        graph.create()
        yield graph


class TestNebulaGraph(GraphContract):
    """The same as SQLite's."""


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def service():
    return Service()


@pytest.fixture
def listener(stack, service):
    return stack.enter_context(Listener(service))


@pytest.fixture
def connect(stack, listener):
    def connected(kind=NebulaGraph, **settings):
        return stack.enter_context(closing(kind(Settings(**{"nebula_hosts": listener.address} | settings))))

    return connected


@pytest.fixture
def ready(connect):
    def created(**settings):
        graph = connect(**settings)
        graph.create()
        graph.put([SOUP], [])
        return graph

    return created


def test_set_up_waits_until_every_service_has_the_schema_and_leaves_nothing(service, connect):
    service.late, graph = 2, connect()
    with pytest.raises(StoreMismatchError, match="cluster init"):
        graph.verify()
    graph.create(poll=0)
    assert (service.spaces["memstream"].vertices, service.spaces["memstream"].edges) == ({}, {})
    graph.verify()
    graph.put([SOUP], [])
    graph.create(poll=0)
    assert graph.nodes([SOUP.id]) == {SOUP.id: SOUP}


def test_set_up_says_what_it_lacks(service, connect):
    with pytest.raises(UnavailableError, match="ADD HOSTS"):
        connect(nebula_replicas=3).create()
    with pytest.raises(UnavailableError, match="nebula_password") as raised:
        connect(nebula_password="hunter2").create()
    assert "hunter2" not in str(raised.value)
    service.late = 1000
    with pytest.raises(UnavailableError, match=r"not ready.*SpaceNotFound"):
        connect().create(seconds=0)


def test_the_published_schema_is_the_one_that_set_up_makes(service, connect):
    connect().create()
    published = [line.removesuffix(";") for line in schema_files()["nebula.ngql"].splitlines() if line[0] != "#"]
    assert service.statements[: len(published)] == published


@pytest.mark.parametrize(
    "statement",
    [
        "MATCH (v) RETURN v",
        'DELETE VERTEX "a"; DELETE VERTEX "b"',
        'INSERT VERTEX `Entity` (`label`) VALUES "a":("\\u00e9")',
    ],
)
def test_the_stand_in_refuses_any_other_form(ready, connect, statement):
    ready()
    with pytest.raises(RefusedError, match="SyntaxError"):
        connect(Sessions).run(statement)


def test_an_id_that_is_no_hash_never_reaches_a_statement(ready):
    with pytest.raises(ValueError, match="hex"):
        ready().nodes(['" OR 1'])


def test_a_dropped_connection_keeps_its_session_and_an_expired_session_is_replaced(service, listener, ready):
    graph = ready()
    listener.drop_connections()
    assert (list(graph.nodes([SOUP.id])), list(service.sessions)) == ([SOUP.id], [1])
    service.sessions.clear()
    assert (list(graph.nodes([SOUP.id])), list(service.sessions)) == ([SOUP.id], [2])
    graph.close()
    with pytest.raises(RefusedError), closing(Sessions(Settings(nebula_hosts=listener.address))) as other:
        other.run("YIELD 1")  # A sign-out has no reply, so this gives it time.
    assert 2 not in service.sessions


def test_it_moves_to_the_next_host(service, listener, ready):
    with Listener(service) as first:
        graph = ready(nebula_hosts=f"{first.address}, {listener.address}")
    assert list(graph.nodes([SOUP.id])) == [SOUP.id]


def test_a_silent_server_times_out_and_is_left_alone_until_a_check_finds_it_back(service, ready):
    ready()
    graph = ready(nebula_timeout=0.5)
    service.answering.clear()
    with pytest.raises(UnavailableError, match="timed out"):
        graph.nodes([SOUP.id])
    service.answering.set()
    with pytest.raises(UnavailableError, match="timed out"):
        graph.nodes([SOUP.id])
    graph.verify()
    assert list(graph.nodes([SOUP.id])) == [SOUP.id]


def test_many_threads_share_a_few_sessions(service, ready):
    graph = ready(nebula_timeout=30)

    def write_and_read(number):
        graph.put([own := node("tenant", f"n{number}")], [])
        return graph.nodes([own.id]) == {own.id: own}

    with ThreadPoolExecutor(24) as threads:
        assert all(threads.map(write_and_read, range(100)))
    assert len(service.sessions) <= 8


@pytest.mark.filterwarnings("ignore::DeprecationWarning:nebula3")
def test_tls_checks_the_certificate_and_its_name(tmp_path, stack, service, connect):
    for name in ("own", "other"):
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
        subprocess.run(
            [*command.split(), "-keyout", f"{name}.key", "-out", f"{name}.pem"],
            cwd=tmp_path,
            check=True,
            capture_output=True,
        )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "own.pem", tmp_path / "own.key")
    port = stack.enter_context(Listener(service, tls=tls)).port
    connect(nebula_hosts=f"localhost:{port}", nebula_ca_file=tmp_path / "own.pem").create()
    for host, trusted, cause in [("localhost", "other.pem", "handshake"), ("127.0.0.1", "own.pem", "certificate name")]:
        with pytest.raises(UnavailableError, match=cause):
            connect(nebula_hosts=f"{host}:{port}", nebula_ca_file=tmp_path / trusted).verify()
