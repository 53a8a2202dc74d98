import json

import pytest


@pytest.fixture
def members(samples):
    return {path.relative_to(samples / "slack").as_posix(): path for path in (samples / "slack").rglob("*.json")}


def test_peoples_messages_are_read_with_names_links_and_entities_resolved(read, samples):
    found = read(samples / "slack")
    assert found("session_id", "name", "text") == [
        (
            "general",
            "Ada Simões",
            "@Rui Costa I moved to Évora, see #plans & the map (https://example.org/?a=1&b=2)",
        ),
        ("general", "Ada Simões", "@here rent is <600, write &lt; to ada@example.org"),
        ("plans", "Rui Costa", "My sister is a vet."),
        ("general", "Mia Lund", "I play the cello."),
    ]
    assert found("id", "said_at")[:2] == [
        ("U01-1707944700.000200", "2024-02-14T21:05:00.000200+00:00"),
        ("U01-1707944700.000300", "2024-02-14T21:05:00.000300+00:00"),
    ]
    assert found.summary.skipped == {"from a bot": 2, "joins, topic changes and other events": 1, "only attachments": 1}


@pytest.mark.parametrize("folder", ["", "Acme Slack export/"])
def test_the_zip_gives_what_the_folder_does(read, samples, zipped, members, folder):
    archive = zipped({folder + name: path for name, path in members.items()} | {"integration_logs.json": "[]"})
    fields = ("id", "name", "text", "session_id")
    assert read(archive)(*fields) == read(samples / "slack")(*fields)


def test_one_days_file_has_the_same_ids_and_says_what_it_lacks(read, samples):
    found = read(samples / "slack/plans/2024-02-15.json")
    assert found("id", "name") == [("U02-1707980000.000100", "U02")]
    assert found.summary.notes[0].startswith("without users.json")


def test_two_people_of_one_name_stay_two(read, zipped, members):
    users = [{"id": "U01", "name": "ada", "real_name": "Ada"}, {"id": "U02", "name": "ada2", "real_name": "Ada"}]
    assert read(zipped(members | {"users.json": json.dumps(users)}))("name")[1:3] == ["Ada (ada)", "Ada (ada2)"]


def test_a_broken_list_of_names_stops_the_import(refusal, zipped, members):
    assert "its names are in channels.json: line 1: not valid JSON" in refusal(zipped(members | {"channels.json": "["}))


def test_a_broken_day_is_named(refusal, zipped, members):
    assert refusal(zipped(members | {"plans/2024-02-16.json": '[{"ts": '})) == (
        "export.zip/plans/2024-02-16.json: line 1: not valid JSON (it ends too early)"
    )
