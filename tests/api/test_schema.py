from pathlib import Path

import hypothesis
import pytest
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from memstream.api.openapi import openapi
from memstream.schemas import schema_files
from tests.doubles import HashingEmbedder, said
from tests.serving import serving

SCHEMA = schemathesis.openapi.from_dict(openapi())
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
]
MOVES = [said("m1", "I live in Lisbon."), said("m2", "I moved to Porto yesterday.", "2026-04-01T09:00:00+01:00")]


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("schema"), HashingEmbedder()) as server:
        yield server, server.key()


def test_the_committed_schemas_are_the_generated_ones():
    folder = Path(__file__).parents[2] / "schemas"
    stale = [name for name, text in schema_files().items() if (folder / name).read_text("utf-8") != text]
    assert stale == [], "run `make schemas`"


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode), ids=lambda mode: mode.value)
@pytest.mark.parametrize("path", [path for path in openapi()["paths"] if path.startswith("/v1/")])
def test_generated_requests_get_documented_replies_and_no_server_error(keyed, path, mode):
    server, key = keyed

    @hypothesis.settings(max_examples=12, suppress_health_check=list(hypothesis.HealthCheck))
    @hypothesis.given(SCHEMA[path]["POST"].as_strategy(generation_mode=mode))
    def check(case):
        case.headers["Authorization"] = f"Bearer {key}"
        case.call_and_validate(base_url=server.url, checks=CHECKS)

    check()


@pytest.mark.parametrize("path", ["/healthz", "/readyz", "/metrics"])
def test_a_probe_fits_the_schema(keyed, path):
    assert SCHEMA[path]["GET"].Case().call_and_validate(base_url=keyed[0].url, checks=CHECKS).status_code == 200


def test_replies_with_memories_in_them_fit_the_schema(keyed):
    server, key = keyed

    def post(route, **body):
        case = SCHEMA[f"/v1/{route}"]["POST"].Case(
            body={"user_id": "ada"} | body, headers={"Authorization": f"Bearer {key}"}, media_type="application/json"
        )
        reply = case.call_and_validate(base_url=server.url, checks=CHECKS)
        assert reply.status_code == 200
        return reply

    post("status", receipt=post("messages", messages=MOVES, metadata={"a": [1]}).json())
    for route in ("search", "context"):
        post(route, query="Where did I live in March?")
    assert post("ask", question="Where do I live?").json()["abstained"] is False
    assert [fact["value"] for fact in post("facts", history=True).json()["facts"]] == ["Lisbon", "Porto"]
    first = post("memories", limit=1).json()["items"][0]["id"]
    post("get", id=first)
    post("update", id=first, text="I live in Faro.")
    post("delete", id=first)
    assert len(post("export").text.splitlines()) == 2
    post("forget", everything=True)
    assert post("flush").json() == {"done": True, "cause": None}
