"""The public interface on the cluster, and its agreement with the embedded profile."""

import os
import subprocess
import sys

import pytest

from deploy.local.services import ROOT
from memstream import Memory
from memstream.bench import chat

TURNS = chat.turns(300, seed=3)


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("embedded"), tenant="acme") as memory:
        yield memory


def test_the_interface_suite_passes(cluster):
    env = os.environ | {"MEMSTREAM_TEST_URL": cluster.url, "MEMSTREAM_TEST_KEYS_FILE": str(cluster.keys_file)}
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "-m",
        "not own_settings",
        "tests/interface",
    ]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "skipped" not in done.stdout.splitlines()[-1]


def test_both_profiles_recall_the_same(cluster, embedded):
    for memory in (cluster.memory, embedded):
        memory.add(TURNS, user_id="sam")
        memory.flush()
    shared = total = 0
    for query in chat.queries(30):
        ours, theirs = (
            {
                source
                for hit in memory.search(query, user_id="sam", top_k=10, now=TURNS[-1]["timestamp"])
                for source in hit.sources
            }
            for memory in (cluster.memory, embedded)
        )
        shared, total = shared + len(ours & theirs), total + len(theirs)
    assert shared / total > 0.8


@pytest.mark.parametrize("from_cluster", [True, False])
def test_an_export_from_either_profile_restores_into_the_other(cluster, embedded, from_cluster):
    source, target = (cluster.memory, embedded) if from_cluster else (embedded, cluster.memory)
    user = f"mover-{from_cluster}"
    source.add(
        [*TURNS[:30], *({"role": "user", "content": f"I live in {city}."} for city in ("Lisbon", "Porto"))],
        user_id=user,
    )
    source.forget(message_ids=["t4"], user_id=user)
    exported = list(source.export(user_id=user))
    for _ in range(2):
        target.restore(exported, user_id=user)
    assert list(target.export(user_id=user)) == exported
    assert target.facts(user_id=user, history=True) == source.facts(user_id=user, history=True)
    assert target.ask("Where do I live?", user_id=user).text == "Porto"
