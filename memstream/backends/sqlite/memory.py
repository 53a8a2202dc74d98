"""User memory in SQLite. A commit is one transaction, and searches run on cached indexes."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from memstream.backends.index import Pool, Probe
from memstream.backends.ports import Change, Overview, insight_probe
from memstream.backends.sqlite import vault
from memstream.backends.sqlite.cache import CachedUser, UserCache, Version
from memstream.backends.sqlite.database import SCRUB_OWED, Database, meta
from memstream.backends.sqlite.log import wipe_before, wipe_stale_insights
from memstream.backends.sqlite.vault import STORED_FLOAT
from memstream.events import Notice
from memstream.models.embedder import Embedder, Vectors
from memstream.rows import HEAD_ID, ROWS, Assertion, Episode, Head, Insight, Row, RowKind, Tombstone, encode

_BODIES = "SELECT body FROM rows JOIN vault USING (slot) WHERE scope = ?"
_WITH_IDS = "json_each(?) CROSS JOIN rows JOIN vault USING (slot) WHERE scope = ? AND rows.id = value"
_SEARCHED = "scope = ? AND kind IN ('episode', 'insight', 'fact')"


class SqliteMemory:
    """A commit calls `announce` within its transaction, after the records."""

    def __init__(
        self,
        database: Database,
        dimension: int,
        cache_bytes: int,
        announce: Callable[[Sequence[Notice]], None] = lambda notices: None,
    ) -> None:
        self._database = database
        self._announce = announce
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
                if change.notice:
                    self._announce([change.notice])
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
        if kind in ("episode", "insight"):
            with self._current(scope) as user:
                return list((user.index if kind == "episode" else user.insights).episodes)
        with self._database.read() as sql:
            return [_row(body) for (body,) in sql.execute(f"{_BODIES} AND kind = ? ORDER BY n", (scope, kind))]

    def overview(self, scope: str) -> Overview:
        with self._current(scope) as user:
            return user.overview

    def search(self, scope: str, probe: Probe) -> Pool:
        with self._current(scope) as user:
            return user.index.search(probe)

    def search_with_insights(self, scope: str, probe: Probe) -> tuple[Pool, Pool]:
        with self._current(scope) as user:
            return user.index.search(probe), user.insights.search(insight_probe(probe))

    def vectors(self, scope: str, ids: Collection[str]) -> dict[str, Vectors]:
        query = f"SELECT rows.id, body FROM {_WITH_IDS} AND kind = 'episode'"
        with self._database.read() as sql:
            return {
                row_id: np.frombuffer(vault.payload_of(body).partition(b"\0")[2], STORED_FLOAT).astype(np.float32)
                for row_id, body in sql.execute(query, (json.dumps(list(ids)), scope))
            }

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
            slots = sql.execute("SELECT n, slot FROM rows WHERE kind IN ('episode', 'insight')").fetchall()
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
            user.reset(self._dimension)
        facts = list(user.overview.facts)
        if user.last_row and version.removals != user.version.removals:
            if (kept := _kept(sql, scope, "episode", user.last_row, len(user.index))) is not None:
                user.index = user.index.without({row.id for row in user.index.episodes} - kept)
            if (kept := _kept(sql, scope, "insight", user.last_row, len(user.insights))) is not None:
                user.insights = user.insights.without({row.id for row in user.insights.episodes} - kept)
            if (kept := _kept(sql, scope, "fact", user.last_row, len(facts))) is not None:
                facts = [fact for fact in facts if fact.id in kept]
        episodes: list[tuple[Episode, bytes]] = []
        insights: list[tuple[Episode, bytes]] = []
        added = f"SELECT n, body FROM rows JOIN vault USING (slot) WHERE {_SEARCHED} AND n > ?"
        for n, body in sorted(sql.execute(added, (scope, user.last_row))):
            text, _, vector = vault.payload_of(body).partition(b"\0")
            if isinstance(row := ROWS.validate_json(text), Episode):
                (insights if isinstance(row, Insight) else episodes).append((row, vector))
            elif isinstance(row, Assertion):
                facts.append(row)
            user.last_row = n
        for index, found in ((user.index, episodes), (user.insights, insights)):
            if found:
                matrix = np.frombuffer(b"".join(vector for _, vector in found), STORED_FLOAT)
                index.add([row for row, _ in found], matrix.reshape(len(found), self._dimension).astype(np.float32))
        speakers = next((row.speakers for row in _by_id(sql, scope, [HEAD_ID]) if isinstance(row, Head)), ())
        old, new = user.overview, Overview(speakers, tuple(facts), len(user.insights) > 0)
        if (set(new.speakers), new.facts, new.has_insights) != (set(old.speakers), old.facts, old.has_insights):
            user.overview = new
        user.version = version


def _kept(sql: sqlite3.Connection, scope: str, kind: RowKind, last_row: int, cached: int) -> set[str] | None:
    """The ids of the cached rows that still stand, or None if all do, which is far quicker to tell."""
    where, values = "FROM rows WHERE scope = ? AND kind = ? AND n <= ?", (scope, kind, last_row)
    if sql.execute(f"SELECT count(*) {where}", values).fetchone()[0] == cached:
        return None
    return {row_id for (row_id,) in sql.execute(f"SELECT id {where}", values)}


def _erase(sql: sqlite3.Connection, scope: str, tombstone: Tombstone) -> None:
    rows = sql.execute("SELECT id, seq, anchors FROM rows WHERE scope = ?", (scope,))
    _drop(sql, scope, [row_id for row_id, seq, anchors in rows if tombstone.covers(seq, anchors.split())])
    wipe_before(sql, scope, tombstone.seq)
    wipe_stale_insights(sql, scope)
    sql.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (SCRUB_OWED, tombstone.seq))


def _version(sql: sqlite3.Connection, scope: str) -> Version:
    return Version(*sql.execute("SELECT seq, removals, erasures FROM users WHERE scope = ?", (scope,)).fetchone() or ())


def _payload(row: Row, vector: Vectors | None) -> bytes:
    """The row's JSON, which has no NUL byte, then a NUL and the vector."""
    return encode(row) + b"\0" + (b"" if vector is None else vector.astype(STORED_FLOAT).tobytes())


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
    found = sql.execute(f"SELECT n, body FROM {_WITH_IDS}", (json.dumps(list(set(ids))), scope))
    return [_row(body) for _, body in sorted(found)]


def _row(body: bytes) -> Row:
    return ROWS.validate_json(vault.payload_of(body).partition(b"\0")[0])
