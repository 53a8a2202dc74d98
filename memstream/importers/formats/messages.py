"""Messages as JSON or JSONL: lists of messages, conversations, and request logs."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from memstream.errors import InvalidInputError
from memstream.importers.decoding import Text
from memstream.importers.fields import ROLES, chosen_by, layout_of
from memstream.importers.formats.conversations import fields_of, word_of
from memstream.importers.identity import Sequenced, Threaded
from memstream.importers.json_stream import ArrayStart, Entry, Shelving, read_entries
from memstream.importers.message_fields import Setting, records_of, setting_of, time_of
from memstream.importers.reading import Item, Problem, Reading, Record, Skip
from memstream.importers.scratch import Shelf
from memstream.importers.spelling import quoted

_LISTS = ("messages", "conversations", "conversation")
# A message may have a list under one of these too.
_OTHER_LISTS = ("chatmessages", "history", "chathistory", "turns", "contents", "input", "chats", "data", "items")
_TEXT_KEYS = ("content", "text", "value", "message", "body")
_REQUESTS = ("request", "body", "requestbody", "kwargs")
_TOOL_ITEMS = ("functioncall", "functioncalloutput", "reasoning", "websearchcall", "filesearchcall")
_FOREIGN = "expected a message with `role` and `content`, or an object with `messages`; --column names other keys"


def read(text: Text, reading: Reading) -> Iterator[Item]:
    return _Reader(reading).items(text)


class _Reader:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._scratch = reading.scratch
        self._chosen = chosen_by(reading.options)
        self._loose, self._threads = Sequenced(reading.scratch), Threaded(reading.scratch)
        self._unmet = {field: name for field, name in self._chosen if name}

    def items(self, text: Text) -> Iterator[Item]:
        options = self._reading.options
        setting = Setting(options.session_id, options.agent_id)
        for entry in read_entries(text, Shelving(self._scratch, arrays=_LISTS + _OTHER_LISTS)):
            if isinstance(entry, ArrayStart):
                self._loose.restart()
            elif isinstance(entry, Problem):
                yield entry
            elif (members := self._members(entry)) is not None:
                yield from self._conversation(entry, members, setting)
            else:
                for item in self._message(entry, setting):
                    if isinstance(item, Record):
                        self._loose.identify(item).is_row = True
                    yield item
        for field, name in self._unmet.items():
            raise InvalidInputError(f"no entry has the key {quoted(name)}, which was named for the {field}")

    def _members(self, entry: Entry) -> Iterator[Entry] | None:
        """The entries of a conversation, or None for anything else."""
        if isinstance(entry.value, list):
            return (Entry(entry.place, value) for value in entry.value)
        fields = fields_of(entry.value)
        if "role" in fields:
            return None
        lists = _LISTS if any(isinstance(fields.get(key), str) for key in _TEXT_KEYS) else _LISTS + _OTHER_LISTS
        for holder in (fields, *(fields_of(fields[key]) for key in _REQUESTS if key in fields)):
            for key in lists:
                if isinstance(shelf := holder.get(key), Shelf):
                    return chain(self._scratch.values(shelf), _replies(fields, entry.place))
        return None

    def _conversation(self, entry: Entry, members: Iterator[Entry], outer: Setting) -> Iterator[Item]:
        keys = fields_of(entry.value)
        fields: dict[str, Any] = {}
        for holder in (*map(keys.get, _REQUESTS), entry.value):
            # Beside a role, `user` is an account and no speaker.
            fields |= self._fields({"role": "user", **holder}) if isinstance(holder, dict) else {}
        # ShareGPT's `id` names the conversation. Beside `messages`, it may name just one request of many.
        if "conversations" in keys or "title" in keys:
            fields = {"session": fields.get("id")} | fields
        try:
            setting, sent_at = setting_of(fields, outer), time_of(fields, entry.place, self._reading)
        except InvalidInputError as error:
            yield Problem(entry.place, str(error))
            return
        records = self._scratch.shelf()
        for member in members:
            if (inner := self._members(member)) is not None:
                yield from self._conversation(member, inner, setting)
                continue
            for item in self._message(member, setting):
                if isinstance(item, Record):
                    self._scratch.append(records, item)
                else:
                    yield item
        yield from self._threads.identify(self._scratch.values(records), sent_at)

    def _message(self, entry: Entry, setting: Setting) -> Sequence[Item]:
        value = entry.value
        keys = fields_of(value)
        if (kind := word_of(keys.get("type"))) in _TOOL_ITEMS:
            return [Skip("tool messages are not remembered")]
        # LangChain and many logs wrap the message.
        inner = next((keys[key] for key in ("message", "data") if isinstance(keys.get(key), dict)), None)
        fields = self._fields(value) if keys else {}
        if inner is not None and (wrapped := self._fields(inner)).keys() & {"text", "role"}:
            fields |= wrapped
        if kind in ROLES:
            fields = {"role": kind} | fields
        has_speaker = fields.keys() & {"name", "reply", "user", "account"} or "text" in self._reading.options.columns
        if "role" not in fields and not (has_speaker and "text" in fields):
            return [Problem(entry.place, _FOREIGN, is_foreign=True)]
        try:
            return records_of(fields, entry.place, setting, self._reading)
        except InvalidInputError as error:
            return [Problem(entry.place, str(error))]

    def _fields(self, value: dict[str, Any]) -> dict[str, Any]:
        """Of two keys for one field, the one that has a value wins."""
        plain = {key: item for key, item in value.items() if not isinstance(item, Shelf)}
        filled = {key: item for key, item in plain.items() if item is not None and item != ""}
        fields = {}
        for source in (plain, filled) if len(filled) < len(plain) else (plain,):
            names = tuple(source)
            for field, at in layout_of(names, self._chosen).items():
                fields[field] = (names[at], source[names[at]]) if field == "account" else source[names[at]]
                self._unmet.pop(field, None)
        return fields


def _replies(fields: dict[str, Any], place: str) -> Iterator[Entry]:
    """What a log keeps of the model's answer. The next request's history repeats it."""
    response = fields.get("response")
    if isinstance(response, str):
        yield Entry(place, {"role": "assistant", "content": response})
        return
    body = fields_of(response) or fields
    if isinstance(choices := body.get("choices"), list) and choices:
        body = fields_of(fields_of(choices[0]).get("message"))
    for item in output if isinstance(output := body.get("output"), list) else [body]:
        # Its id and time are left aside, because the histories have neither.
        if (message := fields_of(item)).get("role") == "assistant":
            yield Entry(place, {"role": "assistant", "content": message.get("content")})
