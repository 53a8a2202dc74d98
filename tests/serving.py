"""A real server on loopback, on a thread of the tests' process."""

import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

import httpx

from memstream import Client, Settings
from memstream.api import keys
from memstream.api.server import Server, listen, url_of
from memstream.api.service import Service
from memstream.embedded import Embedded


def new_key(path, tenant, scopes=keys.PERMISSIONS):
    return keys.create_key(path, tenant, scopes, datetime.now(UTC))[0]


def until(condition, seconds=60):
    """Waits for a state that must come. The bound only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


@dataclass
class Running:
    url: str
    service: Service
    http: httpx.Client

    def key(self, tenant="acme", scopes=keys.PERMISSIONS):
        return new_key(self.service.keyring.path, tenant, scopes)

    def client(self, key=None, **options):
        return Client(self.url, api_key=key, **{"retries": 0} | options)

    def post(self, route, key=None, **body):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return self.http.post(f"/v1/{route}", json={"user_id": "ada"} | body, headers=headers)


@contextmanager
def serving(folder, embedder=None, clock=time.time, **settings):
    """It has no keys until one is made."""
    profile = Embedded(folder, Settings(**settings), embedder)
    service = Service(profile, keys.Keyring(folder / keys.FILE_NAME), folder / "quota.json", clock)
    with (
        on_a_thread(Server(service)) as url,
        httpx.Client(base_url=url, timeout=60, verify=False, trust_env=False) as http,
    ):
        yield Running(url, service, http)


@contextmanager
def on_a_thread(server):
    """Runs a uvicorn server on a free port, and yields its URL."""
    listener = listen("127.0.0.1", 0)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    until(lambda: server.started)
    try:
        yield url_of(listener)
    finally:
        server.should_exit = True
        thread.join()
