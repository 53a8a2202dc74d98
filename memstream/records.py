"""What the public interface returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, overload

Kind = Literal["episode", "fact", "insight", "knowledge"]
Status = Literal["pending", "stored", "skipped", "conflict", "failed", "erased"]
Route = Literal["episodes", "scene", "knowledge"]


@dataclass(frozen=True, slots=True)
class MessageStatus:
    """`reason` says why a message was not stored, or how it was repaired. `token` is opaque."""

    id: str
    status: Status
    reason: str | None = None
    token: str = field(default="", repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Receipt:
    """The outcome of a change. Pass it to `status` for a fresh one."""

    user_id: str
    messages: tuple[MessageStatus, ...]

    @property
    def pending(self) -> bool:
        """Whether any part is accepted but not yet written."""
        return any(message.status == "pending" for message in self.messages)


@dataclass(frozen=True, slots=True)
class Hit:
    """One memory. `sources` are the ids of the messages whose content `text` carries.

    The times that it refers to lie in [`event_start`, `event_end`). `score` orders hits and means nothing more.
    """

    id: str
    text: str
    score: float
    kind: Kind
    said_at: datetime | None
    event_start: datetime | None
    event_end: datetime | None
    sources: list[str]
    session_id: str | None
    agent_id: str | None
    metadata: dict[str, Any]


@dataclass(frozen=True, slots=True)
class PlannedQuery:
    """A hypothetical query, where it is sent, and how many hits it may claim."""

    text: str
    route: Route
    quota: int


@dataclass(frozen=True, slots=True)
class Plan:
    """How a query was read. Its persons, entities and times favour memories; they exclude none."""

    queries: tuple[PlannedQuery, ...]
    top_k: int
    persons: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    since: datetime | None = None
    until: datetime | None = None


@dataclass(frozen=True, slots=True)
class Results(Sequence[Hit]):
    """Hits, best first. `degraded` is true when a part was down and a simpler one answered."""

    hits: tuple[Hit, ...]
    plan: Plan
    has_answer: bool
    degraded: bool = False

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | Sequence[Hit]:
        return self.hits[index]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)


@dataclass(frozen=True, slots=True)
class Context:
    """Prompt-ready `text`, its size, and the hits that it quotes. Empty when nothing is remembered."""

    text: str
    tokens: int
    hits: Results


@dataclass(frozen=True, slots=True)
class Page:
    """Memories, oldest first. `next_cursor` is None on the last page."""

    items: list[Hit]
    next_cursor: str | None


@dataclass(frozen=True, slots=True)
class Fact:
    """A value that a subject's relation held over [`valid_from`, `valid_to`). An unknown start is None."""

    id: str
    subject: str
    relation: str
    value: str
    status: Literal["current", "superseded"]
    valid_from: datetime | None
    valid_to: datetime | None
    sources: list[str]


@dataclass(frozen=True, slots=True)
class Answer:
    """`hits` are the evidence. When memory has no answer, `abstained` is true and `text` says so."""

    text: str
    hits: Results
    abstained: bool
