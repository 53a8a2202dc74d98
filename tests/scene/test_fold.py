from itertools import permutations

import pytest

from memstream.rows import Origin
from memstream.scene.claims import Claim
from memstream.scene.fold import Scene
from memstream.scene.relations import load_relations
from memstream.write.compose import fact_row
from memstream.write.evict import least_valuable_facts
from tests.doubles import START, minute


def day(count):
    return minute(count * 24 * 60)


def fact(said, value, relation="location", subject="user", *, seq=0, name=None, **claim):
    origin = Origin(message_id=f"m{said}.{seq}", role="user", name=name, said_at=day(said))
    return fact_row(
        "scope", seq, origin, 0, Claim(subject=subject, relation=relation, value=value, **claim), f"e{said}", ()
    )


def scene_of(facts):
    return Scene(facts, load_relations(), "ada")


def history(facts):
    return [
        (span.value, span.start and (span.start - START).days, span.end and (span.end - START).days)
        for span in scene_of(facts).spans
    ]


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ([fact(1, "Oslo"), fact(2, "Faro"), fact(3, "Oslo")], [("Oslo", 1, 2), ("Faro", 2, 3), ("Oslo", 3, None)]),
        ([fact(1, "The Hague"), fact(2, "hague")], [("The Hague", 1, None)]),
        ([fact(1, "Oslo", seq=1), fact(1, "Faro", seq=2)], [("Oslo", 1, 1), ("Faro", 1, None)]),
        ([fact(1, "Oslo"), fact(2, "Oslo", affirmed=False)], [("Oslo", 1, 2)]),
        ([fact(1, "Oslo"), fact(2, "Faro", affirmed=False)], [("Oslo", 1, None)]),
        ([fact(1, "Oslo"), fact(2, "", affirmed=False, tense="past")], [("Oslo", 1, 2)]),
        ([fact(1, "Oslo"), fact(2, "Faro", tense="past")], [("Faro", None, 1), ("Oslo", 1, None)]),
        ([fact(9, "Oslo"), fact(10, "Faro", valid_from=day(3))], [("Oslo", 9, 9), ("Faro", 9, None)]),
        ([fact(400, "Oslo"), fact(401, "Faro", valid_from=day(3))], [("Faro", 3, 400), ("Oslo", 400, None)]),
        (
            [fact(1, "C", "likes"), fact(2, "C++", "likes"), fact(3, "C", "likes", affirmed=False)],
            [("C", 1, 3), ("C++", 2, None)],
        ),
        ([fact(1, "Fiat Panda", "car"), fact(2, "the Fiat", "car", affirmed=False)], [("Fiat Panda", 1, 2)]),
    ],
)
def test_a_slot_folds_alike_in_every_order(facts, expected):
    for order in permutations(facts):
        assert history(order) == expected


def test_a_value_of_unknown_start_held_until_the_next():
    scene = scene_of([fact(5, "Oslo"), fact(6, "Faro", tense="past")])
    assert [[span.value for span in scene.held(("user", "location"), day(n))] for n in (4, 5)] == [["Faro"], ["Oslo"]]


@pytest.mark.parametrize(
    ("facts", "subject", "expected"),
    [
        ([fact(1, "Oslo", subject="Ana Lima")], "ana", "Ana Lima"),
        ([fact(1, "Oslo", subject="Ana Lima"), fact(2, "Faro", subject="Ana Reis")], "Ana", "Ana"),
        ([fact(1, "Oslo", subject="Ana Lima"), fact(2, "Faro", subject="Ana Maria Lima")], "Ana", "Ana Maria Lima"),
        ([fact(1, "Oslo", subject="launch party")], "launch", "launch"),
        ([fact(1, "Mia", "sister")], "user’s sister", "Mia"),
        ([fact(1, "Mia", "sister"), fact(2, "Eva", "sister")], "user's sister", "user's sister"),
        ([fact(1, "Mia", "sister"), fact(2, "Tom", "manager", "Mia")], "user's sister's manager", "Tom"),
        ([fact(1, "Oslo", subject=name, name=name) for name in ("Ada", "Ben")], "user", "Ada"),
        ([fact(1, "Oslo", subject=name, name=name) for name in ("Eva", "Ben")], "user", "user"),
    ],
)
def test_names_join_unless_that_is_ambiguous(facts, subject, expected):
    assert scene_of(facts).subjects.resolve(subject) == expected


def test_a_role_means_whoever_had_it_at_the_time():
    facts = [fact(1, "Tom", "manager"), fact(2, "Oslo", subject="user's manager"), fact(3, "Eva", "manager")]
    assert list(scene_of(facts).slots) == [("Tom", "location"), ("user", "manager")]


def test_a_chain_of_owners_may_be_of_any_length():
    assert history([fact(1, "Oslo", subject="b's " * 1900 + "cat")]) == [("Oslo", 1, None)]


def test_history_is_evicted_first_and_a_denial_never_before_its_value():
    facts = [fact(0, "214", "locker"), fact(1, "Oslo"), fact(2, "Oslo", affirmed=False), fact(3, "214", "locker")]
    assert least_valuable_facts(facts, scene_of(facts), 1) == [facts[1], facts[2], facts[0]]
