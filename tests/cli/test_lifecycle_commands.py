import json

import pytest

from memstream import Memory, Receipt, UnavailableError
from memstream.records import MessageStatus


@pytest.fixture
def moved(run):
    ada = ("--name", "Ada")
    run("add", "I live in Lisbon.", "--id", "m1", "--timestamp", "2026-02-02", "--session", "s1", *ada)
    run("add", "I moved to Porto.", "--id", "m2", "--timestamp", "2026-03-10", "--agent", "a2", *ada)


def values(run, *flags, user="ada"):
    return sorted(fact["value"] for fact in json.loads(run("facts", "--json", *flags, user=user).stdout))


def test_ask_answers_or_abstains(run, moved):
    assert run("ask", "Where do I live?").stdout == "Porto\n"
    unknown = run("ask", "What is my blood type?", user="bob")
    assert (unknown.exit_code, unknown.output) == (0, "I don't have that in memory.\n")


def test_facts_now_and_before(run, moved):
    assert values(run) == ["Porto"]
    assert values(run, "--history", "--subject", "Ada", "--relation", "location") == ["Lisbon", "Porto"]
    assert values(run, "--as-of", "2026-02-15") == ["Lisbon"]
    assert run("facts").stdout.startswith("Ada, location: Porto\n    current  from 2026-03-10  fact ")
    assert '<urn:memstream:relation:location> "Porto" .\n' in run("facts", "--turtle").stdout
    assert run("facts", "--turtle", "--json").exit_code == 2


def test_update_then_delete(run, moved):
    memory_id = json.loads(run("memories", "--json").stdout)["items"][1]["id"]
    assert run("update", memory_id, "I moved to Braga.").stdout == f"stored  {memory_id}\n"
    assert values(run) == ["Braga"]
    assert run("delete", memory_id).stdout == f"erased  {memory_id}\n"
    assert values(run) == ["Lisbon"]
    assert run("delete", memory_id).exit_code == 1


@pytest.mark.parametrize(
    ("flags", "code", "left"),
    [
        ("--everything", 0, []),
        ("--session s1", 0, ["Porto"]),
        ("--agent a2", 0, ["Lisbon"]),
        ("--message m1 --message m2", 0, []),
        ("", 2, ["Lisbon", "Porto"]),
        ("--everything --session s1", 2, ["Lisbon", "Porto"]),
        ("--session s1 --session s2", 2, ["Lisbon", "Porto"]),
    ],
)
def test_forget_takes_one_selector(run, moved, flags, code, left):
    assert run("forget", *flags.split()).exit_code == code
    assert values(run, "--history") == left


@pytest.mark.parametrize("status", ["pending", "failed"])
def test_an_unfinished_change_is_a_failure(run, moved, monkeypatch, status):
    receipt = Receipt("ada", (MessageStatus("s1", status, "the disk is full"),))
    monkeypatch.setattr(Memory, "forget", lambda *_, **__: receipt)
    result = run("forget", "--session", "s1")
    assert (result.exit_code, result.stderr) == (1, f"Error: erasing s1: {status}: the disk is full\n")


def test_an_export_is_private_and_restores_repeatably(run, moved, tmp_path):
    out = tmp_path / "ada.jsonl"
    out.touch(0o644)
    run("export", "--out", str(out))
    assert out.stat().st_mode & 0o777 == 0o600
    assert run("restore", str(out), user="copy").stdout == "stored    2\n"
    assert run("restore", "-", stdin=run("export").stdout, user="copy").stdout == "stored    2\n"
    assert values(run, "--history", user="copy") == ["Lisbon", "Porto"]


def test_a_failed_export_keeps_the_old_file(run, moved, tmp_path, monkeypatch):
    def export(*_, **__):
        yield {"format": 1}
        raise UnavailableError("the store is gone")

    monkeypatch.setattr(Memory, "export", export)
    out = tmp_path / "ada.jsonl"
    out.write_text("old")
    assert run("export", "--out", str(out)).stderr == "Error: the store is gone\n"
    assert (out.read_text(), sorted(path.name for path in tmp_path.iterdir())) == ("old", ["ada.jsonl", "store"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{]", "not valid JSON (expecting a key in double quotes)"),
        ('{"role": "user"}', "not a record of `memstream export`; `memstream import` reads chat messages"),
        ('{"format": 1, "type": "ledger", "anchors": []}', "ledger.id: Field required; ledger.digest: Field required"),
    ],
)
def test_a_bad_record_stops_the_restore(run, moved, line, cause):
    result = run("restore", "-", stdin=f"{run('export').stdout}{line}\n", user="copy")
    assert (result.exit_code, result.stderr) == (1, f"Error: line 3: {cause}. Nothing was restored\n")
    assert values(run, user="copy") == []


def test_reembed_keeps_a_store_searchable(run, moved):
    assert run("reembed", user=None).stdout == "episodes  2\nembedder  Xenova/all-MiniLM-L6-v2\n"
    assert run("ask", "Where do I live?").stdout == "Porto\n"


def test_reembed_creates_no_store(run, store):
    assert run("reembed", user=None).stderr.startswith(f"Error: no store in {store};")
    assert not store.exists()
