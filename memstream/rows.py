"""What user memory stores. These classes, and the hashes below, are the stored format.

A row never changes. It has an `id`, and the log position `seq` of the event that wrote it; of two rows with one
id, the later stands. Its `anchors` are hashes of all that it derives from, by which an erasure finds it.
"""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, TypeAdapter

from memstream.records import Status
from memstream.scene.claims import Claim

FORMAT = 1
HEAD_ID = "head"

Role = Literal["user", "assistant"]
Tone = Literal["statement", "question", "remark", "filler"]


def digest(*parts: object) -> str:
    """128 bits of SHA-256 over the parts as a JSON array, so that no two lists of parts run together."""
    return hashlib.sha256(json.dumps(parts, separators=(",", ":")).encode()).hexdigest()[:32]


def anchor(kind: Literal["message", "session", "agent", "memory", "row", "gist"], value: str) -> str:
    return digest(kind, value)


class Scope(NamedTuple):
    """One user of one tenant. Stores see only `key`, so no id can mean anything to them."""

    tenant: str
    user_id: str

    @property
    def key(self) -> str:
        return digest(self.tenant, self.user_id)


@dataclass(frozen=True, slots=True, kw_only=True)
class Origin:
    """The message that a row came from."""

    message_id: str
    role: Role
    name: str | None = None
    said_at: datetime
    timezone: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def speaker(self) -> str:
        return self.name or self.role

    @property
    def anchors(self) -> set[str]:
        found = {anchor("message", self.message_id)}
        if self.session_id is not None:
            found.add(anchor("session", self.session_id))
        if self.agent_id is not None:
            found.add(anchor("agent", self.agent_id))
        return found


@dataclass(frozen=True, slots=True, kw_only=True)
class Sentence:
    """`said` keeps its trailing space, so that sentences join up again. `dated` adds the resolved dates.

    `restated` is a model's wording of it that stands alone.
    """

    said: str
    restated: str | None = None
    dated: str | None = None
    terms: str
    tone: Tone
    tokens: int

    @property
    def shown(self) -> str:
        return self.dated or self.restated or self.said


@dataclass(frozen=True, slots=True, kw_only=True)
class Borrowed:
    """Words of an earlier turn that an episode needs to stand alone: a question, or a pronoun's name."""

    kind: Literal["question", "name"]
    text: str
    message_id: str | None = None
    anchors: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Episode:
    """A statement that stands alone: a message, or a part of a long one.

    Repeats of a statement are separate rows with one `memory_id`, which is the public id. Its place is part
    `part` of turn `turn` in thread `thread`; a thread is an unbroken run of one chat session. `leans_on` holds the
    anchors of the turns that a model read it with.
    """

    kind: Literal["episode"] = "episode"
    id: str
    seq: int
    memory_id: str
    origin: Origin
    thread: int
    turn: int
    part: int
    sentences: tuple[Sentence, ...]
    borrowed: Borrowed | None = None
    names: tuple[str, ...] = ()
    periods: tuple[tuple[datetime, datetime], ...] = ()
    leans_on: tuple[str, ...] = ()

    @property
    def said(self) -> str:
        return "".join(sentence.said for sentence in self.sentences).strip()

    @property
    def embedded(self) -> str:
        """The words as said, without names and date labels, which would pull all vectors together."""
        words = "".join(sentence.restated or sentence.said for sentence in self.sentences).strip()
        return f"{self.borrowed.text} {words}" if self.borrowed and self.borrowed.kind == "question" else words

    @property
    def own_anchors(self) -> set[str]:
        return self.origin.anchors | {anchor("memory", self.memory_id), anchor("row", self.id)}

    @property
    def anchors(self) -> set[str]:
        return self.own_anchors.union(self.leans_on, self.borrowed.anchors if self.borrowed else ())


