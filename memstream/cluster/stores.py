"""Opens Kafka, Milvus and NebulaGraph, sets them up, and refuses parts that do not belong together."""

from collections.abc import Callable, Sequence
from typing import Self

from pydantic import BaseModel

from memstream.backends.kafka.backlog import Backlog
from memstream.backends.kafka.broker import Broker
from memstream.backends.kafka.log import KafkaLog
from memstream.backends.kafka.topics import create_topics
from memstream.backends.milvus import layout
from memstream.backends.milvus.memory import FIELDS, MilvusMemory, episodes_collection
from memstream.backends.milvus.node_index import MilvusNodeIndex, nodes_collection
from memstream.backends.milvus.server import Server
from memstream.backends.milvus.support import MilvusSupport
from memstream.backends.nebula.graph import NebulaGraph
from memstream.consolidate.evidence import Evidence
from memstream.consolidate.upkeep import Knowledge
from memstream.errors import StoreMismatchError
from memstream.events import Notice
from memstream.models.embedder import Embedder
from memstream.rows import FORMAT, Episode
from memstream.settings import Settings

_STAMP_SCOPE = "cluster"
_INIT = "run `memstream cluster init`"


class Stamp(BaseModel):
    """What stored rows depend on. The format fixes the encoding of keys and the partitioner."""

    format: int = FORMAT
    embedder: str
    embedder_name: str
    generation: int
    topic_id: str
    partitions: int


