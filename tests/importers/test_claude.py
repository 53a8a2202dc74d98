import json


def test_blocks_or_text_are_read_once_without_thinking_tools_or_attachments(read, samples):
    found = read(samples / "claude.json")
    assert found("role", "text", "said_at", "session_id") == [
        ("user", "I moved to Évora.", "2024-02-14T21:05:00+00:00", "c-move"),
        ("assistant", "Let me look.\nIt has a Roman temple.", "2024-02-14T21:06:00+00:00", "c-move"),
        ("user", "My sister is a vet.", "2024-02-14T21:08:00+00:00", "c-move"),
    ]
    assert found.summary.skipped == {
        "conversations without a message": 1,
        "only thinking or the use of tools": 1,
        "only attachments": 1,
    }


def test_its_zip_is_told_from_slacks_and_chatgpts_by_content(read, samples, zipped):
    members = {"users.json": '[{"uuid": "u"}]', "projects.json": "[]", "conversations.json": samples / "claude.json"}
    assert read(zipped(members)).summary.formats == {"claude": 1}


def test_messages_without_a_uuid_still_get_lasting_ids(read):
    export = [{"uuid": "c", "chat_messages": [{"sender": "Human", "text": "Yes"}] * 2}]
    assert len(set(read(export)("id"))) == 2
    assert read(export)("id") == read(export)("id")


def test_a_bad_message_in_a_file_of_one_line_is_named_by_its_place(read, samples):
    export = json.loads((samples / "claude.json").read_bytes())
    export[1]["chat_messages"][3]["sender"] = None
    assert read(export).summary.problems == ["line 1, entry 2, entry 4: `sender` is neither human nor assistant"]
