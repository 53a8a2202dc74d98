"""The knowledge graph as two tables. Labels live in the vault."""

import json
import sqlite3
from collections.abc import Collection
from dataclasses import asdict

from memstream.backends.sqlite import vault
from memstream.backends.sqlite.database import Database
from memstream.knowledge import Link, Node

_IDS = "(SELECT value FROM json_each(?))"
_ONE_EDGE = "edges WHERE source = ? AND rank = ? AND target = ?"


class SqliteGraph:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, nodes: Collection[Node], links: Collection[Link]) -> None:
        with self._database.write(durable=False) as sql:
            for node in nodes:
                _drop(sql, node.id)
                sql.execute(
                    "INSERT INTO nodes VALUES (?, ?)", (node.id, vault.put(sql, json.dumps(asdict(node)).encode()))
                )
            sql.executemany("INSERT OR IGNORE INTO edges VALUES (?, ?, ?)", links)

    def remove(self, node_ids: Collection[str], links: Collection[Link]) -> None:
        with self._database.write(durable=False) as sql:
            sql.executemany(f"DELETE FROM {_ONE_EDGE}", links)
            for node_id in node_ids:
                _drop(sql, node_id)

    def nodes(self, ids: Collection[str]) -> dict[str, Node]:
        query = f"SELECT id, body FROM nodes JOIN vault USING (slot) WHERE id IN {_IDS}"
        with self._database.read() as sql:
            found = sql.execute(query, (json.dumps(list(ids)),))
            return {node_id: Node(**json.loads(vault.payload_of(body))) for node_id, body in found}

    def every_node(self) -> list[Node]:
        """Of all tenants."""
        with self._database.read() as sql:
            return list(self.nodes([node_id for (node_id,) in sql.execute("SELECT id FROM nodes")]).values())

    def holds(self, links: Collection[Link]) -> set[Link]:
        with self._database.read() as sql:
            return {link for link in links if sql.execute(f"SELECT 1 FROM {_ONE_EDGE}", link).fetchone()}

    def links(self, ids: Collection[str], limit: int, *, inward: bool = False) -> list[Link]:
        query = f"SELECT source, rank, target FROM edges WHERE {'target' if inward else 'source'} IN {_IDS} LIMIT ?"
        with self._database.read() as sql:
            return [Link(*row) for row in sql.execute(query, (json.dumps(list(ids)), limit))]


def _drop(sql: sqlite3.Connection, node_id: str) -> None:
    vault.wipe(sql, sql.execute("DELETE FROM nodes WHERE id = ? RETURNING slot", (node_id,)))
