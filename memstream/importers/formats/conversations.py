"""What the exports of ChatGPT and Claude share: a list of conversations, each with its messages on a shelf."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from memstream.errors import InvalidInputError
from memstream.importers.decoding import Text
from memstream.importers.identity import within
from memstream.importers.json_stream import Entry, Shelving, read_entries
from memstream.importers.reading import Item, Problem, Skip
from memstream.importers.scratch import Shelf
from memstream.importers.spelling import key_of

_UNIQUE_ID_CHARS = 20

EMPTY = Skip("conversations without a message")


def fields_of(value: object) -> dict[str, Any]:
    """By `key_of`. Anything but an object has no fields."""
    return {key_of(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def word_of(value: object) -> str:
    return key_of(value) if isinstance(value, str) else ""


def message_id(own: str, session_id: str | None) -> str:
    """The apps' ids stay as they are, since a conversation that was branched from another repeats its messages."""
    return own if len(own) >= _UNIQUE_ID_CHARS else within(session_id, own)


def _unwrapped(text: Text, shelving: Shelving) -> Iterator[Entry | Problem]:
    for entry in read_entries(text, replace(shelving, arrays=("conversations", *shelving.arrays))):
        if isinstance(entry, Entry) and isinstance(shelf := fields_of(entry.value).get("conversations"), Shelf):
            yield from shelving.scratch.values(shelf)
        elif isinstance(entry, Entry | Problem):
            yield entry


def each_conversation(
    text: Text, shelving: Shelving, key: str, read: Callable[[str, dict[str, Any], Shelf], Iterator[Item]]
) -> Iterator[Item]:
    """`read` gets a conversation's place, its fields and what is under `key`."""
    for entry in _unwrapped(text, shelving):
        if isinstance(entry, Problem):
            yield entry
        else:
            fields = fields_of(entry.value)
            shelf = fields.get(key_of(key))
            if isinstance(shelf, Shelf) and shelf.length:
                try:
                    yield from read(entry.place, fields, shelf)
                except InvalidInputError as error:
                    yield Problem(entry.place, str(error))
            elif key_of(key) in fields and (not shelf or isinstance(shelf, Shelf)):
                yield EMPTY
            else:
                yield Problem(entry.place, f"expected a conversation with `{key}`", is_foreign=True)
