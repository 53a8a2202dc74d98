"""The records of an export. They hold what was said and decided, and nothing that a restore can derive again."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from memstream.scene.claims import Tense
from memstream.validation import Id, Metadata, Moment, Text, Zone, localise

MAX_EPISODE_CHARS = 4_000
MAX_INSIGHT_SOURCES = 32
_PART_BYTES = 500_000
_PART_RECORDS = 500

_Hash = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]
_Anchors = Annotated[tuple[_Hash, ...], Field(max_length=16)]
_Aware = Annotated[Moment, AfterValidator(lambda moment: localise(moment, None))]
_Count = Annotated[int, Field(ge=0, le=1_000_000)]
_Words = Annotated[Text, Field(max_length=2 * MAX_EPISODE_CHARS)]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True)


class BorrowedRecord(_Model):
    kind: Literal["question", "name"]
    text: _Words
    message_id: Id | None = None
    anchors: _Anchors = ()


class EpisodeRecord(_Model):
    id: _Hash
    part: _Count
    text: Annotated[_Words, Field(pattern=r"[^\s\x1c-\x1f]")]
    borrowed: BorrowedRecord | None = None
    restated: tuple[_Words | None, ...] | None = None
    leans_on: _Anchors | None = None


class FactRecord(_Model):
    id: _Hash
    episode_id: _Hash
    subject: _Words
    relation: _Words
    value: _Words
    affirmed: bool = True
    tense: Tense = "present"
    valid_from: _Aware | None = None
    leans_on: _Anchors = ()


class MessageRecord(_Model):
    """What is remembered of one message."""

    format: Literal[1]
    type: Literal["message"]
    id: Id
    digest: _Hash
    role: Literal["user", "assistant"]
    name: Id | None = None
    said_at: _Aware
    timezone: Zone | None = None
    session_id: Id | None = None
    agent_id: Id | None = None
    metadata: Metadata = Field(default_factory=dict)
    episodes: tuple[EpisodeRecord, ...] = ()
    facts: tuple[FactRecord, ...] = ()


class LedgerRecord(_Model):
    """The hashes of a message whose memories were deleted or evicted, so that sending it again revives nothing."""

    format: Literal[1]
    type: Literal["ledger"]
    id: _Hash
    digest: _Hash
    anchors: _Anchors


class SourceRecord(_Model):
    message_id: Id
    memory_id: _Hash


class InsightRecord(_Model):
    """An insight. `said_at` is the time of its latest source."""

    format: Literal[1]
    type: Literal["insight"]
    id: _Hash
    text: Annotated[_Words, Field(pattern=r"[^\s\x1c-\x1f]")]
    name: Id | None = None
    first_said_at: _Aware
    said_at: _Aware
    session_id: Id | None = None
    agent_id: Id | None = None
    metadata: Metadata = Field(default_factory=dict)
    sources: tuple[SourceRecord, ...] = Field(min_length=1, max_length=MAX_INSIGHT_SOURCES)
    anchors: tuple[_Hash, ...] = Field(max_length=32 * MAX_INSIGHT_SOURCES)
    is_edited: bool = False


ExportRecord = Annotated[MessageRecord | LedgerRecord | InsightRecord, Field(discriminator="type")]


def in_parts(records: Sequence[ExportRecord]) -> Iterator[list[ExportRecord]]:
    """Runs of records, each small enough for one request."""
    part: list[ExportRecord] = []
    size = 0
    for record in records:
        if size >= _PART_BYTES or len(part) >= _PART_RECORDS:
            yield part
            part, size = [], 0
        part.append(record)
        size += len(record.model_dump_json())
    if part:
        yield part
