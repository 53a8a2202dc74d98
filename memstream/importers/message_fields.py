"""Reads one JSON message, under the names that tools give its fields."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from memstream.errors import InvalidInputError
from memstream.importers.reading import Defaults, Record, Skip
from memstream.requests import Message
from memstream.validation import Id, Moment, localise, validate

ROLE_KEYS = ("role", "from")
_CONTENT_KEYS = ("content", "value", "text")
_TIME_KEYS = ("timestamp", "created_at", "createdat", "create_time", "created", "time", "date")
_SESSION_KEYS = ("session_id", "sessionid", "conversation_id", "conversationid")
_AGENT_KEYS = ("agent_id", "agentid")
_ROLES = {
    "human": "user",
    **dict.fromkeys(("gpt", "chatgpt", "ai", "bot", "model"), "assistant"),
    **dict.fromkeys(("observation", "function_call"), "tool"),
}


class Setting(BaseModel):
    """Where and when a message, or a whole conversation, took place."""

    session_id: Id | None
    agent_id: Id | None
    timestamp: Moment | None


def setting_of(fields: Mapping[str, Any], defaults: Defaults) -> Setting:
    setting = validate(
        Setting,
        session_id=_identifier(_first(fields, _SESSION_KEYS)) or defaults.session_id,
        agent_id=_identifier(_first(fields, _AGENT_KEYS)) or defaults.agent_id,
        timestamp=_first(fields, _TIME_KEYS),
    )
    setting.timestamp = _zoned(setting.timestamp, defaults.timezone)
    return setting


def read_message(fields: object, defaults: Defaults) -> Record | Skip:
    """The record's `id` is empty if the message has none. Raises `InvalidInputError` for a bad message."""
    if not isinstance(fields, dict) or not isinstance(role := _first(fields, ROLE_KEYS), str):
        raise InvalidInputError("expected a message with `role` and `content`, or an object with `messages`")
    role = _ROLES.get(role := role.strip().lower(), role)
    if role in ("system", "developer", "tool", "function"):
        return Skip(f"{role} messages are not remembered")
    has_content = any(key in fields for key in _CONTENT_KEYS)
    content = {"content": _lowered(_first(fields, _CONTENT_KEYS))} if has_content else {}
    message_id = _identifier(_first(fields, ("id", "message_id")))
    message = validate(Message, role=role, id=message_id, name=_first(fields, ("name",)), **content)
    setting = setting_of(fields, defaults)
    if not (text := message.text).strip():
        return Skip("the message has no text")
    if len(text) > defaults.max_chars:
        raise InvalidInputError(
            f"the length is {len(text):,}, past the limit max_message_chars of {defaults.max_chars:,}"
        )
    return Record(
        id=message.id or "",
        role=message.role,
        text=text,
        name=message.name,
        said_at=setting.timestamp,
        session_id=setting.session_id,
        agent_id=setting.agent_id,
        repair=message.note,
    )


def _first(fields: Mapping[str, Any], keys: tuple[str, ...]) -> Any:
    return next((fields[key] for key in keys if fields.get(key) not in (None, "")), None)


def _identifier(value: object) -> object:
    if isinstance(value, float) and value.is_integer():  # As data frames write a column with gaps.
        value = int(value)
    return str(value) if type(value) is int else value


def _lowered(content: object) -> object:
    if isinstance(content, list):
        return [_lowered(part) if isinstance(part, dict) else part for part in content]
    if isinstance(content, dict):
        return {key.lower(): value for key, value in content.items()}
    return content


def _zoned(moment: datetime | None, timezone: str | None) -> datetime | None:
    return moment if moment is None or moment.tzinfo else localise(moment, timezone)
