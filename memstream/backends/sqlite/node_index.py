"""The vectors of the graph's nodes, searched in memory. They live in the vault, since a vector betrays its label."""

import sqlite3
import threading
from collections import OrderedDict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from memstream.backends.sqlite import vault
from memstream.backends.sqlite.database import Database, meta
from memstream.knowledge import Node
from memstream.models.embedder import Vectors

_VERSION = "node_vectors_version"
_CACHE_BYTES = 64 << 20


class _Cached(NamedTuple):
    version: object
    last_row: int
    ids: list[str]
    vectors: Vectors


class SqliteNodeIndex:
    def __init__(self, database: Database, dimension: int) -> None:
        self._database = database
        self._empty = _Cached(None, 0, [], np.empty((0, dimension), np.float32))
        self._tenants: OrderedDict[str, _Cached] = OrderedDict()
        self._lock = threading.Lock()

    def put(self, nodes: Sequence[Node], vectors: Vectors) -> None:
        with self._database.write(durable=False) as sql:
            self._database.confirm_embedder(sql)
            self.remove([node.id for node in nodes])
            for node, vector in zip(nodes, vectors, strict=True):
                slot = vault.put(sql, vector.astype(vault.STORED_FLOAT).tobytes())
                sql.execute(
                    "INSERT INTO node_vectors (id, tenant, slot) VALUES (?, ?, ?)", (node.id, node.tenant, slot)
                )

    def remove(self, ids: Collection[str]) -> None:
        with self._database.write(durable=False) as sql:
            for node_id in ids:
                vault.wipe(sql, sql.execute("DELETE FROM node_vectors WHERE id = ? RETURNING slot", (node_id,)))
            sql.execute("INSERT INTO meta VALUES (?, 1) ON CONFLICT DO UPDATE SET value = value + 1", (_VERSION,))

    def nearest(self, tenant: str, vector: Vectors, limit: int) -> dict[str, float]:
        with self._database.read() as sql, self._lock:
            cached = self._tenants.get(tenant, self._empty)
            if (version := meta(sql, _VERSION)) != cached.version:
                cached = self._refreshed(sql, tenant, cached._replace(version=version))
        cosines = np.vecdot(cached.vectors, vector)
        best = np.argpartition(-cosines, limit)[:limit] if len(cosines) > limit else np.arange(len(cosines))
        return {cached.ids[at]: float(cosines[at]) for at in best[np.argsort(-cosines[best])]}

    def some(self, tenant: str, limit: int) -> list[str]:
        query = "SELECT id FROM node_vectors WHERE tenant = ? ORDER BY n DESC LIMIT ?"
        with self._database.read() as sql:
            return [node_id for (node_id,) in sql.execute(query, (tenant, limit))]

    def _refreshed(self, sql: sqlite3.Connection, tenant: str, cached: _Cached) -> _Cached:
        """Reads only the new rows, unless some have gone."""
        standing = "SELECT count(*) FROM node_vectors WHERE tenant = ? AND n <= ?"
        if sql.execute(standing, (tenant, cached.last_row)).fetchone()[0] != len(cached.ids):
            cached = self._empty._replace(version=cached.version)
        query = "SELECT n, id, body FROM node_vectors JOIN vault USING (slot) WHERE tenant = ? AND n > ? ORDER BY n"
        if added := sql.execute(query, (tenant, cached.last_row)).fetchall():
            rows = [np.frombuffer(vault.payload_of(body), vault.STORED_FLOAT) for _, _, body in added]
            vectors = np.vstack([cached.vectors, *rows], dtype=np.float32)
            cached = _Cached(cached.version, added[-1][0], [*cached.ids, *(row[1] for row in added)], vectors)
        self._tenants.pop(tenant, None)
        if cached.ids:
            self._tenants[tenant] = cached
        while len(self._tenants) > 1 and sum(item.vectors.nbytes for item in self._tenants.values()) > _CACHE_BYTES:
            self._tenants.popitem(last=False)
        return cached
