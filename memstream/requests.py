"""The arguments of each call, validated. They are also the bodies of the REST routes."""

import uuid
from collections.abc import Iterable, Mapping, Set
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from memstream.filters import Filters
from memstream.portable import ExportRecord
from memstream.records import Receipt
from memstream.rows import digest
from memstream.validation import KEYWORDS, Id, Metadata, Moment, Text, Zone, listed, repair_text

_TEXT_PARTS = ("text", "input_text", "output_text")
_REPAIRED = "replaced a lone surrogate with U+FFFD"

Seconds = Annotated[float, Field(strict=True, ge=0, le=1e6)]


def _as_id(value: object) -> object:
    return str(value) if isinstance(value, uuid.UUID) or type(value) is int else value


MessageId = Annotated[Id, BeforeValidator(_as_id)]


class Part(BaseModel):
    type: str = "text"
    text: Text | None = None

    @model_validator(mode="after")
    def _has_text(self) -> "Part":
        if self.type in _TEXT_PARTS and "text" not in self.model_fields_set:
            raise ValueError("a part needs `text`, or a `type` that is not text")
        return self


def _as_parts(value: object) -> object:
    if isinstance(value, str):
        return [{"text": value}]
    if isinstance(value, list | tuple):
        return [{"text": part} if isinstance(part, str) else part for part in value]
    if value is None:
        return []
    raise ValueError("must be a string, a list of parts, or null")


class Message(BaseModel):
    """An OpenAI-shaped message. Other keys, such as `tool_calls`, are ignored."""

    role: Literal["user", "assistant", "system", "developer", "tool", "function"]
    content: Annotated[list[Part], BeforeValidator(_as_parts, json_schema_input_type=str | list[Part] | None)] = []
    id: MessageId | None = None
    name: Annotated[Id | None, BeforeValidator(lambda name: None if name == "" else name)] = None
    timestamp: Moment | None = None
    repaired: SkipJsonSchema[bool] = False  # A client repairs before it sends, and says so here.

    @model_validator(mode="before")
    @classmethod
    def _read(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = {"role": "user", "content": value}
        elif isinstance(value, BaseModel) and not isinstance(value, Message):
            value = value.model_dump()  # Such as the message of an `openai` response.
        if not isinstance(value, Mapping):
            return value
        if value.get("role") == "user" and "content" not in value:
            raise ValueError("a user message needs `content`")
        content = value.get("content")
        parts = content if isinstance(content, list | tuple) else [content]
        texts = [part.get("text") if isinstance(part, Mapping) else part for part in parts]
        is_broken = any(isinstance(text, str) and repair_text(text) != text for text in texts)
        return {**value, "repaired": is_broken or value.get("repaired") is True}

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content if part.type in _TEXT_PARTS and part.text)

    @property
    def note(self) -> str | None:
        """What was changed or left out on the way in."""
        others = sum(part.type not in _TEXT_PARTS for part in self.content)
        notes = [_REPAIRED] * self.repaired + [f"skipped parts that are not text: {others}"] * bool(others)
        return "; ".join(notes) or None


def _as_messages(value: object) -> object:
    if isinstance(value, str | Mapping | BaseModel):
        return [value]
    if isinstance(value, bytes | Set) or not isinstance(value, Iterable):
        raise ValueError("must be a string, a message, or a list of messages")
    return list(value)


Messages = Annotated[list[Message], BeforeValidator(_as_messages, json_schema_input_type=str | list[Message | str])]


class UserRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    user_id: Id


class ChangeRequest(UserRequest):
    wait: bool = Field(True, strict=True)
    timeout: Seconds | None = None


class AddRequest(ChangeRequest):
    messages: Messages
    session_id: Id | None = None
    agent_id: Id | None = None
    metadata: Metadata | None = None
    recent: Messages | None = None
    timezone: Zone | None = None

    @model_validator(mode="after")
    def _identify(self) -> "AddRequest":
        """Ids are fixed here, before the first try, so that a retry cannot duplicate a message."""
        for message in self.messages:
            if message.id is None and message.timestamp is None:
                message.id = uuid.uuid4().hex
            elif message.id is None and (said_at := message.timestamp):
                moment = said_at.timestamp() if said_at.tzinfo else said_at.isoformat()
                message.id = digest(self.session_id, message.role, message.name, moment, message.text)
        return self


class StatusRequest(UserRequest):
    # Callers rebuild receipts from their own storage, and a dataclass checks nothing.
    model_config = ConfigDict(revalidate_instances="always")

    receipt: Receipt


class QueryRequest(UserRequest):
    query: Text
    recent: Messages | None = None
    filters: Annotated[Filters, KEYWORDS] | None = None
    now: Moment | None = None
    timezone: Zone | None = None


class SearchRequest(QueryRequest):
    top_k: int | None = Field(None, strict=True, ge=1, le=1000)


class ContextRequest(QueryRequest):
    max_tokens: int = Field(550, strict=True, ge=0, le=100_000)


class MemoriesRequest(UserRequest):
    filters: Annotated[Filters, KEYWORDS] | None = None
    cursor: Id | None = None
    limit: int = Field(100, strict=True, ge=1, le=10_000)


class GetRequest(UserRequest):
    id: Id


class AskRequest(QueryRequest):
    query: Text = Field(alias="question")


class FactsRequest(UserRequest):
    subject: Id | None = None
    relation: Id | None = None
    history: bool = Field(False, strict=True)
    as_of: Moment | None = None


class UpdateRequest(ChangeRequest):
    id: Id
    text: Text


class DeleteRequest(ChangeRequest):
    id: Id


class ForgetRequest(ChangeRequest):
    everything: bool = Field(False, strict=True)
    session_id: Id | None = None
    agent_id: Id | None = None
    message_ids: Annotated[list[MessageId], Field(min_length=1), BeforeValidator(listed)] | None = None

    @model_validator(mode="after")
    def _has_one_selector(self) -> "ForgetRequest":
        if self.everything + sum(item is not None for item in (self.session_id, self.agent_id, self.message_ids)) != 1:
            raise ValueError("give exactly one of everything=True, session_id, agent_id and message_ids")
        return self


class RestoreRequest(ChangeRequest):
    records: list[ExportRecord]


class FlushRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    user_id: Id | None = None
    timeout: Seconds | None = None
