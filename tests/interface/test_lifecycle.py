import json
from dataclasses import replace

import pytest

from memstream import InvalidInputError, LimitExceededError, NotFoundError
from tests.doubles import said, sources_of, statuses

NOW = "2026-06-01T00:00:00+00:00"
LISBON = said("m1", "I live in Lisbon.", "2026-01-10T09:00:00+00:00")
PORTO = said("m2", "I moved to Porto.", "2026-02-10T09:00:00+00:00")
LOCKER = said("m3", "My locker number is 214.")
ASKED = [said("q", "Where do you work?", role="assistant"), said("a", "At Globex.")]
ODD_IDS = ["*", "%", "_", "a", "a*", "'", '"', "\\", "' OR 1=1 --", "a\\"]


@pytest.fixture
def texts(stored):
    return lambda: [hit.text for hit in stored()]


@pytest.fixture
def scene(memory, user):
    return lambda: [(fact.value, fact.status) for fact in memory.facts(user_id=user, history=True)]


@pytest.fixture
def fact_id(memory, user):
    return lambda value: next(fact.id for fact in memory.facts(user_id=user, history=True) if fact.value == value)


def test_an_updated_episode_keeps_its_id_and_loses_its_old_text_and_facts(memory, user, stored, scene):
    memory.add([LISBON], user_id=user, session_id="s", metadata={"via": "web"})
    [before] = stored()
    assert statuses(memory.update(before.id, "My locker number is 9.", user_id=user)) == ["stored"]
    assert memory.get(before.id, user_id=user) == replace(before, text="user: My locker number is 9.")
    assert scene() == [("9", "current")]
    assert "Lisbon" not in memory.context("Lisbon", user_id=user).text


def test_an_edited_copy_of_a_hit_does_not_store_its_marks(memory, user, stored, texts):
    memory.add([LISBON, PORTO], user_id=user)
    first = stored()[0]
    memory.update(first.id, first.text.replace("Lisbon", "Faro"), user_id=user)
    assert texts() == ["user: I live in Faro. [superseded: Faro]", "user: I moved to Porto."]


def test_an_edited_answer_keeps_the_question_that_it_quotes(memory, user, stored, texts, scene):
    memory.add(ASKED, user_id=user)
    answer = stored()[1]
    memory.update(answer.id, answer.text.replace("Globex", "Initech"), user_id=user)
    assert (texts()[1], scene()) == ('user: (asked "Where do you work?") At Initech.', [("Initech", "current")])
    memory.forget(user_id=user, message_ids=["q"])
    assert texts() == ["user: At Initech."]


def test_an_update_of_nothing_but_marks_can_still_be_exported(memory, user, stored):
    memory.add([LISBON], user_id=user)
    memory.update(stored()[0].id, "user:  [superseded: x]", user_id=user)
    assert [record["episodes"][0]["text"] for record in memory.export(user_id=user)] == ["[superseded: x]"]


@pytest.mark.parametrize("text", ["Faro", "I live in Faro."])
def test_an_updated_fact_keeps_its_id_and_corrects_its_episode(memory, user, texts, fact_id, text):
    memory.add([LISBON], user_id=user)
    before = fact_id("Lisbon")
    assert statuses(memory.update(before, text, user_id=user)) == ["stored"]
    found = [(fact.id, fact.value, fact.sources) for fact in memory.facts(user_id=user, history=True)]
    assert (found, texts()) == ([(before, "Faro", ["m1"])], ["user: I live in Faro."])


@pytest.mark.parametrize(
    ("text", "sentence", "facts"),
    [
        ("Faro", "I live in Faro.", [("location", "Faro")]),
        ("I don't live in Lisbon.", "I don't live in Lisbon.", []),
        ("I work at Acme.", "I work at Acme.", [("employer", "Acme")]),
    ],
)
def test_a_corrected_fact_changes_only_its_own_sentence(memory, user, texts, text, sentence, facts):
    memory.add([said("m1", "I live in Lisbon. Marta lives in Lisbon.")], user_id=user)
    [own] = memory.facts(user_id=user, subject="user")
    memory.update(own.id, text, user_id=user)
    assert texts() == [f"user: {sentence} Marta lives in Lisbon."]
    assert [(fact.relation, fact.value) for fact in memory.facts(user_id=user, subject="user")] == facts
    assert [fact.value for fact in memory.facts(user_id=user, subject="Marta")] == ["Lisbon"]


