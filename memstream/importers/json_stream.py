"""Reads JSON and JSONL one entry at a time, with the line that each starts on.

Streaming parsers such as ijson give no line numbers, and cannot go on after a broken line.
"""

import codecs
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import IO, Any

from memstream.errors import InvalidInputError
from memstream.importers.reading import Problem

_CHUNK = 1 << 16
_LONGEST_NUMBER = 64
_CONTENT = re.compile(r"[^\s\ufeff]")  # Files that were joined carry byte-order marks inside.
_DECODER = json.JSONDecoder()


@dataclass(frozen=True, slots=True)
class Entry:
    line: int
    value: Any


class ArrayStart:
    """The entries that follow are the elements of a new top-level array."""


def read_entries(file: IO[bytes], nested: Collection[str]) -> Iterator[Entry | ArrayStart | Problem]:
    """Top-level values, and the elements of top-level arrays. Only one of them is in memory at a time.

    Keys are lower-cased. An array under a key in `nested` holds an `Entry` for each element. A broken line of
    JSONL is a `Problem`; other broken JSON raises `InvalidInputError`.
    """
    scanner = _Scanner(file, nested)
    while first := scanner.peek():
        scanner.forget()
        line = scanner.line()
        try:
            if first == "[":
                yield ArrayStart()
                for _ in scanner.members("]"):
                    scanner.forget()
                    yield scanner.entry()
            else:
                yield scanner.entry()
        except (ValueError, RecursionError) as error:
            if isinstance(error, InvalidInputError):
                raise
            broken = isinstance(error, json.JSONDecodeError)
            at = scanner.line(error.pos) if isinstance(error, json.JSONDecodeError) else line
            detail = getattr(error, "msg", "").removesuffix(" at").removesuffix(" starting").lower()
            cause = f"not valid JSON ({detail})" if broken else "a value is too large or too deeply nested"
            if first == "[" or not scanner.skip_line(line):
                raise InvalidInputError(f"line {at}: {cause}") from None
            yield Problem(line, cause)


class _Scanner:
    def __init__(self, file: IO[bytes], nested: Collection[str]) -> None:
        self._file = file
        self._nested = nested
        head = file.read(4)
        self._encoding = json.detect_encoding(head)
        self._decoder = codecs.getincrementaldecoder(self._encoding)()
        self._text = ""
        self._at = self._start = self._counted = 0
        self._line = 1
        self._append(head)

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while not (found := _CONTENT.search(self._text, self._at)):
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def line(self, at: int | None = None) -> int:
        """Positions must be asked for in rising order."""
        at = max(self._counted, self._at if at is None else at)
        self._line += self._text.count("\n", self._counted, at)
        self._counted = at
        return self._line

    def forget(self) -> None:
        """Marks the start of an entry, and lets go of the text before it."""
        if self._at > _CHUNK:
            self.line()
            self._text = self._text[self._at :]
            self._at = self._counted = 0
        self._start = self._at

    def skip_line(self, line: int) -> bool:
        """Moves past the first line of a broken entry. False unless the next line starts an entry of its own."""
        while (end := self._text.find("\n", self._start)) < 0:
            if not self._read_more():
                end = len(self._text)
                break
        self._at = self._counted = end
        self._line = line
        return self.peek() == "" or (self.peek() == "{" and self._text[self._at - 1] == "\n")

    def entry(self) -> Entry:
        first, line = self.peek(), self.line()
        if first == "[":
            return Entry(line, [self.entry() for _ in self.members("]")])
        if first != "{":
            return Entry(line, self._value())
        fields = {}
        for _ in self.members("}"):
            if self.peek() != '"':
                raise self._broken("expecting a key in double quotes")
            key = self._value().strip().lower()
            self._take(":")
            fields[key] = self.entry().value if key in self._nested and self.peek() == "[" else self._value()
        return Entry(line, fields)

    def members(self, closing: str) -> Iterator[None]:
        """Stops before each member of the array or object that opens here, for the caller to read it."""
        self._at += 1
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._take(",")
        self._at += 1

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._broken(f"expecting '{mark}'" if self.peek() else "the file ends too early")
        self._at += 1

    def _value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                # No token spans lines, so more text cannot mend an error that has a line end after it.
                if self._text.find("\n", error.pos) >= 0 or not self._read_more():
                    raise
            else:
                if len(self._text) - end > _LONGEST_NUMBER or not self._read_more():
                    self._at = end
                    return value

    def _broken(self, cause: str) -> json.JSONDecodeError:
        return json.JSONDecodeError(cause, self._text, self._at)

    def _read_more(self) -> bool:
        # Reads grow with the entry, which keeps the retries on a long one linear in all.
        chunk = self._file.read(max(_CHUNK, len(self._text) - self._start))
        self._append(chunk)
        return bool(chunk)

    def _append(self, chunk: bytes) -> None:
        try:
            self._text += self._decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            line = self.line(len(self._text)) + error.object[: error.start].count(b"\n")
            name = self._encoding.removesuffix("-sig").upper()
            raise InvalidInputError(f"line {line}: not {name} text; save the file as UTF-8 JSON") from None
