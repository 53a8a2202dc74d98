"""The events of the turn log. Every change to a user's memory is one of them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from memstream.portable import MAX_EPISODE_CHARS, MAX_INSIGHT_SOURCES, ExportRecord
from memstream.rows import Scope, Tombstone, digest
from memstream.validation import MAX_METADATA_BYTES, MAX_TEXT_CHARS, Id, Metadata, Moment, Text, Zone, json_size

MAX_ERASED_IDS = 1000

ErasureTarget = Literal["everything", "memory", "message", "session", "agent"]


class _Model(BaseModel):
    # Unknown fields are ignored, so that a later release can add some while older writers still run.
    model_config = ConfigDict(frozen=True)


class _Event(_Model):
    format: Literal[1] = 1
    tenant: Id
    user_id: Id
    accepted_at: Moment

    @property
    def scope(self) -> Scope:
        return Scope(self.tenant, self.user_id)


class RecentTurn(_Model):
    """A turn of short-term memory. It helps to read a message, and is not stored as such."""

    role: Literal["user", "assistant"]
    text: Text
    name: Id | None = None
    id: Id | None = None


class TurnEvent(_Event):
    """One message. Without `said_at`, it was said when it was accepted."""

    type: Literal["turn"] = "turn"
    id: Id
    role: Literal["user", "assistant"]
    text: Annotated[Text, Field(max_length=MAX_TEXT_CHARS)]
    name: Id | None = None
    said_at: Moment | None = None
    timezone: Zone | None = None
    session_id: Id | None = None
    agent_id: Id | None = None
    metadata: Metadata = Field(default_factory=dict)
    recent: tuple[RecentTurn, ...] = ()

    @property
    def digest(self) -> str:
        """Tells a repeat of this message from another one under its id."""
        return digest(self.role, self.name, self.text)


class UseEvent(_Event):
    """Memories that queries returned. Use protects them from eviction."""

    type: Literal["use"] = "use"
    memory_ids: tuple[Id, ...] = Field(max_length=256)


class UpdateEvent(_Event):
    """A new version of one memory. `other_ids` are a fact's other sayings, which may outlast the one named."""

    type: Literal["update"] = "update"
    memory_id: Id
    other_ids: tuple[Id, ...] = Field((), max_length=MAX_ERASED_IDS)
    text: Annotated[Text, Field(max_length=MAX_EPISODE_CHARS)]


class EraseEvent(_Event):
    """Erases, of what came before it, `everything` or the memories, messages, sessions or agents in `ids`."""

    type: Literal["erase"] = "erase"
    target: ErasureTarget
    ids: tuple[Id, ...] = Field((), max_length=MAX_ERASED_IDS)

    @model_validator(mode="after")
    def _names_its_target(self) -> "EraseEvent":
        if bool(self.ids) == (self.target == "everything"):
            raise ValueError("`ids` must be empty for `everything`, and only then")
        return self


class RestoreEvent(_Event):
    """One record of an export."""

    type: Literal["restore"] = "restore"
    record: ExportRecord


class InsightEvent(_Event):
    """A consolidator's statement over episodes and earlier insights. It is dropped if one of them is gone.

    `rows` holds the `seq` of each by its row id, so that a row that was erased and written again does not count.
    """

    type: Literal["insight"] = "insight"
    text: Annotated[Text, Field(max_length=MAX_EPISODE_CHARS, pattern=r"[^\s\x1c-\x1f]")]
    rows: dict[Id, int] = Field(min_length=2, max_length=MAX_INSIGHT_SOURCES)


Event = TurnEvent | UseEvent | UpdateEvent | EraseEvent | RestoreEvent | InsightEvent
EVENTS: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


class Notice(_Model):
    """A record of the episode log: a user's memory has changed, up to `seq`. It carries ids, never text.

    It names episodes that are new, restored or next to be evicted by their row ids, and those that queries returned
    by their public ids. If `erased`, the event at `seq` erased what has any of the `anchors`, or without them all.
    """

    format: Literal[1] = 1
    tenant: Id
    user_id: Id
    seq: int
    accepted_at: Moment
    turns: int = 0
    episode_ids: tuple[str, ...] = ()
    restored_ids: tuple[str, ...] = ()
    fading_ids: tuple[str, ...] = ()
    used_ids: tuple[str, ...] = ()
    erased: bool = False
    anchors: tuple[str, ...] | None = None

    @property
    def scope(self) -> Scope:
        return Scope(self.tenant, self.user_id)

    @property
    def names_episodes(self) -> bool:
        return bool(self.episode_ids or self.restored_ids or self.fading_ids or self.used_ids)

    @property
    def tombstone(self) -> Tombstone | None:
        return Tombstone(self.seq, None if self.anchors is None else frozenset(self.anchors)) if self.erased else None


def decode(payload: bytes, scope: str) -> Event | str:
    """The event that was logged under the key `scope`, or the reason that it is none. A reason quotes nothing."""
    try:
        event = EVENTS.validate_json(payload)
    except ValidationError as error:
        causes = [f"{'.'.join(map(str, item['loc'][1:2])) or 'event'}: {item['type']}" for item in error.errors()[:3]]
        return f"invalid event: {'; '.join(causes)}"
    if event.scope.key != scope:
        return "invalid event: its key is not its tenant and user"
    message = event.record if isinstance(event, RestoreEvent) else event
    if json_size(getattr(message, "metadata", None)) > MAX_METADATA_BYTES:
        return f"invalid event: metadata is past {MAX_METADATA_BYTES:,} bytes"
    return event


def encode(event: Event) -> bytes:
    return event.model_dump_json(exclude_none=True).encode()
