"""`memstream serve` as a process of its own."""

import http.client
import itertools
import json
import logging
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import pytest

from memstream import Client, Memory, UnavailableError
from memstream.logs import JsonFormatter
from tests.doubles import said, sources_of
from tests.serving import new_key, until


@pytest.fixture
def served(tmp_path):
    """The process, its URL, a key, and the file of its log."""
    key, log = new_key(tmp_path / "keys.json", "default"), tmp_path / "log"
    command = [sys.executable, "-m", "memstream", "serve", "--port", "0", "--data", tmp_path]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            until(lambda: log.read_text().endswith("\n") or process.poll() is not None)
            yield process, json.loads(log.read_text().splitlines()[0])["url"], key, log
        finally:
            process.kill()


def is_listening(url):
    try:
        return httpx.get(f"{url}/healthz", verify=False).is_success
    except httpx.TransportError:
        return False


def test_sigterm_answers_what_has_begun_and_the_log_is_json_without_text_or_users(served, tmp_path):
    process, url, key, log = served
    body = json.dumps({"user_id": "secret-user", "messages": [said("m1", "I keep secret bees.")]}).encode()
    headers = {"Authorization": f"Bearer {key}", "Content-Length": len(body), "X-Request-Id": "trace-1"}
    with closing(http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)) as connection:
        until(lambda: is_listening(url))
        connection.request("POST", "/v1/messages?user=secret-user", body[:10], headers)
        assert httpx.post(f"{url}/secret-path", verify=False).status_code == 404
        process.send_signal(signal.SIGTERM)
        until(lambda: not is_listening(url))
        connection.send(body[10:])
        assert connection.getresponse().status in (200, 202)
    assert process.wait(60) == 0

    entries = [json.loads(line) for line in log.read_text().splitlines()]
    assert [entry["message"] for entry in entries] == ["listening", "request", "request", "stopped"]
    assert [entries[2][name] for name in ("request_id", "route", "tenant")] == ["trace-1", "/v1/messages", "default"]
    assert "secret" not in log.read_text()
    assert key not in log.read_text()
    with Memory(tmp_path) as memory:
        assert sources_of(memory.memories(user_id="secret-user").items) == ["m1"]


def test_a_logged_exception_gives_its_type_and_not_its_message():
    error = KeyError("My PIN is 4417.")
    record = logging.makeLogRecord({"exc_info": (KeyError, error, None)})
    line = JsonFormatter().format(record)
    assert (json.loads(line)["error"], "PIN" in line) == ("KeyError", False)


def test_kill_9_under_mixed_load_loses_no_accepted_message(served, tmp_path):
    process, url, key, _ = served
    accepted = []

    def chat(user):
        with Client(url, api_key=key, retries=0) as client, suppress(UnavailableError):
            for turn in itertools.count():
                batch = [said(f"m{turn}-{n}", f"I rent locker {turn} in row {n}.") for n in range(3)]
                client.add(batch, user_id=user, wait=False)
                accepted.extend((user, message["id"]) for message in batch)
                client.context("Which locker do I rent?", user_id=user)

    users = [f"user-{n}" for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        chats = pool.map(chat, users)
        try:
            until(lambda: len(accepted) >= 150)
        finally:
            process.kill()
        list(chats)
    assert process.wait(60) == -signal.SIGKILL
    with Memory(tmp_path) as memory:
        memory.flush()
        kept = [
            (user, source) for user in users for source in sources_of(memory.memories(user_id=user, limit=9999).items)
        ]
    assert set(accepted) - set(kept) == set()
    assert len(kept) == len(set(kept))
