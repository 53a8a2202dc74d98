"""User memory in Milvus, which has no transactions: the order of writes and the readers' care stand in for them."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from memstream.backends.index import EpisodeIndex, Pool, Probe
from memstream.backends.milvus import layout
from memstream.backends.milvus.layout import TOMBSTONE, Entity, literal
from memstream.backends.milvus.server import Server
from memstream.backends.ports import Change, Overview, insight_probe
from memstream.events import Notice
from memstream.models.embedder import Vectors
from memstream.rows import HEAD_ID, Assertion, Episode, Head, Row, RowKind, Tombstone, digest
from memstream.settings import Settings

FIELDS = ("pk", "scope", "row_id", "kind", "seq", "body")
_EMBEDDED = ("episode", "insight")
_IS_TOMBSTONE = f'kind == "{TOMBSTONE}"'


def episodes_collection(settings: Settings, embedder: str) -> str:
    """Each embedder has its own, so that a store can be re-embedded beside itself."""
    return f"{settings.cluster_name}_episodes_{digest(embedder)[:8]}"


def ledger_collection(settings: Settings) -> str:
    return f"{settings.cluster_name}_ledger"


class MilvusMemory:
    """`announce` writes to the episode log. A commit calls it after the records and before the ledger's head."""

    def __init__(
        self, server: Server, settings: Settings, embedder: str, announce: Callable[[Sequence[Notice]], None]
    ) -> None:
        self.server = server
        self.episodes = episodes_collection(settings, embedder)
        self.ledger = ledger_collection(settings)
        self._announce = announce
        self._dimension = settings.embedder_dimension
        self._reads = settings.milvus_reads.title()

    def commit(self, changes: Sequence[Change]) -> None:
        """Each step is done for all users at once, and may be cut short and done again."""
        server = self.server
        episodes, others = [], []
        for change in changes:
            for row in change.rows:
                if isinstance(row, Episode):
                    episodes.append(layout.episode_entity(change.scope, row, change.vectors[row.id]))
                else:
                    others.append(layout.row_entity(change.scope, row))
        server.together(partial(server.upsert, self.episodes, episodes), partial(server.upsert, self.ledger, others))

        # New versions are written before the tombstone that hides the old, and that before the rows are deleted.
        erasures = [(change.scope, change.tombstone) for change in changes if change.tombstone]
        server.upsert(
            self.ledger, [item for erasure in erasures for item in layout.tombstone_entities(*erasure, time.time())]
        )
        evictions = [
            f"scope == {literal(change.scope)} and row_id in {literal(change.dropped)} and seq <= {change.head.seq}"
            for change in changes
            if change.dropped
        ]
        self.delete([*(layout.covered(*erasure) for erasure in erasures), *evictions])

        self._announce([change.notice for change in changes if change.notice])
        server.upsert(self.ledger, [layout.row_entity(change.scope, change.head) for change in changes])
        server.delete(self.ledger, [clause for change in changes for clause in _replaced(change)])

    def delete(self, clauses: Sequence[str]) -> None:
        self.server.together(*(partial(self.server.delete, name, clauses) for name in (self.episodes, self.ledger)))

    def lookup(
        self, ids: Mapping[str, Collection[str]], kinds: Collection[RowKind] | None = None
    ) -> dict[str, dict[str, Row]]:
        wanted = {scope: set(row_ids) for scope, row_ids in ids.items()}
        found: dict[str, list[Row]] = {}
        if every := set().union(*wanted.values()):
            in_episodes = kinds is None or any(kind in _EMBEDDED for kind in kinds)
            found = self._read(f"scope in {literal(wanted)}", f"row_id in {literal(every)}", in_episodes=in_episodes)
        return {scope: {row.id: row for row in found.get(scope, ()) if row.id in wanted[scope]} for scope in wanted}

    def anchored(self, scope: str, anchors: Collection[str]) -> list[Row]:
        where = f"array_contains_any(anchors, {literal(anchors)})"
        return self._read(f"scope == {literal(scope)}", where, in_episodes=True).get(scope, []) if anchors else []

    def scan(self, scope: str, kind: RowKind) -> list[Row]:
        found = self._read(f"scope == {literal(scope)}", f"kind == {literal(kind)}", in_episodes=kind in _EMBEDDED)
        return found.get(scope, [])

    def overview(self, scope: str) -> Overview:
        where = f'scope == {literal(scope)} and kind in ["head", "fact", "{TOMBSTONE}"]'
        rows = _standing(self.server.query(self.ledger, where, FIELDS, self._reads)).get(scope, [])
        head = next((row for row in rows if isinstance(row, Head)), Head())
        return Overview(head.speakers, tuple(row for row in rows if isinstance(row, Assertion)), head.has_insights)

    def search(self, scope: str, probe: Probe) -> Pool:
        return self._search(scope, {"episode": probe})[0]

    def search_with_insights(self, scope: str, probe: Probe) -> tuple[Pool, Pool]:
        episodes, insights = self._search(scope, {"episode": probe, "insight": insight_probe(probe)})
        return episodes, insights

    def vectors(self, scope: str, ids: Collection[str]) -> dict[str, Vectors]:
        where = f'scope == {literal(scope)} and kind == "episode" and row_id in {literal(ids)}'
        found = self.server.query(self.episodes, where, ("row_id", "seq", "dense")) if ids else []
        found.sort(key=lambda entity: entity["seq"])
        return {entity["row_id"]: np.array(entity["dense"], np.float32) for entity in found}

    def _search(self, scope: str, probes: Mapping[RowKind, Probe]) -> list[Pool]:
        """Milvus only nominates. The library scores, since Milvus's BM25 statistics span all users."""
        views = [view for kind, probe in probes.items() for view in _views(scope, kind, probe)]
        guards = f'scope == {literal(scope)} and kind in ["head", "{TOMBSTONE}"]'
        found = self.server.together(
            partial(self.server.query, self.ledger, guards, FIELDS, self._reads),
            *(partial(self.server.search, self.episodes, *view, (*FIELDS, "dense"), self._reads) for view in views),
        )
        entities = {(entity["row_id"], entity["seq"]): entity for results in found for entity in results}
        rows = _standing(entities.values()).get(scope, [])
        total, pools = sum(row.episodes for row in rows if isinstance(row, Head)), []
        for kind, probe in probes.items():
            index = EpisodeIndex(self._dimension)
            if own := [row for row in rows if isinstance(row, Episode) and row.kind == kind]:
                index.add(own, np.array([entities[row.id, row.seq]["dense"] for row in own], np.float32))
            pools.append(index.search(probe, total=total))
        return pools

    def _read(self, scopes: str, where: str, *, in_episodes: bool) -> dict[str, list[Row]]:
        queries = [(self.ledger, f"{scopes} and ({where} or {_IS_TOMBSTONE})")]
        queries += [(self.episodes, f"{scopes} and {where}")] * in_episodes
        found = self.server.together(*(partial(self.server.query, *query, FIELDS) for query in queries))
        return _standing(entity for results in found for entity in results)


