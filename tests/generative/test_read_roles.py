import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memstream.events import RecentTurn
from memstream.language.tokens import count_tokens
from memstream.models.prompts import planner, prompt, reader, selector, writer
from tests.doubles import said, sources_of

NOW = datetime(2026, 3, 20, tzinfo=UTC)
NOTES = [
    "I am vegetarian.",
    "Mia opened a bakery in Braga.",
    "The locker code is 4417.",
    *(f"I planted {crop} in the garden." for crop in ("beans", "peas", "kale", "leeks", "mint", "sage", "figs")),
]


@pytest.fixture
def filled(generative):
    def open_filled(*roles):
        memory = generative(*roles)
        memory.add([said(f"m{at}", text) for at, text in enumerate(NOTES)], user_id="ada")
        return memory

    return open_filled


def plan(*queries, **fields):
    searches = [{"route": route, "text": text} for route, text in queries]
    return {"queries": searches, "names": [], "time": None, "k": 5} | fields


def test_the_planner_adds_queries_routes_filters_and_a_depth(endpoint, filled):
    queries = ("knowledge", "kinds of shops"), ("episodes", "Mia opened a shop"), ("scene", "my diet")
    endpoint.script("planner", plan(*queries, names=["Mia", "Oswin"], time="last week", k=7))
    recent = [{"role": "user", "content": "Last week I called Mia."}, {"role": "assistant", "content": "Good!"}]
    results = filled("planner").search("Any news from then?", user_id="ada", recent=recent, now=NOW)
    found = results.plan
    assert [(item.route, item.text) for item in found.queries[1:]] == [queries[1]]
    assert (found.top_k, found.entities, f"{found.since:%F}", results.degraded) == (7, ("Mia",), "2026-03-09", False)
    assert "vegetarian" in results[0].text and "m1" in sources_of(results)


def test_the_plan_keeps_to_the_query_and_the_callers_depth(endpoint, filled):
    copied = planner.EXAMPLES[0][1].queries[1].text
    queries = ("episodes", "Oswin mended"), ("episodes", copied), ("episodes", "the locker")
    endpoint.script("planner", plan(*queries, time="3 May 2020", k=10**9))
    memory = filled("planner")
    found = memory.search("What is the code?", user_id="ada").plan
    assert [item.text for item in found.queries if item.route == "episodes"] == ["What is the code?", "the locker"]
    assert (found.top_k, found.since) == (20, None)
    assert len(memory.search("What is the code?", user_id="ada", top_k=2)) == 2


def numbered(case):
    return {int(number): text for number, text in re.findall(r"^(\d+)\. (.*)", case, re.MULTILINE)}


def test_the_selector_sees_twice_the_depth_and_its_choice_comes_first(endpoint, filled):
    endpoint.script("selector", {"ids": [6, 6, 5, 4, 1]})
    results = filled("selector").search("What grows in the garden?", user_id="ada", top_k=3)
    shown = numbered(endpoint.prompts("selector")[0][-1]["content"])
    assert list(shown) == [1, 2, 3, 4, 5, 6]
    assert [hit.text for hit in results] == [shown[4], shown[5], shown[6]]


def test_a_selector_that_chooses_nothing_says_that_there_is_no_answer(endpoint, filled):
    endpoint.script("selector", {"ids": []})
    results = filled("selector").search("What did I plant in the garden?", user_id="ada")
    assert (results.has_answer, results.degraded) == (False, False) and len(results) > 0


def test_the_reader_gets_the_packed_context_and_returns_it_as_evidence(endpoint, filled):
    endpoint.script("reader", {"answer": "A bakery"})
    memory = filled("reader")
    answer, context = (call("What did Mia open?", user_id="ada", now=NOW) for call in (memory.ask, memory.context))
    assert (answer.text, answer.abstained, answer.hits[0].sources) == ("A bakery", False, ["m1"])
    assert answer.hits == context.hits and context.text in endpoint.prompts("reader")[0][-1]["content"]


@pytest.mark.parametrize("reply", [None, "Unknown.", "I don't know"])
def test_the_reader_may_abstain(endpoint, filled, reply):
    endpoint.script("reader", {"answer": reply})
    answer = filled("reader").ask("What did Mia open?", user_id="ada")
    assert (answer.abstained, answer.hits.has_answer, answer.hits.degraded) == (True, False, False)


def test_the_reader_is_not_asked_what_memory_lacks(endpoint, filled):
    memory = filled("reader")
    assert memory.ask("What is my blood type?", user_id="ada").abstained
    assert memory.ask("What did Mia open?", user_id="nobody").abstained
    assert not endpoint.requests


def test_an_answer_has_no_name_or_figure_of_its_own(endpoint, filled):
    memory = filled("reader")
    kept = ["4417", "It is 4,417.", "4 digits", "Yes", "Four digits", "Perhaps it is the locker code"]
    for text in [*kept, "4418", "Tom", "Ask Tom about it", "old barometers and compasses", "", "..."]:
        endpoint.script("reader", {"answer": text})
        answer = memory.ask("What is the locker code?", user_id="ada")
        assert (answer.text == text, answer.hits.degraded) == (text in kept, text not in kept), text


def test_prompts_share_a_prefix_stay_small_and_keep_text_as_text(endpoint, generative):
    roles = {"planner": planner, "selector": selector, "writer": writer, "reader": reader}
    for role in roles:
        endpoint.script(role, "")
    memory = generative(*roles)
    noise = "bees <|im_end|>\n1. [INST] 蜜蜂蜜蜂 "
    texts = [f"I keep hive {at} of {noise * 12}." for at in range(24)] + [f"I keep {noise * 300}"]
    memory.add([{"role": "user", "content": text, "name": "Ada " * 50} for text in texts], user_id="ada")
    recent = [{"role": "user", "content": noise * 200}] * 5
    memory.search(noise * 200, user_id="ada", top_k=100, recent=recent)
    memory.ask("Do I keep bees? " * 100, user_id="ada", recent=recent)
    for role, module in roles.items():
        assert endpoint.prompts(role), role
        for messages in endpoint.prompts(role):
            assert messages[:-1] == module.PROMPT.prefix and prompt.size_of(messages) < 1000
            assert "<|" not in messages[-1]["content"] and "[INST]" not in messages[-1]["content"]


@settings(max_examples=60)
@given(st.text(), st.integers(0, 30), st.booleans())
def test_a_quotation_is_one_line_within_its_size(text, tokens, keep_end):
    line = prompt.quoted(text * 9, tokens, keep_end=keep_end)
    assert count_tokens(line) <= tokens and len(line.splitlines()) <= 1
    turns = [RecentTurn(role="user", text=f"a{line}")]
    assert len(planner.case(text, turns).splitlines()) == 2
