"""Lists and maps on disk, so that memory does not grow with the file."""

import pickle
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA secure_delete = OFF;
PRAGMA cache_size = -16000;
CREATE TABLE shelved (shelf INTEGER, at INTEGER, value BLOB);
CREATE UNIQUE INDEX shelved_at ON shelved (shelf, at);
CREATE TABLE mapped (map INTEGER, key TEXT, value, PRIMARY KEY (map, key)) WITHOUT ROWID;
"""


@dataclass(slots=True)
class Shelf:
    """Names a list on disk. It holds no connection, so that it can lie on another shelf."""

    number: int
    length: int = 0


class Scratch:
    """SQLite gives its file no name, so no text outlives the process, even one that is killed."""

    def __init__(self) -> None:
        self.db = sqlite3.connect("")
        self.db.executescript(_SCHEMA)
        self._numbers = count()

    def close(self) -> None:
        self.db.close()

    def shelf(self) -> Shelf:
        return Shelf(next(self._numbers))

    def append(self, shelf: Shelf, value: object) -> None:
        self.db.execute("INSERT INTO shelved VALUES (?, ?, ?)", (shelf.number, shelf.length, pickle.dumps(value)))
        shelf.length += 1

    def values(self, shelf: Shelf) -> Iterator[Any]:
        for (value,) in self.db.execute("SELECT value FROM shelved WHERE shelf = ? ORDER BY at", (shelf.number,)):
            yield pickle.loads(value)

    def value(self, shelf: Shelf, at: int) -> Any:
        found = self.db.execute("SELECT value FROM shelved WHERE shelf = ? AND at = ?", (shelf.number, at))
        return pickle.loads(found.fetchone()[0])

    def clear_shelves(self) -> None:
        self.db.execute("DELETE FROM shelved")

    def map(self) -> "DiskMap":
        return DiskMap(self.db, next(self._numbers))


class DiskMap:
    """From text to text or a number."""

    def __init__(self, db: sqlite3.Connection, number: int) -> None:
        self._db = db
        self._number = number

    def get(self, key: str, default: Any = None) -> Any:
        row = self._db.execute("SELECT value FROM mapped WHERE map = ? AND key = ?", (self._number, key)).fetchone()
        return row[0] if row else default

    def put(self, key: str, value: str | int) -> None:
        self._db.execute("INSERT OR REPLACE INTO mapped VALUES (?, ?, ?)", (self._number, key, value))

    def setdefault(self, key: str, value: str | int) -> Any:
        added = self._db.execute("INSERT OR IGNORE INTO mapped VALUES (?, ?, ?)", (self._number, key, value))
        return value if added.rowcount else self.get(key)

    def count(self, key: str) -> int:
        """Adds one to the key's number, and returns it."""
        number: int = self.get(key, 0) + 1
        self.put(key, number)
        return number

    def clear(self) -> None:
        self._db.execute("DELETE FROM mapped WHERE map = ?", (self._number,))
