from datetime import UTC, datetime

import pytest

from memstream.language.sentences import split_sentences
from memstream.recall.plan import plan_query
from memstream.recall.route import route, verdict
from memstream.rows import Assertion, Origin
from memstream.scene.fold import Scene
from memstream.scene.relations import load_relations
from memstream.write.extract import extract

NOW = datetime(2026, 1, 1, tzinfo=UTC)
STORY = [
    "I live in Metz and I work at Initech.",
    "I moved to Lyon. My sister Mia lives in Oslo.",
    "I joined Globex. My locker number is 214.",
    "I play tennis and guitar. I'm vegan.",
    "I stopped playing tennis. I play golf.",
]


@pytest.fixture(scope="module")
def scene():
    relations, facts = load_relations(), []
    for month, text in enumerate(STORY, 1):
        origin = Origin(message_id=f"m{month}", role="user", said_at=datetime(2025, month, 15, tzinfo=UTC))
        for index, claim in enumerate(extract(origin, split_sentences(text), [], relations)):
            key = f"{month}.{index}"
            facts.append(
                Assertion(id=key, seq=month, memory_id=key, origin=origin, claim=claim, index=index, episode_id=key)
            )
    return Scene(facts, relations, "u")


def intent(question):
    return plan_query(question, [], [], NOW, None)


@pytest.mark.parametrize(
    ("question", "values"),
    [
        ("Which city am I in these days?", ["Lyon"]),
        ("Where did I live before Lyon?", ["Metz"]),
        ("Where did I live on 1 February 2025?", ["Metz"]),
        ("Who was my last employer?", ["Initech"]),
        ("Where does my sister live?", ["Oslo"]),
        ("What's my locker number?", ["214"]),
        ("What instrument do I play?", ["guitar"]),
        ("Which sport do I play?", ["golf"]),
        ("Where do you live?", []),
        ("Where do I work out?", []),
        ("Where does Tom live?", []),
    ],
)
def test_a_question_reaches_only_its_slot(scene, question, values):
    assert [span.value for span in route(intent(question), scene).answers] == values


@pytest.mark.parametrize(
    ("question", "holds", "value"),
    [
        ("Does Mia live in Oslo?", True, "Oslo"),
        ("Is my sister living in Oslo?", True, "Oslo"),
        ("Am I vegan?", True, "vegan"),
        ("Is my locker number 377?", False, "214"),
        ("Do I still play tennis?", False, "tennis"),
        ("Do I live in France?", None, "Lyon"),
    ],
)
def test_a_yes_no_question_is_decided_by_its_slot(scene, question, holds, value):
    decided = verdict(intent(question), scene)
    assert (decided.holds, decided.spans[0].value) == (holds, value)


@pytest.mark.parametrize(
    "question",
    ["Does Tom live in Lyon?", "Do I live in Metz or Lyon?", "Do I play chess?", "Am I tired?", "Do I work at night?"],
)
def test_a_yes_no_question_beyond_the_slots_is_not_decided(scene, question):
    assert verdict(intent(question), scene) is None
