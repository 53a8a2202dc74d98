"""The application that `config.yaml` names: the REST app as ingress, in front of the three roles."""

import asyncio
from typing import Any

from pydantic import BaseModel, ConfigDict
from ray import serve

from memstream.api.app import create_app
from memstream.cluster.probes import Probes
from memstream.cluster.service import open_service
from memstream.logs import log_as_json
from memstream.recall.ranker import load_ranker
from memstream.recall.roles import BuiltInPlanner, BuiltInSelector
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
        remote: tuple[Any, ...] = ()
        if embedding is not None:
            remote = (
                RemoteEmbedder(embedding, await embedding.identity.remote()),
                RemotePlanner(planning, BuiltInPlanner()),
                RemoteSelector(selecting, BuiltInSelector(load_ranker(settings.ranker))),
            )
        self._service = await asyncio.to_thread(open_service, settings, *remote)
        health = self._service.profile.health
        # A proxy sends /metrics to any replica, so Prometheus needs a port of each replica's own.
        self._probes = Probes(settings.probe_host, settings.probe_port, health, tries=_REPLICAS_ON_A_NODE)

    def __serve_build_asgi_app__(self) -> Any:
        return create_app(self._service, returns_request_id=False)  # Ray's proxy does.

    def __del__(self) -> None:
        if probes := getattr(self, "_probes", None):
            probes.close()


def build(arguments: Arguments) -> Any:
    api = serve.deployment(serve.ingress()(Api), name="Api")
    if arguments.colocate:
        return api.bind()
    return api.bind(*(serve.deployment(role).bind() for role in (roles.Embedder, roles.Planner, roles.Selector)))
