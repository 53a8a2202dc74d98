"""The reader for messages as JSON or JSONL: lists of messages, conversations, and request logs."""

from collections.abc import Iterator
from typing import IO, Any

from memstream.errors import InvalidInputError
from memstream.importers.identity import Sequenced, Threaded
from memstream.importers.json_stream import ArrayStart, Entry, read_entries
from memstream.importers.message_fields import ROLE_KEYS, read_message, setting_of
from memstream.importers.reading import Defaults, Item, Problem, Record, Skip
from memstream.rows import digest

_LIST_KEYS = ("messages", "conversations", "conversation")


def read_messages(file: IO[bytes], defaults: Defaults) -> Iterator[Item]:
    """Holds one message or conversation at a time, and a few hashes for each message so far."""
    seen: set[str] = set()
    for item in _items(file, defaults):
        if isinstance(item, Record):
            # The same id with other content goes on to the store, which reports the conflict.
            if (key := digest(item.id, item.role, item.name, item.text)) in seen:
                item = Skip("repeats an earlier message in the file")
            seen.add(key)
        yield item


def _items(file: IO[bytes], defaults: Defaults) -> Iterator[Item]:
    loose, threads = Sequenced(), Threaded()
    for entry in read_entries(file, _LIST_KEYS):
        if isinstance(entry, ArrayStart):
            loose = Sequenced()
        elif isinstance(entry, Problem):
            yield entry
        elif _members(entry) is not None:
            yield from _conversation(entry, defaults, threads)
        else:
            item = _message(entry, defaults)
            yield loose.identify(item) if isinstance(item, Record) else item


def _members(entry: Entry) -> list[Entry] | None:
    """The entries of a conversation, or None for anything else."""
    value = entry.value
    if isinstance(value, dict) and not any(key in value for key in ROLE_KEYS):
        value = next((value[key] for key in _LIST_KEYS if isinstance(value.get(key), list)), None)
    return value if isinstance(value, list) else None


def _conversation(entry: Entry, defaults: Defaults, threads: Threaded) -> Iterator[Item]:
    fields: dict[str, Any] = entry.value if isinstance(entry.value, dict) else {}
    if "conversations" in fields:
        # ShareGPT's `id` names the conversation. Beside `messages`, it may name just one request of many.
        fields = {"conversation_id": fields.get("id"), **fields}
    try:
        setting = setting_of(fields, defaults)
    except InvalidInputError as error:
        yield Problem(entry.line, str(error))
        return
    defaults = defaults.model_copy(update={"session_id": setting.session_id, "agent_id": setting.agent_id})
    records = []
    for member in _members(entry) or ():
        if _members(member) is not None:
            yield from _conversation(member, defaults, threads)
        elif isinstance(item := _message(member, defaults), Record):
            records.append(item)
        else:
            yield item
    yield from threads.identify(records, setting.timestamp)


def _message(entry: Entry, defaults: Defaults) -> Item:
    try:
        return read_message(entry.value, defaults)
    except InvalidInputError as error:
        return Problem(entry.line, str(error).removeprefix("request: "))
