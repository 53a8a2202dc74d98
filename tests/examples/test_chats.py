"""The two chat examples, with their real clients, against an endpoint that replies from a script."""

import json

import pytest
import uvicorn
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from memstream import Memory
from memstream.api.server import server_config
from tests.serving import on_a_thread


class Endpoint:
    def __init__(self):
        self.replies, self.prompts, self.tools, self.variables = [], [], None, {}

    async def complete(self, request):
        body = await request.json()
        self.prompts.append(body["messages"])
        self.tools = body.get("tools")
        choice = {"index": 0, "message": {"role": "assistant"} | self.replies.pop(0), "finish_reason": "stop"}
        identity = {"id": f"reply-{len(self.prompts)}", "object": "chat.completion", "created": 0}
        return JSONResponse(identity | {"model": body["model"], "choices": [choice]})


@pytest.fixture
def endpoint():
    scripted = Endpoint()
    app = Starlette(routes=[Route("/v1/chat/completions", scripted.complete, methods=["POST"])])
    with on_a_thread(uvicorn.Server(server_config(app))) as url:
        scripted.variables = {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "unused"}
        yield scripted


def homes(memory):
    return [(fact.value, fact.status) for fact in memory.facts(user_id="ada", relation="location", history=True)]


def test_the_chat_loop_prompts_with_earlier_memory_and_keeps_both_sides(run, endpoint, tmp_path):
    with Memory(tmp_path) as memory:
        memory.add("I live in Lisbon.", user_id="ada")
    endpoint.replies = [{"content": "In Lisbon."}, {"content": "The Ribeira has good grilled sardines."}]
    arguments = ["--model", "scripted", "--user", "ada", "--data", tmp_path]
    done = run("openai_chat.py", *arguments, lines=["Where do I live?", "", "I moved to Porto."], **endpoint.variables)
    assert (done.returncode, done.stdout) == (0, "In Lisbon.\nThe Ribeira has good grilled sardines.\n"), done.stderr

    first, second = endpoint.prompts
    assert (first[0]["role"], "Lisbon" in first[0]["content"]) == ("system", True)
    assert [message["content"] for message in second[1:]] == ["Where do I live?", "In Lisbon.", "I moved to Porto."]
    with Memory(tmp_path) as memory:
        assert homes(memory) == [("Lisbon", "superseded"), ("Porto", "current")]
        assert any("sardines" in hit.text for hit in memory.memories(user_id="ada").items)


def test_the_agent_recalls_searches_only_its_own_user_and_remembers(run, endpoint, server):
    key = server.key()
    search = {"name": "search_memory", "arguments": json.dumps({"query": "What am I allergic to?"})}
    endpoint.replies = [
        {"content": None, "tool_calls": [{"id": "call-1", "type": "function", "function": search}]},
        {"content": "Try the sardines in Lisbon."},
        {"content": "Welcome to the north."},
    ]
    with server.client(key) as memory:
        memory.add(["I live in Lisbon.", "I'm allergic to peanuts."], user_id="ada")
        memory.add("I'm allergic to shellfish.", user_id="bob")
        arguments = ["--model", "scripted", "--user", "ada", "--url", server.url]
        lines = ["Where do I live?", "I moved to Porto."]
        done = run("langgraph_agent.py", *arguments, lines=lines, MEMSTREAM_API_KEY=key, **endpoint.variables)
        assert (done.returncode, done.stdout) == (0, "Try the sardines in Lisbon.\nWelcome to the north.\n"), (
            done.stderr
        )

        assert "Lisbon" in endpoint.prompts[0][0]["content"]
        assert [list(tool["function"]["parameters"]["properties"]) for tool in endpoint.tools] == [["query"]]
        found = endpoint.prompts[1][-1]
        assert (found["role"], "peanuts" in found["content"], "shellfish" in found["content"]) == ("tool", True, False)
        memory.flush()
        assert homes(memory) == [("Lisbon", "superseded"), ("Porto", "current")]
        assert any("sardines" in hit.text for hit in memory.memories(user_id="ada").items)
