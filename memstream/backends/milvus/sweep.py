"""Repeats erasures. A writer that was paused past a rebalance can write rows after their tombstone."""

import time
from collections.abc import Callable, Collection

from memstream.backends.milvus import layout
from memstream.backends.milvus.layout import TOMBSTONE, literal
from memstream.backends.milvus.memory import FIELDS, MilvusMemory
from memstream.rows import HEAD_ID, Tombstone

# Longer than Kafka keeps an event, so that no writer and no dead letter can still hold what one covers.
TOMBSTONE_SECONDS = 30 * 86_400


def tombstones(store: MilvusMemory, scopes: Collection[str] | None) -> list[tuple[str, Tombstone, float]]:
    """Each with its scope and the time that it was written, of these scopes or of all."""
    where = f'kind == "{TOMBSTONE}"' + ("" if scopes is None else f" and scope in {literal(scopes)}")
    return [
        (entity["scope"], *layout.tombstone_of(entity)) for entity in store.server.query(store.ledger, where, FIELDS)
    ]


def sweep(
    store: MilvusMemory,
    scopes: Collection[str] | None = None,
    owns: Callable[[str], bool] = lambda scope: True,
    clock: Callable[[], float] = time.time,
) -> int:
    """Deletes what the tombstones cover, and then the expired tombstones. Returns how many it went through."""
    found = [item for item in tombstones(store, scopes) if owns(item[0])]
    store.delete([layout.covered(scope, tombstone) for scope, tombstone, _ in found])
    # A late head holds the names of speakers.
    erased = sorted({scope for scope, _, _ in found})
    clauses = [
        f'scope == {literal(scope)} and row_id == "{HEAD_ID}" and seq < {rows[HEAD_ID].seq}'
        for at in range(0, len(erased), 256)
        for scope, rows in store.lookup({scope: [HEAD_ID] for scope in erased[at : at + 256]}, ["head"]).items()
        if rows
    ]
    clauses += [
        f'scope == {literal(scope)} and kind == "{TOMBSTONE}" and seq == {tombstone.seq}'
        for scope, tombstone, written_at in found
        if written_at < clock() - TOMBSTONE_SECONDS
    ]
    store.server.delete(store.ledger, clauses)
    return len(found)
