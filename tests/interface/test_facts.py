from datetime import UTC, datetime
from itertools import permutations

import pytest
from rdflib import RDF, Graph, Literal, Namespace, URIRef

from memstream import Fact, to_turtle
from tests.doubles import said

JANUARY, MARCH, MAY = (datetime(2026, month, 1, tzinfo=UTC) for month in (1, 3, 5))
MOVES = [
    said("m1", "I live in Lisbon.", JANUARY.isoformat()),
    said("m2", "I moved to Porto.", MARCH.isoformat()),
    said("m3", "I moved to Faro.", MAY.isoformat()),
]
VOCABULARY = Namespace("urn:memstream:vocabulary:")


@pytest.fixture
def values(memory, user):
    return lambda **query: [fact.value for fact in memory.facts(user_id=user, **query)]


@pytest.mark.parametrize("messages", list(permutations(MOVES)))
def test_history_does_not_depend_on_the_order_of_arrival(memory, user, values, messages):
    for message in messages:
        memory.add([message], user_id=user)
    history = memory.facts(user_id=user, history=True)
    assert [(fact.value, fact.status, fact.valid_from, fact.valid_to, fact.sources) for fact in history] == [
        ("Lisbon", "superseded", JANUARY, MARCH, ["m1"]),
        ("Porto", "superseded", MARCH, MAY, ["m2"]),
        ("Faro", "current", MAY, None, ["m3"]),
    ]
    assert values() == ["Faro"]
    moments = ["2025-12-31T23:59:59+00:00", JANUARY, "2026-03-01T00:30:00+01:00", MARCH, "2030-01-01T00:00:00"]
    assert [values(as_of=moment) for moment in moments] == [[], ["Lisbon"], ["Lisbon"], ["Porto"], ["Faro"]]
    assert values(as_of=MARCH, history=True) == ["Lisbon", "Porto"]


def test_subject_and_relation_narrow_the_scene(memory, user, values):
    memory.add(["I live in Lisbon.", "My locker number is 214.", "My sister Mia lives in Oslo."], user_id=user)
    assert values(subject="user") == ["Lisbon", "214", "Mia"]
    assert values(subject="mia") == values(subject="user's sister") == ["Oslo"]
    assert values(relation="location") == ["Oslo", "Lisbon"]
    assert values(subject="user", relation="Locker Number") == ["214"]
    assert values(subject="*") == values(relation="%") == []


def test_a_fact_can_be_fetched_by_its_id(memory, user):
    memory.add(MOVES[:1], user_id=user)
    hit = memory.get(memory.facts(user_id=user)[0].id, user_id=user)
    assert (hit.kind, hit.text, hit.sources) == ("fact", "user's location: Lisbon (said 1 January 2026)", ["m1"])


@pytest.mark.parametrize("query", ["Where do I live?", "Where did I live before?", "Lisbon", "Recommend a café"])
@pytest.mark.parametrize("messages", [MOVES, MOVES[::-1]])
def test_no_superseded_value_is_unmarked_in_context(memory, user, query, messages):
    memory.add(messages, user_id=user)
    lines = memory.context(query, user_id=user).text.splitlines()
    marks = {(city, "superseded" in line) for line in lines for city in ("Lisbon", "Porto", "Faro") if city in line}
    assert marks == {("Lisbon", True), ("Porto", True), ("Faro", False)}


def test_turtle_holds_current_values_as_triples_and_all_as_statements(memory, user):
    memory.add(MOVES[:2], user_id=user)
    graph = Graph().parse(data=to_turtle(memory.facts(user_id=user, history=True)), format="turtle")
    assert list(graph.predicate_objects(URIRef("urn:memstream:subject:user"))) == [
        (URIRef("urn:memstream:relation:location"), Literal("Porto"))
    ]
    old = graph.value(predicate=RDF.object, object=Literal("Lisbon"))
    found = [graph.value(old, VOCABULARY[name]).toPython() for name in ("status", "validFrom", "validTo", "source")]
    assert found == ["superseded", JANUARY, MARCH, "m1"]


@pytest.mark.parametrize(
    "text", ['" . <a> <b> "c', "\\", "\\u0041", '"""', "a\r\nb\t", "> #", "\0\x1b\x85\u2028", "芒🐝"]
)
def test_any_text_stays_text_in_turtle(text):
    turtle = to_turtle([Fact("id", text, text, text, "current", None, None, [text])])
    graph = Graph().parse(data=turtle, format="turtle")
    assert len(graph) == 7
    assert [str(item) for item in graph.objects(None, RDF.object | VOCABULARY.source)] == [text, text]
    assert set(turtle).isdisjoint("\0\x1b\x85\r")
