"""No reply of an endpoint loses a message or reaches the caller as an error."""

import json
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from prometheus_client import REGISTRY

from memstream.models import chat
from memstream.models.prompts import planner, reader, selector, writer
from tests import scripted
from tests.doubles import said, sources_of, statuses
from tests.scripted import ROLES

GOOD = {
    "planner": {"queries": [{"route": "episodes", "text": "my home town"}], "names": [], "time": None, "k": 4},
    "selector": {"ids": [1]},
    "writer": {"statements": [{"line": 1, "text": "I moved to Porto last week."}], "facts": []},
    "reader": {"answer": "In Porto"},
}
INVENTED = {
    "planner": GOOD["planner"] | {"queries": [{"route": "episodes", "text": "my trip to Zanzibar in 1987"}]},
    "selector": {"ids": [1, 99]},
    "writer": {
        "statements": [{"line": 99, "text": "I moved to Zanzibar."}],
        "facts": [{"line": -1, "subject": "user", "relation": "location", "value": "Zanzibar", "holds": True}],
    },
    "reader": {"answer": "Zanzibar"},
}
FAULTS = {
    "cut-off JSON": lambda good: [good[:-3]],
    "prose": lambda good: ["Sure! The user has moved to Zanzibar."],
    "empty": lambda good: [""],
    "wrong key": lambda good: [{"result": json.loads(good)}],
    "wrong types": lambda good: [dict.fromkeys(json.loads(good), 1.5)],
    "cut-off reasoning": lambda good: [f"<think>Perhaps {good} but"],
    "deep nesting": lambda good: ["[" * 100_000],
    "half a character": lambda good: [good.replace("[", '["\ud800", ').replace("In", "\ud800")],
    "no content": lambda good: [scripted.raw(b'{"choices": [{"message": {"content": null}}], "usage": 3}')],
    "no completion": lambda good: [scripted.raw(b"<html>\xff")],
    "wrong API key": lambda good: [scripted.status(401)],
    "429 for ever": lambda good: [scripted.status(429)],
    "429 for an hour": lambda good: [scripted.status(429, Retry_After="3600")],
    "500": lambda good: [scripted.status(500)],
    "closed": lambda good: [scripted.close],
    "closed halfway": lambda good: [scripted.close_halfway],
    "hang": lambda good: [scripted.hang],
    "drip": lambda good: [scripted.drip],
}
QUIRKS = {
    "plain": lambda good: [good],
    "fenced": lambda good: [f"Here it is:\n```json\n{good}\n```\nAnything else?"],
    "closing think tag": lambda good: [f'I could say {{"ids": [7]}}, but no.</think>\n{good}'],
    "429 and 503 at first": lambda good: [scripted.status(429, Retry_After="0"), scripted.status(503), good],
    "closed at first": lambda good: [scripted.close, good],
}


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(chat, "_FIRST_PAUSE", 0.001)


def fallbacks():
    return {role: REGISTRY.get_sample_value("memstream_model_fallbacks_total", {"role": role}) for role in ROLES}


def run(memory):
    """Returns the answer, and the roles that fell back."""
    before = fallbacks()
    assert statuses(memory.add([said("m1", "I moved to Porto last week.")], user_id="ada")) == ["stored"]
    assert [fact.value for fact in memory.facts(user_id="ada", history=True)] == ["Porto"]
    results = memory.search("Where do I live?", user_id="ada")
    answer = memory.ask("Where do I live?", user_id="ada")
    assert sources_of(results) == ["m1"] and "Zanzibar" not in repr((results, answer))
    assert results.degraded == answer.hits.degraded
    return answer, {role for role, total in fallbacks().items() if total > before[role]}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_built_in_forms_stand_in_and_say_so(endpoint, generative, fault):
    for role in ROLES:
        endpoint.script(role, *FAULTS[fault](json.dumps(GOOD[role])))
    deadlines = {f"{role}_timeout": 0.05 for role in ROLES if fault in ("hang", "drip")}
    answer, fell_back = run(generative(*ROLES, **deadlines))
    assert (answer.text, answer.hits.degraded, fell_back) == ("Porto", True, set(ROLES))


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_usable_reply_is_used(endpoint, generative, quirk):
    for role in ROLES:
        endpoint.script(role, *QUIRKS[quirk](json.dumps(GOOD[role])))
    answer, fell_back = run(generative(*ROLES))
    assert (answer.text, answer.hits.degraded, fell_back) == ("In Porto", False, set())


def test_nothing_invented_gets_through(endpoint, generative):
    for role in ROLES:
        endpoint.script(role, INVENTED[role])
    answer, fell_back = run(generative(*ROLES))
    assert (answer.text, answer.hits.degraded, fell_back) == ("Porto", True, {"planner", "selector", "reader"})


def test_an_endpoint_that_is_gone_is_a_fault_like_any(generative):
    with scripted.scripted() as gone:
        url = gone.url
    answer, fell_back = run(generative(*ROLES, llm_url=url))
    assert (answer.text, fell_back) == ("Porto", set(ROLES))


@pytest.mark.parametrize("role", ["planner", "selector", "reader"])
def test_any_one_role_marks_the_result_degraded(endpoint, generative, role):
    endpoint.script(role, "")
    memory = generative(role)
    memory.add("I keep bees.", user_id="ada")
    assert memory.ask("Do I keep bees?", user_id="ada").hits.degraded
    assert memory.context("bees", user_id="ada").hits.degraded == (role != "reader")


def test_no_reply_in_the_schema_raises_or_changes_what_was_said(endpoint, generative, caplog):
    text = st.text(max_size=12) | st.sampled_from(["Porto", "Mia", "user", "my", "location", "last week", "(", "\0"])
    phrase = st.lists(text, max_size=3).map(" ".join)
    line = st.integers(0, 2)
    replies = {
        "planner": st.builds(
            planner.Reply,
            queries=st.lists(st.builds(planner.Search, text=phrase), max_size=3),
            names=st.lists(phrase, max_size=2),
            time=st.none() | phrase,
            k=st.integers(),
        ),
        "selector": st.builds(selector.Reply, ids=st.lists(line, max_size=3)),
        "writer": st.builds(
            writer.Reply,
            statements=st.lists(st.builds(writer.Statement, line=line, text=phrase), max_size=2),
            facts=st.lists(st.builds(writer.Fact, line=line, subject=text, relation=text, value=text), max_size=4),
        ),
        "reader": st.builds(reader.Reply, answer=st.none() | phrase),
    }
    memory, users = generative(*ROLES), map(str, count())

    @settings(max_examples=25, suppress_health_check=list(HealthCheck))
    @given(st.fixed_dictionaries(replies))
    def check(chosen):
        for role, reply in chosen.items():
            endpoint.script(role, reply.model_dump())
        user = next(users)
        memory.add([said("m1", "I moved to Porto with Mia last week.")], user_id=user)
        answer = memory.ask("Where did I move with Mia?", user_id=user)
        assert any("I moved to Porto with Mia last week" in hit.text for hit in answer.hits)

    check()
    assert "raised" not in caplog.text
