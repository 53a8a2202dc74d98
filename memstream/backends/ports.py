"""What the engine needs of a log and of a store. An adapter that cannot serve raises `UnavailableError`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from memstream.backends.index import Pool, Probe
from memstream.events import Event, Notice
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
