"""Every role through a real server. The model is too small to be right, so these test the protocol and the guards."""

import re
from contextlib import contextmanager
from typing import get_args

import pytest
from prometheus_client import REGISTRY

from memstream import Memory, Settings
from memstream.language.tokens import terms
from memstream.models.settings import ModelRole
from tests.doubles import said, sources_of, statuses

CHAT = [
    said("m1", "I moved from Lisbon to Porto last week."),
    said("m2", "My sister Mia opened a bakery."),
    said("m3", "She bakes rye bread."),
    said("m4", "Thanks!"),
    said("m5", "The locker code is 4417."),
]


def count(name, role, **labels):
    return REGISTRY.get_sample_value(f"memstream_model_{name}_total", {"role": role, **labels}) or 0


@contextmanager
def answered(role, calls):
    """The role gets that many replies in its schema, to prompts that the server counts at under 1,000 tokens."""
    before = count("calls", role, outcome="ok"), count("tokens", role, kind="prompt")
    yield
    assert count("calls", role, outcome="ok") - before[0] == calls
    assert 0 < count("tokens", role, kind="prompt") - before[1] < 1000 * calls
    assert count("tokens", role, kind="completion") > 0


@pytest.fixture
def generative(model, tmp_path):
    def open_memory(*roles, **more):
        deadlines = {f"{role}_timeout": 240 for role in get_args(ModelRole)}
        forms = dict.fromkeys(roles, "generative")
        return Memory(tmp_path, settings=Settings(**model | forms | deadlines | more, llm_concurrency=1, timeout=600))

    return open_memory


def test_the_writer_loses_nothing_and_invents_nothing(generative):
    with generative("writer") as memory, answered("writer", 4):
        assert statuses(memory.add(CHAT, user_id="ada")) == ["stored"] * 3 + ["skipped", "stored"]
        episodes = {hit.sources[0]: hit.text for hit in memory.memories(user_id="ada").items if hit.kind == "episode"}
        facts = memory.facts(user_id="ada")
    known = set(terms(" ".join(message["content"] for message in CHAT)))
    for message in CHAT[:3]:
        shown = re.sub(r"^user: |\(.*?\)|\[.*?\]", "", episodes[message["id"]])
        assert set(terms(message["content"])) <= set(terms(shown)) <= known | {"user"}
    assert "March 2026)" in episodes["m1"]
    assert [fact.value for fact in facts if fact.relation == "location"] == ["Porto"]
    assert all(set(terms(fact.value)) <= known for fact in facts)


def test_the_planner_keeps_the_search_and_its_prefix_is_cached(generative):
    with generative("planner") as memory, answered("planner", 2):
        memory.add(CHAT, user_id="ada")
        recent = [{"role": "user", "content": "I am off to see Mia."}]
        found = [memory.search(query, user_id="ada", recent=recent) for query in ("What did she open?", "Locker code?")]
    assert "m2" in sources_of(found[0]) and "m5" in sources_of(found[1])
    assert all(3 <= results.plan.top_k <= 20 and "oswin" not in repr(results.plan).lower() for results in found)
    assert count("tokens", "planner", kind="cached") > 200


def test_the_selector_can_only_choose_among_the_candidates(generative):
    with generative("selector") as memory, answered("selector", 2):
        memory.add(CHAT, user_id="ada")
        texts = {hit.text for hit in memory.memories(user_id="ada").items}
        for top_k in (1, 3):
            results = memory.search("Who bakes?", user_id="ada", top_k=top_k)
            assert not results.degraded and len(results) == top_k and {hit.text for hit in results} <= texts


def test_the_reader_answers_from_its_evidence_and_abstains(generative):
    with generative("reader") as memory, answered("reader", 1):
        memory.add(CHAT, user_id="ada")
        answer = memory.ask("What is the locker code?", user_id="ada")
        assert memory.ask("What is my blood type?", user_id="ada").abstained
    assert "4417" in answer.text and not answer.hits.degraded and "m5" in sources_of(answer.hits)


def test_the_consolidator_adds_to_what_the_built_in_form_finds(generative):
    with generative("consolidator", knowledge_min_users=1) as memory, answered("consolidator", 1):
        memory.add("Gazpacho is a cold soup.", user_id="ada")
        memory.flush()
        hits = memory.search("What is gazpacho?", user_id="bob")
    assert any("soup" in hit.text for hit in hits) and "clafoutis" not in repr(hits)


def test_past_its_deadline_the_built_in_form_answers(generative):
    with generative("planner", "selector", planner_timeout=0.001, selector_timeout=0.001) as memory:
        memory.add(CHAT, user_id="ada")
        results = memory.search("Where do I live?", user_id="ada")
    assert results.degraded and "Porto" in results[0].text
