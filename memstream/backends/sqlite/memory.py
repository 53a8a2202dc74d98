"""User memory in SQLite. A commit is one transaction, and searches run on cached indexes."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from memstream.backends.index import EpisodeIndex, Pool, Probe
from memstream.backends.ports import Change, Overview
from memstream.backends.sqlite import vault
from memstream.backends.sqlite.cache import CachedUser, UserCache, Version
from memstream.backends.sqlite.database import SCRUB_OWED, Database, meta
from memstream.backends.sqlite.log import wipe_before
from memstream.models.embedder import Embedder, Vectors
from memstream.rows import HEAD_ID, ROWS, Assertion, Episode, Head, Row, RowKind, Tombstone, encode

_BODIES = "SELECT body FROM rows JOIN vault USING (slot) WHERE scope = ?"
_SEARCHED = "scope = ? AND kind IN ('episode', 'fact')"
_STORED_FLOAT = np.dtype("<f2")


class SqliteMemory:
    def __init__(self, database: Database, dimension: int, cache_bytes: int) -> None:
        self._database = database
        self._dimension = dimension
        self.cache = UserCache(cache_bytes, dimension)

    def commit(self, changes: Sequence[Change]) -> None:
        """Keeps no tombstone: a change from before the stored head is refused whole, so no erased row can return."""
        # The log shares this file and still has the events, so a commit that a power cut undoes is made again.
        with self._database.write(durable=False) as sql:
            self._database.confirm_embedder(sql)
            for change in changes:
                version = _version(sql, change.scope)
                if change.head.seq <= version.seq:
                    continue
                if change.tombstone:
                    _erase(sql, change.scope, change.tombstone)
                for row in (*change.rows, change.head):
                    _put(sql, change.scope, row, change.vectors.get(row.id))
                _drop(sql, change.scope, change.dropped)
                counts = version.removals + bool(change.dropped), version.erasures + bool(change.tombstone)
                sql.execute(
                    "INSERT OR REPLACE INTO users VALUES (?, ?, ?, ?)", (change.scope, change.head.seq, *counts)
                )
        for change in changes:
            if change.tombstone:
                self.cache.discard(change.scope)
                self._database.scrub()

    def lookup(
        self, ids: Mapping[str, Collection[str]], kinds: Collection[RowKind] | None = None
    ) -> dict[str, dict[str, Row]]:
        with self._database.read() as sql:
            found = {scope: {row.id: row for row in _by_id(sql, scope, wanted)} for scope, wanted in ids.items()}
            is_owed = meta(sql, SCRUB_OWED) is not None
        if is_owed:  # Receipts are read this way, and none may report an erasure whose bytes are still in the files.
            self._database.scrub()
        return found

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
            return user.overview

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

    def reembed(self, embedder: Embedder, name: str, advance: Callable[[int], object]) -> int:
        """Replaces every vector in one transaction, so that an interruption leaves the store as it was."""
        with self._database.write() as sql:
            slots = sql.execute("SELECT n, slot FROM rows WHERE kind = 'episode'").fetchall()
            for n, slot in slots:
                row = _row(sql.execute("SELECT body FROM vault WHERE slot = ?", (slot,)).fetchone()[0])
                if isinstance(row, Episode):
                    vault.wipe(sql, [(slot,)])
                    payload = _payload(row, embedder.embed_passages([row.embedded])[0])
                    sql.execute("UPDATE rows SET slot = ? WHERE n = ?", (vault.put(sql, payload), n))
                advance(1)
            sql.execute("UPDATE users SET erasures = erasures + 1")  # Ends every process's cache.
            stamp = [("embedder", embedder.identity), ("embedder_name", name)]
            sql.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", stamp)
        return len(slots)

    def _refresh(self, sql: sqlite3.Connection, scope: str, user: CachedUser, version: Version) -> None:
        self._database.confirm_embedder(sql)
        if version.erasures != user.version.erasures:
            user.reset(EpisodeIndex(self._dimension))
        facts = list(user.overview.facts)
        if user.last_row and version.removals != user.version.removals:
            kept = {row_id for (row_id,) in sql.execute(f"SELECT id FROM rows WHERE {_SEARCHED}", (scope,))}
            user.index = user.index.without({row.id for row in user.index.episodes} - kept)
            facts = [fact for fact in facts if fact.id in kept]
        episodes, vectors = [], []
        added = f"SELECT n, body FROM rows JOIN vault USING (slot) WHERE {_SEARCHED} AND n > ?"
        for n, body in sorted(sql.execute(added, (scope, user.last_row))):
            text, _, vector = vault.payload_of(body).partition(b"\0")
            if isinstance(row := ROWS.validate_json(text), Episode):
                episodes.append(row)
                vectors.append(vector)
            elif isinstance(row, Assertion):
                facts.append(row)
            user.last_row = n
        if episodes:
            matrix = np.frombuffer(b"".join(vectors), _STORED_FLOAT).reshape(len(episodes), self._dimension)
            user.index.add(episodes, matrix.astype(np.float32))
        speakers = next((row.speakers for row in _by_id(sql, scope, [HEAD_ID]) if isinstance(row, Head)), ())
        if (set(speakers), tuple(facts)) != (set(user.overview.speakers), user.overview.facts):
            user.overview = Overview(speakers, tuple(facts))
        user.version = version


def _erase(sql: sqlite3.Connection, scope: str, tombstone: Tombstone) -> None:
    rows = sql.execute("SELECT id, seq, anchors FROM rows WHERE scope = ?", (scope,))
    _drop(sql, scope, [row_id for row_id, seq, anchors in rows if tombstone.covers(seq, anchors.split())])
    wipe_before(sql, scope, tombstone.seq)
    sql.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (SCRUB_OWED, tombstone.seq))


def _version(sql: sqlite3.Connection, scope: str) -> Version:
    return Version(*sql.execute("SELECT seq, removals, erasures FROM users WHERE scope = ?", (scope,)).fetchone() or ())


def _payload(row: Row, vector: Vectors | None) -> bytes:
    """The row's JSON, which has no NUL byte, then a NUL and the vector."""
    return encode(row) + b"\0" + (b"" if vector is None else vector.astype(_STORED_FLOAT).tobytes())


def _put(sql: sqlite3.Connection, scope: str, row: Row, vector: Vectors | None) -> None:
    _drop(sql, scope, [row.id])
    sql.execute(
        "INSERT INTO rows (scope, id, kind, seq, anchors, slot) VALUES (?, ?, ?, ?, ?, ?)",
        (scope, row.id, row.kind, row.seq, " ".join(sorted(row.anchors)), vault.put(sql, _payload(row, vector))),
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
