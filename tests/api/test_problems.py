import pytest

from memstream.calls import CALLS
from tests.doubles import HashingEmbedder
from tests.serving import serving

UNREADABLE = [b"{", b"[]", b"null", b"\xff\xfe\xfd", b"[" * 100_000, b'{"user_id": ' + b"9" * 5000 + b"}"]
UNREADABLE += [b'{"\\ud800": 1}', b'{"user_id": "\\ud800"}', b'{"user_id": "a", "timeout": NaN}']


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("problems"), HashingEmbedder()) as server:
        yield server


def kind_of(reply):
    body = reply.json()
    assert reply.headers["content-type"] == "application/problem+json"
    assert list(body) == ["type", "title", "status", "detail", "request_id"]
    assert (body["status"], body["request_id"]) == (reply.status_code, reply.headers["x-request-id"])
    return reply.status_code, body["type"].removeprefix("urn:memstream:problem:")


def test_every_refusal_is_a_problem(shared):
    assert kind_of(shared.http.get("/v2/search")) == (404, "no-route")
    assert kind_of(shared.http.post("/v1/search/")) == (404, "no-route")
    assert kind_of(shared.http.get("/v1/search")) == (405, "method-not-allowed")
    assert kind_of(shared.http.get("/metrics", headers={"Host": "app.example"})) == (403, "access-denied")
    assert kind_of(shared.post("facts", "key")) == (401, "access-denied")
    assert kind_of(shared.post("get", id="none")) == (404, "not-found")
    assert kind_of(shared.post("search", query="x" * 20_001)) == (413, "limit-exceeded")
    assert shared.post("search").json()["detail"] == "query: Field required"


@pytest.mark.parametrize("body", UNREADABLE, ids=lambda body: ascii(body[:16]))
def test_an_unreadable_body_is_invalid_on_every_route(shared, body):
    assert {kind_of(shared.http.post(call.path, content=body)) for call in CALLS} == {(422, "invalid-input")}


@pytest.mark.parametrize("field", ["user_id", "id", "reason", "token"])
def test_a_lone_surrogate_in_a_receipt_is_invalid(shared, field):
    item = {"id": "m1", "status": "stored", "reason": "r", "token": "1.a"}
    body = f'{{"user_id": "ada", "receipt": {{"user_id": "ada", "messages": [{item}]}}}}'.replace("'", '"')
    body = body.replace(f'"{field}": "', f'"{field}": "\\ud800')
    assert kind_of(shared.http.post("/v1/status", content=body)) == (422, "invalid-input")


def test_a_bug_is_a_problem_that_quotes_nothing(shared, monkeypatch):
    monkeypatch.setattr(shared.service.profile.engine, "facts", lambda *_: {}["My PIN is 4417."])
    reply = shared.post("facts")
    assert kind_of(reply) == (500, "internal")
    assert reply.json()["detail"] == "an internal error (KeyError); the server's log has it under the request id"
