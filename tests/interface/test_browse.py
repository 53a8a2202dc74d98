import uuid

import pytest

from memstream import Filters, InvalidInputError, NotFoundError
from tests.doubles import episodes_of, said, sources_of, statuses

ODD_IDS = ["*", "%", "_", "a", "A", "a ", "'", '"', "\\", "\\\\", '" or id != "', "a\0b", "é", "e\u0301", "../a"]


@pytest.fixture(scope="module")
def traveller(memory):
    user = f"traveller-{uuid.uuid4().hex}"
    for day, (name, text, session, agent, metadata) in enumerate(
        [
            ("Ada", "I took a trip to Porto.", "s1", "guide", {"n": 1, "app": "web"}),
            ("Ada", "I took a trip with Marta.", "s1", "coach", {"n": True}),
            ("Ben", "I took a trip to São Paulo.", "s2", "guide", {"n": "1", "app": None}),
        ],
        start=1,
    ):
        message = said(f"m{day}", text, f"2026-03-0{day}T00:00:00Z", name=name)
        memory.add(message, user_id=user, session_id=session, agent_id=agent, metadata=metadata)
    return user


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, "m1 m2 m3"),
        ({"kinds": ["episode"]}, "m1 m2 m3"),
        ({"kinds": ["insight"]}, ""),
        ({"session_ids": ["s1"]}, "m1 m2"),
        ({"session_ids": ["s2", "s9"]}, "m3"),
        ({"session_ids": []}, ""),
        ({"session_ids": ["*"]}, ""),
        ({"agent_ids": "guide"}, "m1 m3"),
        ({"session_ids": ["s1"], "agent_ids": ["guide"]}, "m1"),
        ({"persons": ["ben"]}, "m3"),
        ({"persons": ["Marta"]}, "m2"),
        ({"entities": ["sao paulo"]}, "m3"),
        ({"since": "2026-03-02T00:00:00Z"}, "m2 m3"),
        ({"until": "2026-03-02T00:00:00Z"}, "m1"),
        ({"since": "2026-03-02", "until": "2026-03-03"}, "m2"),
        ({"metadata": {"n": 1.0}}, "m1"),
        ({"metadata": {"n": True}}, "m2"),
        ({"metadata": {"n": "1"}}, "m3"),
        ({"metadata": {"app": None}}, "m3"),
        ({"metadata": {"n": True, "app": "web"}}, ""),
    ],
)
def test_a_filter_narrows_every_query_alike(memory, traveller, filters, expected):
    listed = memory.memories(user_id=traveller, filters=Filters(**filters)).items
    found = memory.search("trip", user_id=traveller, filters=filters, top_k=20)
    quoted = memory.context("trip", user_id=traveller, filters=filters).hits
    assert [sorted(sources_of(hits)) for hits in (listed, found, quoted)] == [expected.split()] * 3


def test_a_bound_without_an_offset_is_in_the_zone_of_the_query(memory, traveller):
    found = memory.search("trip", user_id=traveller, filters={"since": "2026-03-02"}, timezone="America/New_York")
    assert sources_of(found) == ["m3"]


@pytest.mark.parametrize(
    "filters",
    [{"session": "s1"}, {1: 2}, {"\ud800": 1}, {"kinds": ["note"]}, {"since": "soon"}, {"metadata": {"n": [1]}}, "s1"],
)
def test_a_bad_filter_is_refused(memory, user, filters):
    with pytest.raises(InvalidInputError, match="filter"):
        memory.search("trip", user_id=user, filters=filters)


def test_pages_run_oldest_first_and_survive_additions(memory, user):
    def page(cursor):
        return memory.memories(user_id=user, limit=2, cursor=cursor, filters={"kinds": "episode"})

    def add(*days):
        memory.add([said(f"m{n}", f"I rent locker {n}.", f"2026-03-0{n}T09:00:00Z") for n in days], user_id=user)

    add(4, 2, 5, 3)
    first = page(None)
    add(1, 6, 7)
    second = page(first.next_cursor)
    third = page(second.next_cursor)
    assert [sources_of(item.items) for item in (first, second, third)] == [["m2", "m3"], ["m4", "m5"], ["m6", "m7"]]
    assert third.next_cursor is None


def test_get_returns_a_hit_to_its_owner_only(memory, traveller, user):
    hit = episodes_of(memory.search("Porto", user_id=traveller))[0]
    assert memory.get(hit.id, user_id=traveller).text == "Ada: I took a trip to Porto."
    for memory_id, owner in [(hit.id, user), ("*", traveller)]:
        with pytest.raises(NotFoundError):
            memory.get(memory_id, user_id=owner)


def test_changing_a_hit_does_not_change_the_store(memory, user, stored):
    memory.add("I keep bees.", user_id=user, metadata={"tags": ["a"]})
    stored()[0].metadata["tags"].append("b")
    assert stored()[0].metadata == {"tags": ["a"]}


def test_user_ids_are_opaque(open_memory, user):
    memory = open_memory(tenant=user)
    for n, odd in enumerate(ODD_IDS):
        assert statuses(memory.add(said("m1", f"I rent locker {n}."), user_id=odd)) == ["stored"]
    for n, odd in enumerate(ODD_IDS):
        assert [hit.text for hit in episodes_of(memory.search("locker", user_id=odd))] == [f"user: I rent locker {n}."]


def test_session_and_message_ids_are_opaque(memory, user):
    for n, odd in enumerate(ODD_IDS):
        memory.add(said(odd, f"I rent locker {n}."), user_id=user, session_id=odd)
    for odd in ODD_IDS:
        assert sources_of(memory.search("locker", user_id=user, filters={"session_ids": [odd]})) == [odd]


@pytest.mark.parametrize("joint", ["", ":", '","'])
def test_nothing_crosses_tenants(open_memory, user, joint):
    ours, theirs = open_memory(tenant=user), open_memory(tenant=f"{user}{joint}a")
    ours.add(said("m1", "I keep bees."), user_id=f"a{joint}b")
    for other in ("b", f"a{joint}b"):
        assert list(theirs.search("bees", user_id=other)) == []
    assert statuses(theirs.add(said("m1", "I keep goats."), user_id=f"a{joint}b")) == ["stored"]