@pytest.mark.parametrize(
    "messages", [[LISBON], [LISBON, PORTO], [said("m1", "I moved to Lisbon yesterday.")], ["I used to live in Lisbon."]]
)
def test_an_edited_copy_of_a_fact_gives_only_its_value(memory, user, scene, fact_id, messages):
    memory.add(messages, user_id=user)
    shown = memory.get(fact_id("Lisbon"), user_id=user)
    memory.update(shown.id, shown.text.replace("Lisbon", "Faro"), user_id=user)
    assert scene()[0][0] == "Faro"


def test_a_corrected_fact_leaves_the_question_that_gave_its_old_value(memory, user, texts, scene, fact_id):
    memory.add([said("q", "Do you live in Lisbon?", role="assistant"), said("a", "Yes.")], user_id=user)
    memory.update(fact_id("Lisbon"), "Faro", user_id=user)
    assert (texts()[1], scene()) == ("user: location: Faro", [("Faro", "current")])


@pytest.mark.parametrize(
    ("place", "text", "left"),
    [
        (0, "Faro", ["Faro", "Porto", "Lisbon"]),
        (2, "Faro", ["Lisbon", "Porto", "Faro"]),
        (0, None, ["Porto", "Lisbon"]),
        (2, None, ["Lisbon", "Porto"]),
    ],
)
def test_each_time_that_a_value_held_changes_alone(memory, user, place, text, left):
    told = ["I live in Lisbon.", "I moved to Porto.", "I moved to Lisbon.", "I live in Lisbon now."]
    memory.add([said(f"m{n}", item, f"202{n}-05-01T09:00:00Z") for n, item in enumerate(told)], user_id=user)
    history = memory.facts(user_id=user, history=True)
    assert len({fact.id for fact in history}) == 3
    assert memory.get(history[place].id, user_id=user).event_start == history[place].valid_from
    if text:
        memory.update(history[place].id, text, user_id=user)
    else:
        memory.delete(history[place].id, user_id=user)
    assert [fact.value for fact in memory.facts(user_id=user, history=True)] == left


def test_a_fact_keeps_its_id_when_it_is_repeated_and_its_old_value_gets_another(memory, user):
    memory.add("I live in Lisbon.", user_id=user)
    [first] = memory.facts(user_id=user)
    memory.add("My home is in Lisbon.", user_id=user)
    memory.update(first.id, "Faro", user_id=user)
    memory.add("I moved to Lisbon.", user_id=user)
    history = memory.facts(user_id=user, history=True)
    assert [(fact.value, fact.id == first.id) for fact in history] == [("Faro", True), ("Lisbon", False)]


@pytest.mark.parametrize(("text", "left"), [("Globex", [("Globex", "superseded")]), (None, [])])
def test_a_value_that_was_denied_changes_with_its_denial(memory, user, text, left):
    memory.add([said("m1", "I work at Initech."), said("m2", "I don't work at Initech.")], user_id=user)
    [fact] = memory.facts(user_id=user, history=True)
    if text:
        memory.update(fact.id, text, user_id=user)
    else:
        memory.delete(fact.id, user_id=user)
    assert [(fact.value, fact.status) for fact in memory.facts(user_id=user, history=True)] == left
    assert "Initech" not in [
        fact["value"] for record in memory.export(user_id=user) for fact in record.get("facts", ())
    ]


@pytest.mark.parametrize("text", ["Globex", None])
@pytest.mark.parametrize("between", ["I work at Umbrella.", "I don't work at Initech."])
def test_a_denial_that_ended_nothing_changes_too(memory, user, fact_id, between, text):
    told = ["I work at Initech.", between, "I do not work at Initech."]
    memory.add([said(f"m{n}", item) for n, item in enumerate(told)], user_id=user)
    memory.update(fact_id("Initech"), text, user_id=user) if text else memory.delete(fact_id("Initech"), user_id=user)
    assert "Initech" not in [
        item["value"] for record in memory.export(user_id=user) for item in record.get("facts", ())
    ]


