import json

import pytest
from click.testing import CliRunner

from memstream import Memory, OverloadedError
from memstream.cli.main import main
from memstream.importers import load
from tests.doubles import HashingEmbedder
from tests.serving import serving

CHAT = "14/02/2024, 21:05 - Ana Lima: I live in Lisbon.\n14/02/2024, 21:06 - Rui: I live in Faro.\n"
LATER = "15/03/2024, 09:00 - Ana Lima: I moved to Porto.\n"
HIVES = "text\n" + "".join(f"Hive number {number} has a red roof.\n" for number in range(10))


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def run(store):
    def invoke(*arguments, stdin=None):
        where = [] if "--url" in arguments else ["--data", store]
        return CliRunner().invoke(main, ["import", *map(str, (*arguments, *where))], stdin, catch_exceptions=False)

    return invoke


def sources(store, user):
    with Memory(store) as memory:
        return [record["id"] for record in memory.export(user_id=user) if record["type"] == "message"]


def test_a_second_import_of_any_format_adds_nothing(run, samples, store):
    seen = []
    for _ in range(2):
        for path in sorted(samples.iterdir()):
            assert run(path, "--user", path.name).exit_code == 0
        seen.append({path.name: sources(store, path.name) for path in samples.iterdir()})
    assert seen[0] == seen[1]
    assert all(seen[0].values())


def test_a_later_export_adds_only_its_new_messages_and_me_is_i(run, store):
    for text in (CHAT, CHAT + LATER):
        assert run("-", "--user", "u1", "--me", "Ana Lima", stdin=text).exit_code == 0
    assert len(sources(store, "u1")) == 3
    with Memory(store) as memory:
        assert memory.ask("Where do I live?", user_id="u1").text == "Porto"
        assert memory.ask("Where does Rui live?", user_id="u1").text == "Faro"


def test_an_edit_in_a_later_export_is_no_failure(run):
    for text in ("I keep bees.", "I keep hens."):
        day = json.dumps([{"type": "message", "user": "U1", "ts": "1707944700.000200", "text": text}])
        result = run("-", "--user", "ada", stdin=day)
    assert result.exit_code == 0
    assert "skipped   1: stored before with another text or speaker" in result.stdout


def test_another_file_with_the_same_ids_is_a_failure_with_a_remedy(run):
    for text in ("I keep bees.", "I keep hens."):
        result = run("-", "--user", "ada", stdin=f"id,text\nm1,{text}")
    assert result.exit_code == 1
    assert result.stderr.endswith("pass --column id=\n")


def test_a_dry_run_needs_no_user_and_shows_the_speakers(run, store):
    result = run("-", "--dry-run", stdin=CHAT)
    assert result.stdout.splitlines() == [
        "messages  2, from 2024-02-14 to 2024-02-14",
        "stored    0 (dry run)",
        "speakers  Ana Lima (1), Rui (1)",
    ]
    assert result.stderr.startswith("Read as: WhatsApp chat\nNote: the dates are read day first\n")
    assert not store.exists()


@pytest.mark.parametrize("flags", [[], ["--per-speaker", "--user", "a"], ["--user", "a", "--column", "colour=x"]])
def test_wrong_usage(run, flags):
    assert run("-", *flags, stdin=CHAT).exit_code == 2


def test_more_messages_than_a_user_holds_are_announced(run, monkeypatch):
    monkeypatch.setenv("MEMSTREAM_CAPACITY", "5")
    assert "a user holds 5 memories, and one gets 10 messages" in run("-", "--dry-run", stdin=HIVES).stderr


def test_an_interrupted_import_resumes(run, store, monkeypatch):
    add, calls = Memory.add, []

    def interrupted(*arguments, **keywords):
        calls.append(keywords)
        if len(calls) == 2:
            raise KeyboardInterrupt
        if len(calls) == 3:
            raise OverloadedError("slow down", retry_after=0)
        return add(*arguments, **keywords)

    monkeypatch.setattr(load, "_BATCH", 4)
    monkeypatch.setattr(Memory, "add", interrupted)
    stopped = run("-", "--user", "ada", stdin=HIVES)
    assert (stopped.exit_code, len(sources(store, "ada"))) == (130, 4)
    assert "Stopped after 4 of 10 messages. Run the same command again to resume." in stopped.stderr
    assert (run("-", "--user", "ada", stdin=HIVES).exit_code, len(sources(store, "ada"))) == (0, 10)


def test_a_server_gets_each_users_messages_within_its_limits(run, store):
    table = "customer,text\n" + "".join(f"c{at % 2},Hive number {at} has a red roof.\n" for at in range(10))
    with serving(store, HashingEmbedder(), max_messages=3) as server, server.client(key := server.key()) as client:
        for _ in range(2):
            result = run("-", "--user-column", "customer", "--url", server.url, "--api-key", key, "--json", stdin=table)
            assert json.loads(result.stdout)["stored"] == 10
        texts = [hit.text for hit in client.memories(user_id="c1", filters={"kinds": ["episode"]}).items]
    assert [next(filter(str.isdecimal, text.split("Hive")[1].split())) for text in texts] == ["1", "3", "5", "7", "9"]