def _views(scope: str, kind: RowKind, probe: Probe) -> list[tuple[str, list[Any], str, int]]:
    """Each search's field, data, filter and limit."""
    if not all(probe.selection.groups):
        return []
    where, vectors, depth = layout.selected(scope, kind, probe.selection), probe.vectors.tolist(), probe.depth
    views = [("dense", vectors[:1], where, depth)]
    views += [("dense", vectors[1:], where, depth // 4)] * (len(vectors) > 1)
    views += [("sparse", [layout.term_text(probe.terms)], where, depth)] * bool(probe.terms)
    symbolic = [layout.any_tag(probe.tags)] * bool(probe.tags) + [layout.during(probe.periods)] * bool(probe.periods)
    return views + [("dense", vectors[:1], f"{where} and ({clause})", depth // 2) for clause in symbolic]


def _standing(entities: Iterable[Entity]) -> dict[str, list[Row]]:
    """By scope and in log order: the latest version of each row, unless a tombstone among the entities covers it."""
    latest: dict[tuple[str, str], Entity] = {}
    tombstones: defaultdict[str, list[Tombstone]] = defaultdict(list)
    for entity in sorted(entities, key=lambda entity: entity["seq"]):
        if entity["kind"] == TOMBSTONE:
            tombstones[entity["scope"]].append(layout.tombstone_of(entity)[0])
        else:
            latest[entity["scope"], entity["row_id"]] = entity
    found: defaultdict[str, list[Row]] = defaultdict(list)
    for (scope, row_id), entity in latest.items():
        row = layout.row_of(entity)
        later = [tombstone for tombstone in tombstones[scope] if tombstone.seq > row.seq and row_id != HEAD_ID]
        anchors = row.anchors if later else ()
        if not any(tombstone.covers(row.seq, anchors) for tombstone in later):
            found[scope].append(row)
    return {scope: sorted(rows, key=_place) for scope, rows in found.items()}


def _place(row: Row) -> tuple[int, int, str]:
    return row.seq, row.part if isinstance(row, Episode) else row.index if isinstance(row, Assertion) else 0, row.id


def _replaced(change: Change) -> list[str]:
    """The earlier versions of the rows that an event writes anew, and tombstones that a wider one makes needless."""
    scope = f"scope == {literal(change.scope)}"
    clauses = [f'{scope} and row_id == "{HEAD_ID}" and seq < {change.head.seq}']
    if used := [row for row in change.rows if row.kind == "usage"]:
        clauses.append(
            f"{scope} and row_id in {literal(row.id for row in used)} and seq < {min(row.seq for row in used)}"
        )
    if change.tombstone and change.tombstone.anchors is None:
        clauses.append(f"{scope} and {_IS_TOMBSTONE} and seq < {change.tombstone.seq}")
    return clauses
