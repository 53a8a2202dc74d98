"""A cluster of real processes under a name of its own, and ways to look into it."""

import os
import time
import uuid
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from deploy.local.pipeline import Pipeline
from memstream import Client, Settings, UnavailableError
from memstream.backends.milvus import layout
from memstream.cluster.stores import Stores
from memstream.models.embedder import load_embedder
from tests.serving import new_key, until

# It overrides the tests that would save the time of starting Ray.
QUICK_API = os.environ.get("MEMSTREAM_TEST_API", "plain")
PATIENCE = 240


@cache
def embedder():
    return load_embedder(Settings())


def settings_of(env, **changes):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in env.items():
            patch.setenv(name, value)
        return Settings(**changes)


def insist(call):
    """As a platform would: a call that meets an outage is made again."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return call()
        except UnavailableError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def new_name():
    return f"test_{uuid.uuid4().hex[:10]}"


def remove(stores):
    broker, server = stores.broker, stores.memory.server
    names = broker.names
    for future in broker.admin.delete_topics([names.turns, names.episodes, names.dead_letters]).values():
        future.exception()
    for collection in stores.collections:
        server.drop(collection)


@contextmanager
def opened(backing, identity="test", **settings):
    """Topics and collections, without any process."""
    with Stores(
        settings_of(backing.env, **{"cluster_name": new_name(), "kafka_partitions": 4} | settings), identity
    ) as stores:
        stores.initialise()
        yield stores
        remove(stores)


class Running:
    def __init__(self, pipeline, stack, api, scaling):
        self.pipeline = pipeline
        self.writer = pipeline.start_worker("writer")
        if settings_of(pipeline.env).consolidation:
            self.consolidator = pipeline.start_worker("consolidator")
        self.api = pipeline.start_api(api, scaling=scaling)
        self.url = f"http://127.0.0.1:{self.api.port}"
        self.keys_file = Path(pipeline.env["MEMSTREAM_KEYS_FILE"])
        self.stores = stack.enter_context(Stores(settings_of(pipeline.env), embedder().identity))
        self.broker = self.stores.broker
        self._stack = stack
        self.memory = self.client("acme")
        for process in (*pipeline.workers, self.api):
            process.wait()

    def client(self, tenant, api=None, **options):
        url, key = f"http://127.0.0.1:{(api or self.api).port}", new_key(self.keys_file, tenant)
        return self._stack.enter_context(Client(url, api_key=key, **options))

    def applied(self):
        """How many events the writers have committed."""
        names = self.broker.names
        return sum(self.broker.committed(names.writers, names.turns, range(self.stores.log.partitions)).values())

    def settle(self):
        """Waits until all is written, through any outage that is still ending."""
        until(lambda: self.parts() == {"kafka": "ok", "milvus": "ok"}, PATIENCE)
        insist(lambda: self.memory.flush(timeout=PATIENCE))

    def parts(self):
        return httpx.get(f"{self.url}/readyz", trust_env=False).json().get("parts", {})

    def ray_metric(self, name, **labels):
        return metric(self.api.metrics_port, f"ray_serve_{name}", self.api.token, **labels) or 0

    def raw_rows(self):
        """What Milvus holds, whether or not a tombstone hides it."""
        store = self.stores.memory
        return [
            entity | {"body": layout.body_of(entity)}
            for collection in (store.episodes, store.ledger)
            for entity in store.server.query(collection, "seq >= 0", ["scope", "kind", "row_id", "body"])
        ]


def metric(port, name, token=None, **labels):
    """The sum of the matching samples, or None if there are none."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    text = httpx.get(f"http://127.0.0.1:{port}/metrics", headers=headers, trust_env=False).raise_for_status().text
    found = [
        sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    ]
    return sum(found) if found else None


def crashes(folder):
    """The unforeseen exceptions that memstream's processes logged and outlived."""
    lines = (line for log in folder.glob("*.log") for line in log.read_text(errors="replace").splitlines())
    return [line for line in lines if '"logger": "memstream' in line and '"stack": ' in line]


@contextmanager
def running(backing, folder, api="ray", scaling=None, **settings):
    env = {f"MEMSTREAM_{name.upper()}": str(value) for name, value in {"cluster_name": new_name(), **settings}.items()}
    with ExitStack() as stack:
        with Pipeline(folder, backing.env | env) as pipeline:
            cluster = Running(pipeline, stack, api, scaling)
            yield cluster
        remove(cluster.stores)
    assert crashes(folder) == []
