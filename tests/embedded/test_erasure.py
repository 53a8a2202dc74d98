"""Erased text leaves the files. Run as a module, this file is also the tests' other process."""

import itertools
import os
import random
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import memstream.embedded
from memstream import Memory, Settings
from memstream.backends.sqlite import vault
from memstream.backends.sqlite.database import Database
from tests.doubles import HashingEmbedder, said, sources_of, statuses

pytestmark = pytest.mark.usefixtures("hashing")

# Another process reads the files, since closing one here would drop this process's SQLite locks on it.
READ_FILES = (
    "import pathlib, sys; [sys.stdout.buffer.write(f.read_bytes()) for f in pathlib.Path(sys.argv[1]).iterdir()]"
)


def marks_in(folder):
    """Every word of the form zq...qz in the folder's bytes."""
    held = subprocess.run([sys.executable, "-IS", "-c", READ_FILES, folder], capture_output=True, check=True).stdout
    return {mark.decode() for mark in re.findall(rb"zq([a-z0-9]{1,12}?)qz", held.lower())}


def add_secret(memory, **options):
    message = said("zqidqz", "I live in Zqtextqz.", name="Zqnameqz")
    memory.add([message], user_id="zquserqz", session_id="s", agent_id="a", metadata={"k": "zqmetaqz"}, **options)


@contextmanager
def other_process(*arguments):
    command = [sys.executable, "-m", "tests.embedded.test_erasure", *map(str, arguments)]
    root = __file__.rpartition("tests")[0]
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        yield child


def test_no_erasure_leaves_bytes_while_two_processes_hold_the_store(tmp_path):
    user = {"user_id": "zquserqz"}
    erasures = [
        lambda: memory.forget(**user, everything=True),
        lambda: memory.forget(**user, session_id="s"),
        lambda: memory.forget(**user, agent_id="a"),
        lambda: memory.forget(**user, message_ids=["zqidqz"]),
        lambda: memory.delete(memory.memories(**user).items[0].id, **user),
    ]
    with Memory(tmp_path) as memory, other_process("hold", tmp_path) as child:
        assert child.stdout.readline() == b"open\n"
        memory.add("I keep zqkeptqz.", user_id="ben")
        for erase in erasures:
            add_secret(memory)
            assert marks_in(tmp_path) >= {"text", "name", "meta"}
            assert statuses(erase()) == ["erased"]
            assert marks_in(tmp_path) - {"user", "id"} == {"kept"}


@pytest.mark.parametrize("kind", ["episode", "fact"])
def test_an_update_leaves_no_old_text(tmp_path, kind):
    with Memory(tmp_path) as memory:
        memory.add("I live in Zqoldqz.", user_id="ada")
        [hit] = memory.memories(user_id="ada", filters={"kinds": [kind]}).items
        memory.update(hit.id, "I live in Zqnewqz.", user_id="ada")
        assert marks_in(tmp_path) == {"new"}


def test_an_erased_question_leaves_its_answer_and_the_files(tmp_path):
    with Memory(tmp_path) as memory:
        memory.add([said("q", "Do you live in Zqtownqz?", role="assistant"), said("a", "Yes.")], user_id="ada")
        memory.forget(user_id="ada", message_ids=["q"])
        assert (marks_in(tmp_path), sources_of(memory.memories(user_id="ada").items)) == (set(), ["a"])


def test_erasure_holds_against_writes_in_flight(tmp_path):
    def chat(user):
        for n in range(25):
            memory.add(f"I rent zq{user}qz number {n}.", user_id=user, wait=False)
        if user.startswith("gone"):
            memory.forget(user_id=user, everything=True)
            assert user not in marks_in(tmp_path)

    with Memory(tmp_path) as memory, ThreadPoolExecutor(4) as threads:
        list(threads.map(chat, ["gone1", "kept1", "gone2", "kept2"]))
        memory.flush()
        assert marks_in(tmp_path) == {"kept1", "kept2"}
        assert len(memory.memories(user_id="kept1").items) == 25


@pytest.mark.parametrize("moment", ["wipe", "scrub"])
def test_an_erasure_that_kill_9_cut_short_ends_at_the_next_start(tmp_path, moment):
    with other_process("die", tmp_path, moment) as child:
        assert child.wait() == -signal.SIGKILL
    assert "text" in marks_in(tmp_path)
    with Memory(tmp_path) as memory:
        memory.flush()
        assert (marks_in(tmp_path) - {"user"}, memory.memories(user_id="zquserqz").items) == (set(), [])


def test_churn_among_many_users_leaves_no_copy_of_an_erased_row(tmp_path):
    chance, numbers = random.Random(3), itertools.count()
    live = {(f"u{user}", f"s{chat}"): set() for user in range(12) for chat in range(2)}
    erased = set()
    with Memory(tmp_path, settings=Settings(capacity=25)) as memory:
        for _ in range(6):
            for _ in range(80):
                (user, chat), mark = chance.choice(list(live)), str(next(numbers))
                text = f"Box zq{mark}qz holds{' wax' * chance.choice([1, 5, 30])}."
                metadata = {"note": f"zq{mark}qz " * chance.choice([1, 20, 300])}
                memory.add(text, user_id=user, session_id=chat, metadata=metadata, wait=False)
                live[user, chat].add(mark)
            for user, chat in chance.sample(list(live), 6):
                memory.forget(user_id=user, session_id=chat)
                erased |= live[user, chat]
                live[user, chat] = set()
            assert marks_in(tmp_path) & erased == set()
        memory.flush()
        for user in {user for user, _ in live}:
            memory.forget(user_id=user, everything=True)
        assert marks_in(tmp_path) == set()


def hold(folder):
    with Memory(folder) as memory:
        memory.search("anything", user_id="zquserqz")
        os.write(1, b"open\n")
        sys.stdin.read()


def die(folder, moment):
    """Inside the erasure's transaction, or between its commit and the emptying of the write-ahead file."""
    memory = Memory(folder)
    add_secret(memory)
    memory.flush()
    setattr(vault if moment == "wipe" else Database, moment, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
    memory.forget(user_id="zquserqz", everything=True)


if __name__ == "__main__":
    memstream.embedded.load_embedder = lambda settings: HashingEmbedder()
    {"hold": hold, "die": die}[sys.argv[1]](*sys.argv[2:])
