"""Applies log events to user memory. Both profiles call this, and nothing else writes there."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pydantic import ValidationError

from memstream import metrics
from memstream.backends.ports import Change, Delivery, UserMemory
from memstream.events import EVENTS, Event, TurnEvent, UseEvent
from memstream.models.embedder import Embedder
from memstream.rows import HEAD_ID, Episode, Usage, entry_id, usage_id
from memstream.settings import Settings
from memstream.validation import explain
from memstream.write.draft import Draft, thread_key
from memstream.write.evict import least_valuable, room_after_eviction
from memstream.write.restate import embedded_text


class _Step(NamedTuple):
    """`event` is the reason, if the payload is no valid event."""

    seq: int
    event: Event | str


class Writer:
    def __init__(self, store: UserMemory, embedder: Embedder, settings: Settings) -> None:
        self._store = store
        self._embedder = embedder
        self._settings = settings

    def apply(self, deliveries: Sequence[Delivery]) -> None:
        """Takes each user's events in log order. Returns once all are committed; if it raises, call it again.

        The result does not depend on how events are cut into batches, eviction aside.
        """
        runs: defaultdict[str, list[_Step]] = defaultdict(list)
        for delivery in deliveries:
            runs[delivery.scope].append(_Step(delivery.seq, decode(delivery)))
        with metrics.timed("write"):
            self._apply(runs)

    def _apply(self, runs: dict[str, list[_Step]]) -> None:
        drafts = self._open(runs)
        accepted: list[float] = []
        for draft in drafts:
            for seq, event in runs[draft.scope]:
                if seq > draft.head.seq:
                    self._step(draft, seq, event)
                    draft.advance(seq)
                    accepted += [event.accepted_at.timestamp()] if isinstance(event, TurnEvent) else []
        drafts = [draft for draft in drafts if draft.head.seq > draft.committed]
        evicted = sum(self._evict(draft) for draft in drafts)
        self._store.commit([self._change(draft) for draft in drafts])

        metrics.EVICTIONS.inc(evicted)
        for draft in drafts:
            for status, count in draft.outcomes.items():
                metrics.MESSAGES.labels(status).inc(count)
        for moment in accepted:
            metrics.SEARCHABLE_SECONDS.observe(max(0.0, time.time() - moment))

    def _open(self, runs: dict[str, list[_Step]]) -> list[Draft]:
        """Two round trips, however many users and events there are."""
        wanted = {
            scope: [HEAD_ID, *(row_id for _, event in run for row_id in _rows_needed(event))]
            for scope, run in runs.items()
        }
        drafts = {scope: Draft(scope, rows) for scope, rows in self._store.lookup(wanted).items()}
        tails = {}
        for scope, draft in drafts.items():
            keys = {
                thread_key(event.session_id, event.agent_id) for _, event in runs[scope] if isinstance(event, TurnEvent)
            }
            if ids := [row_id for thread in draft.head.threads if thread.key in keys for row_id in thread.tail]:
                tails[scope] = ids
        for scope, rows in self._store.lookup(tails).items():
            drafts[scope].learn(rows)
        return list(drafts.values())

    def _step(self, draft: Draft, seq: int, event: Event | str) -> None:
        match event:
            case str():
                draft.refuse(seq, "failed", event)
            case TurnEvent():
                draft.write_turn(seq, event)
            case UseEvent():
                draft.count_use(seq, event)

    def _evict(self, draft: Draft) -> int:
        if draft.head.episodes <= self._settings.capacity:
            return 0
        stored = [*self._store.scan(draft.scope, "episode"), *self._store.scan(draft.scope, "usage")]
        rows = ({row.id: row for row in stored if row.seq <= draft.committed} | draft.rows).values()
        episodes = [row for row in rows if isinstance(row, Episode)]
        usage = {row.id: row for row in rows if isinstance(row, Usage)}
        over = len(episodes) > self._settings.capacity
        lost = least_valuable(episodes, usage, room_after_eviction(self._settings.capacity)) if over else []
        lost_ids = {episode.id for episode in lost}
        in_use = {usage_id(episode.memory_id) for episode in episodes if episode.id not in lost_ids}
        draft.dropped += [*lost_ids, *(usage.keys() - in_use)]
        draft.head = replace(draft.head, episodes=len(episodes) - len(lost))
        return len(lost)

    def _change(self, draft: Draft) -> Change:
        dropped = set(draft.dropped)
        rows = [row for row in draft.rows.values() if row.id not in dropped]
        texts = {row.id: embedded_text(row) for row in rows if isinstance(row, Episode)}
        distinct = list(dict.fromkeys(texts.values()))
        vectors = dict(zip(distinct, self._embedder.embed_passages(distinct), strict=True))
        by_row = {row_id: vectors[text] for row_id, text in texts.items()}
        return Change(draft.scope, draft.head, rows, by_row, draft.dropped)


def decode(delivery: Delivery) -> Event | str:
    """The event, or the reason that the payload is not one."""
    try:
        event = EVENTS.validate_json(delivery.payload)
    except ValidationError as error:
        return f"invalid event: {explain(error)}"
    return event if event.scope.key == delivery.scope else "invalid event: its key is not its tenant and user"


def _rows_needed(event: Event | str) -> list[str]:
    match event:
        case TurnEvent():
            return [entry_id(event.id)]
        case UseEvent():
            return [usage_id(memory_id) for memory_id in event.memory_ids]
    return []
