import asyncio
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memstream import AsyncClient, Client, errors
from memstream.api.problems import problem
from tests.doubles import said, sources_of, statuses


@contextmanager
def proxy(server, *faults):
    """Meets each request with the next fault, then passes requests on. Yields its URL and the paths that it saw."""
    faults, seen, over = iter(faults), [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.append(self.path)
            body, fault = self.rfile.read(int(self.headers["content-length"])), next(faults, None)
            if fault == "stall":
                over.wait()
            elif isinstance(fault, tuple):
                self.reply(*fault)
            else:
                reply = server.http.post(self.path, content=body)
                if fault != "lose the reply":
                    self.reply(reply.status_code, reply.content[: 10 if fault == "cut" else None], len(reply.content))

        def reply(self, status, body, length=None):
            self.send_response(status)
            self.send_header("Content-Length", str(length or len(body)))
            self.send_header("Retry-After", "3")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as front:
        threading.Thread(target=front.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{front.server_port}", seen
        finally:
            over.set()
            front.shutdown()


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("memstream.client.sleep", taken.append)
    return taken


@pytest.mark.parametrize("message", ["I keep bees.", said(None, "I keep bees."), said("m1", "I keep bees.", None)])
def test_an_add_whose_reply_is_lost_is_stored_once(server, pauses, message):
    with proxy(server, "lose the reply", "cut") as (url, seen), Client(url) as client:
        receipt = client.add(message, user_id="ada")
        assert (statuses(receipt), seen) == (["stored"], ["/v1/messages"] * 3)
        assert [record["id"] for record in client.export(user_id="ada")] == [receipt.messages[0].id]


def test_a_delete_whose_reply_is_lost_succeeds_and_a_cut_export_is_fetched_again(server, pauses):
    server.post("messages", messages=[said("m1", "I keep bees."), said("m2", "I keep hens.")])
    first = server.post("memories").json()["items"][0]["id"]
    with proxy(server, "cut", None, "lose the reply") as (url, _), Client(url) as client:
        assert [record["id"] for record in client.export(user_id="ada")] == ["m1", "m2"]
        assert statuses(client.delete(first, user_id="ada")) == ["erased"]
        assert sources_of(client.memories(user_id="ada").items) == ["m2"]


def test_a_proxys_500_is_tried_again_but_not_the_servers_own(server, pauses):
    own = problem("internal", 500, "an internal error").body
    with proxy(server, (500, b"Internal Server Error"), (500, own)) as (url, seen), Client(url) as client:
        with pytest.raises(errors.UnavailableError, match="an internal error"):
            client.facts(user_id="ada")
        assert len(seen) == 2


def test_retries_are_counted_and_honour_retry_after(server, pauses):
    with proxy(server, *[(429, b"")] * 9) as (url, seen), Client(url, retries=2) as client:
        with pytest.raises(errors.RateLimitedError) as caught:
            client.facts(user_id="ada")
        assert (len(seen), [int(pause) for pause in pauses], caught.value.retry_after) == (3, [3, 3], 3)


@pytest.mark.parametrize(
    ("fault", "error", "cause"),
    [
        ("stall", errors.UnavailableError, "ReadTimeout"),
        ((502, b"<html>"), errors.UnavailableError, "answered 502 Bad Gateway"),
        ((200, b"<html>"), errors.UnavailableError, "is not memstream's"),
        ((401, b""), errors.AccessDeniedError, "answered 401"),
        ((413, b""), errors.LimitExceededError, "answered 413"),
    ],
)
@pytest.mark.parametrize("method", ["facts", "export"])
def test_whatever_is_in_between_raises_our_errors(server, method, fault, error, cause):
    options = {"retries": 0, "timeout": 0.05 if fault == "stall" else 60}
    with proxy(server, fault) as (url, _), Client(url, **options) as client, pytest.raises(error, match=cause):
        list(getattr(client, method)(user_id="ada"))


def test_the_servers_errors_keep_their_class_and_a_spent_quota_is_not_waited_for(start, pauses):
    server = start(messages_per_day=0, max_query_chars=5, clock=lambda: 0)
    with server.client(server.key(scopes=["read", "write"]), retries=4) as client:
        for error, call in [
            (errors.NotFoundError, lambda: client.get("none", user_id="ada")),
            (errors.InvalidInputError, lambda: client.search(" ", user_id="ada")),
            (errors.LimitExceededError, lambda: client.search("x" * 6, user_id="ada")),
            (errors.AccessDeniedError, lambda: client.forget(user_id="ada", everything=True)),
            (errors.RateLimitedError, lambda: client.add("I keep bees.", user_id="ada")),
        ]:
            with pytest.raises(errors.MemstreamError) as caught:
                call()
            assert caught.type is error
    assert pauses == []


def test_a_wait_that_runs_out_leaves_the_change_pending(server, embedder):
    embedder.writer_gate.clear()
    with server.client() as client:
        receipt = client.add("I keep bees.", user_id="ada", timeout=0.01)
        assert statuses(receipt) == ["pending"]
        with pytest.raises(errors.UnavailableError, match="not written yet: timed out"):
            client.flush(timeout=0.01)
        embedder.open()
        client.flush()
        assert statuses(client.status(receipt)) == ["stored"]
    with pytest.raises(errors.InvalidInputError, match="closed"):
        client.flush()


def test_the_async_client_has_the_same_methods_and_errors(server):
    async def use():
        async with AsyncClient(server.url, api_key=server.key()) as client:
            await asyncio.gather(*(client.add(said(f"m{n}", f"I rent locker {n}."), user_id="ada") for n in range(3)))
            assert statuses(await client.restore(client.export(user_id="ada"), user_id="copy")) == ["stored"] * 3
            with pytest.raises(errors.NotFoundError):
                await client.get("none", user_id="ada")
            return await client.search("locker", user_id="copy", top_k=9)

    assert sorted(sources_of(asyncio.run(use()))) == ["m0", "m1", "m2"]
