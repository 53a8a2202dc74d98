"""Every release must read these files whole. Never write them again: a new format gets files of its own.

The store has the hashing embedder's vectors, two users, a deleted message (m3) and one still in the log (m4).
The export is of its user "ada", before m4.
"""

import gzip
import json
from pathlib import Path

import pytest

from memstream import Memory
from memstream.rows import Scope, anchor, digest, entry_id
from tests.doubles import HashingEmbedder, said, sources_of, statuses

HERE = Path(__file__).parent
RECORDS = [json.loads(line) for line in (HERE / "export-1.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.fixture(params=["store", "export"])
def memory(request, tmp_path, monkeypatch):
    monkeypatch.setattr("memstream.embedded.load_embedder", lambda settings: HashingEmbedder())
    if request.param == "store":
        (tmp_path / "memstream.db").write_bytes(gzip.decompress((HERE / "store-1.db.gz").read_bytes()))
    with Memory(tmp_path) as opened:
        if request.param == "export":
            opened.restore(RECORDS, user_id="ada")
            opened.add([said("m4", "My locker number is 214.", "2026-03-10T10:00:00+00:00")], user_id="ada")
            opened.add([said("m1", "I keep bees.", name="Ben")], user_id="ben")
        opened.flush()
        yield opened


def test_all_of_it_is_there(memory):
    hits = memory.memories(user_id="ada").items
    assert [hit.text for hit in hits] == [
        "user: I live in Lisbon. [superseded: Lisbon]",
        "user: I moved to Porto yesterday (9 February 2026).",
        "assistant: Where do you work?",
        'user: (asked "Where do you work?") At Globex.',
        "user: My locker number is 214.",
    ]
    assert (hits[0].session_id, hits[0].metadata, hits[2].agent_id) == ("s1", {"via": "芒"}, "bot")
    assert [(fact.relation, fact.value, fact.status) for fact in memory.facts(user_id="ada", history=True)] == [
        ("employer", "Globex", "current"),
        ("location", "Lisbon", "superseded"),
        ("location", "Porto", "current"),
        ("locker number", "214", "current"),
    ]
    assert sources_of(memory.search("Globex", user_id="ada"))[0] == "a"
    assert [hit.text for hit in memory.memories(user_id="ben").items] == ["Ben: I keep bees."]
    assert list(memory.export(user_id="ada"))[:5] == RECORDS


def test_its_ledger_and_anchors_still_work(memory):
    again = [said("m1", "I live in Lisbon."), said("m2", "Other words."), said("m3", "The hive has a red roof.")]
    assert statuses(memory.add(again, user_id="ada")) == ["stored", "conflict", "stored"]
    memory.forget(user_id="ada", session_id="s1")
    memory.forget(user_id="ada", message_ids=["q", "m4"])
    assert [hit.text for hit in memory.memories(user_id="ada").items] == ["user: At Globex."]


def test_the_hashes_never_change():
    assert digest("é", 1, None) == "3a20bbd02867cbb60d1f74f519e83a2f"
    assert Scope("acme", "ada").key == "6fc5e7f20cfa643ed49c843a76e4686e"
    assert anchor("message", "m1") == "44f8f39c3fa66eea0e1a1bae6c664424"
    assert entry_id("m1") == "ad43b65106ac772689a124b9601f9ef4"
