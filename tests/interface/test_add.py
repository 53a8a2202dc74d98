from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tests.doubles import said, sources_of, statuses

IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


def test_a_string_is_a_user_message_stamped_when_accepted(memory, user, stored):
    before = datetime.now(UTC)
    receipt = memory.add("I keep bees.", user_id=user)
    [hit] = stored()
    assert statuses(receipt) == ["stored"]
    assert (hit.text, hit.sources) == ("user: I keep bees.", [receipt.messages[0].id])
    assert before <= hit.said_at <= datetime.now(UTC)


def test_a_memory_carries_all_of_its_origin(memory, user, stored):
    metadata = {"app": "web", "tags": ["a", {"b": None}], "none": None, "big": 2**70}
    memory.add(said("m1", "I keep bees.", name="Ada"), user_id=user, session_id="s", agent_id="a", metadata=metadata)
    [hit] = stored()
    assert (hit.text, hit.sources, hit.session_id, hit.agent_id) == ("Ada: I keep bees.", ["m1"], "s", "a")
    assert (hit.said_at, hit.metadata) == (datetime(2026, 3, 10, 9, tzinfo=UTC), metadata)


def test_text_parts_are_joined_and_others_are_reported(memory, user, stored):
    parts = [{"type": "text", "text": "I keep bees."}, IMAGE, "They swarmed."]
    receipt = memory.add([said("m1", parts), said("m2", [IMAGE])], user_id=user)
    assert statuses(receipt) == ["stored", "skipped"]
    assert {message.reason for message in receipt.messages} == {"skipped parts that are not text: 1"}
    assert [hit.text for hit in stored()] == ["user: I keep bees.\nThey swarmed."]


@pytest.mark.parametrize("role", ["system", "developer", "tool"])
def test_other_roles_are_skipped_and_say_so(memory, user, stored, role):
    receipt = memory.add([said("m1", "The vault code is 4417.", role=role), said("m2", "I keep bees.")], user_id=user)
    assert statuses(receipt) == ["skipped", "stored"]
    assert receipt.messages[0].reason == f"{role} messages are not remembered"
    assert sources_of(stored()) == ["m2"]


@pytest.mark.parametrize("content", ["", " \n", None, []])
def test_a_message_without_text_is_skipped(memory, user, content):
    [message] = memory.add(said("m1", content, role="assistant", tool_calls=[]), user_id=user).messages
    assert (message.status, message.reason) == ("skipped", "the message has no text")


def test_no_messages_make_an_empty_receipt(memory, user):
    assert memory.add([], user_id=user).messages == ()


def test_twice_is_once(memory, user, stored):
    message = said("m1", "I keep bees.")
    assert statuses(memory.add([message, message], user_id=user)) == ["stored", "stored"]
    assert statuses(memory.add(message, user_id=user)) == ["stored"]
    assert [hit.sources for hit in stored()] == [["m1"]]


def test_other_content_under_an_id_is_a_conflict_and_the_first_stands(memory, user, stored):
    first = memory.add([said("m1", "I keep bees."), said("m1", "I keep goats.")], user_id=user)
    assert statuses(memory.add(said("m1", "I keep hens."), user_id=user)) == ["conflict"]
    assert statuses(first) == statuses(memory.status(first)) == ["stored", "conflict"]
    assert [hit.text for hit in stored()] == ["user: I keep bees."]


def test_an_id_is_derived_from_session_time_and_content(memory, user):
    def derived(text="I keep bees.", timestamp="2026-03-10T09:00:00Z", session_id="s1"):
        return memory.add(said(None, text, timestamp), user_id=user, session_id=session_id).messages[0].id

    assert derived() == derived(timestamp="2026-03-10T10:00:00+01:00")
    others = [derived("I keep goats."), derived(timestamp="2026-03-11T09:00:00Z"), derived(session_id="s2")]
    assert len({derived(), *others, derived(timestamp=None), derived(timestamp=None)}) == 6


def test_a_change_that_does_not_wait_is_followed_up_by_status(memory, user):
    receipt = memory.add([said("m1", "I keep bees."), said("m2", "Thanks!")], user_id=user, wait=False)
    assert (statuses(receipt), receipt.pending) == (["pending", "pending"], True)
    memory.flush()
    fresh = memory.status(receipt)
    assert (statuses(fresh), fresh.pending) == (["stored", "skipped"], False)
    assert sources_of(memory.search("bees", user_id=user)) == ["m1"]


