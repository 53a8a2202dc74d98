import threading

import pytest

from memstream import NotFoundError
from memstream.write.writer import Writer
from tests.doubles import said
from tests.embedded.test_erasure import marks_in
from tests.serving import until

ADA = {"user_id": "ada"}
ONLY = {"filters": {"kinds": ["insight"]}}
PLACES = ["home", "work", "school", "Zqcafeqz", "sea", "camp", "church", "college"]


def drink(memory, numbers, day=10, **options):
    """With the hashing embedder, texts are as close as the words that they share."""
    texts = {f"m{n}": f"I drank a big hot latte at {PLACES[n]}." for n in numbers}
    memory.add([said(key, text, f"2026-03-{day}T09:00:00Z") for key, text in texts.items()], **ADA | options)
    memory.flush()


def insights(memory, user="ada"):
    return memory.memories(user_id=user, **ONLY).items


def sources(memory):
    return [sorted(hit.sources) for hit in insights(memory)]


def test_paraphrases_become_one_insight_that_names_its_sources(open_memory):
    memory = open_memory(real=True)
    texts = [
        "I had a latte this morning.",
        "Grabbed a latte before work today.",
        "Had my usual morning latte at Starbucks.",
        "I had a meeting this morning.",
        "I keep bees.",
    ]
    memory.add([said(f"m{n}", text, f"2026-03-1{n}T09:00:00Z") for n, text in enumerate(texts)], **ADA)
    memory.flush()
    [hit] = insights(memory)
    assert (hit.kind, hit.sources, memory.get(hit.id, **ADA)) == ("insight", ["m2", "m1", "m0"], hit)
    assert hit.text.startswith("user: Often speaks of morning, latte")
    assert hit.text.endswith("(3 messages, 10 March 2026 to 12 March 2026)")
    assert len(memory.memories(**ADA).items) == 5

    simple = memory.context("Do I drink latte?", **ADA)
    assert [item.kind for item in simple.hits if "latte" in item.text] == ["episode", "insight"]
    complex_ = memory.context("List all the times that I had a latte", **ADA)
    assert [item.kind for item in complex_.hits if "latte" in item.text] == ["episode"] * 3
    assert "Grabbed" in memory.context("latte before work", **ADA).text
    assert len(memory.search("Do I drink latte?", top_k=5, **ADA)) == 5
    assert memory.search("coffee", **ADA, **ONLY)[0].id == hit.id


@pytest.mark.parametrize(
    "third",
    [
        said("x", "I drank a big hot latte at sea.", "2025-03-10T09:00:00Z"),
        said("x", "I never drank a big hot latte at sea."),
        said("x", "I drank a big hot latte at sea.", name="Ben"),
        said("x", "I drank a big hot latte at sea.", role="assistant"),
        said("x", "I drank a big hot latte at home."),
    ],
    ids=["long ago", "denied", "someone else", "assistant", "a repeat"],
)
def test_what_does_not_make_a_third(memory, third):
    memory.add([third], **ADA)
    drink(memory, range(2))
    assert sources(memory) == []


@pytest.mark.parametrize("text", ["I really appreciate all your {} support.", "Wow, Nate, so very excited and {}!"])
def test_courtesies_make_none(memory, text):
    memory.add([text.format(word) for word in ("kind", "warm", "proud")], **ADA)
    memory.flush()
    assert sources(memory) == []


def test_an_insight_is_consolidated_in_turn(memory):
    drink(memory, range(3))
    [first] = insights(memory)
    drink(memory, [3, 4], day=11)
    assert sources(memory) == [["m0", "m1", "m2", "m3", "m4"]]
    with pytest.raises(NotFoundError):
        memory.get(first.id, **ADA)
    memory.forget(message_ids=["m0"], **ADA)
    assert sources(memory) == []


@pytest.mark.parametrize("how", ["everything", "session", "message", "delete", "update"])
def test_it_goes_with_a_source_and_leaves_no_bytes(memory, tmp_path, how):
    drink(memory, range(2))
    drink(memory, [3], session_id="s")
    assert "Zqcafeqz" in insights(memory)[0].text
    [source] = [hit.id for hit in memory.memories(**ADA).items if hit.sources == ["m3"]]
    {
        "everything": lambda: memory.forget(everything=True, **ADA),
        "session": lambda: memory.forget(session_id="s", **ADA),
        "message": lambda: memory.forget(message_ids=["m3"], **ADA),
        "delete": lambda: memory.delete(source, **ADA),
        "update": lambda: memory.update(source, "I keep bees.", **ADA),
    }[how]()
    assert (insights(memory), marks_in(tmp_path)) == ([], set())


