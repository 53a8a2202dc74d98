"""The episode log as a table. A notice leaves it once its batch is written."""

import json
from collections.abc import Callable, Collection, Sequence

from memstream.backends.sqlite import vault
from memstream.backends.sqlite.database import Database
from memstream.events import Notice
from memstream.rows import Scope


class SqliteEpisodeLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, notices: Sequence[Notice]) -> None:
        """A notice names its user, so the erasure of everything takes the earlier ones with it."""
        with self._database.write(durable=False) as sql:
            for notice in notices:
                scope = notice.scope.key
                if notice.erased and notice.anchors is None:
                    vault.wipe(sql, sql.execute("DELETE FROM episode_log WHERE scope = ? RETURNING slot", (scope,)))
                if notice.names_episodes:
                    slot = vault.put(sql, notice.model_dump_json(exclude_defaults=True).encode())
                    sql.execute("INSERT INTO episode_log (scope, slot) VALUES (?, ?)", (scope, slot))

    def read(self, after: int, limit: int) -> list[tuple[int, Notice]]:
        """The next notices, each with its position."""
        query = "SELECT n, body FROM episode_log JOIN vault USING (slot) WHERE n > ? ORDER BY n LIMIT ?"
        with self._database.read() as sql:
            found = sql.execute(query, (after, limit)).fetchall()
        return [(n, Notice.model_validate_json(vault.payload_of(body))) for n, body in found]

    def waiting(self, positions: Collection[int]) -> set[int]:
        """Those that no process has acknowledged."""
        query = "SELECT n FROM episode_log WHERE n IN (SELECT value FROM json_each(?))"
        with self._database.read() as sql:
            return {n for (n,) in sql.execute(query, (json.dumps(list(positions)),))}

    def acknowledge(self, positions: Collection[int]) -> None:
        with self._database.write(durable=False) as sql:
            for n in positions:
                vault.wipe(sql, sql.execute("DELETE FROM episode_log WHERE n = ? RETURNING slot", (n,)))

    def last(self) -> int:
        with self._database.read() as sql:
            return sql.execute("SELECT max(n) FROM episode_log").fetchone()[0] or 0

    def barrier(self, scope: Scope | None, last: int) -> Callable[[], bool]:
        """A test of whether the notices up to that position, of one user or all, are acknowledged."""
        query = f"SELECT 1 FROM episode_log WHERE n <= ? {'AND scope = ?' if scope else ''} LIMIT 1"

        def passed() -> bool:
            with self._database.read() as sql:
                return sql.execute(query, (last, scope.key) if scope else (last,)).fetchone() is None

        return passed
