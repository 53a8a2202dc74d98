"""Consolidates one user's batch. Both profiles call this. It never writes user memory."""

import logging
import math
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from itertools import islice

import numpy as np

from memstream import metrics
from memstream.backends.index import Probe
from memstream.backends.ports import TurnLog, UserMemory
from memstream.consolidate.groups import can_join, groups_of
from memstream.consolidate.privacy import edges_of
from memstream.consolidate.roles import Abstractor
from memstream.consolidate.settings import ConsolidationSettings
from memstream.consolidate.upkeep import Knowledge, Upkeep
from memstream.errors import MemstreamError
from memstream.events import InsightEvent, Notice
from memstream.knowledge import WITHDRAWN, Edge
from memstream.models.embedder import Embedder
from memstream.portable import MAX_EPISODE_CHARS
from memstream.rows import Episode, Scope, anchor
from memstream.validation import localise

_log = logging.getLogger(__name__)
_NEIGHBOURS = 64  # For the first seed. A search gives each further one a quarter of that.
_INSIGHTS_PER_PART = 3


class Consolidator:
    """Thread-safe, for different users. `atomic` makes one transaction of a block, where the stores allow it."""

    def __init__(
        self,
        store: UserMemory,
        log: TurnLog,
        embedder: Embedder,
        abstractor: Abstractor,
        knowledge: Knowledge | None,
        settings: ConsolidationSettings,
        atomic: Callable[[], AbstractContextManager[object]],
    ) -> None:
        self._store = store
        self._log = log
        self._abstractor = abstractor
        self._upkeep = knowledge and Upkeep(knowledge, embedder)
        self._part_size = settings.consolidation_turns + settings.consolidation_turns // 4
        self._atomic = atomic

    def consolidate(self, notices: Sequence[Notice]) -> None:
        """Takes one user's notices in order, and returns once all is written. If it raises, call it again."""
        started = time.perf_counter()
        try:
            with metrics.timed("consolidate"):
                self._consolidate(notices[0].scope, notices)
        except BaseException:
            metrics.BATCHES.labels("failed").inc()
            raise
        metrics.BATCHES.labels("ok").inc()
        metrics.BATCH_SECONDS.observe(time.perf_counter() - started)

    def prune_decayed(self) -> bool:
        """One step, for all tenants. Returns whether more may be due."""
        if self._upkeep is None or not self._upkeep.has_decayed():
            return False
        with self._atomic():
            self._upkeep.prune_decayed()
        return True

    def _consolidate(self, scope: Scope, notices: Sequence[Notice]) -> None:
        upkeep = self._upkeep
        if upkeep and any(notice.erased for notice in notices):
            with self._atomic():
                upkeep.prune(upkeep.evidence.withdraw(notices))
        episodes, times = self._episodes(scope, notices)
        fading = {row_id for notice in notices for row_id in notice.fading_ids}
        # A restored episode has its insights with it, and use alone must not bring back one that was deleted.
        seeds = fading.union(*(notice.episode_ids for notice in notices))
        parts = math.ceil(len(episodes) / self._part_size)
        for number in range(parts):
            part = episodes[number * len(episodes) // parts : (number + 1) * len(episodes) // parts]
            self._guarded(self._add_insights, scope, [row for row in part if row.id in seeds], fading)
            if upkeep and upkeep.evidence.is_shared_in(scope.tenant):
                self._guarded(self._add_knowledge, upkeep, scope, part, times)
            metrics.CONSOLIDATED.inc(len(part))

    def _episodes(self, scope: Scope, notices: Sequence[Notice]) -> tuple[list[Episode], dict[str, float]]:
        """Those that still stand, in log order, and when each was last said or used."""
        named: dict[str, float] = {}
        used: dict[str, float] = {}
        for notice in notices:
            at = localise(notice.accepted_at, None).timestamp()
            named |= dict.fromkeys([*notice.episode_ids, *notice.restored_ids, *notice.fading_ids], at)
            used |= dict.fromkeys(notice.used_ids, at)
        rows = self._store.lookup({scope.key: named}, ["episode"])[scope.key]
        if used:
            rows |= {row.id: row for row in self._store.anchored(scope.key, [anchor("memory", item) for item in used])}
        episodes = [
            row
            for row in rows.values()
            if isinstance(row, Episode) and row.kind == "episode" and (row.id in named or row.memory_id in used)
        ]
        times = {row.id: max(named.get(row.id, 0.0), used.get(row.memory_id, 0.0)) for row in episodes}
        return sorted(episodes, key=lambda row: (row.seq, row.part)), times

    def _add_insights(self, scope: Scope, episodes: Sequence[Episode], fading: Collection[str]) -> None:
        seeds = [row for row in episodes if can_join(row)]
        vectors = self._store.vectors(scope.key, [row.id for row in seeds]) if seeds else {}
        if not (seeds := [row for row in seeds if row.id in vectors]):
            return
        probe = Probe(np.array([vectors[row.id] for row in seeds]), {}, depth=_NEIGHBOURS)
        pools = self._store.search_with_insights(scope.key, probe)
        groups = islice(groups_of(seeds, vectors, *pools, fading), _INSIGHTS_PER_PART)
        worded = [(members, text) for members in groups if (text := self._abstractor.insight(members))]
        if not worded:
            return
        with self._atomic():
            standing = self._standing(scope, [row for members, _ in worded for row in members])
            envelope = {"tenant": scope.tenant, "user_id": scope.user_id, "accepted_at": datetime.now(UTC)}
            events = [
                InsightEvent.model_validate(
                    envelope | {"text": text[:MAX_EPISODE_CHARS], "rows": {row.id: row.seq for row in members}}
                )
                for members, text in worded
                if all(row.id in standing for row in members)
            ]
            if events:
                self._log.append(events)

    def _add_knowledge(
        self, upkeep: Upkeep, scope: Scope, episodes: Sequence[Episode], times: Mapping[str, float]
    ) -> None:
        episodes = [row for row in episodes if row.origin.role == "user"]
        known: list[str] = []

        @cache
        def nearby() -> list[str]:
            vectors = self._store.vectors(scope.key, [row.id for row in episodes])
            known.extend(upkeep.labels_near(scope.tenant, vectors.values()))
            return known

        proposals = self._abstractor.statements(episodes, nearby)
        found: list[tuple[Episode, list[Edge]]] = [
            (row, edges)
            for row, own in zip(episodes, proposals, strict=True)
            if (edges := edges_of(scope, row, own, known))
        ]
        if not found:
            return
        with self._atomic():
            standing = self._standing(scope, [row for row, _ in found])
            found = [item for item in found if item[0].id in standing]
            supports = [
                support
                for row, edges in found
                for support in upkeep.evidence.support(scope, row, [edge.link for edge in edges], times[row.id])
            ]
            upkeep.evidence.store.put(supports)
            # An erasure hides its rows and then withdraws their support, so either it or this check sees the other.
            standing = self._standing(scope, [row for row, _ in found])
            if late := [replace(item, at=WITHDRAWN) for item in supports if item.source not in standing]:
                upkeep.evidence.store.put(late)
                upkeep.prune(late)
            upkeep.publish([edge for row, edges in found if row.id in standing for edge in edges])

    def _standing(self, scope: Scope, rows: Sequence[Episode]) -> set[str]:
        found = self._store.lookup({scope.key: [row.id for row in rows]}, ["episode", "insight"])[scope.key]
        return {row.id for row in rows if row.id in found and found[row.id].seq == row.seq}

    @staticmethod
    def _guarded(step: Callable[..., None], *arguments: object) -> None:
        """An outage is raised, and the batch tried again. A bug would raise at every try, and hold up its partition."""
        try:
            step(*arguments)
        except (MemstreamError, OSError):
            raise
        except Exception as error:  # noqa: BLE001
            _log.error("passed over a part of a batch, since it raised %s", type(error).__name__)
            metrics.FALLBACKS.labels("consolidator").inc()
