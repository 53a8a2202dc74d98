"""User memory in SQLite. A commit is one transaction, and searches run on cached indexes."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from memstream.backends.index import EpisodeIndex, Pool, Probe
from memstream.backends.ports import Change, Overview
from memstream.backends.sqlite import vault
from memstream.backends.sqlite.cache import CachedUser, UserCache, Version
from memstream.backends.sqlite.database import Database
from memstream.models.embedder import Vectors
from memstream.rows import HEAD_ID, ROWS, Episode, Head, Row, RowKind, encode

_BODIES = "SELECT body FROM rows JOIN vault USING (slot) WHERE scope = ?"
_STORED_FLOAT = np.dtype("<f2")


class SqliteMemory:
    def __init__(self, database: Database, dimension: int, cache_bytes: int) -> None:
        self._database = database
        self._dimension = dimension
        self.cache = UserCache(cache_bytes, dimension)

    def commit(self, changes: Sequence[Change]) -> None:
        # The log shares this file and still has the events, so a commit that a power cut undoes is made again.
        with self._database.write(durable=False) as sql:
            for change in changes:
                version = _version(sql, change.scope)
                if change.head.seq <= version.seq:
                    continue
                for row in (*change.rows, change.head):
                    _put(sql, change.scope, row, change.vectors.get(row.id))
                _drop(sql, change.scope, change.dropped)
                sql.execute(
                    "INSERT OR REPLACE INTO users VALUES (?, ?, ?, ?)",
                    (change.scope, change.head.seq, version.removals + bool(change.dropped), version.erasures),
                )

    def lookup(self, ids: Mapping[str, Collection[str]]) -> dict[str, dict[str, Row]]:
        with self._database.read() as sql:
            return {scope: {row.id: row for row in _by_id(sql, scope, wanted)} for scope, wanted in ids.items()}

    def anchored(self, scope: str, anchors: Collection[str]) -> list[Row]:
        wanted = set(anchors)
        with self._database.read() as sql:
            found = sql.execute("SELECT id, anchors FROM rows WHERE scope = ?", (scope,))
            return _by_id(sql, scope, [row_id for row_id, held in found if not wanted.isdisjoint(held.split())])

    def scan(self, scope: str, kind: RowKind) -> list[Row]:
        if kind == "episode":
            with self._current(scope) as user:
                return list(user.index.episodes)
        with self._database.read() as sql:
            return [_row(body) for (body,) in sql.execute(f"{_BODIES} AND kind = ? ORDER BY n", (scope, kind))]

    def overview(self, scope: str) -> Overview:
        with self._current(scope) as user:
            return Overview(user.speakers)

    def search(self, scope: str, probe: Probe) -> Pool:
        with self._current(scope) as user:
            return user.index.search(probe)

    @contextmanager
    def _current(self, scope: str) -> Iterator[CachedUser]:
        with self.cache.hold(scope) as user:
            with self._database.read() as sql:
                if (version := _version(sql, scope)) != user.version:
                    self._refresh(sql, scope, user, version)
            yield user

    def _refresh(self, sql: sqlite3.Connection, scope: str, user: CachedUser, version: Version) -> None:
        if version.erasures != user.version.erasures:
            user.reset(EpisodeIndex(self._dimension))
        if user.last_row and version.removals != user.version.removals:
            kept = sql.execute("SELECT id FROM rows WHERE scope = ? AND kind = 'episode'", (scope,))
            user.index = user.index.without({row.id for row in user.index.episodes} - {row_id for (row_id,) in kept})
        episodes, vectors = [], []
        for n, body in sql.execute(
            "SELECT n, body FROM rows JOIN vault USING (slot) WHERE scope = ? AND kind = 'episode' AND n > ? ORDER BY n",
            (scope, user.last_row),
        ):
            text, _, vector = vault.payload_of(body).partition(b"\0")
            if isinstance(row := ROWS.validate_json(text), Episode):
                episodes.append(row)
                vectors.append(vector)
            user.last_row = n
        if episodes:
            matrix = np.frombuffer(b"".join(vectors), _STORED_FLOAT).reshape(len(episodes), self._dimension)
            user.index.add(episodes, matrix.astype(np.float32))
        heads = [row for row in _by_id(sql, scope, [HEAD_ID]) if isinstance(row, Head)]
        user.speakers = heads[0].speakers if heads else ()
        user.version = version


def _version(sql: sqlite3.Connection, scope: str) -> Version:
    return Version(*sql.execute("SELECT seq, removals, erasures FROM users WHERE scope = ?", (scope,)).fetchone() or ())


def _put(sql: sqlite3.Connection, scope: str, row: Row, vector: Vectors | None) -> None:
    """A body is the row's JSON, which has no NUL byte, then a NUL and the vector."""
    _drop(sql, scope, [row.id])
    payload = encode(row) + b"\0" + (b"" if vector is None else vector.astype(_STORED_FLOAT).tobytes())
    sql.execute(
        "INSERT INTO rows (scope, id, kind, seq, anchors, slot) VALUES (?, ?, ?, ?, ?, ?)",
        (scope, row.id, row.kind, row.seq, " ".join(sorted(row.anchors)), vault.put(sql, payload)),
    )


def _drop(sql: sqlite3.Connection, scope: str, ids: Collection[str]) -> None:
    for row_id in ids:
        vault.wipe(sql, sql.execute("DELETE FROM rows WHERE scope = ? AND id = ? RETURNING slot", (scope, row_id)))


def _by_id(sql: sqlite3.Connection, scope: str, ids: Collection[str]) -> list[Row]:
    found = sql.execute(
        "SELECT n, body FROM json_each(?) CROSS JOIN rows JOIN vault USING (slot) WHERE scope = ? AND rows.id = value",
        (json.dumps(list(set(ids))), scope),
    )
    return [_row(body) for _, body in sorted(found)]


def _row(body: bytes) -> Row:
    return ROWS.validate_json(vault.payload_of(body).partition(b"\0")[0])
