import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from memstream import Memory
from memstream.backends.sqlite.database import FILE_NAME
from memstream.backends.sqlite.log import SqliteLog
from memstream.cli.main import main
from tests.doubles import turn
from tests.serving import new_key


@pytest.fixture
def store(tmp_path):
    with Memory(tmp_path / "store") as memory:
        memory.add("I keep bees.", user_id="ada")
    return tmp_path / "store"


def test_a_fresh_install_is_well_and_nothing_is_created(examine, tmp_path):
    found = examine()
    assert list(found) == ["settings", "embedder", "store", "keys"]
    assert all(line.startswith("ok") for line in found.values())
    assert not list(tmp_path.iterdir())


def test_a_person_gets_a_line_for_each_finding_and_its_fix(tmp_path):
    env = {"MEMSTREAM_CAPACTY": "5", "MEMSTREAM_TIMEOUT": "soon"}
    result = CliRunner().invoke(main, ["doctor", "--data", str(tmp_path)], env=env)
    assert result.exit_code == 1
    assert [line.split()[:2] for line in result.stdout.splitlines()] == [
        ["warning", "settings"],
        ["fix", "Rename"],
        ["failed", "settings"],
        ["fix", "Correct"],
    ]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"capacty": 5}, "warning: MEMSTREAM_CAPACTY is no setting, and is ignored. Rename it to MEMSTREAM_CAPACITY"),
        ({"zzz": 5}, "Remove it"),
        ({"capacity": "many"}, "failed: invalid setting: capacity"),
        ({"planner": "generative"}, "needs `planner_url` or `llm_url`"),
        ({"kafka_protocol": "SASL_SSL"}, "Set MEMSTREAM_KAFKA_USERNAME"),
        ({"kafka_username": "me"}, "Set MEMSTREAM_KAFKA_PROTOCOL=SASL_SSL"),
        ({"kafka_ca_file": __file__}, "Set MEMSTREAM_KAFKA_PROTOCOL=SSL"),
        ({"kafka_protocol": "SSL", "kafka_cert_file": __file__}, "Set MEMSTREAM_KAFKA_KEY_FILE"),
        ({"milvus_ca_file": __file__}, "Set MEMSTREAM_MILVUS_URI to an https"),
        ({"selector_model": "small"}, "Set MEMSTREAM_SELECTOR=generative"),
        ({"llm_url": "http://models.invalid/v1"}, "llm_url is set, and not used"),
    ],
)
def test_a_wrong_setting_is_named_with_its_fix(examine, settings, said):
    assert said in examine(**settings)["settings"]


def test_each_bad_file_is_named_and_the_other_checks_go_on(examine, tmp_path):
    (bad := tmp_path / "bad").write_text("][")
    found = examine(relations=bad, ranker=bad, keys_file=bad, embedder=tmp_path)
    assert [check for check, line in found.items() if line.startswith("failed")] == [
        "relations",
        "ranker",
        "embedder",
        "keys",
    ]
    assert found["store"].startswith("ok")


def test_a_keys_file_must_admit_someone(examine, store):
    assert "admits nobody. Make one" in examine(keys_file=store / "keys.json")["keys"]
    new_key(store / "keys.json", "acme")
    found = examine("--data", store)
    assert found["keys"].startswith("ok: 1 in")
    assert found["store"].startswith("ok") and "is sound" in found["store"]


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("UPDATE meta SET value = 'another' WHERE key = 'embedder'", "run `memstream reembed"),
        ("PRAGMA user_version = 99", "Upgrade memstream"),
    ],
)
def test_a_store_of_another_kind_fails(examine, store, statement, said):
    with closing(sqlite3.connect(store / FILE_NAME)) as sql, sql:
        sql.execute(statement)
    line = examine("--data", store)["store"]
    assert line.startswith("failed") and said in line


@pytest.mark.parametrize("page", [0, 2])
def test_a_damaged_store_fails(examine, store, page):
    with (store / FILE_NAME).open("r+b") as file:
        file.seek(page * 4096)
        file.write(b"\xff" * 4096)
    line = examine("--data", store)["store"]
    assert line.startswith("failed") and "from a backup" in line


def test_a_file_in_place_of_the_folder_fails(examine):
    assert "is not a folder" in examine("--data", f"{__file__}/store")["store"]


def test_a_backlog_is_reported_and_left_alone(examine, database, scope):
    log = SqliteLog(database, 10)
    log.append([turn(scope, f"m{number}", "I keep bees.") for number in range(3)])
    assert examine("--data", database.folder, max_pending=4)["store"].startswith("warning: 3 events wait")
    assert len(log.take()) == 3
