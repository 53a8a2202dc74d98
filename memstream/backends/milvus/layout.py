"""The collections, and how rows and filters are written for them. It needs no Milvus client.

Episodes and insights have a collection to themselves, since every row of a collection pays for its vector field.
Facts, the ledger and tombstones share another. Two more serve the knowledge graph.
No user's text ever enters a filter: ids, tags and terms are hashed.
"""

import hashlib
import json
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from memstream.backends.columns import tags_of, terms_of
from memstream.filters import Selection
from memstream.models.embedder import Vectors
from memstream.rows import ROWS, Episode, Row, Tombstone, digest, encode

Entity = dict[str, Any]

TOMBSTONE = "tombstone"
_MAX_ITEMS = 4096  # Milvus's bound on an array.
_MAX_BYTES = 65_535  # Its bound on a VARCHAR, which counts bytes.
_CHUNK_CHARS = _MAX_BYTES // 4
NO_VECTOR = [1.0, 0.0]


def _strings(length: int, capacity: int) -> Entity:
    return {"datatype": "ARRAY", "element_type": "VARCHAR", "max_length": length, "max_capacity": capacity}


def describe(dimension: int) -> dict[str, Entity]:
    """Each collection's fields, functions and indexes, as pymilvus's keyword arguments."""
    shared = {
        "pk": {"datatype": "VARCHAR", "max_length": 128, "is_primary": True},
        "scope": {"datatype": "VARCHAR", "max_length": 32, "is_partition_key": True},
        "row_id": {"datatype": "VARCHAR", "max_length": 64},
        "kind": {"datatype": "VARCHAR", "max_length": 16},
        "seq": {"datatype": "INT64"},
        "anchors": _strings(32, _MAX_ITEMS),
        "body": _strings(_MAX_BYTES, 64),
    }
    searched = {
        "dense": {"datatype": "FLOAT_VECTOR", "dim": dimension},
        "terms": {"datatype": "VARCHAR", "max_length": _MAX_BYTES, "enable_analyzer": True},
        "sparse": {"datatype": "SPARSE_FLOAT_VECTOR"},
        "tags": _strings(16, _MAX_ITEMS),
        **{name: {"datatype": "DOUBLE"} for name in ("said_at", "event_start", "event_end")},
    }
    by_scope, by_product = {"index_type": "INVERTED"}, {"index_type": "FLAT", "metric_type": "IP"}
    # Milvus requires a vector field of every collection.
    unused = {"unused": {"datatype": "FLOAT_VECTOR", "dim": len(NO_VECTOR)}}
    return {
        "episodes": {
            "fields": shared | searched,
            "functions": {"bm25": {"input_field_names": ["terms"], "output_field_names": ["sparse"]}},
            "indexes": {
                # A search is over one user's rows, at most 10,000 of billions. A graph index cannot help there.
                "dense": by_product,
                "sparse": {"index_type": "SPARSE_INVERTED_INDEX", "metric_type": "BM25"},
                "scope": by_scope,
            },
        },
        "ledger": {
            "fields": shared | unused,
            "functions": {},
            "indexes": {"unused": by_product, "scope": by_scope},
        },
        "nodes": {
            "fields": {"pk": shared["pk"], "tenant": shared["scope"], "dense": searched["dense"]},
            "functions": {},
            "indexes": {"dense": by_product, "tenant": by_scope},
        },
        "support": {
            "fields": {
                "pk": shared["pk"],
                "link": {"datatype": "VARCHAR", "max_length": 80, "is_partition_key": True},
                "supporter": {"datatype": "VARCHAR", "max_length": 32},
                "source": shared["row_id"],
                "seq": shared["seq"],
                "anchors": _strings(32, 16),
                "said_at": searched["said_at"],
                **unused,
            },
            "functions": {},
            "indexes": {"unused": by_product, "link": by_scope, "supporter": by_scope},
        },
    }


def ledger_entity(scope: str, row_id: str, kind: str, seq: int, anchors: Iterable[str], body: str) -> Entity:
    return _entity(scope, row_id, kind, seq, anchors, body) | {"unused": NO_VECTOR}


def row_entity(scope: str, row: Row) -> Entity:
    return ledger_entity(scope, row.id, row.kind, row.seq, row.anchors, encode(row).decode())


