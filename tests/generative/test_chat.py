import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client import REGISTRY

from memstream import InvalidInputError, Settings
from memstream.models import breaker
from memstream.models.chat import Chat, ModelError
from memstream.models.prompts.reader import PROMPT, Reply
from memstream.models.settings import endpoint_of
from tests import scripted
from tests.serving import until


def chat_with(endpoint, clock=lambda: 0.0, **settings):
    return Chat(endpoint_of(Settings(**endpoint.settings("reader", **settings)), "reader"), clock)


def outcome(chat):
    try:
        return chat.complete(PROMPT.messages("a secret"), Reply, 10).answer
    except ModelError as error:
        assert "secret" not in str(error)
        return error.failure


def tokens():
    labels = [{"role": "reader", "kind": kind} for kind in ("prompt", "cached", "completion")]
    return [REGISTRY.get_sample_value("memstream_model_tokens_total", item) or 0 for item in labels]


def test_a_call_names_its_adapter_and_schema_and_counts_its_tokens(endpoint):
    endpoint.script("reader", {"answer": "yes"})
    before = tokens()
    assert outcome(chat_with(endpoint, reader_model="small:tuned", llm_api_key="k1")) == "yes"
    (request,) = endpoint.requests
    assert (request["path"], request["headers"]["Authorization"]) == ("/v1/chat/completions", "Bearer k1")
    assert (request["body"]["model"], request["body"]["temperature"]) == ("small:tuned", 0)
    schema = request["body"]["response_format"]["json_schema"]["schema"]
    assert (schema["required"], schema["additionalProperties"]) == (["answer"], False)
    assert [after - count for after, count in zip(tokens(), before, strict=True)] == [70, 50, 9]


def test_options_add_fields_and_take_ours_out(endpoint):
    outcome(chat_with(endpoint, llm_options={"max_tokens": None, "seed": 7, "max_completion_tokens": 900}))
    body = endpoint.requests[0]["body"]
    assert (body["seed"], body["max_completion_tokens"], "max_tokens" in body) == (7, 900, False)


def test_the_shared_key_goes_to_no_other_endpoint(endpoint):
    with scripted.scripted() as other:
        outcome(chat_with(endpoint, reader_url=other.url, llm_api_key="k1"))
    assert "Authorization" not in other.requests[0]["headers"]


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"planner": "generative"}, "llm_url"),
        ({"writer": "generative", "llm_url": "http://127.0.0.1:1/v1"}, "writer_model"),
        ({"llm_url": "127.0.0.1:8080"}, "llm_url"),
        ({"selector": "llm"}, "generative"),
    ],
)
def test_incomplete_settings_are_refused_by_name(settings, named):
    with pytest.raises(InvalidInputError, match=named):
        Settings(**settings)


def test_a_dead_endpoint_is_left_alone_but_for_a_trial_now_and_then(endpoint):
    now = [0.0]
    chat = chat_with(endpoint, lambda: now[0])
    endpoint.script("reader", scripted.status(401))
    assert [outcome(chat) for _ in range(8)] == ["refused"] * breaker.FAILURES + ["open"] * 3
    assert REGISTRY.get_sample_value("memstream_model_circuit_open", {"role": "reader"}) == 1
    now[0] += breaker.REST_SECONDS
    assert [outcome(chat), outcome(chat)] == ["refused", "open"]
    assert len(endpoint.requests) == breaker.FAILURES + 1

    endpoint.script("reader", {"answer": "back"})
    now[0] += breaker.REST_SECONDS
    assert [outcome(chat), outcome(chat)] == ["back", "back"]
    assert REGISTRY.get_sample_value("memstream_model_circuit_open", {"role": "reader"}) == 0


def test_a_slow_failure_earns_a_longer_rest():
    now = [0.0]
    circuit = breaker.Breaker(lambda: now[0])
    for _ in range(breaker.FAILURES):
        circuit.note(is_up=False, seconds_lost=20)
    now[0] = 99
    assert not circuit.admits()
    now[0] = 100
    assert [circuit.admits(), circuit.admits()] == [True, False]


def test_a_hanging_endpoint_opens_the_breaker_too(endpoint):
    chat = chat_with(endpoint, reader_timeout=0.02, llm_concurrency=1)
    endpoint.script("reader", scripted.hang)
    assert until(lambda: outcome(chat) == "open")


@pytest.mark.parametrize("reply", ["prose", scripted.status(400)])
def test_one_users_bad_requests_do_not_open_it_for_all(endpoint, reply):
    chat = chat_with(endpoint)
    endpoint.script("reader", reply)
    assert "open" not in [outcome(chat) for _ in range(breaker.FAILURES + 2)]


def test_no_more_calls_run_at_once_than_the_setting_allows(endpoint):
    running, most, pair = [], [], threading.Barrier(2, timeout=60)

    def reply(handler):
        running.append(handler)
        pair.wait()
        most.append(len(running))
        pair.wait()
        running.remove(handler)
        return {"answer": "yes"}

    endpoint.script("reader", reply)
    chat = chat_with(endpoint, llm_concurrency=2, reader_timeout=60)
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(outcome, [chat] * 8)) == ["yes"] * 8
    assert max(most) == 2