def test_two_stretches_told_in_one_message_change_alone(memory, user, scene):
    memory.add("I moved to Lisbon in 2010. I moved to Porto in 2012. I moved to Lisbon in 2015.", user_id=user)
    memory.delete(memory.facts(user_id=user, history=True)[0].id, user_id=user)
    assert scene() == [("Porto", "superseded"), ("Lisbon", "current")]


@pytest.mark.parametrize(("text", "left"), [("Faro", [("Faro", "current")]), (None, [])])
def test_a_fact_changes_though_its_first_message_is_just_being_forgotten(memory, user, scene, fact_id, text, left):
    memory.add([said("m0", "I live in Lisbon."), said("m1", "My home is in Lisbon.")], user_id=user)
    shown = fact_id("Lisbon")
    memory.forget(message_ids=["m0"], user_id=user, wait=False)
    try:
        memory.update(shown, text, user_id=user) if text else memory.delete(shown, user_id=user)
    except NotFoundError:  # The erasure was quicker, and the fact has its next id.
        shown = fact_id("Lisbon")
        memory.update(shown, text, user_id=user) if text else memory.delete(shown, user_id=user)
    assert scene() == left


def test_a_value_too_long_for_its_episode_changes_nothing(memory, user, scene, fact_id):
    memory.add([LOCKER], user_id=user)
    assert statuses(memory.update(fact_id("214"), "9" * 4000, user_id=user)) == ["failed"]
    assert scene() == [("214", "current")]


@pytest.mark.parametrize(("text", "left"), [(None, []), ("Bergen", ["Bergen"])])
def test_a_fact_stated_under_two_names_changes_as_one(memory, user, fact_id, text, left):
    lines = ["Marta lives in Oslo.", "Marta Silva lives in Oslo."]
    memory.add([said(f"m{n}", line) for n, line in enumerate(lines)], user_id=user)
    assert [fact.sources for fact in memory.facts(user_id=user)] == [["m0", "m1"]]
    memory.update(fact_id("Oslo"), text, user_id=user) if text else memory.delete(fact_id("Oslo"), user_id=user)
    assert [fact.value for fact in memory.facts(user_id=user, history=True)] == left


def test_correcting_the_first_of_two_messages_with_one_time_keeps_their_order(memory, user, stored, scene):
    memory.add(["I live in Lisbon.", "I moved to Porto."], user_id=user)
    memory.update(stored()[0].id, "I live in Faro.", user_id=user)
    assert scene() == [("Faro", "superseded"), ("Porto", "current")]


def test_saying_the_old_words_again_does_not_hide_a_correction(memory, user, stored, texts):
    memory.add([said("m1", "The hive has a red roof.")], user_id=user)
    memory.update(stored()[0].id, "The shed has a red roof.", user_id=user)
    memory.add([said("m2", "The hive has a red roof.")], user_id=user)
    assert texts() == ["user: The shed has a red roof.", "user: The hive has a red roof."]


@pytest.mark.parametrize("way", ["episode", "fact", "message"])
def test_erasing_a_current_value_reveals_the_one_before(memory, user, stored, texts, scene, fact_id, way):
    memory.add([LISBON, PORTO], user_id=user)
    if way == "message":
        receipt = memory.forget(user_id=user, message_ids=["m2"])
    else:
        receipt = memory.delete(stored()[1].id if way == "episode" else fact_id("Porto"), user_id=user)
    assert (statuses(receipt), scene(), texts()[0]) == (["erased"], [("Lisbon", "current")], "user: I live in Lisbon.")


def test_a_deleted_memory_is_gone_with_its_repeats_and_sending_it_again_revives_nothing(memory, user, stored, scene):
    messages = [LISBON, LOCKER, {**LISBON, "id": "m4"}]
    memory.add(messages, user_id=user)
    gone = stored()[0].id
    memory.delete(gone, user_id=user)
    memory.add(messages, user_id=user)
    assert (sources_of(stored()), scene()) == (["m3"], [("214", "current")])
    for call in (memory.get, memory.delete, lambda id, user_id: memory.update(id, "x", user_id=user_id)):
        with pytest.raises(NotFoundError):
            call(gone, user_id=user)


