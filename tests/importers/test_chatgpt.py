import json

import pytest

MOVE = ["I moved to Évora.", "It has a Roman temple.", "My sister is a vet."]
BEES = ["I keep three hives.", "Inspect them weekly."]


@pytest.fixture
def export(samples):
    return json.loads((samples / "chatgpt.json").read_bytes())


def test_only_the_shown_branch_is_read_oldest_conversation_first(read, samples):
    found = read(samples / "chatgpt.json")
    assert found("role", "text", "said_at", "session_id") == [
        ("user", MOVE[0], "2024-02-14T21:06:00.500000+00:00", "c-move"),
        ("assistant", MOVE[1], "2024-02-14T21:06:04+00:00", "c-move"),
        ("user", MOVE[2], "2024-02-14T21:06:20+00:00", "c-move"),
        ("user", BEES[0], "2024-02-16T00:52:30+00:00", "c-bees"),
        ("assistant", BEES[1], "2024-02-16T00:52:30+00:00", "c-bees"),
    ]
    assert found.summary.skipped == {
        'in a conversation marked "do not remember"': 1,
        "replaced by an edit or by another answer": 2,
        "conversations without a message": 1,
        "custom instructions and other hidden messages": 1,
        "the model's reasoning": 1,
        "addressed to a tool": 1,
        "system messages are not remembered": 1,
        "tool messages are not remembered": 1,
        "the message has no text": 1,
    }


def test_the_current_node_wins_over_a_newer_branch(read, export):
    assert read([export[3] | {"current_node": "typo"}])("text") == ["I moved to Elvas."]


@pytest.mark.parametrize("current", [None, "gone"])
def test_without_a_current_node_or_children_the_newest_branch_is_read(read, export, current):
    for conversation in export:
        conversation["current_node"] = current
        for node in conversation["mapping"].values():
            del node["children"]
    assert read(export)("text") == MOVE + BEES


def test_without_times_the_last_child_is_read_at_the_conversations_time(read, export):
    bees = export[1]
    bees["mapping"]["r"]["children"] = ["old", "new"]
    for key in ("old", "new"):
        bees["mapping"][key]["message"]["create_time"] = None
    assert read([bees])("text", "said_at") == [(text, "2024-02-16T00:51:40+00:00") for text in BEES]


def test_an_answer_dated_before_its_question_stays_behind_it(read, export):
    export[1]["mapping"]["ans"]["message"]["create_time"] = 1707944700
    assert read([export[1]])("text") == BEES


def test_a_zip_of_numbered_files_is_one_export(read, zipped, export):
    members = {"chat.html": "<html>", "user.json": "{}", "shared_conversations.json": '[{"id": "x"}]'}
    members |= {f"conversations-00{at}.json": json.dumps(export[at * 2 : at * 2 + 2]) for at in (0, 1)}
    found = read(zipped(members | {"__MACOSX/._conversations-000.json": b"\0\5", "file-1.csv": "text\nan upload"}))
    assert (found("text"), found.summary.formats) == (MOVE + BEES, {"chatgpt": 2})


def test_one_conversation_or_a_wrapped_list_is_read_too(read, export):
    assert read(export[3])("text") == MOVE
    assert read({"conversations": export})("id") == read(export)("id")


def test_a_branched_conversation_does_not_repeat_its_source(read, export):
    for key, node in export[1]["mapping"].items():
        if node["message"]:
            node["message"]["id"] = key.ljust(36, "0")
    assert read([export[1], export[1] | {"conversation_id": "branch"}])("text") == BEES


def test_an_entity_keeps_its_name(read, export):
    export[1]["mapping"]["ans"]["message"]["content"]["parts"] = ['See \ue200entity\ue202["city","Évora",0]\ue201.']
    assert read([export[1]])("text")[1] == "See Évora."


def test_a_circle_of_parents_is_one_bad_conversation(read, export):
    export[1]["mapping"]["r"]["parent"] = "ans"
    found = read(export)
    assert found.summary.problems == ["line 1, entry 2: the messages' `parent` links run in a circle"]
    assert found("text") == MOVE