def test_threads_can_share_one_object(memory, user, stored):
    with ThreadPoolExecutor(4) as pool:
        receipts = pool.map(lambda n: memory.add(said(f"m{n:02}", f"I rent locker {n}."), user_id=user), range(12))
    assert [statuses(receipt) for receipt in receipts] == [["stored"]] * 12
    assert sorted(sources_of(stored())) == [f"m{n:02}" for n in range(12)]


@pytest.mark.parametrize(
    ("timestamp", "timezone", "yesterday"),
    [
        ("2026-03-10T23:30:00", None, "2026-03-09T00:00:00+00:00"),
        ("2026-03-10T23:30:00-05:00", None, "2026-03-09T00:00:00-05:00"),
        ("2026-03-10T23:30:00Z", "Asia/Tokyo", "2026-03-10T00:00:00+09:00"),
        ("2026-03-10T23:30:00", "Asia/Tokyo", "2026-03-09T00:00:00+09:00"),
        (1773185400, None, "2026-03-09T00:00:00+00:00"),
    ],
)
def test_relative_dates_use_the_zone_then_the_offset_then_utc(memory, user, stored, timestamp, timezone, yesterday):
    memory.add(said("m1", "I ran a marathon yesterday.", timestamp), user_id=user, timezone=timezone)
    [hit] = stored()
    assert hit.event_start == datetime.fromisoformat(yesterday)
    assert (hit.event_end - hit.event_start).total_seconds() == 86_400


@pytest.mark.parametrize("text", ["Hi!", "Thanks, Ada!", "ok cool, sounds good", "haha"])
def test_small_talk_is_skipped(memory, user, stored, text):
    [message] = memory.add(text, user_id=user).messages
    assert (message.status, message.reason) == ("skipped", "small talk, with nothing new to remember")
    assert stored() == []


def test_a_greeting_that_gives_the_speakers_name_is_kept(memory, user):
    memory.add("Hi there, Priya here.", user_id=user)
    assert [fact.value for fact in memory.facts(user_id=user, relation="name")] == ["Priya"]


@pytest.mark.parametrize("answer", ["Yes.", "No", "Absolutely!"])
def test_a_short_answer_is_kept_with_its_question(memory, user, stored, answer):
    memory.add(said("q", "Are you allergic to peanuts?", role="assistant"), user_id=user)
    memory.add(said("a", answer), user_id=user)
    assert (stored()[-1].text, stored()[-1].sources) == (
        f'user: (asked "Are you allergic to peanuts?") {answer}',
        ["a", "q"],
    )


def test_the_question_may_come_from_recent(memory, user, stored):
    memory.add("Yes.", user_id=user, recent=[{"role": "assistant", "content": "Are you vegan?"}])
    assert [hit.text for hit in stored()] == ['user: (asked "Are you vegan?") Yes.']


@pytest.mark.parametrize(
    ("old", "new"),
    [("My locker is 4417.", "My locker is 4471."), ("I eat meat.", "I don't eat meat."), ("I use C.", "I use C++.")],
)
def test_a_changed_value_is_kept(memory, user, stored, old, new):
    memory.add([old, new], user_id=user)
    assert [hit.text.partition(" [superseded")[0] for hit in stored()] == [f"user: {old}", f"user: {new}"]


@pytest.mark.parametrize("text", ["I'm from the US.", "I am in IT.", "I'm Will.", "I do nights now.", "I am a man."])
def test_a_statement_in_common_words_is_kept(memory, user, text):
    assert statuses(memory.add(text, user_id=user)) == ["stored"]


def test_repeats_are_one_memory_with_every_source(memory, user, stored):
    memory.add([said("m1", "I keep bees."), said("m2", "i keep  BEES!", "2026-03-12T09:00:00Z")], user_id=user)
    [hit] = stored()
    assert (hit.sources, hit.said_at.day) == (["m2", "m1"], 12)
    assert [found.id for found in memory.search("bees", user_id=user, filters={"kinds": "episode"})] == [hit.id]


def test_the_same_words_about_different_days_are_different_memories(memory, user, stored):
    memory.add([said("m1", "I swam today."), said("m2", "I swam today.", "2026-03-12T09:00:00Z")], user_id=user)
    assert [hit.sources for hit in stored()] == [["m1"], ["m2"]]
