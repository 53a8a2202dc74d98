import json

import pytest
from click.testing import CliRunner

from memstream.bench.traffic import Latency, Outcome, errors, latencies
from memstream.cli.main import main
from tests.doubles import HashingEmbedder
from tests.serving import serving

NOW = "2026-06-01T00:00:00Z"
BENCH = ("bench", "--users", "3", "--history", "2", "--seconds", "0.2")


@pytest.fixture
def server(store):
    with serving(store, HashingEmbedder()) as running:
        yield running


def invoke(*arguments, stdin=None, **variables):
    env = {f"MEMSTREAM_{name.upper()}": value for name, value in variables.items()}
    return CliRunner().invoke(main, arguments, stdin, env, catch_exceptions=False)


def test_keys_are_created_listed_and_revoked(server, run):
    made = json.loads(run("keys", "create", "--tenant", "acme", "--scope", "read", "--json", user=None).stdout)
    assert server.post("facts", made["key"]).status_code == 200
    assert run("keys", "list", user=None).stdout.split() == [made["id"], "read", "acme"]
    assert [run("keys", "revoke", made["id"], user=None).exit_code for _ in range(2)] == [0, 1]
    assert server.post("facts", made["key"]).status_code == 401


def test_every_command_reaches_a_server(server):
    key = server.key()

    def remote(*arguments, stdin=None):
        result = invoke(*arguments, "--user", "ada", stdin=stdin, url=server.url, api_key=key)
        assert result.exit_code == 0, result.output
        return result.stdout

    assert remote("add", "I live in Lisbon.", "--id", "m1") == "stored  m1\n"
    remote("import", "-", stdin='{"id": "m2", "role": "user", "content": "The hive has a red roof."}')
    first, second = (hit["id"] for hit in json.loads(remote("memories", "--json"))["items"])
    remote("update", first, "I live in Faro.")
    assert "I live in Faro." in remote("get", first)
    remote("delete", second)
    exported = remote("export")
    remote("forget", "--everything")
    assert json.loads(remote("facts", "--json")) == []
    remote("restore", "-", stdin=exported)
    for route, field in [("search", "query"), ("context", "query"), ("ask", "question")]:
        printed = json.loads(remote(route, "Where do I live?", "--now", NOW, "--json"))
        assert printed == server.post(route, key, **{field: "Where do I live?", "now": NOW}).json()
        assert printed["hits"][0]["sources"] == ["m1"]
    assert list(printed) == ["hits", "plan", "has_answer", "degraded", "text", "abstained"]


def test_a_flag_wins_over_a_variable(server, tmp_path):
    missing, key = str(tmp_path / "missing"), server.key()
    flags = ("--url", server.url, "--api-key", key)
    assert invoke("facts", "--user", "ada", *flags, data=missing, api_key="old").exit_code == 0
    assert "no store in" in invoke("facts", "--user", "ada", "--data", missing, url=server.url, api_key=key).stderr
    assert invoke("facts", "--user", "ada", url=server.url, api_key="old").stderr == (
        "Error: the API key is unknown or revoked\n"
    )


def test_an_unclear_choice_of_store_is_refused(server, store):
    facts, url, data = ("facts", "--user", "ada"), server.url, str(store)
    for result, cause in [
        (invoke(*facts, "--url", url, "--data", data), "either --data or --url"),
        (invoke(*facts, url=url, data=data), "are both set"),
        (invoke(*facts, "--url", url, "--tenant", "acme"), "the key decides the tenant"),
        (invoke(*facts, "--api-key", "key"), "--api-key needs --url"),
        (invoke("bench", "--users", "3", url=url), "--users needs --url"),
        (invoke("bench", "--url", url, "--turns", "3"), "--turns does not go with --url"),
    ]:
        assert (result.exit_code, cause in result.stderr) == (2, True)


def test_bench_erases_its_own_users_and_no_other(server):
    key = server.key()
    server.post("messages", key, messages="I keep bees.")
    report = json.loads(invoke(*BENCH, "--url", server.url, "--json", api_key=key).stdout)
    assert (report["top"]["errors"], report["paced"]["errors"]) == ({}, {})
    assert report["paced"]["offered_per_second"] == report["top"]["per_second"] / 2
    users = ["ada", *(f"{report['user_prefix']}{n}" for n in range(3))]
    assert [len(server.post("memories", key, user_id=user).json()["items"]) for user in users] == [1, 0, 0, 0]


def test_bench_at_a_given_rate_sends_that_many_and_can_keep_its_users(server):
    report = json.loads(invoke(*BENCH, "--url", server.url, "--rate", "50", "--keep", "--json").stdout)
    assert report["top"] is None
    assert {kind: took["count"] for kind, took in report["paced"]["latency"].items()} == {"add": 2, "context": 8}
    assert server.post("memories", user_id=f"{report['user_prefix']}0").json()["items"][0]["sources"] == ["t0"]
    assert "  errors   none\n" in invoke(*BENCH, "--url", server.url, "--rate", "10").stdout


def test_bench_writes_nothing_with_a_key_that_cannot_erase(server):
    result = invoke(*BENCH, "--url", server.url, api_key=server.key(scopes=["read", "write"]))
    assert (result.exit_code, result.stderr) == (1, "Error: the API key lacks the scope `erase`\n")


def test_percentiles_are_by_nearest_rank_and_leave_out_errors():
    outcomes = [Outcome("add", n / 1000, None) for n in range(200, 0, -1)] + [Outcome("add", 9, "503")]
    assert (latencies(outcomes), errors(outcomes)) == ({"add": Latency(200, 100, 190, 198)}, {"503": 1})
