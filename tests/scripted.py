"""A chat endpoint on loopback that says what a test tells it to, and misbehaves in the ways that real ones do."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ROLES = ("planner", "selector", "writer", "reader")


def status(code, **headers):
    return lambda handler: handler.send(code, b'{"error": {"message": "no"}}', headers)


def raw(body):
    return lambda handler: handler.send(200, body)


def hang(handler):
    handler.server.ended.wait()


def close(handler):
    handler.close_connection = True


def close_halfway(handler):
    handler.send(200, b'{"choices": [', {"Content-Length": "100"})
    handler.close_connection = True


def drip(handler):
    handler.send(200, b"", {"Content-Length": "100000"})
    while not handler.server.ended.wait(0.01):
        handler.wfile.write(b" ")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.case = self.body["messages"][-1]["content"]
        reply = self.server.next_reply(self)
        with suppress(OSError):
            if callable(reply):
                reply = reply(self)
            if reply is not None:
                content = reply if isinstance(reply, str) else json.dumps(reply)
                usage = {"prompt_tokens": 70, "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 50}}
                self.send(200, json.dumps({"choices": [{"message": {"content": content}}], "usage": usage}).encode())

    def send(self, code, body, headers=()):
        self.send_response(code)
        for name, value in ({"Content-Length": str(len(body))} | dict(headers)).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Scripted(ThreadingHTTPServer):
    """A reply is a text, an object to send as JSON, or a function of the handler, which may return one of those."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.ended = threading.Event()
        self.requests = []
        self._scripts = {}
        self._lock = threading.Lock()

    def script(self, role, *replies):
        """The last reply is repeated."""
        self._scripts[role] = list(replies)

    def next_reply(self, handler):
        role = handler.body["response_format"]["json_schema"]["name"]
        with self._lock:
            self.requests.append({"role": role, "path": handler.path, "headers": handler.headers, "body": handler.body})
            script = self._scripts.get(role, [status(404)])
            return script.pop(0) if len(script) > 1 else script[0]

    def prompts(self, role):
        return [request["body"]["messages"] for request in self.requests if request["role"] == role]

    def settings(self, *roles, **more):
        return {"llm_url": self.url, "llm_model": "scripted", **dict.fromkeys(roles, "generative"), **more}

    def handle_error(self, *_):
        """A client that has given up resets its connection."""


@contextmanager
def scripted():
    with Scripted() as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.ended.set()
            server.shutdown()
            thread.join()
