"""The support of the graph's edges as a table. It holds only hashes and numbers."""

import json
from collections.abc import Collection

from memstream.backends.sqlite.database import Database, meta
from memstream.knowledge import Link, Support


class SqliteSupport:
    def __init__(self, database: Database) -> None:
        self._database = database

    def secret(self) -> bytes:
        with self._database.read() as sql:
            return bytes.fromhex(str(meta(sql, "support_secret")))

    def put(self, supports: Collection[Support]) -> None:
        rows = [(*_key(item), " ".join(item.anchors), item.at) for item in supports]
        with self._database.write(durable=False) as sql:
            sql.executemany("INSERT OR REPLACE INTO support VALUES (?, ?, ?, ?, ?, ?)", rows)

    def of(self, supporter: str, links: Collection[Link] | None = None) -> list[Support]:
        if links is None:
            return self._select("supporter = ?", supporter)
        keys = json.dumps([link.key for link in links])
        return self._select("supporter = ? AND link IN (SELECT value FROM json_each(?))", supporter, keys)

    def supporters(self, links: Collection[Link], after: float, limit: int) -> dict[Link, dict[str, float]]:
        query = "SELECT supporter, max(at) FROM support WHERE link = ? AND at > ? GROUP BY supporter LIMIT ?"
        with self._database.read() as sql:
            return {link: dict(sql.execute(query, (link.key, after, limit))) for link in links}

    def expired(self, until: float, limit: int) -> list[Support]:
        return self._select("at <= ? LIMIT ?", until, limit)

    def prune(self, supports: Collection[Support], until: float) -> None:
        query = "DELETE FROM support WHERE link = ? AND supporter = ? AND source = ? AND seq = ? AND at <= ?"
        with self._database.write(durable=False) as sql:
            sql.executemany(query, [(*_key(item), until) for item in supports])

    def _select(self, where: str, *values: object) -> list[Support]:
        with self._database.read() as sql:
            found = sql.execute(f"SELECT link, supporter, source, seq, anchors, at FROM support WHERE {where}", values)
            return [
                Support(Link.of(link), supporter, source, seq, tuple(anchors.split()), at)
                for link, supporter, source, seq, anchors, at in found
            ]


def _key(support: Support) -> tuple[str, str, str, int]:
    return support.link.key, support.supporter, support.source, support.seq
