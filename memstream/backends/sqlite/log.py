"""The turn log as a table. An event leaves it once it is applied."""

import sqlite3
from collections.abc import Callable, Sequence

from memstream.backends.ports import Delivery
from memstream.backends.sqlite import vault
from memstream.backends.sqlite.database import Database
from memstream.errors import LimitExceededError, OverloadedError
from memstream.events import Event, InsightEvent, decode, encode
from memstream.rows import Scope

_LIVE_EVENTS = 16
_BATCH_CHARS = 32_000


class SqliteLog:
    def __init__(self, database: Database, max_pending: int) -> None:
        self._database = database
        self._max_pending = max_pending
        self._last_served = ""

    def append(self, events: Sequence[Event]) -> list[int]:
        if len(events) > self._max_pending:
            raise LimitExceededError(f"{len(events):,} events at once are past the limit max_pending")
        encoded = [(event.scope.key, encode(event)) for event in events]
        with self._database.write() as sql:
            if any(event.type in ("turn", "restore") for event in events):  # An erasure is never refused for load.
                self._require_room(len(events), sql.execute("SELECT count(*) FROM turn_log").fetchone()[0])
            insert = "INSERT INTO turn_log (scope, slot) VALUES (?, ?)"
            return [sql.execute(insert, (scope, vault.put(sql, payload))).lastrowid or 0 for scope, payload in encoded]

    def barrier(self, scope: Scope | None) -> Callable[[], bool]:
        with self._database.read() as sql:
            last = sql.execute("SELECT max(seq) FROM turn_log").fetchone()[0] or 0
        query, values = "SELECT 1 FROM turn_log WHERE seq <= ?", [last]
        if scope is not None:
            query, values = f"{query} AND scope = ?", [last, scope.key]

        def passed() -> bool:
            with self._database.read() as sql:
                return sql.execute(f"{query} LIMIT 1", values).fetchone() is None

        return passed

    def take(self, users: int = 16, events: int = 32) -> list[Delivery]:
        """The oldest events of the next few users in rotation, so that one user's import delays no other for long."""
        taken: list[Delivery] = []
        with self._database.read() as sql:
            scopes: list[str] = []
            after = self._last_served
            while len(scopes) < users:
                following = sql.execute("SELECT min(scope) FROM turn_log WHERE scope > ?", (after,)).fetchone()[0]
                if following in scopes or not (following or after):
                    break
                after = following or ""
                scopes += [following] if following else []
            for scope in scopes:
                room = _BATCH_CHARS // len(scopes)
                for seq, body in sql.execute(
                    "SELECT seq, body FROM turn_log JOIN vault USING (slot) WHERE scope = ? ORDER BY seq LIMIT ?",
                    (scope, max(2, events // len(scopes))),
                ).fetchall():
                    if room > 0:
                        taken.append(Delivery(scope, seq, vault.payload_of(body)))
                        room -= len(body)
                self._last_served = scope
        return taken

    def acknowledge(self, deliveries: Sequence[Delivery]) -> None:
        with self._database.write(durable=False) as sql:
            for delivery in deliveries:
                vault.wipe(sql, sql.execute("DELETE FROM turn_log WHERE seq = ? RETURNING slot", (delivery.seq,)))

    def _require_room(self, count: int, waiting: int) -> None:
        """Imports are refused once the log is half full, which keeps the other half for live chats."""
        if waiting + count > self._max_pending or (count > _LIVE_EVENTS and waiting > self._max_pending // 2):
            raise OverloadedError(f"{waiting:,} events wait to be written, and max_pending is {self._max_pending:,}")


def wipe_before(sql: sqlite3.Connection, scope: str, seq: int) -> None:
    """Wipes a user's applied events ahead of their acknowledgement, which would come too late for an erasure."""
    vault.wipe(sql, sql.execute("DELETE FROM turn_log WHERE scope = ? AND seq < ? RETURNING slot", (scope, seq)))


def wipe_stale_insights(sql: sqlite3.Connection, scope: str) -> None:
    """An insight can be logged behind the erasure of its source. The writer would drop it, but too late."""
    waiting = "SELECT seq, body FROM turn_log JOIN vault USING (slot) WHERE scope = ? AND instr(body, ?)"
    standing = "SELECT 1 FROM rows WHERE scope = ? AND id = ? AND seq = ?"
    for seq, body in sql.execute(waiting, (scope, b'"type":"insight"')).fetchall():
        event = decode(vault.payload_of(body), scope)
        if isinstance(event, InsightEvent) and not all(
            sql.execute(standing, (scope, *row)).fetchone() for row in event.rows.items()
        ):
            vault.wipe(sql, sql.execute("DELETE FROM turn_log WHERE seq = ? RETURNING slot", (seq,)))