def episode_entity(scope: str, row: Episode, vector: Vectors) -> Entity:
    return (
        _entity(scope, row.id, row.kind, row.seq, row.anchors, encode(row).decode())
        | {
            "dense": vector.astype(np.float16).astype(np.float32).tolist(),  # As precise as the embedded store's.
            "terms": term_text(terms_of(row)[: _MAX_BYTES // 10]) or "none",
            "tags": [_tag(tag) for tag in sorted(tags_of(row), key=lambda tag: tag.startswith("name:"))[:_MAX_ITEMS]],
            "said_at": row.origin.said_at.timestamp(),
            # An episode without a period gets one that overlaps nothing.
            "event_start": min((start.timestamp() for start, _ in row.periods), default=1e15),
            "event_end": max((end.timestamp() for _, end in row.periods), default=-1e15),
        }
    )


def tombstone_entities(scope: str, tombstone: Tombstone, written_at: float) -> list[Entity]:
    """The anchors go in the body, so that no erasure by anchor takes a tombstone with it."""
    anchors = None if tombstone.anchors is None else sorted(tombstone.anchors)
    runs = [None] if anchors is None else [anchors[at : at + _MAX_ITEMS] for at in range(0, len(anchors), _MAX_ITEMS)]
    return [
        ledger_entity(scope, digest(run), TOMBSTONE, tombstone.seq, (), json.dumps({"anchors": run, "at": written_at}))
        for run in runs
    ]


def tombstone_of(entity: Mapping[str, Any]) -> tuple[Tombstone, float]:
    """The tombstone, and when it was written."""
    body = json.loads(body_of(entity))
    return Tombstone(entity["seq"], None if body["anchors"] is None else frozenset(body["anchors"])), body["at"]


def body_of(entity: Mapping[str, Any]) -> str:
    return "".join(entity["body"])


def row_of(entity: Mapping[str, Any]) -> Row:
    return ROWS.validate_json(body_of(entity))


def term_text(terms: Iterable[str]) -> str:
    """Terms as tokens that any analyzer leaves whole. The library has already cut, folded and stemmed them."""
    return " ".join(f"t{zlib.crc32(term.encode()):08x}" for term in terms)


def literal(value: str | Iterable[str]) -> str:
    return json.dumps(value if isinstance(value, str) else sorted(value), ensure_ascii=False)


def any_tag(tags: Iterable[str]) -> str:
    return f"array_contains_any(tags, {literal(map(_tag, tags))})"


def during(periods: Iterable[tuple[float, float]]) -> str:
    return " or ".join(
        f"(said_at >= {start:f} and said_at < {end:f}) or (event_start < {end:f} and event_end > {start:f})"
        for start, end in periods
    )


def selected(scope: str, kind: str, selection: Selection) -> str:
    """No group may be empty."""
    clauses = [f"scope == {literal(scope)}", f"kind == {literal(kind)}", *map(any_tag, selection.groups)]
    clauses += [] if selection.since is None else [f"said_at >= {selection.since:f}"]
    clauses += [] if selection.until is None else [f"said_at < {selection.until:f}"]
    return " and ".join(clauses)


def covered(scope: str, tombstone: Tombstone) -> str:
    """Heads are spared: the old one must stand until the new one is written."""
    clause = f'scope == {literal(scope)} and seq < {tombstone.seq} and kind not in ["head", "{TOMBSTONE}"]'
    return (
        clause
        if tombstone.anchors is None
        else f"{clause} and array_contains_any(anchors, {literal(tombstone.anchors)})"
    )


def _entity(scope: str, row_id: str, kind: str, seq: int, anchors: Iterable[str], body: str) -> Entity:
    # With `seq` in the key, a paused writer's late row cannot replace a newer version.
    return {
        "pk": f"{scope}:{row_id}:{seq}",
        "scope": scope,
        "row_id": row_id,
        "kind": kind,
        "seq": seq,
        "anchors": sorted(anchors) or ["none"],
        "body": [body[at : at + _CHUNK_CHARS] for at in range(0, len(body), _CHUNK_CHARS)],
    }


def _tag(tag: str) -> str:
    return hashlib.sha256(tag.encode()).hexdigest()[:16]