def test_another_users_memory_cannot_be_changed(memory, user, stored, texts):
    memory.add([LISBON], user_id=user)
    with pytest.raises(NotFoundError):
        memory.delete(stored()[0].id, user_id=f"{user}*")
    with pytest.raises(NotFoundError):
        memory.update(stored()[0].id, "x", user_id=f"{user}*")
    assert texts() == ["user: I live in Lisbon."]


@pytest.mark.parametrize(
    ("text", "error"), [(" \n", InvalidInputError), ("x" * 4001, LimitExceededError)], ids=["blank", "long"]
)
def test_an_update_needs_text_of_a_fit_size(memory, user, stored, text, error):
    memory.add([LISBON], user_id=user)
    with pytest.raises(error, match="text"):
        memory.update(stored()[0].id, text, user_id=user)


@pytest.mark.parametrize(
    ("selector", "left", "values"),
    [
        ({"everything": True}, [], []),
        ({"session_id": "s1"}, ["m3"], ["214"]),
        ({"agent_id": "a2"}, ["m1"], ["Lisbon"]),
        ({"message_ids": ["m2"]}, ["m1", "m3"], ["Lisbon", "214"]),
        ({"session_id": "m1"}, ["m1", "m2", "m3"], ["Porto", "214"]),
    ],
)
def test_forget_erases_what_its_selector_names_and_the_user_can_start_again(
    memory, user, stored, selector, left, values
):
    sent = [(LISBON, "s1", "a1"), (PORTO, "s1", "a2"), (LOCKER, "s2", "a2")]

    def send():
        return [memory.add([item], user_id=user, session_id=chat, agent_id=agent) for item, chat, agent in sent]

    receipts = send()
    assert statuses(memory.forget(user_id=user, **selector)) == ["erased"]
    assert sources_of(stored()) == sorted(sources_of(memory.search("live locker", user_id=user, top_k=9))) == left
    assert [fact.value for fact in memory.facts(user_id=user)] == values
    assert [statuses(memory.status(item)) for item in receipts] == [
        ["stored" if item["id"] in left else "erased"] for item, _, _ in sent
    ]
    assert [statuses(item) for item in send()] == [["stored"]] * 3
    assert sources_of(stored()) == ["m1", "m2", "m3"]


@pytest.mark.parametrize(
    "selector",
    [{}, {"session_id": None}, {"message_ids": []}, {"everything": "yes"}, {"everything": True, "agent_id": "a"}],
)
def test_forget_needs_exactly_one_selector(memory, user, stored, selector):
    memory.add([LISBON], user_id=user)
    with pytest.raises(InvalidInputError):
        memory.forget(user_id=user, **selector)
    assert sources_of(stored()) == ["m1"]


@pytest.mark.parametrize("field", ["session_id", "agent_id", "message_ids"])
def test_ids_in_a_selector_are_plain_text(memory, user, stored, field):
    for n, odd in enumerate(ODD_IDS):
        memory.add([said(odd, f"I rent locker {n}.")], user_id=user, session_id=odd, agent_id=odd, wait=False)
    for n, odd in enumerate(ODD_IDS):
        memory.forget(user_id=user, **{field: [odd] if field == "message_ids" else odd})
        assert sources_of(stored()) == ODD_IDS[n + 1 :]


def test_forgetting_a_user_touches_no_other_user_or_tenant(memory, open_memory, user):
    other = open_memory(user)
    for odd in ODD_IDS:
        other.add([LISBON], user_id=odd)
    memory.add([LISBON], user_id=user)
    other.forget(user_id=user, everything=True)
    for n, odd in enumerate(ODD_IDS):
        other.forget(user_id=odd, everything=True)
        assert [name for name in ODD_IDS if other.facts(user_id=name)] == ODD_IDS[n + 1 :]
    assert [fact.value for fact in memory.facts(user_id=user)] == ["Lisbon"]


def test_forget_covers_what_was_accepted_before_it_and_nothing_later(memory, user, stored):
    memory.add([LISBON, PORTO], user_id=user, wait=False)
    memory.forget(user_id=user, everything=True, wait=False)
    memory.add([LOCKER], user_id=user, wait=False)
    assert sources_of(stored()) == ["m3"]


