"""Reads JSON and JSONL one entry at a time through ijson, with the place of each."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

import ijson

from memstream.errors import InvalidInputError, LimitExceededError
from memstream.importers import limits
from memstream.importers.decoding import Text
from memstream.importers.reading import Problem
from memstream.importers.scratch import Scratch, Shelf
from memstream.importers.spelling import key_of

_Event = tuple[str, Any]

_SAMPLED_LINES = 20

# ijson turns half a surrogate pair into "?" or an error, and refuses the NaN that Python writes for a missing value.
_ESCAPE = re.compile(r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))")
_NOT_A_NUMBER = re.compile(r'(?<=\w)(":\s*)(?:NaN|-?Infinity)(?=\s*[,}])')
_CAUSES = {
    "premature EOF": "it ends too early",
    "invalid object key": "expecting a key in double quotes",
    "unallowed token": "expecting a value; JSON has no comma before a closing bracket",
    "after array element": "expecting ','",
    "inside map, I expect": "expecting ','",
    "separated by a colon": "expecting ':'",
    "invalid character inside string": "a text is not closed, or holds a raw line break or tab",
    "invalid char in json": "a character that has no place there, such as a single or a curly quote",
}


@dataclass(frozen=True, slots=True)
class Entry:
    """`key` is its name in the object that holds it."""

    place: str
    value: Any
    key: str = ""


class ArrayStart:
    """The entries that follow are the elements of a new top-level array."""


@dataclass(frozen=True, slots=True)
class Shelving:
    """The keys whose arrays, and whose objects, may be too large for memory.

    Such a value comes as a `Shelf` of `Entry`, which is good until the next top-level entry is read.
    """

    scratch: Scratch
    arrays: Collection[str] = ()
    objects: Collection[str] = ()


def read_entries(text: Text, shelving: Shelving | None = None) -> Iterator[Entry | ArrayStart | Problem]:
    """Top-level values, and the elements of top-level arrays.

    A broken line of JSONL is a `Problem`. Other broken JSON raises `InvalidInputError`.
    """
    pieces = _whole_tokens(text.pieces())
    if not _is_jsonl(text):
        try:
            yield from _Parser(pieces, 1, shelving).entries()
        except _BrokenError as error:
            raise InvalidInputError(str(error.problem)) from None
        return
    for number, first in enumerate(pieces, 1):
        line = _rest_of_line(first, pieces)
        try:
            yield from _Parser(line, number, shelving).entries()
        except _BrokenError as error:
            yield error.problem
            for _ in line:
                pass


def first_keys(head: str) -> list[set[str]]:
    """The keys of each object among the first entries, as far as `head` goes, with those of its `conversations`."""
    found: list[set[str]] = []
    depth, key = 0, ""
    try:
        for event, value in _Parser(_whole_tokens(head.splitlines(keepends=True)), 1, None).events:
            depth += (event == "start_map") - (event == "end_map")
            if depth == 1 and event == "start_map":
                found.append(set())
            elif depth == 1 and event == "map_key":
                found[-1].add(key := key_of(value))
            elif depth == 2 and event == "map_key" and key == "conversations":
                found[-1].add(key_of(value))
    except _BrokenError:
        pass
    return found


class _BrokenError(Exception):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem


class _Parser:
    def __init__(self, pieces: Iterable[str], line: int, shelving: Shelving | None) -> None:
        self._shelving = shelving
        self._line = line
        self._column = self._read = 0
        self._placed = self._entry_start = self._values = 0
        self.events = self._events(pieces)

    def entries(self) -> Iterator[Entry | ArrayStart]:
        for event in self.events:
            if event[0] != "start_array":
                yield self._top_entry(event, 1)
                continue
            yield ArrayStart()
            for number, element in enumerate(iter(self.events.__next__, ("end_array", None)), 1):
                yield self._top_entry(element, number)

    def _top_entry(self, event: _Event, number: int) -> Entry:
        if self._shelving:
            self._shelving.scratch.clear_shelves()
        return self._entry(event, 1, None, number)

    def _entry(self, event: _Event, depth: int, within: str | None, number: int, key: str = "") -> Entry:
        # Exports are often one long line, where a line number alone says nothing.
        place = f"line {self._line}"
        if self._placed == self._line:
            place = f"{within if within and within.startswith(place) else place}, entry {number}"
        self._placed = self._line
        outer = self._read - self._entry_start, self._values
        self._entry_start, self._values = self._read, 0
        value = self._value(event, depth, place)
        self._entry_start, self._values = self._read - outer[0], outer[1]
        return Entry(place, value, key)

    def _value(self, event: _Event, depth: int, place: str, key: str | None = None) -> Any:
        kind, value = event
        self._values += 1
        if kind != "start_map" and kind != "start_array":
            return float(value) if type(value) is Decimal else value
        if depth > limits.MAX_DEPTH:
            raise LimitExceededError(f"line {self._line}: nested past the limit of {limits.MAX_DEPTH} levels")
        take, shelving, is_map = self.events.__next__, self._shelving, kind == "start_map"
        members = iter(take, ("end_map" if is_map else "end_array", None))
        if key and shelving and key_of(key) in (shelving.objects if is_map else shelving.arrays):
            shelf: Shelf = shelving.scratch.shelf()
            for number, member in enumerate(members, 1):
                first, name = (take(), member[1]) if is_map else (member, "")
                shelving.scratch.append(shelf, self._entry(first, depth + 1, place, number, name))
            return shelf
        if is_map:
            return {name: self._value(take(), depth + 1, place, name) for _, name in members}
        return [self._value(member, depth + 1, place) for member in members]

    def _events(self, pieces: Iterable[str]) -> Iterator[_Event]:
        found = ijson.sendable_list()
        parser = ijson.basic_parse_coro(found, multiple_values=True, allow_comments=True)
        has_begun = was_ended = False
        try:
            for piece in pieces:
                if was_ended:
                    self._line, self._column = self._line + 1, 0
                was_ended = piece.endswith("\n")
                self._column += len(piece)
                self._read += len(piece)
                self._check_size()
                parser.send(_mended(piece).encode())
                has_begun = has_begun or bool(found)
                yield from found
                found.clear()
            parser.close()
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            if isinstance(error, InvalidInputError):
                raise
            if has_begun or found or "premature EOF" not in str(error):
                raise _BrokenError(self._problem(error)) from None
        yield from found

    def _check_size(self) -> None:
        if self._read - self._entry_start > limits.MAX_ENTRY_CHARS:
            raise limits.too_long(self._line)
        if self._values > limits.MAX_ENTRY_VALUES:
            raise LimitExceededError(
                f"line {self._line}: one entry is past the limit of {limits.MAX_ENTRY_VALUES:,} values"
            )

    def _problem(self, error: Exception) -> Problem:
        # The lines below the first quote the file. They make the whole a `bytes` if they cut a character in two.
        found = re.search(r"error: (.*?)\.?(?:\n|\\n|$)", str(error))
        said = found[1] if found else "a number is too large"
        cause = next((cause for words, cause in _CAUSES.items() if words in said), said)
        column = f", before column {self._column:,}" if self._column > 10_000 else ""
        return Problem(f"line {self._line}{column}", f"not valid JSON ({cause})")


def _mended(piece: str) -> str:
    if "\\ud" in piece or "\\uD" in piece:
        piece = _ESCAPE.sub(lambda found: "\\ufffd" if found[1] else found[0], piece)
    if "NaN" in piece or "Infinity" in piece:
        piece = _NOT_A_NUMBER.sub(r"\1null", piece)
    return piece


def _whole_tokens(pieces: Iterable[str]) -> Iterator[str]:
    """Cuts long lines again after commas, so that no piece ends inside what `_mended` looks for."""
    held: list[str] = []
    size, line = 0, 1
    for piece in pieces:
        is_end = piece.endswith("\n")
        if cut := len(piece) if is_end else piece.rfind(",") + 1:
            yield "".join([*held, piece[:cut]])
            held, size, line = [], 0, line + is_end
        if rest := piece[cut:]:
            held.append(rest)
            if (size := size + len(rest)) > limits.MAX_ENTRY_CHARS:
                raise limits.too_long(line)
    if held:
        yield "".join(held)


def _rest_of_line(piece: str, pieces: Iterator[str]) -> Iterator[str]:
    yield piece
    while not piece.endswith("\n") and (piece := next(pieces, "")):
        yield piece


def _is_jsonl(text: Text) -> bool:
    outlines = list(islice(_outlines(text), _SAMPLED_LINES))
    whole = [outline in ("{}", "[]") for outline in outlines]
    if len(outlines) < 2 or outlines[0] in ("[", "{"):
        return False
    return sum(whole) > len(whole) / 2 or (whole[0] and outlines[1][0] in "{[")


def _outlines(text: Text) -> Iterator[str]:
    """The first and the last character of each line that has any."""
    outline = ""
    for piece in text.pieces(quietly=True):
        outline += piece.strip()
        outline = outline[:1] + outline[1:][-1:]
        if outline and piece.endswith("\n"):
            yield outline
            outline = ""
    if outline:
        yield outline
