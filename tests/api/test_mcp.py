"""The official MCP client against `memstream mcp`."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager

import httpx
import httpx2
import pytest
import uvicorn
from click.testing import CliRunner
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from memstream import Memory
from memstream.api.keys import Keyring
from memstream.api.mcp.gates import RelayGate, StoreGate
from memstream.api.mcp.http import create_app
from memstream.api.mcp.server import ToolServer
from memstream.api.mcp.tools import Tools
from memstream.api.server import server_config
from memstream.cli.main import main
from tests.serving import new_key, on_a_thread, until

COMMAND = ["-m", "memstream", "mcp", "--user", "ada"]
TOOLS = ["remember", "search", "context", "facts", "forget"]


@asynccontextmanager
async def over_http(url, key=None, **options):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, verify=False, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        yield client


def call(connection, tool, **arguments):
    async def once():
        async with connection as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(once())


def refusal(result):
    assert result.is_error
    return result.content[0].text


async def use_every_tool(connection):
    """Leaves one memory: that of the cello."""
    async with connection as client:

        async def use(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content
            assert json.loads(result.content[0].text) == result.structured_content
            return result.structured_content

        async def homes(**arguments):
            found = await use("facts", relation="location", **arguments)
            return [(fact["value"], fact["status"]) for fact in found["facts"]]

        assert [tool.name for tool in (await client.list_tools()).tools] == TOOLS
        await use("remember", text="I live in Lisbon.", session_id="s1")
        [move] = (await use("remember", text="I moved to Porto."))["messages"]
        assert move["status"] == "stored"
        await use("remember", text="I play the cello. Olá, 世界!")
        await use("remember", text="I keep bees.")
        assert await homes(history=True) == [("Lisbon", "superseded"), ("Porto", "current")]

        context = await use("context", query="Where do I live?", max_tokens=80)
        assert "Porto" in context["text"]
        assert move["id"] in context["sources"]
        assert 0 < context["tokens"] <= 80

        await use("forget", message_ids=[move["id"]])
        assert await homes() == [("Lisbon", "current")]
        await use("forget", session_id="s1")
        assert await homes(history=True) == []

        hits = (await use("search", query="I keep bees.", top_k=3))["hits"]
        bees = next(hit for hit in hits if hit["kind"] == "episode" and "bees" in hit["text"])
        assert (await use("forget", id=bees["id"]))["messages"][0]["status"] == "erased"


def assert_only_ada_has_the_cello(memory):
    assert [hit.text for hit in memory.memories(user_id="ada").items] == ["user: I play the cello. Olá, 世界!"]
    assert memory.memories(user_id="bob").items == []


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_every_tool_over_stdio(tmp_path, server, mode, monkeypatch):
    """The newest protocol on a folder, and the older handshake on a server."""
    key = server.key()
    store = ["--data", str(tmp_path / "own")] if mode == "auto" else ["--url", server.url]
    monkeypatch.setenv("MEMSTREAM_API_KEY", key)
    process = StdioServerParameters(command=sys.executable, args=COMMAND + store, env=dict(os.environ))
    with (tmp_path / "log").open("w") as log:
        asyncio.run(use_every_tool(Client(stdio_client(process, log), mode=mode)))
    assert "cello" not in (tmp_path / "log").read_text()
    with Memory(tmp_path / "own") if mode == "auto" else server.client(key) as memory:
        assert_only_ada_has_the_cello(memory)


def test_ctrl_c_ends_a_server_that_waits_on_stdio(server):
    command = [sys.executable, *COMMAND, "--url", server.url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["id"] == 1
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT


def test_every_tool_over_http_on_a_folder_and_sigterm_ends_it(tmp_path):
    key, log = new_key(tmp_path / "keys.json", "acme"), tmp_path / "log"
    command = [sys.executable, *COMMAND, "--transport", "http", "--port", "0", "--data", tmp_path, "--tenant", "acme"]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            until(lambda: log.read_text().endswith("\n") or process.poll() is not None)
            asyncio.run(use_every_tool(over_http(json.loads(log.read_text().splitlines()[0])["url"], key)))
            process.send_signal(signal.SIGTERM)
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert [word for word in ("cello", '"ada"', key) if word in log.read_text()] == []
    with Memory(tmp_path, tenant="acme") as memory:
        assert_only_ada_has_the_cello(memory)


@contextmanager
def listening(memory, gate):
    with memory, on_a_thread(uvicorn.Server(server_config(create_app(Tools(memory, "ada"), gate)))) as url:
        yield f"{url}/mcp"


def status_of(url, **headers):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    headers |= {"Accept": "application/json, text/event-stream"}
    return httpx.post(url, json=ping, headers=headers, verify=False, trust_env=False).status_code


def test_every_tool_over_http_on_a_server_which_admits_only_its_own_key(server):
    key = server.key()
    memory = server.client(key)
    with listening(memory, RelayGate(key)) as url:
        asyncio.run(use_every_tool(over_http(url, key, mode="legacy")))
        assert_only_ada_has_the_cello(memory)
        assert (status_of(url), status_of(url, Authorization=f"Bearer {server.key()}")) == (401, 401)


def test_a_key_of_the_store_works_for_its_tenant_and_within_its_scopes(server):
    reader = server.key(scopes=["read"])
    with listening(server.client(server.key()), StoreGate(server.service.keyring, "acme")) as url:
        assert call(over_http(url, reader), "facts").structured_content == {"facts": []}
        assert "scope `write`" in refusal(call(over_http(url, reader), "remember", text="I keep bees."))
        assert "scope `erase`" in refusal(call(over_http(url, reader), "forget", everything=True))
        assert (status_of(url), status_of(url, Authorization=f"Bearer {server.key('globex')}")) == (401, 403)


def test_without_keys_a_web_page_is_refused(server, tmp_path):
    with listening(server.client(), StoreGate(Keyring(tmp_path / "none.json"), "default")) as url:
        assert status_of(url) == 200
        assert status_of(url, Origin="https://example.com") == status_of(url, Host="example.com") == 403


@pytest.fixture
def in_process(server):
    with server.client() as memory:
        memory.add("I live in Oslo.", user_id="bob")
        memory.add("I live in Porto.", user_id="ada")
        yield lambda: Client(ToolServer(Tools(memory, "ada")))


def test_no_tool_takes_a_user_and_the_hints_say_which_one_erases(in_process):
    async def listed():
        async with in_process() as client:
            return (await client.list_tools()).tools

    tools = asyncio.run(listed())
    assert [name for tool in tools for name in tool.input_schema["properties"] if "user" in name] == []
    assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["forget"]
    assert [tool.name for tool in tools if tool.annotations.read_only_hint] == ["search", "context", "facts"]


def test_a_bad_call_names_its_cause_and_changes_nothing(in_process):
    for tool, arguments, cause in [
        ("facts", {"user_id": "bob"}, "does not take user_id"),
        ("forget", {"everything": True, "user_id": "bob"}, "does not take user_id"),
        ("forget", {}, "exactly one"),
        ("forget", {"everything": True, "session_id": "s1"}, "exactly one"),
        ("forget", {"everything": "no"}, "boolean"),
        ("forget", {"id": "nothing"}, "no memory with that id"),
        ("search", {"query": " "}, "query: it is empty"),
        ("search", {"query": "home", "top_k": 0}, "top_k"),
        ("context", {"query": "home", "timezone": "Mars"}, "IANA"),
        ("facts", {"as_of": "soon"}, "ISO 8601"),
        ("remember", {}, "text"),
    ]:
        assert cause in refusal(call(in_process(), tool, **arguments))
    assert [fact["value"] for fact in call(in_process(), "facts").structured_content["facts"]] == ["Porto"]


def test_forgetting_everything_leaves_other_users(in_process, server):
    assert not call(in_process(), "forget", everything=True).is_error
    assert [len(server.post("facts", user_id=user).json()["facts"]) for user in ("ada", "bob")] == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--user", "ada", "--port", "9"], "need --transport http"),
        (["--user", ""], "user_id"),
        (["--user", "ada", "--transport", "http", "--host", "0.0.0.0"], "memstream keys create"),
    ],
)
def test_a_bad_command_line_is_refused_before_a_store_is_made(tmp_path, arguments, cause):
    result = CliRunner().invoke(main, ["mcp", "--data", str(tmp_path / "store"), *arguments])
    assert (result.exit_code != 0, cause in result.output) == (True, True)
    assert not (tmp_path / "store").exists()


def test_without_the_extra_the_command_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    result = CliRunner().invoke(main, ["mcp", "--user", "ada"])
    assert (result.exit_code, 'pip install ".[mcp]"' in result.output) == (1, True)