@pytest.mark.parametrize("way", ["forget", "delete"])
def test_a_short_answer_outlives_its_question_without_quoting_it(memory, user, stored, way):
    memory.add(ASKED, user_id=user)
    question, answer = stored()
    memory.forget(user_id=user, message_ids=["q"]) if way == "forget" else memory.delete(question.id, user_id=user)
    assert [(hit.id, hit.text, hit.sources) for hit in stored()] == [(answer.id, "user: At Globex.", ["a"])]
    assert "you work" not in json.dumps(list(memory.export(user_id=user)))


@pytest.fixture
def exported(memory, user, stored, fact_id):
    memory.add([LISBON, PORTO, LOCKER], user_id=user, session_id="s1", metadata={"tags": ["芒", None]})
    memory.add(ASKED, user_id=user, session_id="s2", agent_id="bot")
    later = [said("m4", "I saw Marta yesterday.", name="Ada"), said("m5", "The hive has a red roof.")]
    memory.add(later, user_id=user, timezone="Asia/Tokyo")
    memory.update(fact_id("214"), "215", user_id=user)
    memory.delete(stored()[-1].id, user_id=user)
    return json.loads(json.dumps(list(memory.export(user_id=user))))


def view(memory, user):
    return (
        memory.memories(user_id=user).items,
        memory.facts(user_id=user, history=True),
        [(hit.id, hit.text) for hit in memory.search("Where do I live?", user_id=user, now=NOW)],
        list(memory.export(user_id=user)),
    )


@pytest.mark.parametrize("target", ["same", "user", "tenant"])
def test_a_restore_gives_the_same_memory_however_often_it_runs(memory, open_memory, user, exported, target):
    before = view(memory, user)
    memory.forget(user_id=user, everything=True)
    into = open_memory("other") if target == "tenant" else memory
    owner = f"{user}-copy" if target == "user" else user
    for _ in range(2):
        assert statuses(into.restore(exported, user_id=owner)) == ["stored"] * 6 + ["erased"]
        assert view(into, owner) == before
    into.add([said("m5", "The hive has a red roof.")], user_id=owner)
    assert sources_of(into.memories(user_id=owner).items) == ["m1", "m2", "m3", "q", "a", "m4"]


def test_restored_memories_can_be_erased_as_before(memory, user, exported, texts, scene):
    memory.forget(user_id=user, everything=True)
    memory.restore(exported, user_id=user)
    memory.forget(user_id=user, session_id="s1")
    memory.forget(user_id=user, message_ids=["q", "m4"])
    assert (texts(), scene()) == (["user: At Globex."], [])


def test_a_restore_leaves_a_message_that_the_user_has(memory, user, exported):
    memory.add([said("m1", "I live in Oslo.")], user_id=f"{user}-copy")
    assert statuses(memory.restore(exported[:1], user_id=f"{user}-copy")) == ["conflict"]
    assert [fact.value for fact in memory.facts(user_id=f"{user}-copy")] == ["Oslo"]


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ({"format": 2}, "format"),
        ({"type": "note"}, "type"),
        ({"digest": "x"}, "digest"),
        ({"said_at": "soon"}, "said_at"),
        ({"timezone": "Mars/Base"}, "timezone"),
        ({"episodes": [{"id": "0" * 32, "part": 0, "text": " "}]}, "text"),
        pytest.param(
            {"metadata": {"a": "x" * 5000}},
            "max_metadata_bytes",
        ),
    ],
)
def test_one_bad_record_refuses_the_whole_restore(memory, user, stored, fault, named):
    memory.add([LISBON, PORTO], user_id=f"{user}-source")
    good, other = memory.export(user_id=f"{user}-source")
    with pytest.raises(InvalidInputError, match=named):
        memory.restore([good, other | fault], user_id=user)
    assert stored() == []


def test_an_unknown_user_exports_nothing_and_nothing_restores(memory, user):
    assert (list(memory.export(user_id=user)), memory.restore([], user_id=user).messages) == ([], ())


def test_a_message_without_a_break_survives_a_round_trip(memory, user):
    memory.add([said("m1", "ab" * 6000)], user_id=user)
    [record] = memory.export(user_id=user)
    assert statuses(memory.restore([record], user_id=f"{user}-copy")) == ["stored"]
    assert "".join(episode["text"] for episode in record["episodes"]) == "ab" * 6000
