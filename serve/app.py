"""The application that `config.yaml` names: the REST app as ingress, in front of the three roles."""

import asyncio
from typing import Any

from pydantic import BaseModel, ConfigDict
from ray import serve

from memstream.api.app import create_app
from memstream.api.keys import Keyring
from memstream.api.service import Service
from memstream.cluster.probes import Probes
from memstream.cluster.profile import Cluster
from memstream.errors import InvalidInputError
from memstream.logs import log_as_json
from memstream.models.batching import BatchingEmbedder
from memstream.models.embedder import Embedder, load_embedder
from memstream.recall.ranker import load_ranker
from memstream.recall.roles import BuiltInPlanner, BuiltInSelector, Planner, Selector
from memstream.settings import Settings

from . import roles
from .remote import RemoteEmbedder, RemotePlanner, RemoteSelector

_REPLICAS_ON_A_NODE = 16


class Arguments(BaseModel):
    """`colocate` runs the roles inside each API replica. That saves three hops, but they cannot scale apart."""

    model_config = ConfigDict(extra="forbid")

    colocate: bool = False


class Api:
    async def __init__(self, embedding: Any = None, planning: Any = None, selecting: Any = None) -> None:  # type: ignore[misc]
        settings = Settings()
        log_as_json(settings.log_level)
        if settings.keys_file is None:  # The app cannot see which addresses Ray's proxies listen on.
            raise InvalidInputError("a cluster's API needs keys: set MEMSTREAM_KEYS_FILE")
        embedder: Embedder
        planner: Planner = BuiltInPlanner()
        selector: Selector = BuiltInSelector(load_ranker(settings.ranker))
        if embedding is None:
            embedder = BatchingEmbedder(load_embedder(settings))
        else:
            embedder = RemoteEmbedder(embedding, await embedding.identity.remote())
            planner, selector = RemotePlanner(planning, planner), RemoteSelector(selecting, selector)
        cluster = await asyncio.to_thread(Cluster, settings, embedder, planner, selector)
        self._service = Service(cluster, Keyring(settings.keys_file, required=True))
        # A proxy sends /metrics to any replica, so Prometheus needs a port of each replica's own.
        self._probes = Probes(settings.probe_host, settings.probe_port, cluster.health, tries=_REPLICAS_ON_A_NODE)

    def __serve_build_asgi_app__(self) -> Any:
        return create_app(self._service)

    def __del__(self) -> None:
        if probes := getattr(self, "_probes", None):
            probes.close()


def build(arguments: Arguments) -> Any:
    api = serve.deployment(serve.ingress()(Api), name="Api")
    if arguments.colocate:
        return api.bind()
    return api.bind(*(serve.deployment(role).bind() for role in (roles.Embedder, roles.Planner, roles.Selector)))