@dataclass(frozen=True, slots=True)
class Source:
    """One of an insight's episodes, by ids that outlive its eviction and an export."""

    message_id: str
    memory_id: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Insight(Episode):
    """One statement over several episodes, stored and evicted as they are. It outlives their eviction.

    Its origin has the time of the latest, and whatever all of them share. `inherited` holds all their anchors, and
    for each a `gist` anchor, by which the correction of one of its facts finds it. No later insight takes in one
    that `is_edited`.
    """

    kind: Literal["insight"] = "insight"  # type: ignore[assignment]
    sources: tuple[Source, ...]
    first_said_at: datetime
    inherited: tuple[str, ...]
    is_edited: bool = False

    @property
    def own_anchors(self) -> set[str]:
        return {*self.inherited, anchor("memory", self.memory_id)}


@dataclass(frozen=True, slots=True, kw_only=True)
class Assertion:
    """A fact: the `index`th claim of a message. It outlives the eviction of its episode, but not the erasure.

    `episode_id` is that episode's public id. `leans_on` holds the anchors of an earlier turn that it was read with.
    """

    kind: Literal["fact"] = "fact"
    id: str
    seq: int
    memory_id: str
    origin: Origin
    claim: Claim
    index: int
    episode_id: str
    leans_on: tuple[str, ...] = ()
    told_seq: int | None = None

    @property
    def order(self) -> int:
        """Its message's place in the log, which a corrected fact keeps in `told_seq`."""
        return self.seq if self.told_seq is None else self.told_seq

    @property
    def anchors(self) -> set[str]:
        return {
            *self.origin.anchors,
            *self.leans_on,
            anchor("memory", self.memory_id),
            anchor("memory", self.episode_id),
        }


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """The ledger's row for one message, or for an event that had no effect. It holds no text."""

    kind: Literal["entry"] = "entry"
    id: str
    seq: int
    digest: str = ""
    status: Status
    reason: str | None = None
    anchors: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """How often queries returned a memory, and when one last did."""

    kind: Literal["usage"] = "usage"
    id: str
    seq: int
    uses: int
    used_at: datetime
    anchors: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Thread:
    """Where a chat session stands. `tail` holds the row ids of its last turns."""

    key: str
    number: int
    turns: int = 0
    tail: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Head:
    """The ledger's last row: every event of this user up to `seq` has taken effect.

    `threads` and `speakers` hold the latest few, oldest first. The counts are upper bounds, and `episodes`
    includes the insights.
    `corrected` holds the latest public ids that now stand for other words than they hash.
    """

    kind: Literal["head"] = "head"
    id: str = HEAD_ID
    seq: int = -1
    threads: tuple[Thread, ...] = ()
    last_thread: int = 0
    speakers: tuple[str, ...] = ()
    episodes: int = 0
    facts: int = 0
    has_insights: bool = False
    corrected: tuple[str, ...] = ()
    anchors: tuple[str, ...] = ()


Row = Episode | Insight | Assertion | Entry | Usage | Head
RowKind = Literal["episode", "insight", "fact", "entry", "usage", "head"]
ROWS: TypeAdapter[Row] = TypeAdapter(Annotated[Row, Field(discriminator="kind")])


@dataclass(frozen=True, slots=True)
class Tombstone:
    """Erases the rows from before `seq` that have any of the anchors, or all of them if `anchors` is None."""

    seq: int
    anchors: frozenset[str] | None

    def covers(self, seq: int, anchors: Iterable[str]) -> bool:
        return seq < self.seq and (self.anchors is None or not self.anchors.isdisjoint(anchors))


def entry_id(message_id: str) -> str:
    return digest("entry", message_id)


def refusal_id(seq: int) -> str:
    """The id of the ledger row of an event that had no effect."""
    return digest("refusal", seq)


def insight_entry_id(memory_id: str) -> str:
    """The id of the ledger row that keeps a deleted insight from coming back."""
    return digest("insight", memory_id)


def usage_id(memory_id: str) -> str:
    return digest("usage", memory_id)


def encode(row: Row) -> bytes:
    return ROWS.dump_json(row, exclude_none=True)
