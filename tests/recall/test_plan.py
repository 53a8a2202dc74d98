from datetime import UTC, datetime

import pytest

from memstream.events import RecentTurn
from memstream.recall.plan import plan_query
from memstream.recall.rewrite import in_first_person, resolve
from tests.doubles import START


def plan(query, speakers=(), top_k=None):
    return plan_query(query, (), speakers, START, top_k).plan


def recent(*texts):
    return [RecentTurn(role="user", text=text) for text in texts]


@pytest.mark.parametrize(
    ("query", "turns", "expected"),
    [
        ("Where does she live?", ["I met Ana.", "I called Marta."], ("Where does Marta live?", "")),
        ("Where does she live?", ["I met Marta in Porto."], ("Where does Marta live?", "")),
        ("Where does she live?", [], ("Where does she live?", "")),
        ("How much was it?", ["I bought a kayak.", "Thanks!"], ("How much was it?", "I bought a kayak.")),
        ("What is my job?", ["I called Marta."], ("What is my job?", "")),
    ],
)
def test_a_query_leans_on_recent_only_where_it_points_back(query, turns, expected):
    assert resolve(query, recent(*turns)) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("What is Caroline's job?", ("What is my job?", ["Caroline Reis"])),
        ("Where did Caroline Reis go?", ("Where did I go?", ["Caroline Reis"])),
        ("Where did Caro go?", ("Where did I go?", ["Caroline Reis"])),
        ("Where did Carolnie go?", ("Where did I go?", ["Caroline Reis"])),
        ("Where did Carolina go?", ("Where did Carolina go?", [])),
        ("Where will Marta go?", ("Where will Marta go?", [])),
        ("Where did Will go?", ("Where did I go?", ["Will"])),
    ],
)
def test_a_speaker_is_put_in_the_first_person(query, expected):
    assert in_first_person(query, ["Caroline Reis", "Will"]) == expected


@pytest.mark.parametrize(("query", "speaker"), [("When is my bill due?", "Bill"), ("Will it rain in Porto?", "Will")])
def test_a_common_word_is_not_a_speaker(query, speaker):
    assert in_first_person(query, [speaker]) == (query, [])


def test_a_plan_names_persons_entities_and_times():
    found = plan("What did Ada buy in Porto yesterday?", ["Ada", "Ben"])
    assert (found.persons, found.entities) == (("Ada",), ("Porto",))
    assert (found.since, found.until) == (datetime(2026, 3, 9, tzinfo=UTC), datetime(2026, 3, 10, tzinfo=UTC))


def test_depth_follows_complexity_unless_it_is_given():
    assert plan("Where do I live?").top_k < plan("List all the places that I have visited").top_k <= 20
    assert plan("List all the places that I have visited", top_k=2).top_k == 2


def test_a_request_for_advice_also_asks_what_it_depends_on():
    assert "allerg" in " ".join(query.text for query in plan("Recommend a dinner spot").queries[1:])


def test_the_question_at_the_end_of_pasted_text_is_read():
    query = " ".join(f"word{n}" for n in range(2000)) + " Where is my passport?"
    assert "passport" in plan_query(query, (), (), START, None).terms


@pytest.mark.parametrize("query", ["?", "the", "🐝", "yesterday", "'s"])
def test_any_query_has_a_main_query(query):
    assert plan(query, ["Ada"]).queries[0].text == query


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Where does Liz work?", ["Elizabeth"]),
        ("what is liz's job", ["Elizabeth"]),
        ("where did eliz go", ["Elizabeth"]),
        ("Where does Lima work?", ["AdaLima92"]),
        ("Where does Kate work?", ["xo_92"]),
        ("Who is 92 years old?", []),
        ("did eli make my bed", []),
    ],
)
def test_a_speaker_is_known_by_a_nickname_a_handle_or_an_alias(query, expected):
    assert in_first_person(query, ["Elizabeth", "AdaLima92", "xo_92"], [("Kate", "xo_92")])[1] == expected


def test_the_only_speaker_is_not_meant_by_a_nickname():
    assert in_first_person("Where does Beth work?", ["Elizabeth"])[1] == []
