import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from memstream import Memory
from memstream.cli.main import main

LOG = (
    '{"role": "system", "content": "Be brief."}\n'
    '{"role": "user", "content": "I keep bees on the roof."}\n'
    '{"role": "user", "content": "My brother sails a catamaran."}\n'
)


def test_what_is_added_is_found(run):
    assert run("add", "I keep bees on the roof.", "--id", "m1", "--timestamp", "2026-03-10").stdout == "stored  m1\n"
    run("add", "--id", "m2", "--session", "s2", "--name", "Ada", stdin="My brother sails a catamaran.\n")

    found = json.loads(run("search", "bees", "--top-k", "1", "--json").stdout)
    assert list(found) == ["hits", "plan", "has_answer", "degraded"]
    assert [(hit["sources"], hit["said_at"]) for hit in found["hits"]] == [(["m1"], "2026-03-10T00:00:00Z")]
    assert json.loads(run("get", found["hits"][0]["id"], "--json").stdout)["sources"] == ["m1"]
    assert "Ada: My brother sails a catamaran." in run("context", "Who sails?").stdout.splitlines()
    page = json.loads(run("memories", "--session", "s2", "--json").stdout)
    assert [hit["sources"] for hit in page["items"]] == [["m2"]]
    assert run("memories", "--tenant", "other").stderr == "No memories found.\n"


def test_a_read_creates_no_store(run, store):
    result = run("search", "bees")
    assert result.exit_code == 1
    assert result.stderr == f"Error: no store in {store}; name one with --data, or start one with `memstream add`\n"
    assert not store.exists()


def test_a_conflict_is_a_failure(run):
    run("add", "I keep bees.", "--id", "m1")
    result = run("add", "I keep goats.", "--id", "m1")
    assert result.exit_code == 1
    assert result.stderr == "Error: message m1: conflict: another message has this id, and the first one stands\n"


def test_stored_text_cannot_steer_the_terminal(run):
    run("add", "I keep \x1b]0;bees\x07 here.", "--id", "a\nb")
    output = run("memories").stdout
    assert "\x1b" not in output
    assert output.endswith("sources: a\\nb\n")


def test_an_interrupt_is_quiet(run, monkeypatch):
    def interrupt(*arguments, **keywords):
        raise KeyboardInterrupt

    monkeypatch.setattr(Memory, "add", interrupt)
    result = run("add", "I keep bees.")
    assert (result.exit_code, result.output) == (130, "")


def test_help_loads_no_engine():
    code = (
        "import sys; from memstream.cli.main import main; main(['--help'], standalone_mode=False);"
        "print([name for name in ('numpy', 'pydantic') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1] == "[]"


@pytest.mark.parametrize("command", ["writer", "consolidator", "cluster"])
def test_a_cluster_command_names_the_extra_that_it_lacks(command):
    code = (
        f"import sys; sys.modules['confluent_kafka'] = None; from memstream.cli.main import main; main(['{command}'])"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), ".[cluster]" in done.stderr) == (1, 1, True)


def test_a_second_import_adds_nothing(run):
    for _ in range(2):
        summary = json.loads(run("import", "-", "--json", stdin=LOG).stdout)
        assert (summary["stored"], summary["skipped"]) == (2, {"system messages are not remembered": 1})
    page = json.loads(run("memories", "--json").stdout)
    assert [len(hit["sources"]) for hit in page["items"]] == [1, 1]


def test_a_dry_run_creates_no_store(run, store):
    assert run("import", "-", "--dry-run", stdin=LOG).stdout.startswith("messages  2\nstored    0 (dry run)\n")
    assert not store.exists()


def test_a_bad_record_stops_the_import_unless_skipped(run, store):
    log = LOG + '{"role": "user"}\n'
    assert run("import", "-", stdin=log).stderr == (
        "Error: line 4: a user message needs `content`. Nothing was imported: correct the file, or pass --skip-bad\n"
    )
    assert not store.exists()
    summary = json.loads(run("import", "-", "--skip-bad", "--json", stdin=log).stdout)
    assert (summary["stored"], summary["problems"]) == (2, ["line 4: a user message needs `content`"])


@pytest.mark.parametrize("content", ["", "[]", '{"messages": []}'])
def test_a_file_without_messages_fails(run, content):
    result = run("import", "-", stdin=content)
    assert (result.exit_code, result.stderr) == (1, "Error: no message was found in the file\n")


def test_the_demo_finds_each_answer():
    shown = json.loads(CliRunner().invoke(main, ["demo", "--json"]).stdout)
    for exchange, source in zip(shown["questions"], ["m29", "m5", "m15", "m19", "m41"], strict=True):
        assert source in exchange["sources"]
    assert {fact["value"]: fact["status"] for fact in shown["facts"]} == {"Lisbon": "superseded", "Porto": "current"}
    assert shown["answer"]["text"] == "Lisbon"


def test_bench_reports_its_workload():
    report = json.loads(CliRunner().invoke(main, ["bench", "--turns", "10", "--queries", "3", "--json"]).stdout)
    assert (report["turns"], report["queries"], report["large_turns"]) == (10, 3, 100)
