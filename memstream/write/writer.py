"""Applies log events to user memory. Both profiles call this, and nothing else writes there."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from memstream import metrics
from memstream.backends.ports import Change, Delivery, UserMemory
from memstream.errors import UnavailableError
from memstream.events import EraseEvent, Event, InsightEvent, RestoreEvent, TurnEvent, UpdateEvent, UseEvent, decode
from memstream.models.embedder import Embedder
from memstream.rows import HEAD_ID, Assertion, Episode, Insight, Row, RowKind, Scope, Usage, usage_id
from memstream.scene.fold import Scene
from memstream.scene.relations import load_relations
from memstream.settings import Settings
from memstream.write import append, revise
from memstream.write.draft import Draft
from memstream.write.evict import least_valuable, least_valuable_facts, room_after_eviction
from memstream.write.insight import write_insight
from memstream.write.notice import notice_of
from memstream.write.refine import Restater, Written, refine

_LEDGER: tuple[RowKind, ...] = ("head", "entry", "usage")
_MIN_FADING = 8


class _Step(NamedTuple):
    """`event` is the reason, if the payload is no valid event."""

    seq: int
    event: Event | str

    @property
    def revises(self) -> bool:
        return isinstance(self.event, UpdateEvent | EraseEvent)


class Writer:
    def __init__(
        self, store: UserMemory, embedder: Embedder, settings: Settings, restater: Restater | None = None
    ) -> None:
        self._restater = restater
        self._store = store
        self._embedder = embedder
        self._settings = settings
        self._relations = load_relations(settings.relations)

    def apply(self, deliveries: Sequence[Delivery]) -> None:
        """Takes each user's events in log order. Returns once all are committed; if it raises, call it again.

        The result does not depend on how events are cut into batches, eviction aside.
        """
        runs: defaultdict[str, list[list[_Step]]] = defaultdict(list)
        for delivery in deliveries:
            step, own = _Step(delivery.seq, decode(delivery.payload, delivery.scope)), runs[delivery.scope]
            if not own or step.revises or own[-1][-1].revises:
                own.append([])
            own[-1].append(step)
        with metrics.timed("write"):
            for at in range(max(map(len, runs.values()), default=0)):
                self._apply({scope: own[at] for scope, own in runs.items() if at < len(own)})

    def _apply(self, runs: dict[str, list[_Step]]) -> None:
        drafts = self._open(runs)
        accepted: list[float] = []
        written: list[Written] = []
        for draft in drafts:
            for seq, event in runs[draft.scope]:
                if seq > draft.head.seq:
                    if message := self._step(draft, seq, event):
                        written.append(message)
                    draft.advance(seq)
                    accepted += [event.accepted_at.timestamp()] if isinstance(event, TurnEvent) else []
        if self._restater:
            refine(written, self._restater, self._store)
        evicted = 0
        for draft in drafts:
            if draft.rows:
                evicted += self._evict_episodes(draft) + self._evict_facts(draft, runs[draft.scope])
        self._store.commit(
            [self._change(draft, runs[draft.scope]) for draft in drafts if draft.head.seq > draft.committed]
        )

        metrics.EVICTIONS.inc(evicted)
        metrics.INSIGHTS.inc(sum(isinstance(row, Insight) for draft in drafts for row in draft.rows.values()))
        metrics.ERASURES.inc(sum(draft.tombstone is not None for draft in drafts))
        for draft in drafts:
            for status, count in draft.outcomes.items():
                metrics.MESSAGES.labels(status).inc(count)
        for moment in accepted:
            metrics.SEARCHABLE_SECONDS.observe(max(0.0, time.time() - moment))

    def _open(self, runs: dict[str, list[_Step]]) -> list[Draft]:
        """Two round trips, however many users and events there are."""
        wanted = {
            scope: [HEAD_ID, *(row_id for _, event in run for row_id in append.rows_needed(event))]
            for scope, run in runs.items()
        }
        drafts = {scope: Draft(scope, rows) for scope, rows in self._store.lookup(wanted, _LEDGER).items()}
        tails = {}
        for scope, draft in drafts.items():
            keys = {append.thread_needed(event) for _, event in runs[scope]}
            if ids := [row_id for thread in draft.head.threads if thread.key in keys for row_id in thread.tail]:
                tails[scope] = [HEAD_ID, *ids]
        for scope, rows in self._store.lookup(tails).items() if tails else ():
            if rows.get(HEAD_ID) != drafts[scope].head:
                raise UnavailableError("another writer has taken over a user of this batch")
            drafts[scope].learn(rows)
        return list(drafts.values())

    def _step(self, draft: Draft, seq: int, event: Event | str) -> Written | None:
        match event:
            case str():
                draft.refuse(seq, "failed", event)
            case TurnEvent():
                return append.write_turn(draft, seq, event, self._relations)
            case RestoreEvent():
                append.restore_record(draft, seq, event)
            case UseEvent():
                append.count_use(draft, seq, event)
            case InsightEvent():
                write_insight(draft, seq, event, self._store)
            case UpdateEvent():
                revise.update(draft, seq, event, self._store, self._relations)
            case EraseEvent():
                revise.erase(draft, seq, event, self._store, self._relations)
        return None

    def _evict_episodes(self, draft: Draft) -> int:
        capacity = self._settings.capacity
        if draft.head.episodes <= capacity:
            return 0
        kinds: list[RowKind] = ["episode", "insight"] if draft.head.has_insights else ["episode"]
        replaced = set(draft.dropped)
        episodes = [row for row in self._rows(draft, *kinds) if isinstance(row, Episode) and row.id not in replaced]
        usage = {row.id: row for row in self._rows(draft, "usage") if isinstance(row, Usage)}
        lost: list[Episode] = []
        if len(episodes) > capacity:
            keep = room_after_eviction(capacity)
            least = least_valuable(episodes, usage, max(0, keep - max(_MIN_FADING, capacity - keep)))
            lost = least[: len(episodes) - keep]
            draft.fading = [episode.id for episode in least[len(lost) :] if episode.kind == "episode"]
        lost_ids = {episode.id for episode in lost}
        in_use = {usage_id(episode.memory_id) for episode in episodes if episode.id not in lost_ids}
        draft.dropped += [*lost_ids, *(usage.keys() - in_use)]
        draft.head = replace(draft.head, episodes=len(episodes) - len(lost))
        return len(lost)

    def _evict_facts(self, draft: Draft, run: list[_Step]) -> int:
        capacity = self._settings.fact_capacity
        if draft.head.facts <= capacity:
            return 0
        facts = [row for row in self._rows(draft, "fact") if isinstance(row, Assertion)]
        user_id = owner.user_id if (owner := _owner(run)) else ""
        keep = room_after_eviction(capacity) if len(facts) > capacity else capacity
        lost = least_valuable_facts(facts, Scene(facts, self._relations, user_id), keep)
        draft.dropped += [fact.id for fact in lost]
        draft.head = replace(draft.head, facts=len(facts) - len(lost))
        return len(lost)

    def _rows(self, draft: Draft, *kinds: RowKind) -> Iterable[Row]:
        """The rows of those kinds as they will be once the draft is committed, among the draft's other rows."""
        stored = {
            row.id: row
            for kind in kinds
            for row in self._store.scan(draft.scope, kind)
            if row.seq <= draft.committed and not (draft.tombstone and draft.tombstone.covers(row.seq, row.anchors))
        }
        return (stored | draft.rows).values()

    def _change(self, draft: Draft, run: list[_Step]) -> Change:
        dropped = set(draft.dropped)
        rows = [row for row in draft.rows.values() if row.id not in dropped]
        texts = {row.id: row.embedded for row in rows if isinstance(row, Episode)}
        distinct = list(dict.fromkeys(texts.values()))
        vectors = dict(zip(distinct, self._embedder.embed_passages(distinct), strict=True))
        by_row = {row_id: vectors[text] for row_id, text in texts.items()}
        events = {seq: event for seq, event in run if seq > draft.committed and not isinstance(event, str)}
        notice = notice_of(draft, rows, events, consolidates=self._settings.consolidation)
        return Change(draft.scope, draft.head, rows, by_row, draft.dropped, draft.tombstone, notice)


def _owner(run: list[_Step]) -> Scope | None:
    return next((event.scope for _, event in run if not isinstance(event, str)), None)
