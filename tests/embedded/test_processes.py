import json
import random
import signal
import socket
from collections import Counter

import pytest

from memstream import Memory
from memstream.backends.sqlite.database import Database
from memstream.backends.sqlite.memory import SqliteMemory
from memstream.rows import Scope
from tests.doubles import DIMENSION, sources_of

pytestmark = pytest.mark.usefixtures("hashing")


def reports(child):
    return [json.loads(line) for line in child.stdout]


def written(folder):
    """Counts each message's rows, since the public listing would group a duplicate away."""
    with Memory(folder) as memory:
        memory.flush()
    database = Database(folder)
    rows = SqliteMemory(database, DIMENSION, 1 << 24).scan(Scope("default", "ada").key, "episode")
    database.close()
    return Counter(row.origin.message_id for row in rows)


def test_after_kill_9_every_accepted_message_is_there_once(spawn, tmp_path):
    chance, accepted = random.Random(9), []
    for run in range(6):
        if run % 2:
            child = spawn("feed", tmp_path, f"r{run}m", 100_000)
            accepted += [json.loads(child.stdout.readline()) for _ in range(chance.randint(1, 40))]
            child.kill()
        else:
            child = spawn("crash", tmp_path, f"r{run}m", chance.randint(10, 150))
        accepted += reports(child)
        assert child.wait() == -signal.SIGKILL
    found = written(tmp_path)
    assert set(accepted) - set(found) == set()
    assert set(found.values()) == {1}


def test_two_processes_create_and_share_one_folder(spawn, tmp_path):
    children = [spawn("feed", tmp_path, prefix, 40) for prefix in "ab"]
    assert [len(reports(child)) for child in children] == [40, 40]
    assert [child.wait() for child in children] == [0, 0]
    assert written(tmp_path) == {f"{prefix}{n}": 1 for prefix in "ab" for n in range(40)}


def test_an_open_memory_sees_what_another_process_wrote(spawn, tmp_path):
    with Memory(tmp_path) as memory:
        assert list(memory.search("locker", user_id="ada")) == []
        assert spawn("feed", tmp_path, "m", 1).wait() == 0
        assert sources_of(memory.search("locker", user_id="ada")) == ["m0"]


def test_a_full_disk_refuses_clearly_and_loses_nothing(spawn, tmp_path):
    [(refusal, readable, outcomes)] = reports(spawn("fill", tmp_path))
    assert "full" in refusal
    assert (readable, set(outcomes.values())) == (True, {"stored"})
    assert written(tmp_path) == dict.fromkeys(outcomes, 1)


def test_a_first_start_without_a_network_names_the_remedy(spawn, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        child = spawn(
            "start",
            tmp_path / "store",
            HF_HOME=str(tmp_path / "hub"),
            HF_HUB_CACHE=str(tmp_path / "hub"),
            HF_HUB_OFFLINE="1",
            HF_ENDPOINT=f"http://127.0.0.1:{closed.getsockname()[1]}",
            MEMSTREAM_EMBEDDER="",
        )
        [(kind, message, created)] = reports(child)
    assert (kind, created) == ("UnavailableError", False)
    assert "cannot download" in message
    assert "MEMSTREAM_EMBEDDER" in message
