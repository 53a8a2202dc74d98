"""Tells a file's format from its content, and which files of a folder or an archive are the chats."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from memstream.errors import InvalidInputError
from memstream.importers.decoding import Text
from memstream.importers.files import File
from memstream.importers.formats import chatgpt, claude, messages, slack, table, whatsapp
from memstream.importers.json_stream import first_keys
from memstream.importers.options import FormatName, Options
from memstream.importers.reading import Item, Reading

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".log")
_JSON_START = re.compile(r'\s*(?://.*\s*|/\*[\s\S]*?\*/\s*)*(?:\{|\[\s*(?:[\[\]{"]|//|$))')
_CONVERSATIONS = re.compile(r"conversations(?:[-_ ]?\d+| ?\(\d+\))?\.json", re.IGNORECASE)
_WHATSAPP_CHAT = re.compile(r"(?:_chat(?: \d+)?|.*WhatsApp.*)\.txt", re.IGNORECASE)


class UnrecognisedError(InvalidInputError):
    """The file is no chat log. In a folder or an archive, it is left out."""


@dataclass(frozen=True, slots=True)
class Format:
    """`is_export` says that an app wrote it: its order and its ids can be trusted."""

    read: Callable[[Text, Reading], Iterator[Item]]
    is_export: bool


def formats(neighbours: list[File]) -> dict[FormatName, Format]:
    """`neighbours` are the other files of the folder or the archive."""
    return {
        "chatgpt": Format(chatgpt.read, True),
        "claude": Format(claude.read, True),
        "slack": Format(slack.Workspace(neighbours).read, True),
        "whatsapp": Format(whatsapp.read, True),
        "messages": Format(messages.read, False),
        "csv": Format(table.read, False),
    }


def chat_files(files: list[File]) -> tuple[list[File], list[File]]:
    """The chats of an app's export, if there is one, and the other files that hold text."""
    if days := slack.day_files(files):
        return days, []
    texts = [file for file in files if file.path.name.lower().removesuffix(".gz").endswith(_SUFFIXES)]
    for usual in (_CONVERSATIONS, _WHATSAPP_CHAT):
        if found := [file for file in texts if usual.fullmatch(file.path.name)]:
            return found, [file for file in texts if not usual.fullmatch(file.path.name)]
    return [], texts


def recognise(text: Text, options: Options) -> FormatName:
    head = text.head()
    if _JSON_START.match(head):
        return _json_format(head)
    if not head.strip():
        raise UnrecognisedError("no message was found in the file")
    if head.lstrip().startswith("```"):
        raise UnrecognisedError("it starts with a Markdown code fence (```); remove that line and the closing one")
    if re.match(r"\s*<(?:!doctype|html|\?xml)", head, re.IGNORECASE):
        raise UnrecognisedError("this is HTML or XML; of a ChatGPT export, import the zip or conversations.json")
    chat_line, header = whatsapp.first_line(head), table.find_header(head, options)
    # A table's cell may quote a chat, and a chat's line may look like a header.
    if chat_line is not None and (header is None or header.is_bare or chat_line <= header.line):
        return "whatsapp"
    if header:
        return "csv"
    if re.search("[\x00-\x08]", head):
        raise UnrecognisedError("this is not text. If it is UTF-16, pass --encoding utf-16-le or utf-16-be")
    if start := re.search(r'^\[?\s*\{\s*"|^\[\s*\{|^\{$', head, re.MULTILINE):
        line = head.count("\n", 0, start.start()) + 1
        raise UnrecognisedError(f"the JSON starts on line {line}; remove the text above it")
    raise UnrecognisedError(table.explain_no_header(head, options))


def _json_format(head: str) -> FormatName:
    for keys in first_keys(head):
        if "role" in keys:
            break
        if "mapping" in keys:
            return "chatgpt"
        if "chatmessages" in keys:
            return "claude"
        if {"ts", "type"} <= keys and not keys.isdisjoint(("user", "subtype", "botid")):
            return "slack"
        if {"format", "type", "digest"} <= keys:
            raise UnrecognisedError("this is a file of `memstream export`, which `memstream restore` reads")
    return "messages"
