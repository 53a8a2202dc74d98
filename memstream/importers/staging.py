"""Keeps the checked messages on disk, each once, and gives them back in the order in which they were said."""

import pickle
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from memstream.importers.reading import Record
from memstream.importers.scratch import Scratch
from memstream.rows import digest

_SCHEMA = """
CREATE TABLE staged (user TEXT, id TEXT, said REAL, file INTEGER, turn INTEGER, is_row INTEGER, body INTEGER);
CREATE UNIQUE INDEX staged_id ON staged (user, id);
CREATE TABLE bodies (record BLOB);
"""
_BREAKS = ("\n\n", "\n", ". ", " ")


@dataclass(slots=True)
class _Trend:
    """Steps forward in time less steps back, and sessions that the user opens less those that the assistant does."""

    within_sessions: int = 0
    between_sessions: int = 0
    openers: int = 0

    def add(self, step: int, goes_on: bool, role: str) -> None:
        if goes_on:
            self.within_sessions += step
        else:
            self.between_sessions += step
            self.openers += 1 if role == "user" else -1

    @property
    def is_newest_first(self) -> bool:
        # Many files list the newest session first, but each from its start.
        return self.within_sessions < 0 or (
            not self.within_sessions and self.between_sessions < 0 and self.openers <= 0
        )


class Staging:
    def __init__(self, scratch: Scratch) -> None:
        self._db = scratch.db
        self._db.executescript(_SCHEMA)
        self._file = self._turn = 0
        self._trend = _Trend()
        self._said = float("-inf")
        self._last: Record | None = None

    def add(self, record: Record, *, keeps_order: bool) -> Record | None:
        """Returns the earlier record that has this id, and then adds nothing.

        With `keeps_order`, a message stays behind the one before it in its conversation, whatever their times.
        """
        user = record.user_id or ""
        found = self._db.execute(
            "SELECT record FROM staged JOIN bodies ON bodies.rowid = body WHERE user = ? AND id = ?", (user, record.id)
        ).fetchone()
        if found:
            earlier: Record = pickle.loads(found[0])
            return earlier
        self._place(record, keeps_order)
        body = self._db.execute("INSERT INTO bodies VALUES (?)", (pickle.dumps(record),)).lastrowid
        self._db.execute(
            "INSERT INTO staged VALUES (?, ?, ?, ?, ?, ?, ?)",
            (user, record.id, self._said, self._file, self._turn, record.is_row, body),
        )
        return None

    def end_file(self) -> None:
        """In a file that runs newest first, rows of the same minute or day are also the wrong way round."""
        if self._trend.is_newest_first:
            self._db.execute("UPDATE staged SET turn = -turn WHERE file = ? AND is_row", (self._file,))
        self._file, self._trend, self._last = self._file + 1, _Trend(), None

    def users(self, most: int) -> tuple[int, Counter[str]]:
        """How many users there are, and the numbers of messages of those who have the most."""
        counts = "SELECT user, count(*) AS messages FROM staged WHERE user != '' GROUP BY user"
        [total] = self._db.execute(f"SELECT count(*) FROM ({counts})").fetchone()
        return total, Counter(dict(self._db.execute(f"{counts} ORDER BY messages DESC, user LIMIT ?", (most,))))

    def records(self) -> Iterator[Record]:
        for (body,) in self._db.execute("SELECT body FROM staged ORDER BY user, said, file, turn, body"):
            yield pickle.loads(self._db.execute("SELECT record FROM bodies WHERE rowid = ?", (body,)).fetchone()[0])

    def _place(self, record: Record, keeps_order: bool) -> None:
        last, self._last = self._last, record
        self._turn += last is None or last.place != record.place
        if record.said_at is None:
            return
        said = record.said_at.timestamp()
        goes_on = last is not None and (last.user_id, last.session_id) == (record.user_id, record.session_id)
        if record.is_row:
            step = (said > self._said) - (said < self._said) if last and last.said_at else 0
            self._trend.add(step, goes_on, record.role)
        self._said = max(said, self._said) if keeps_order and goes_on else said


def in_parts(record: Record, most: int) -> Iterator[Record]:
    """A message that is too long for the store, cut where a paragraph or at least a word ends."""
    if len(record.text) <= most:
        yield record
        return
    text, start, number = record.text, 0, 1
    repair: str | None = f"longer than max_message_chars ({most:,}), so stored in parts"
    while start < len(text):
        end = start + most
        if end < len(text):
            end = next((at + len(mark) for mark in _BREAKS if (at := text.rfind(mark, end - most // 2, end)) > 0), end)
        if part := text[start:end].strip():
            yield replace(record, id=record.id if number == 1 else digest(record.id, number), text=part, repair=repair)
            number, repair = number + 1, None
        start = end
