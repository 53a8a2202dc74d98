"""Both Kafka clients, against a broker that demands TLS and a password."""

import subprocess

import pytest

from deploy.local import services
from deploy.local.backing import Backing
from deploy.local.process import HOST, free_port
from memstream import UnavailableError
from memstream.backends.kafka.broker import Broker
from tests.cluster.running import QUICK_API, running, settings_of

pytestmark = pytest.mark.local_services
LOGIN = 'org.apache.kafka.common.security.plain.PlainLoginModule required user_ada="sesame";'


@pytest.fixture(scope="module")
def guarded(backing, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded")
    key, certificate, both = folder / "key.pem", folder / "certificate.pem", folder / "both.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", "/CN=test"]
    request += ["-addext", f"subjectAltName=IP:{HOST}", "-keyout", key, "-out", certificate]
    subprocess.run(request, check=True, capture_output=True)
    both.write_text(key.read_text() + certificate.read_text())
    port = free_port()
    properties = {
        "listener.name.guarded.plain.sasl.jaas.config": LOGIN,
        "listener.name.guarded.ssl.keystore.type": "PEM",
        "listener.name.guarded.ssl.keystore.location": str(both),
        "sasl.enabled.mechanisms": "PLAIN",
    }
    broker = services.kafka(folder, properties, ("GUARDED", "SASL_SSL", port)).start()
    env = {
        "MEMSTREAM_KAFKA_SERVERS": f"{HOST}:{port}",
        "MEMSTREAM_KAFKA_PROTOCOL": "SASL_SSL",
        "MEMSTREAM_KAFKA_CA_FILE": str(certificate),
        "MEMSTREAM_KAFKA_USERNAME": "ada",
        "MEMSTREAM_KAFKA_PASSWORD": "sesame",
    }
    try:
        broker.wait()
        yield Backing(backing.env | env)
    finally:
        broker.kill()


def test_the_pipeline_runs_over_tls_with_a_password(guarded, tmp_path):
    with running(guarded, tmp_path, QUICK_API) as cluster:
        cluster.memory.add("I live in Porto.", user_id="ada")
        cluster.settle()
        assert cluster.memory.ask("Where do I live?", user_id="ada").text == "Porto"
        assert not [log for log in tmp_path.glob("*.log") if "sesame" in log.read_text()]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"kafka_password": "guess"}, "Authentication failed"), ({"kafka_ca_file": None}, "certificate")],
)
def test_a_refused_connection_names_its_cause(guarded, change, cause):
    broker = Broker(settings_of(guarded.env, kafka_timeout=3, **change))
    try:
        with pytest.raises(UnavailableError, match=cause):
            broker.describe("any")
    finally:
        broker.close()
