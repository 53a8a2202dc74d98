"""What the engine needs of a log and of a store. An adapter that cannot serve raises `UnavailableError`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from memstream.backends.index import Pool, Probe
from memstream.events import Event, Notice
from memstream.knowledge import Link, Node, Support
from memstream.models.embedder import Vectors
from memstream.rows import Assertion, Head, Row, RowKind, Scope, Tombstone


class Delivery(NamedTuple):
    """An event as the log hands it to a writer. `scope` is the key of its `Scope`."""

    scope: str
    seq: int
    payload: bytes


class TurnLog(Protocol):
    """Keeps each user's events in order until a writer has applied them. It may deliver one twice."""

    def append(self, events: Sequence[Event]) -> list[int]:
        """Blocks until the events are durable, and returns their `seq`, which rises for each user."""

    def barrier(self, scope: Scope | None) -> Callable[[], bool]:
        """A test of whether all that was appended before this call, for one user or all, is applied."""


@dataclass(slots=True)
class Change:
    """The effect of a run of one user's events. `vectors` go by row id; `dropped` holds row ids.

    Once a change with a tombstone is committed, no read shows a row that it covers, even one written later.
    """

    scope: str
    head: Head
    rows: list[Row] = field(default_factory=list)
    vectors: dict[str, Vectors] = field(default_factory=dict)
    dropped: list[str] = field(default_factory=list)
    tombstone: Tombstone | None = None
    notice: Notice | None = None


@dataclass(frozen=True, eq=False)
class Overview:
    """What a planner knows of a user before it searches. A store may return one object until that changes."""

    speakers: tuple[str, ...] = ()
    facts: tuple[Assertion, ...] = ()
    has_insights: bool = False


def insight_probe(probe: Probe) -> Probe:
    """A few insights suffice beside episodes, and they have no symbolic view."""
    depth = probe.depth if probe.selection.kinds == {"insight"} else max(8, probe.depth // 8)
    return Probe(probe.vectors, probe.terms, probe.selection, depth=depth)


class UserMemory(Protocol):
    """Holds each user's rows, under the key of their `Scope`. Reads see every commit that has returned."""

    def commit(self, changes: Sequence[Change]) -> None:
        """Applies the changes, and writes each head last. Applying one twice, or late, does no harm."""

    def lookup(
        self, ids: Mapping[str, Collection[str]], kinds: Collection[RowKind] | None = None
    ) -> dict[str, dict[str, Row]]:
        """For each scope, those of the rows with these ids that exist. One round trip for all.

        `kinds` promises that the ids are of no other kind, which can spare a store some work.
        """

    def anchored(self, scope: str, anchors: Collection[str]) -> list[Row]:
        """The rows that have any of the anchors, in log order."""

    def scan(self, scope: str, kind: RowKind) -> list[Row]:
        """All rows of one kind, in log order."""

    def overview(self, scope: str) -> Overview:
        """One round trip."""

    def search(self, scope: str, probe: Probe) -> Pool:
        """Each view's best episodes. One round trip."""

    def search_with_insights(self, scope: str, probe: Probe) -> tuple[Pool, Pool]:
        """What `search` returns, and beside it the insights that `insight_probe` finds. One round trip for both."""

    def vectors(self, scope: str, ids: Collection[str]) -> dict[str, Vectors]:
        """The stored vectors of those of the episodes that exist, by row id."""


class Graph(Protocol):
    """The nodes and edges that enough users support. Every write may be repeated, and none is a transaction."""

    def put(self, nodes: Collection[Node], links: Collection[Link]) -> None: ...

    def remove(self, node_ids: Collection[str], links: Collection[Link]) -> None:
        """A node's edges stay, since another consolidator may have just added one."""

    def nodes(self, ids: Collection[str]) -> dict[str, Node]:
        """Those that exist."""

    def holds(self, links: Collection[Link]) -> set[Link]:
        """Those that exist."""

    def links(self, ids: Collection[str], limit: int, *, inward: bool = False) -> list[Link]:
        """At most `limit` of the edges that leave these nodes, or that enter them, whether or not the nodes exist."""


class NodeIndex(Protocol):
    """The vectors of the graph's nodes. `tenant` is a tenant's key."""

    def put(self, nodes: Sequence[Node], vectors: Vectors) -> None: ...

    def remove(self, ids: Collection[str]) -> None: ...

    def nearest(self, tenant: str, vector: Vectors, limit: int) -> dict[str, float]:
        """Cosines by node id, best first."""

    def some(self, tenant: str, limit: int) -> list[str]:
        """The ids of any `limit` nodes."""


class SupportStore(Protocol):
    """Who supports each edge, apart from the graph. Reads see every write that has returned."""

    def secret(self) -> bytes:
        """The key of the hashes of users. It is made with the store, and never changes."""

    def put(self, supports: Collection[Support]) -> None:
        """Of two with one id, the later call's stands."""

    def of(self, supporter: str, links: Collection[Link] | None = None) -> list[Support]:
        """One user's rows, for these edges or all."""

    def supporters(self, links: Collection[Link], after: float, limit: int) -> dict[Link, dict[str, float]]:
        """For each edge, at most `limit` users with support from after that time, and the time of their latest."""

    def expired(self, until: float, limit: int) -> list[Support]:
        """At most `limit` rows from that time or before, of any user."""

    def prune(self, supports: Collection[Support], until: float) -> None:
        """Deletes those that have not been renewed since that time."""