class Stores:
    """`embedder` is the identity of the embedder. Creating this waits for no service.

    `graph` and `knowledge` are None without `nebula_hosts`.
    """

    def __init__(self, settings: Settings, embedder: str) -> None:
        self.settings = settings
        self.broker = Broker(settings)
        self.log = KafkaLog(self.broker)
        self.backlog = Backlog(self.broker, self.log)
        self.memory = MilvusMemory(Server(settings), settings, embedder, self._announce)
        self._server = self.memory.server
        self.support = MilvusSupport(self._server, settings)
        self.node_index = MilvusNodeIndex(self._server, settings, embedder)
        self._evidence = Evidence(self.support, settings)
        self.graph = NebulaGraph(settings) if settings.nebula_hosts else None
        self.knowledge = Knowledge(self._evidence, self.graph, self.node_index) if self.graph else None
        self._embedder = embedder

    @property
    def collections(self) -> list[str]:
        return [self.memory.ledger, self.memory.episodes, self.node_index.collection, self.support.collection]

    def initialise(self) -> Stamp:
        """Creates what is missing, and may be run again. With a higher generation, it moves to a new turn log."""
        described = layout.describe(self.settings.embedder_dimension)
        self._server.create(self.memory.ledger, described["ledger"])
        stored = self._stamp()
        if stored:
            self._check_store(stored)
            if stored.generation < self.settings.kafka_generation:
                self._require_drained(stored)
            else:
                self.verify_log(stored)
        self._server.create(self.memory.episodes, described["episodes"])
        self._server.create(self.node_index.collection, described["nodes"])
        self._server.create(self.support.collection, described["support"])
        self.support.make_secret()
        topic = create_topics(self.broker)
        stamp = Stamp(
            embedder=self._embedder,
            embedder_name=self.settings.embedder,
            generation=self.settings.kafka_generation,
            topic_id=topic.id,
            partitions=topic.partitions,
        )
        self._write(stamp)
        if self.graph:
            self.graph.create()
        return stamp

    def verify_store(self) -> Stamp:
        """Raises `StoreMismatchError`, or `UnavailableError` if Milvus cannot be asked."""
        if (stamp := self._stamp()) is None:
            raise StoreMismatchError(f"Milvus has no store named {self.settings.cluster_name}; {_INIT}")
        self._check_store(stamp)
        if stamp.generation != self.settings.kafka_generation:
            raise StoreMismatchError(
                f"the store is at generation {stamp.generation} of the turn log, but kafka_generation is "
                f"{self.settings.kafka_generation}. Correct the setting or, to move to a new log, {_INIT}"
            )
        return stamp

    def verify_log(self, stamp: Stamp | None, timeout: float | None = None) -> None:
        """Offsets order a user's events only within one topic of one size."""
        name = self.broker.names.turns
        topic = self.broker.describe(name, timeout)
        if stamp is None and topic is None:
            raise StoreMismatchError(f"Kafka has no topic {name}; {_INIT}")
        if stamp and topic != (stamp.topic_id, stamp.partitions):
            found = f"has {topic.partitions} partitions and the id {topic.id}" if topic else "is missing"
            raise StoreMismatchError(
                f"the topic {name} {found}, but the store was written from one with {stamp.partitions} partitions "
                f"and the id {stamp.topic_id}. Set MEMSTREAM_KAFKA_GENERATION={stamp.generation + 1} and {_INIT}"
            )

    def reembed(self, embedder: Embedder, advance: Callable[[int], object]) -> int:
        """Copies the episodes to this embedder's collection, then drops the old one. Stop the workers first.

        It is safe to interrupt: the stamp moves only when the copy is whole.
        """
        stamp = self._stamp() or self.verify_store()
        if stamp.embedder == self._embedder:
            return 0
        old, new, count = episodes_collection(self.settings, stamp.embedder), self.memory.episodes, 0
        self._server.drop(new)  # An earlier try may hold what has been erased since.
        self._server.create(new, layout.describe(self.settings.embedder_dimension)["episodes"])
        for scope in {
            entity["scope"] for entity in self._server.query(self.memory.ledger, 'kind == "head"', ["scope"])
        }:
            found = map(layout.row_of, self._server.query(old, f"scope == {layout.literal(scope)}", FIELDS))
            rows = [row for row in found if isinstance(row, Episode)]
            vectors = embedder.embed_passages([row.embedded for row in rows])
            self._server.upsert(new, [layout.episode_entity(scope, *pair) for pair in zip(rows, vectors, strict=True)])
            count += len(rows)
            advance(len(rows))
        old_nodes = nodes_collection(self.settings, stamp.embedder)
        self._reembed_nodes(old_nodes, embedder)
        self._write(stamp.model_copy(update={"embedder": self._embedder, "embedder_name": self.settings.embedder}))
        self._server.drop(old)
        self._server.drop(old_nodes)
        return count

    def close(self) -> None:
        self.broker.close()
        self._server.close()
        if self.graph:
            self.graph.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _announce(self, notices: Sequence[Notice]) -> None:
        """This comes before the ledger's head, so an erasure has hidden its knowledge when its receipt says so."""
        self._evidence.withdraw(notices)
        self.log.announce(notices)

    def _reembed_nodes(self, old: str, embedder: Embedder) -> None:
        self._server.drop(self.node_index.collection)
        self._server.create(self.node_index.collection, layout.describe(self.settings.embedder_dimension)["nodes"])
        if not (ids := [entity["pk"] for entity in self._server.query(old, 'pk != ""', ["pk"])]):
            return
        if self.graph is None:
            raise StoreMismatchError(
                "the store has a knowledge graph, whose labels are needed; set MEMSTREAM_NEBULA_HOSTS"
            )
        nodes = list(self.graph.nodes(ids).values())
        self.node_index.put(nodes, embedder.embed_passages([node.label for node in nodes]))

    def _check_store(self, stamp: Stamp) -> None:
        if stamp.format != FORMAT:
            raise StoreMismatchError(
                f"the store has format {stamp.format}, and this release reads {FORMAT}; upgrade it"
            )
        if stamp.embedder != self._embedder:
            raise StoreMismatchError(
                f"the store was written with the embedder {stamp.embedder_name} ({stamp.embedder}), not "
                f"{self.settings.embedder}. Set MEMSTREAM_EMBEDDER to the first, or run `memstream cluster reembed`"
            )
        if stamp.generation > self.settings.kafka_generation:
            raise StoreMismatchError(f"the store has moved on; set MEMSTREAM_KAFKA_GENERATION={stamp.generation}")

    def _require_drained(self, stamp: Stamp) -> None:
        earlier = Broker(self.settings.model_copy(update={"kafka_generation": stamp.generation}))
        try:
            topic = earlier.describe(earlier.names.turns)
            if topic != (stamp.topic_id, stamp.partitions):
                return
            log, names = KafkaLog(earlier), earlier.names
            if not log.barrier(None)():
                raise StoreMismatchError(f"{names.turns} has events that are not applied; let its writers finish")
            if self.settings.consolidation and any(Backlog(earlier, log).lag(range(log.partitions)).values()):
                raise StoreMismatchError(f"{names.episodes} has notices that wait; let its consolidators finish")
        finally:
            earlier.close()

    def _stamp(self) -> Stamp | None:
        if not self._server.has(self.memory.ledger):
            return None
        found = self._server.query(self.memory.ledger, f'scope == "{_STAMP_SCOPE}"', FIELDS)
        return Stamp.model_validate_json(layout.body_of(found[0])) if found else None

    def _write(self, stamp: Stamp) -> None:
        entity = layout.ledger_entity(_STAMP_SCOPE, "stamp", "stamp", 0, (), stamp.model_dump_json())
        self._server.upsert(self.memory.ledger, [entity])
