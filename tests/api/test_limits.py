import asyncio
import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from starlette.requests import ClientDisconnect, Request

from memstream import RateLimitedError, Settings, calls
from memstream.api.admission import Allowances

NOON = 20_000 * 86_400 + 43_200


class Clock:
    now = float(NOON)

    def __call__(self):
        return self.now


def refusal(reply):
    return reply.status_code, reply.headers.get("retry-after"), reply.json().get("detail")


def test_a_tenant_past_its_request_rate_waits_and_no_other_does(start):
    server = start(clock=(clock := Clock()), tenant_limits={"slow": {"requests_per_second": 0.25}})
    slow, other = server.key("slow"), server.key("other")
    assert server.post("facts", slow).status_code == 200
    assert refusal(server.post("facts", slow)) == (429, "4", "the tenant is past its rate requests_per_second of 0.25")
    assert [server.post("facts", other).status_code for _ in range(3)] == [200] * 3
    clock.now += 4
    assert server.post("facts", slow).status_code == 200


def test_a_large_add_is_paid_off_before_the_next(start):
    server = start(clock=(clock := Clock()), messages_per_second=1)
    assert server.post("messages", messages=["I keep bees."] * 6).status_code == 200
    assert refusal(server.post("messages", messages="x"))[:2] == (429, "5")
    clock.now += 5
    assert server.post("messages", messages="x").status_code == 200


def test_the_quota_counts_accepted_messages_until_midnight_and_never_stops_an_erasure(start):
    server = start(clock=(clock := Clock()), messages_per_day=2, max_message_chars=20)
    assert server.post("messages", messages=["x" * 21] * 2).status_code == 413
    assert server.post("messages", messages=["I keep bees.", "I keep hens."]).status_code == 200
    detail = "the tenant would pass its quota messages_per_day of 2"
    assert refusal(server.post("messages", messages="x")) == (429, "43200", detail)
    assert server.post("forget", everything=True).status_code == 200
    clock.now += 43_200
    assert server.post("messages", messages="x").status_code == 200


def test_the_days_use_outlives_a_restart(tmp_path):
    before = Allowances(Settings(messages_per_day=2), tmp_path / "quota.json", Clock())
    before.take_messages("acme", 2)
    before.save()
    with pytest.raises(RateLimitedError, match="messages_per_day"):
        Allowances(Settings(messages_per_day=2), tmp_path / "quota.json", Clock()).take_messages("acme", 1)


def test_overload_is_refused_at_once_and_one_tenant_cannot_take_every_place(start, embedder):
    server = start(max_queries_in_flight=4, query_threads=4)
    busy, quiet = server.key("busy"), server.key("quiet")
    refused = (503, "1", "the server has no room under its limit max_queries_in_flight of 4")
    embedder.gate.clear()
    with ThreadPoolExecutor(4) as pool:

        def hold(key):
            held = pool.submit(server.post, "search", key, query="bees")
            assert embedder.entered.acquire(timeout=60)
            return held

        try:
            held = [hold(busy) for _ in range(3)]
            assert refusal(server.post("facts", busy)) == refused
            held.append(hold(quiet))
            assert refusal(server.post("facts", quiet)) == refused
            assert server.post("messages", busy, messages="I keep bees.").status_code == 200
            assert server.http.get("/healthz").status_code == 200
        finally:
            embedder.open()
    assert [item.result().status_code for item in held] == [200] * 4
    assert server.post("facts", busy).status_code == 200


def test_a_full_log_refuses_messages_but_not_erasures(start, embedder):
    server = start(max_pending=2)
    embedder.writer_gate.clear()
    assert server.post("messages", messages=["I keep bees.", "I keep hens."], wait=False).status_code == 202
    detail = "2 events wait to be written, and max_pending is 2"
    assert refusal(server.post("messages", messages="I keep goats.")) == (503, "1", detail)
    assert server.post("forget", everything=True, wait=False).status_code == 202


@pytest.mark.parametrize(
    ("header", "value", "sent"),
    [("Content-Length", "101", b""), ("Transfer-Encoding", "chunked", (b"33\r\n" + b"{" * 51 + b"\r\n") * 2)],
    ids=["declared", "chunked"],
)
def test_a_large_body_is_refused_before_it_ends(start, header, value, sent):
    server = start(max_body_bytes=100)
    with closing(http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60)) as connection:
        connection.putrequest("POST", "/v1/messages")
        connection.putheader(header, value)
        connection.endheaders(sent)
        reply = connection.getresponse()
        detail = json.load(reply)["detail"]
    assert (reply.status, detail) == (413, "the body is past the limit max_body_bytes of 100")
    assert server.http.post("/v1/facts", content='{"user_id": "ada"}'.ljust(100)).status_code == 200


def test_an_export_that_is_hung_up_on_gives_its_place_back(start):
    server = start(max_bulk_in_flight=1)
    scope = {"type": "http", "headers": [], "asgi": {"spec_version": "2.4"}}

    async def receive():
        return {"type": "http.request", "body": b'{"user_id": "ada"}'}

    async def send(message):
        raise OSError

    async def hang_up():
        reply = await server.service.serve(calls.EXPORT, Request(scope, receive))
        with suppress(ClientDisconnect):
            await reply(scope, receive, send)
        return reply

    abandoned = asyncio.run(hang_up())
    assert (abandoned.status_code, server.post("export").status_code) == (200, 200)
