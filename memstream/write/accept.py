"""Turns a request into log events, within the limits. A request is accepted whole or not at all."""

from collections.abc import Sequence
from datetime import datetime

from memstream.errors import LimitExceededError
from memstream.events import RecentTurn, TurnEvent
from memstream.records import MessageStatus
from memstream.requests import AddRequest, Message
from memstream.settings import Settings
from memstream.validation import json_size, localise
from memstream.write.window import WINDOW_TURNS

_RECENT_CHARS = 2_000


def check_limit(what: str, size: int, limit: str, settings: Settings) -> None:
    if size > (most := getattr(settings, limit)):
        raise LimitExceededError(f"{what} is {size:,}, past the limit {limit} of {most:,}")


def recent_turns(messages: Sequence[Message] | None) -> tuple[RecentTurn, ...]:
    """The ends of the last few turns that a person or the assistant spoke."""
    return tuple(
        RecentTurn(role=message.role, text=message.text[-_RECENT_CHARS:], name=message.name, id=message.id)
        for message in messages or ()
        if (message.role == "user" or message.role == "assistant") and message.text.strip()
    )[-WINDOW_TURNS:]


def turn_events(tenant: str, request: AddRequest, now: datetime, settings: Settings) -> list[TurnEvent | MessageStatus]:
    """For each message its event, or its final status if it has nothing for the log."""
    check_limit("the number of messages", len(request.messages), "max_messages", settings)
    metadata = request.metadata or {}
    check_limit("the size of metadata", json_size(metadata), "max_metadata_bytes", settings)
    recent = recent_turns(request.recent)
    items: list[TurnEvent | MessageStatus] = []
    for at, message in enumerate(request.messages):
        message_id, text = message.id or "", message.text
        if message.role != "user" and message.role != "assistant":
            items.append(MessageStatus(message_id, "skipped", f"{message.role} messages are not remembered"))
        elif not text.strip():
            items.append(MessageStatus(message_id, "skipped", message.note or "the message has no text"))
        else:
            check_limit(f"the length of messages.{at}", len(text), "max_message_chars", settings)
            items.append(
                TurnEvent.model_construct(
                    tenant=tenant,
                    user_id=request.user_id,
                    accepted_at=now,
                    id=message_id,
                    role=message.role,
                    text=text,
                    name=message.name,
                    said_at=_said_at(message, request.timezone),
                    timezone=request.timezone,
                    session_id=request.session_id,
                    agent_id=request.agent_id,
                    metadata=metadata,
                    recent=recent,
                )
            )
            recent = ()  # For the next message, this one is the last turn.
    return items


def _said_at(message: Message, timezone: str | None) -> datetime | None:
    moment = message.timestamp
    return moment if moment is None or moment.tzinfo else localise(moment, timezone)
