"""Keeps every byte of user text where it can be overwritten in place.

`secure_delete` alone is not enough. When SQLite rebalances a table it leaves copies of the moved rows in the unused
space of their old pages, and those outlive the rows. So the vault's rows are only ever appended, or overwritten by
a value of the same length, neither of which moves one. A wiped slot is used again for a body of its size class.
"""

import sqlite3
from collections.abc import Iterable

import numpy as np

STORED_FLOAT = np.dtype("<f2")
_LENGTH_BYTES = 4


def put(sql: sqlite3.Connection, payload: bytes) -> int:
    body = len(payload).to_bytes(_LENGTH_BYTES) + payload
    step = max(64, 1 << max(0, len(body).bit_length() - 4))
    size = -(-len(body) // step) * step
    body = body.ljust(size, b"\0")
    vacant = sql.execute("SELECT slot FROM vacant WHERE size = ? LIMIT 1", (size,)).fetchone()
    if vacant is None:
        return sql.execute("INSERT INTO vault (body) VALUES (?)", (body,)).lastrowid or 0
    slot: int = vacant[0]
    sql.execute("DELETE FROM vacant WHERE size = ? AND slot = ?", (size, slot))
    sql.execute("UPDATE vault SET body = ? WHERE slot = ?", (body, slot))
    return slot


def wipe(sql: sqlite3.Connection, slots: Iterable[tuple[int]]) -> None:
    slots = list(slots)
    sql.executemany("UPDATE vault SET body = zeroblob(length(body)) WHERE slot = ?", slots)
    sql.executemany("INSERT INTO vacant SELECT length(body), slot FROM vault WHERE slot = ?", slots)


def payload_of(body: bytes) -> bytes:
    return body[_LENGTH_BYTES : _LENGTH_BYTES + int.from_bytes(body[:_LENGTH_BYTES])]
