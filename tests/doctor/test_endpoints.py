import pytest

from tests.doubles import HashingEmbedder
from tests.scripted import hang, scripted, status
from tests.serving import serving


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path / "served", HashingEmbedder()) as running:
        yield running


def test_a_server_and_its_key_are_checked_and_nothing_local_is(examine, server):
    key = server.key(scopes=["read"])
    found = examine("--url", server.url, api_key=key)
    assert (list(found), found["server"], found["api key"]) == (
        ["settings", "server", "api key"],
        "ok: ready. ",
        "ok: accepted. ",
    )
    assert examine(url=server.url, api_key=key + "x")["api key"].startswith("failed: refused. Make one")


def test_a_server_that_is_not_ready_says_why(examine, server):
    server.service.keyring.path.write_text("][")
    assert examine("--url", server.url)["server"].startswith("failed: not ready, down: keys")


def test_a_part_that_is_down_fails_though_the_server_is_ready(examine, server, monkeypatch):
    monkeypatch.setattr(server.service.profile, "health", lambda: {"kafka": "gone", "milvus": None})
    assert examine("--url", server.url)["server"].startswith("failed: down: kafka.")


def test_a_wrong_address_fails(examine, server, closed_address):
    assert "without /v1" in examine("--url", f"{server.url}/v1")["server"]
    for url in (f"http://{closed_address}", closed_address, "http://[", "http://"):
        assert examine("--url", url)["server"].startswith("failed: cannot be asked")


def test_a_model_that_is_down_or_missing_is_named_by_its_role(examine, server, closed_address):
    settings = {"planner": "generative", "reader": "generative", "llm_model": "small", "planner_timeout": 0.3}
    found = examine(**settings, llm_url=f"http://{closed_address}/v1", reader_url=server.url)
    assert "correct MEMSTREAM_PLANNER_URL" in found["planner"]
    assert "HTTP 404" in found["reader"] and "end the URL with /v1" in found["reader"]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ({"ready": True}, "ok: scripted answers"),
        ("Sure! I am ready.", "supports `response_format`"),
        (status(401), "correct the API key"),
        (hang, "raise MEMSTREAM_WRITER_TIMEOUT"),
    ],
)
def test_a_model_is_called_as_its_role_would_call_it(examine, reply, said):
    with scripted() as model:
        model.script("writer", reply)
        found = examine(**model.settings("writer", llm_api_key="hunter2", writer_timeout=0.3 if reply is hang else 60))
    assert said in found["writer"] and "hunter2" not in str(found)
