from functools import reduce

import pytest

from memstream import InvalidInputError, LimitExceededError, Receipt
from tests.doubles import said, sources_of, statuses

GOOD = said("good", "I keep bees.")


def nested(depth):
    return reduce(lambda inner, _: {"a": inner}, range(depth), 1)


@pytest.mark.parametrize(
    ("message", "field"),
    [
        (7, "messages.1"),
        (None, "messages.1"),
        ({"content": "x"}, "role"),
        ({"role": "robot", "content": "x"}, "role"),
        ({"role": "user", "text": "x"}, "content"),
        (said("m", 7), "content"),
        (said("m", b"x"), "content"),
        (said("m", [{"type": "text", "text": 7}]), "content"),
        (said("m", ["I keep goats.", {"type": "text", "content": "And hens."}]), "content"),
        (said("", "x"), "id"),
        (said("\ud800", "x"), "id"),
        (said("m" * 513, "x"), "id"),
        (said("m", "x", name=7), "name"),
        *[
            (said("m", "x", time), "timestamp")
            for time in ["soon", "", "2026-02-30", "2026", 2026, 20260310, True, float("nan"), 1e30, "0001-01-01", []]
        ],
        (said("m", "x", "\ud800"), "timestamp"),
    ],
)
def test_one_bad_message_refuses_the_whole_call(memory, user, stored, message, field):
    with pytest.raises(InvalidInputError, match=field):
        memory.add([GOOD, message], user_id=user)
    assert stored() == []


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *[("messages", value) for value in (None, 7, b"x", {"x"}, frozenset("x"))],
        *[("user_id", value) for value in (None, "", 7, "\ud800", "u" * 513)],
        *[("metadata", value) for value in ([], {1: 2}, {"a": {1}}, {"a": float("inf")}, {"a": "\ud800"})],
        *[("metadata", value) for value in ({"\ud800": 1}, nested(220), nested(2000))],
        *[("timezone", value) for value in ("Mars/Olympus", "Europe", "../x", "", "\ud800", "a\0", 1)],
        *[("timeout", value) for value in (-1, "1", float("nan"))],
        ("session_id", ""),
        ("agent_id", 7),
        ("wait", "no"),
        ("recent", 7),
    ],
    ids=lambda value: ascii(value)[:20] if not isinstance(value, dict) else "dict",
)
def test_a_bad_argument_of_add_is_named(memory, user, stored, field, value):
    with pytest.raises(InvalidInputError, match=field):
        memory.add(**{"messages": GOOD, "user_id": user, field: value})
    assert stored() == []


@pytest.mark.parametrize(
    ("method", "arguments", "field"),
    [
        *[("search", {"query": value}, "query") for value in (None, 7, "", " \n")],
        *[("search", {"query": "x", "top_k": value}, "top_k") for value in (0, True, "3", 1001)],
        ("search", {"query": "x", "now": "soon"}, "now"),
        *[("context", {"query": "x", "max_tokens": value}, "max_tokens") for value in (-1, 1.5, None)],
        ("memories", {"cursor": "x"}, "cursor"),
        ("memories", {"limit": 0}, "limit"),
        ("get", {"id": None}, "id"),
        ("status", {"receipt": "x"}, "receipt"),
        ("flush", {"timeout": -1}, "timeout"),
    ],
)
def test_a_bad_argument_of_a_query_is_named(memory, user, method, arguments, field):
    with pytest.raises(InvalidInputError, match=field):
        getattr(memory, method)(user_id=user, **arguments)


def test_a_receipt_must_be_whole_and_the_users_own(memory, user):
    with pytest.raises(InvalidInputError, match="another user"):
        memory.status(memory.add(GOOD, user_id=user), user_id=f"{user}-other")
    for messages in (None, ("m1",), [{"id": "m1"}]):
        with pytest.raises(InvalidInputError, match="receipt"):
            memory.status(Receipt(user, messages))


def test_an_error_does_not_quote_the_message(memory, user):
    with pytest.raises(InvalidInputError) as caught:
        memory.add(said("m", "My PIN is 4417.", "the day of 4417"), user_id=user)
    assert "4417" not in str(caught.value)


def test_a_lone_surrogate_in_text_is_repaired_and_reported(memory, user, stored):
    [message] = memory.add(said("m1", "I keep \ud83d bees."), user_id=user).messages
    assert (message.status, message.reason) == ("stored", "replaced a lone surrogate with U+FFFD")
    assert [hit.text for hit in stored()] == ["user: I keep \ufffd bees."]
    assert sources_of(memory.search("bees \udc00", user_id=user, recent=["\ud800"])) == ["m1"]


@pytest.mark.parametrize("text", ["bees\0hives", "🐝 bees", "x" * 3000, "bees " + "?!" * 500, "bees in 9999 years"])
@pytest.mark.parametrize("timestamp", ["1000-01-01T00:00:00+14:00", "9000-12-31T23:59:59-12:00"])
def test_odd_text_at_odd_times_is_stored_and_searchable(memory, user, text, timestamp):
    assert statuses(memory.add(said("m1", text, timestamp), user_id=user)) == ["stored"]
    assert sources_of(memory.search(text, user_id=user, now=timestamp))[0] == "m1"


@pytest.mark.parametrize("timestamp", ["1000-01-01T00:00:00+14:00", "9000-12-31T23:59:59-12:00"])
def test_a_zone_cannot_push_an_accepted_time_out_of_range(memory, user, timestamp):
    assert statuses(memory.add(said("m1", "I keep bees.", timestamp), user_id=user, timezone="UTC")) == ["stored"]


def test_the_deepest_metadata_is_stored(memory, user, stored):
    memory.add(GOOD, user_id=user, metadata=nested(32))
    assert stored()[0].metadata == nested(32)


@pytest.mark.parametrize(
    ("limit", "most", "at", "past"),
    [
        ("max_message_chars", 12, {"messages": GOOD}, {"messages": [GOOD, "I keep goats."]}),
        ("max_messages", 2, {"messages": [GOOD] * 2}, {"messages": [GOOD] * 3}),
        ("max_metadata_bytes", 10, {"metadata": {"a": "e"}}, {"metadata": {"a": "é"}}),
    ],
)
def test_a_change_past_a_limit_is_refused_by_its_name(open_memory, user, limit, most, at, past):
    memory = open_memory(**{limit: most})
    with pytest.raises(LimitExceededError, match=limit):
        memory.add(**{"messages": GOOD, **past}, user_id=user)
    memory.flush()
    assert memory.memories(user_id=user).items == []
    assert set(statuses(memory.add(**{"messages": GOOD, **at}, user_id=user))) == {"stored"}


def test_a_query_past_its_limit_is_refused(memory, user):
    assert list(memory.search("bees " * 4000, user_id=user)) == []
    with pytest.raises(LimitExceededError, match="max_query_chars"):
        memory.context("bees " * 4000 + "x", user_id=user)
