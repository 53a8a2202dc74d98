"""Kafka, Milvus and NebulaGraph. What builds on a service is left out while that service fails."""

from collections.abc import Iterator
from contextlib import closing

from memstream.backends.kafka.broker import Broker
from memstream.cluster.dead_letters import DeadLetters
from memstream.cluster.stores import Stores
from memstream.doctor.findings import Finding, guarded
from memstream.doctor.kafka import check_group, check_topics
from memstream.settings import Settings

_KAFKA_FIX = (
    "Check that Kafka runs at {servers}, that the addresses which it advertises resolve here, "
    "and MEMSTREAM_KAFKA_PROTOCOL with its credentials"
)
_MILVUS_FIX = "Check that Milvus runs, and MEMSTREAM_MILVUS_URI, MEMSTREAM_MILVUS_TOKEN and MEMSTREAM_MILVUS_DATABASE"
_NEBULA_FIX = "Check that graphd runs at {hosts}, and MEMSTREAM_NEBULA_USER and MEMSTREAM_NEBULA_PASSWORD"


def check_cluster(settings: Settings, embedder: str | None) -> Iterator[Finding]:
    """`embedder` is the embedder's identity, or None if it cannot be loaded."""
    kafka_fix = _KAFKA_FIX.format(servers=settings.kafka_servers)
    kafka = list(guarded("kafka", _kafka(settings), kafka_fix))
    yield from kafka
    if embedder is None:
        yield Finding("milvus", "skipped", "the store cannot be checked without the embedder")
    else:
        has_log = not any(finding.check == "kafka" and finding.status == "failed" for finding in kafka)
        yield from guarded("milvus", _milvus(settings, embedder, has_log), _MILVUS_FIX)
    if settings.nebula_hosts:
        yield from guarded("nebula", _nebula(settings), _NEBULA_FIX.format(hosts=settings.nebula_hosts))
    else:
        yield Finding("nebula", "skipped", "nebula_hosts is not set, so users share no knowledge")


def _kafka(settings: Settings) -> Iterator[Finding]:
    with closing(Broker(settings)) as broker:
        yield from check_topics(broker)
        names = broker.names
        yield from check_group(broker, "writer", names.writers, names.turns)
        if settings.consolidation:
            yield from check_group(broker, "consolidator", names.consolidators, names.episodes)


def _milvus(settings: Settings, embedder: str, has_log: bool) -> Iterator[Finding]:
    with Stores(settings, embedder) as stores:
        stamp = stores.verify_store()
        if has_log:
            stores.verify_log(stamp)
        yield Finding("milvus", "ok", f"format {stamp.format}, generation {stamp.generation}, and this embedder")
        if has_log and (letters := DeadLetters(stores).waiting()):
            fix = "See why with `memstream cluster dead-letters list`"
            yield Finding("dead letters", "warning", f"{len(letters):,} waiting", fix)


def _nebula(settings: Settings) -> Iterator[Finding]:
    from memstream.backends.nebula.graph import NebulaGraph

    with closing(NebulaGraph(settings)) as graph:
        graph.verify()
    yield Finding("nebula", "ok", f"the space {settings.cluster_name} has its schema")
