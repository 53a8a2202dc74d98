"""Claude's `conversations.json`."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any

from memstream.errors import InvalidInputError
from memstream.importers.decoding import Text
from memstream.importers.fields import ROLES
from memstream.importers.formats.conversations import each_conversation, fields_of, message_id, word_of
from memstream.importers.identity import Sequenced
from memstream.importers.json_stream import Shelving
from memstream.importers.message_fields import identifier
from memstream.importers.reading import NO_TEXT, Item, Problem, Reading, Record, Skip
from memstream.importers.scratch import Shelf
from memstream.importers.spelling import tidy

_PLACEHOLDER = "```\nThis block is not supported on your current device yet.\n```"


def read(text: Text, reading: Reading) -> Iterator[Item]:
    shelving = Shelving(reading.scratch, arrays=("chatmessages",))
    return each_conversation(text, shelving, "chat_messages", partial(_conversation, reading))


def _conversation(reading: Reading, place: str, fields: dict[str, Any], messages: Shelf) -> Iterator[Item]:
    options, unnamed = reading.options, Sequenced(reading.scratch)
    session_id = identifier(fields.get("uuid"), "conversation's uuid") or options.session_id
    said_at = _time(fields, place, reading)
    for entry in reading.scratch.values(messages):
        message = fields_of(entry.value)
        try:
            said_at = _time(message, entry.place, reading) or said_at
            own_id = identifier(message.get("uuid"), "uuid")
            if (role := ROLES.get(word_of(message.get("sender")))) is None:
                raise InvalidInputError("`sender` is neither human nor assistant")
        except InvalidInputError as error:
            yield Problem(entry.place, str(error))
            continue
        if role not in ("user", "assistant"):
            yield Skip(f"{role} messages are not remembered")
        elif isinstance(text := _text(message), Skip):
            yield text
        else:
            record = Record(
                entry.place,
                message_id(own_id, session_id) if own_id else "",
                "user" if role == "user" else "assistant",
                text,
                said_at,
                session_id=session_id,
                agent_id=options.agent_id,
            )
            yield record if own_id else unnamed.identify(record)


def _time(fields: dict[str, Any], place: str, reading: Reading) -> datetime | None:
    return reading.calendar.read(value, place) if (value := fields.get("createdat")) else None


def _text(message: dict[str, Any]) -> str | Skip:
    content = message.get("content")
    blocks = [
        {"text": block} if isinstance(block, str) else fields_of(block)
        for block in (content if isinstance(content, list) else [content])
    ]
    spoken = [block for block in blocks if word_of(block.get("type")) in ("", "text", "voicenote")]
    if text := tidy("\n".join(text for block in spoken if isinstance(text := block.get("text"), str) and text)):
        return text
    # `text` runs all blocks together, the thinking among them.
    if any(word_of(block.get("type")) in ("thinking", "tooluse", "toolresult") for block in blocks):
        return Skip("only thinking or the use of tools")
    whole = message.get("text")
    if text := tidy(whole).replace(_PLACEHOLDER, "").strip() if isinstance(whole, str) else "":
        return text
    return Skip("only attachments") if message.get("attachments") or message.get("files") else NO_TEXT
