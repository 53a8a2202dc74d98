"""CSV and TSV, with the columns found by their names."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC
from itertools import islice
from operator import eq
from typing import Any

from memstream.errors import InvalidInputError
from memstream.importers import limits
from memstream.importers.decoding import Text
from memstream.importers.fields import ROLES, Layout, chosen_by, layout_of
from memstream.importers.identity import Sequenced
from memstream.importers.message_fields import Setting, records_of
from memstream.importers.options import Options
from memstream.importers.reading import Item, Note, Problem, Reading, Record, Skip
from memstream.importers.spelling import key_of, quoted

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_LINES_ABOVE = 50
_SAMPLED_ROWS = 50
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_OPEN_QUOTE = "a quote that does not enclose its field was kept as text"


@dataclass(frozen=True, slots=True)
class Header:
    """`line` is 0 for a table without one, whose columns were given by number."""

    line: int
    separator: str
    names: tuple[str, ...]
    layout: Layout

    @property
    def is_bare(self) -> bool:
        return len(self.layout) == 1


@dataclass(frozen=True, slots=True)
class _Row:
    line: int
    cells: list[str]
    is_literal: bool = False


def find_header(head: str, options: Options) -> Header | None:
    """The row near the top that names the most fields, the text among them."""
    candidates = [header for header in _candidates(head, options) if _is_complete(header, options)]
    if candidates and options.columns.get("text", "").isdecimal():
        first = min(candidates, key=lambda header: (header.line, -len(header.names)))
        names = tuple(str(at + 1) for at in range(len(first.names)))
        return Header(0, first.separator, names, layout_of(names, chosen_by(options)))
    return max(candidates, key=lambda header: (len(header.layout), -header.line, len(header.names)), default=None)


def explain_no_header(head: str, options: Options) -> str:
    rows = [header for header in _candidates(head, options) if len(header.names) > 1]
    if not rows:
        return "this is no chat log that memstream knows: ChatGPT, Claude, Slack, WhatsApp, JSON messages, CSV or TSV"
    best = max(rows, key=lambda header: (len(header.layout), len(header.names), -header.line))
    found = f"line {best.line} has {', '.join(quoted(name.strip()) for name in best.names[:12])}"
    for field, name in chosen_by(options):
        if name and field not in best.layout:
            return f"no column is named {quoted(name)}, which was given for the {field}; {found}"
    return (
        f"no column of text was found; {found}. If this is a table, name the column with --column text=NAME, or "
        "without a header give numbers, as in --column role=1 --column text=2"
    )


def read(text: Text, reading: Reading) -> Iterator[Item]:
    options, head = reading.options, text.head()
    if not (header := find_header(head, options)):
        raise InvalidInputError(explain_no_header(head, options))
    below = [f"{line}\n" for line in head.split("\n")[header.line :]]
    sample = [row.cells for row in islice(_rows(below, header.separator, 1), _SAMPLED_ROWS)]
    sample = [cells for cells in sample if len(cells) == len(header.names) and any(cells)]
    header = _without_row_numbers(_with_roles(header, sample, options), sample, options)
    yield Note(_described(header))
    setting, loose = Setting(options.session_id, options.agent_id), Sequenced(reading.scratch)
    # "Time (UTC)" says what the values leave out.
    is_utc = any("utc" in header.names[at].lower() for field, at in header.layout.items() if field in ("time", "date"))
    lines = text.lines()
    if above := sum(bool(line.strip(f' "\n{header.separator}')) for line in islice(lines, max(0, header.line - 1))):
        yield Skip("lines above the header", above)
    keys = [key_of(name) for name in header.names]
    for row in _rows(lines, header.separator, max(1, header.line)):
        if not any(cell.strip() for cell in row.cells):
            continue
        # A second header, where files were joined, is no message either.
        is_repeat = len(row.cells) >= len(keys) > 1 and all(map(eq, map(key_of, row.cells), keys))
        if row.line == header.line or is_repeat:
            continue
        place = f"line {row.line}"
        try:
            items = records_of(_fields(row, header), place, setting, reading)
        except InvalidInputError as error:
            yield Problem(place, str(error))
            continue
        for item in items:
            if isinstance(item, Record):
                if is_utc and item.said_at and not item.said_at.tzinfo:
                    item.said_at = item.said_at.replace(tzinfo=UTC)
                item.is_row, item.repair = True, _OPEN_QUOTE if row.is_literal else None
                loose.identify(item)
            yield item


def _candidates(head: str, options: Options) -> Iterator[Header]:
    lines = [f"{line}\n" for line in head.split("\n", _LINES_ABOVE)[:_LINES_ABOVE]]
    stated = _SEPARATOR_LINE.fullmatch(lines[0])
    first = next((at for at, line in enumerate(lines, 1) if line.strip()), 0)
    for separator in stated[1] if stated and stated[1] not in '" \n' else _SEPARATORS:
        for row in _rows(lines, separator, 1):
            if len(row.cells) > 1:
                yield Header(row.line, separator, names := tuple(row.cells), layout_of(names, chosen_by(options)))
    # A lone word is a header only at the very top; further down, or above a gap, it is a title or a message.
    if first and first < len(lines) and lines[first].strip() and not set(_SEPARATORS) & set(lines[first - 1]):
        names = (lines[first - 1].strip().strip('"'),)
        yield Header(first, _NO_SEPARATOR, names, layout_of(names, chosen_by(options)))


def _is_complete(header: Header, options: Options) -> bool:
    return all(field in header.layout for field, name in (("text", "text"), *chosen_by(options)) if name)


def _with_roles(header: Header, sample: list[list[str]], options: Options) -> Header:
    """A column of roles is known by its values too. Without it, an assistant's words would pass for the user's."""
    if "role" in header.layout or "reply" in header.layout or "role" in options.columns:
        return header
    for at in sorted(set(range(len(header.names))) - set(header.layout.values())):
        values = [key for cells in sample if (key := key_of(cells[at]))]
        roles = [ROLES[value] for value in values if value in ROLES]
        if "user" in roles and len(roles) > len(values) / 2:
            return replace(header, layout=header.layout | {"role": at})
    return header


def _without_row_numbers(header: Header, sample: list[list[str]], options: Options) -> Header:
    """An `id` that counts from the first row starts again in the next file, so it tells no message from another."""
    at = header.layout.get("id")
    if at is None or "id" in options.columns or key_of(header.names[at]) != "id":
        return header
    if sample and re.fullmatch(r"\s*[01](?:[.,]0)?\s*", sample[0][at]):
        return replace(header, layout={field: place for field, place in header.layout.items() if field != "id"})
    return header


def _described(header: Header) -> str:
    names = [name.strip() for name in header.names]
    used = {at: field for field, at in header.layout.items() if field != "account"}
    unused = ", ".join(quoted(name) for at, name in enumerate(names) if name and at not in used)
    described = ", ".join(f"{field}={quoted(names[at])}" for at, field in sorted(used.items()))
    return f"columns: {described}" + (f"; not read: {unused[:200]}" if unused else "")


def _fields(row: _Row, header: Header) -> dict[str, Any]:
    cells, width = row.cells, len(header.names)
    named = max((at + 1 for at, name in enumerate(header.names) if name.strip()), default=width)
    if len(cells) > width and any(cell.strip() for cell in cells[named:]):
        raise InvalidInputError(
            f"the row has {len(cells)} fields and the header {width}; a text that holds the separator needs "
            "double quotes around it"
        )
    if len(cells) < named and (len(cells) == 1 or len(cells) <= header.layout["text"]):
        raise InvalidInputError(
            f"the row has only {len(cells)} of the header's {named} fields; a text that holds a line break needs "
            "double quotes around it"
        )
    fields: dict[str, Any] = {field: cells[at] if at < len(cells) else "" for field, at in header.layout.items()}
    if "account" in fields:
        fields["account"] = header.names[header.layout["account"]].strip(), fields["account"]
    return fields


def _rows(lines: Iterable[str], separator: str, first: int) -> Iterator[_Row]:
    """A row whose quotes break the rules is read again as one line, with its quotes as text.

    The lenient mode of `csv` would instead drop them, or swallow the rows up to the next quote.
    """
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ENTRY_CHARS))
    source, again = iter(lines), deque[str]()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        size = 0
        while line := again.popleft() if again else next(source, ""):
            size = size + len(line) if taken else len(line)
            if size > limits.MAX_ENTRY_CHARS or len(taken) > limits.MAX_ENTRY_VALUES:
                raise limits.too_long(first)
            taken.append(line)
            yield line

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                yield _Row(first, cells)
                first += len(taken)
                taken.clear()
            return
        except csv.Error:
            yield _Row(first, taken[0].rstrip("\n").split(separator), is_literal=True)
            first += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()