def test_one_that_is_logged_behind_an_erasure_is_wiped_with_it(memory, tmp_path, monkeypatch):
    memory.add([said(f"m{n}", f"I drank a big hot latte at {PLACES[n]}.") for n in (0, 1, 3)], **ADA)
    embedded, go, apply = memory._embedded, threading.Event(), Writer.apply
    monkeypatch.setattr(Writer, "apply", lambda self, deliveries: go.wait() and apply(self, deliveries))
    receipt = memory.forget(message_ids=["m3"], wait=False, **ADA)
    until(embedded._background.barrier(None))
    with embedded.database.read() as sql:
        waiting = sql.execute("SELECT count(*) FROM turn_log").fetchone()
    go.set()
    until(lambda: not memory.status(receipt, **ADA).pending)
    assert (waiting, marks_in(tmp_path)) == ((2,), set())


def test_a_correction_of_a_fact_takes_it_and_a_new_value_marks_it(memory):
    for user in ("ada", "ben"):
        memory.add([f"I live in Lisbon and I love the {word} here." for word in ("sun", "food", "light")], user_id=user)
    memory.flush()
    assert len(insights(memory)) == 1
    [fact] = memory.facts(relation="location", **ADA)
    memory.update(fact.id, "Porto", **ADA)
    assert insights(memory) == []
    memory.add("I moved to Porto.", user_id="ben")
    assert insights(memory, "ben")[0].text.endswith("[superseded: Lisbon]")
    assert "insight" not in [hit.kind for hit in memory.search("love Lisbon", user_id="ben")]


def test_it_can_be_corrected_and_stays_deleted(memory):
    drink(memory, range(3))
    [hit], records = insights(memory), list(memory.export(**ADA))
    memory.update(hit.id, "user: Loves espresso. (3 messages, 10 March 2026)", **ADA)
    assert memory.get(hit.id, **ADA).text == "user: Loves espresso. (3 messages, 10 March 2026)"
    assert memory.ask("espresso", **ADA).text.startswith("user: Loves espresso.")
    memory.delete(hit.id, **ADA)
    memory.search("latte", **ADA)
    memory.restore(records, **ADA)
    memory.flush()
    assert (insights(memory), len(memory.memories(**ADA).items)) == ([], 3)


def test_it_is_exported_and_restored_with_its_ties(memory):
    drink(memory, range(3), session_id="s", metadata={"via": "app"})
    records = list(memory.export(**ADA))
    assert [record["type"] for record in records] == ["message"] * 3 + ["insight"]
    for _ in range(2):
        assert {item.status for item in memory.restore(records, user_id="ben").messages} == {"stored"}
        memory.flush()
    assert (list(memory.export(user_id="ben")), insights(memory, "ben")) == (records, insights(memory))
    memory.delete(memory.memories(user_id="ben").items[0].id, user_id="ben")
    assert (insights(memory, "ben"), len(insights(memory))) == ([], 1)


def test_a_filter_admits_it_only_with_all_its_sources(memory):
    drink(memory, range(2), session_id="s", agent_id="a", metadata={"via": "app", "n": 1})
    drink(memory, [2], day=12, session_id="t", agent_id="a", metadata={"via": "app", "n": True})
    cases = [
        ({"agent_ids": ["a"], "metadata": {"via": "app"}, "since": "2026-03-10T00:00:00Z"}, 1),
        *[(item, 0) for item in ({"session_ids": ["t"]}, {"metadata": {"n": True}}, {"since": "2026-03-11T00:00:00Z"})],
    ]
    for filters, count in cases:
        filters = filters | {"kinds": ["insight"]}
        assert len(memory.search("latte", filters=filters, **ADA)) == count
        assert len(memory.memories(filters=filters, **ADA).items) == count


def test_it_counts_towards_capacity_and_stands_in_for_evicted_episodes(open_memory):
    memory = open_memory(capacity=6)
    drink(memory, range(3))
    for text in ("I keep bees.", "My tent leaks.", "The train was late.", "Paint is dear.", "We sang all night."):
        memory.add([said(text, text, "2026-03-20T09:00:00Z")], **ADA)
    memory.flush()
    held = memory.memories(filters={"kinds": ["episode", "insight"]}, **ADA).items
    assert (len(held), [hit.kind for hit in held if "latte" in hit.text]) == (6, ["insight"])
    found = memory.search("latte", **ADA)
    assert (found[0].kind, found.has_answer) == ("insight", True)
    memory.forget(message_ids=["m1"], **ADA)
    assert insights(memory) == []


def test_two_episodes_suffice_when_they_are_about_to_be_evicted(open_memory):
    memory = open_memory(capacity=5)
    memory.add([said("old", "Paint is dear.", "2026-01-01T09:00:00Z")], **ADA)
    drink(memory, range(2))
    assert sources(memory) == []
    memory.add(["I keep bees.", "My tent leaks.", "The train was late."], **ADA)
    memory.flush()
    assert sources(memory) == [["m0", "m1"]]
