"""ChatGPT's `conversations.json`. A conversation is a tree, of which the branch that was last on screen is read."""

import re
from array import array
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any

from memstream.errors import InvalidInputError
from memstream.importers.decoding import Text
from memstream.importers.formats.conversations import EMPTY, each_conversation, fields_of, message_id, word_of
from memstream.importers.json_stream import Entry, Shelving
from memstream.importers.message_fields import identifier
from memstream.importers.reading import NO_TEXT, Item, Problem, Reading, Record, Skip
from memstream.importers.scratch import Scratch, Shelf
from memstream.importers.spelling import tidy
from memstream.rows import digest

_REASONING = ("thoughts", "reasoningrecap")
_INSTRUCTIONS = ("usereditablecontext", "modeleditablecontext")
_SPOKEN = ("", "text", "multimodaltext")
# Markup that the app turns into links and cards. An entity's second item is the name that it shows.
_ENTITY = re.compile('\ue200entity\ue202\\["[^"]*", ?"([^"]*)"[^\ue201]*\ue201')
_MARKUP = re.compile(" ?\ue200[^\ue200\ue201]*\ue201|[\ue203\ue204\ue206]| ?【[^【】†]*†[^【】]*】")


def read(text: Text, reading: Reading) -> Iterator[Item]:
    shelving = Shelving(reading.scratch, objects=("mapping",))
    return each_conversation(text, shelving, "mapping", partial(_conversation, reading))


def _conversation(reading: Reading, place: str, fields: dict[str, Any], nodes: Shelf) -> Iterator[Item]:
    tree = _Tree(reading.scratch, nodes)
    if not tree.messages:
        yield EMPTY
        return
    if str(fields.get("isdonotremember")).lower() in ("true", "1"):
        yield Skip('in a conversation marked "do not remember"', tree.messages)
        return
    session_id = identifier(fields.get("conversationid") or fields.get("id"), "conversation's id")
    # Without an id, the title and the start still keep one conversation's messages apart from another's.
    scope = session_id or digest(str(fields.get("title")), str(fields.get("createtime")))
    said_at = _time(fields, place, reading)
    unread = tree.messages
    for at in tree.branch(str(fields.get("currentnode"))):
        node: Entry = reading.scratch.value(nodes, at)
        if not (message := fields_of(fields_of(node.value).get("message"))):
            continue
        unread -= 1
        try:
            said_at = _time(message, node.place, reading) or said_at
            role = word_of(fields_of(message.get("author")).get("role"))
            if skip := _skip(message, role):
                yield skip
            elif spoken := _text(fields_of(message.get("content"))):
                yield Record(
                    node.place,
                    message_id(identifier(message.get("id"), "id") or node.key, scope),
                    "user" if role == "user" else "assistant",
                    spoken,
                    said_at,
                    session_id=session_id or reading.options.session_id or scope,
                    agent_id=reading.options.agent_id,
                )
            else:
                yield NO_TEXT
        except InvalidInputError as error:
            yield Problem(node.place, str(error))
    if unread:
        yield Skip("replaced by an edit or by another answer", unread)


def _time(fields: dict[str, Any], place: str, reading: Reading) -> datetime | None:
    return reading.calendar.read(value, place) if (value := fields.get("createtime")) else None


def _skip(message: dict[str, Any], role: str) -> Skip | None:
    metadata, content = fields_of(message.get("metadata")), fields_of(message.get("content"))
    kind = word_of(content.get("contenttype"))
    if role in ("system", "developer", "tool"):
        return Skip(f"{role} messages are not remembered")
    if role not in ("user", "assistant"):
        raise InvalidInputError("`author.role` is missing or unknown")
    is_hidden = metadata.get("isvisuallyhiddenfromconversation") or metadata.get("isusersystemmessage")
    if is_hidden or kind in _INSTRUCTIONS:
        return Skip("custom instructions and other hidden messages")
    if kind in _REASONING or word_of(message.get("channel")) in ("analysis", "commentary"):
        return Skip("the model's reasoning")
    if word_of(message.get("recipient")) not in ("", "all"):
        return Skip("addressed to a tool")
    return None if kind in _SPOKEN or (kind, role) == ("code", "user") else Skip("code, a quoted page or an error")


def _text(content: dict[str, Any]) -> str:
    """Images are pointers without a `text`. What was said by voice has one."""
    parts = content.get("parts") or content.get("text")
    texts = (
        part if isinstance(part, str) else fields_of(part).get("text")
        for part in (parts if isinstance(parts, list) else [parts])
    )
    joined = "\n".join(text for text in texts if isinstance(text, str) and text)
    return tidy(_MARKUP.sub("", _ENTITY.sub(r"\1", joined)))


class _Tree:
    """Nodes are known by their position on the shelf. Only the links are in memory, at 4 bytes each."""

    def __init__(self, scratch: Scratch, nodes: Shelf) -> None:
        self._scratch, self._nodes = scratch, nodes
        self._positions = scratch.map()
        self._parents = scratch.map()
        self.messages = 0
        self._newest, newest_time = None, 0.0
        for at, node in enumerate(scratch.values(nodes)):
            fields = fields_of(node.value)
            message = fields_of(fields.get("message"))
            self._positions.put(node.key, at)
            self._parents.put(str(at), str(fields.get("parent")))
            self.messages += bool(message)
            if isinstance(time := message.get("createtime"), int | float) and time >= newest_time:
                self._newest, newest_time = at, time

    def branch(self, current: str) -> Iterator[int]:
        """From the root down to the current node, or else to the leaf below the newest message."""
        leaf = self._positions.get(current)
        path = self._upward(self._last_leaf() if leaf is None else leaf)
        self._positions.clear()
        self._parents.clear()
        return reversed(path)

    def _parent(self, at: int) -> int | None:
        parent: int | None = self._positions.get(self._parents.get(str(at)))
        return parent

    def _upward(self, leaf: int) -> "array[int]":
        path = array("i", [leaf])
        while (parent := self._parent(path[-1])) is not None:
            if len(path) == self._nodes.length:
                raise InvalidInputError("the messages' `parent` links run in a circle")
            path.append(parent)
        return path

    def _last_leaf(self) -> int:
        # Some exports leave `children` out, so the way down comes from the parents.
        last_child = array("i", [-1]) * self._nodes.length
        for at in range(self._nodes.length):
            if (parent := self._parent(at)) is not None:
                last_child[parent] = at
        at = self._upward(self._nodes.length - 1)[-1] if self._newest is None else self._newest
        for _ in range(self._nodes.length):
            if last_child[at] < 0:
                break
            children = fields_of(self._scratch.value(self._nodes, at).value).get("children")
            listed = self._positions.get(str(children[-1])) if isinstance(children, list) and children else None
            at = last_child[at] if listed is None else listed
        return at
