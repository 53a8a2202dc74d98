"""The Serve application's deployments in Ray's local testing mode, which runs them in this process."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import httpx
import pytest
import ray
from memstream.serve import roles
from memstream.serve.app import Api
from memstream.serve.remote import RemoteEmbedder, RemotePlanner, RemoteSelector
from ray import cloudpickle, serve

from memstream import Memory, Settings
from memstream.assembly import build_planner, build_reader, build_selector
from memstream.bench import chat
from memstream.embedded import Embedded
from memstream.recall.reader import Query
from memstream.rows import Scope
from tests.cluster.running import embedder
from tests.doubles import START
from tests.serving import new_key

QUERIES = [Query(Scope("default", "sam"), text, START) for text in chat.queries(12)]


class Pickling:
    """A handle whose arguments cross as they do between processes."""

    def __init__(self, target):
        self._target = target

    def __getattr__(self, name):
        return Pickling(getattr(self._target, name))

    def remote(self, *arguments):
        return self._target.remote(*cloudpickle.loads(cloudpickle.dumps(arguments)))


@pytest.fixture(scope="module")
def handles():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ray, "init", lambda *args, **kwargs: pytest.fail("local testing mode must not start Ray"))
        # `serve.batch` reads this one field of a replica's context, of which that mode has none.
        context = SimpleNamespace(_deployment_config=SimpleNamespace(max_ongoing_requests=64))
        patch.setattr(serve, "get_replica_context", lambda: context)
        yield [
            Pickling(serve.run(serve.deployment(role).bind(), _local_testing_mode=True))
            for role in (roles.Embedder, roles.Planner, roles.Selector)
        ]


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("embedded")
    with Memory(folder, settings=Settings(consolidation=False)) as memory:
        memory.add(chat.turns(80), user_id="sam")
    with closing(Embedded(folder, Settings(consolidation=False))) as opened:
        yield opened


@pytest.fixture(scope="module")
def reader(handles, embedded):
    embedding, planning, selecting = handles
    settings = Settings()
    remote = RemotePlanner(planning, build_planner(settings)), RemoteSelector(selecting, build_selector(settings))
    return build_reader(embedded.store, RemoteEmbedder(embedding, embedder().identity), settings, *remote)


def test_the_deployments_decide_as_the_library_does(reader, embedded):
    for query in QUERIES:
        assert reader.context(query, 550) == embedded.engine.reader.context(query, 550)


def test_queries_that_share_a_batch_each_get_their_own_result(reader):
    with ThreadPoolExecutor(len(QUERIES)) as pool:
        together = list(pool.map(lambda query: reader.search(query, 5), QUERIES))
    for query, results in zip(QUERIES, together, strict=True):
        alone = reader.search(query, 5)
        assert (results.plan, results.degraded) == (alone.plan, False)
        assert results[0].id in [hit.id for hit in alone]


def test_one_bad_input_spares_its_batch(handles):
    good = roles.Asking("Where do I live?", (), (), START, None)
    replies = [handles[1].plan.remote(asking) for asking in (good, "no Asking", good)]
    assert [reply.result() is None for reply in replies] == [False, True, False]


def test_the_ingress_serves_the_cluster_through_the_deployments(cluster, handles, monkeypatch):
    for name, value in (cluster.pipeline.env | {"MEMSTREAM_PROBE_PORT": "0"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("memstream.serve.app.log_as_json", lambda level: None)
    cluster.memory.add("I keep bees.", user_id="ada")
    headers = {"Authorization": f"Bearer {new_key(cluster.keys_file, 'acme')}"}

    async def search():
        api = Api.__new__(Api)
        await api.__init__(*handles)
        app = api.__serve_build_asgi_app__()
        async with (
            app.router.lifespan_context(app),
            httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://api", headers=headers) as http,
        ):
            return (await http.post("/v1/search", json={"user_id": "ada", "query": "bees"})).json()

    reply = asyncio.run(search())
    assert ([hit["text"] for hit in reply["hits"]], reply["degraded"]) == (["user: I keep bees."], False)
