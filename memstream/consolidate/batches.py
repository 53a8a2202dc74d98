"""Gathers the episode log into batches of one user each, and knows how far each partition is done. No I/O."""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from memstream.consolidate.settings import ConsolidationSettings
from memstream.events import Notice
from memstream.rows import Scope

_QUIET_TIMES = 10  # A batch that is never quiet and never full closes after this many quiet times.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 10.0


@dataclass(eq=False, slots=True)
class Batch:
    """`notices` go by offset, in order."""

    partition: int
    scope: Scope
    opened: float
    due: float = 0.0
    turns: int = 0
    failures: int = 0
    notices: dict[int, Notice] = field(default_factory=dict)


class Batches:
    """A user has at most one batch under way, and one open behind it. Not thread-safe.

    A batch closes with its `consolidation_turns`th turn, after the quiet time, at an erasure or an eviction, and
    when the buffer is full. A closed one takes further notices until it starts. Times are monotonic seconds.
    """

    def __init__(self, settings: ConsolidationSettings) -> None:
        self._settings = settings
        self._open: dict[Scope, Batch] = {}
        self._running: dict[Scope, Batch] = {}
        self._queue: list[tuple[float, int, Scope]] = []
        self._tickets = itertools.count()
        self._held: defaultdict[int, dict[int, None]] = defaultdict(dict)
        self._next: dict[int, int] = {}

    def __len__(self) -> int:
        """The notices that are held."""
        return sum(map(len, self._held.values()))

    @property
    def room(self) -> int:
        return max(0, self._settings.consolidation_buffer - len(self))

    @property
    def oldest(self) -> float | None:
        return min((batch.opened for batch in (*self._open.values(), *self._running.values())), default=None)

    def add(self, partition: int, offset: int, notice: Notice | None, now: float) -> None:
        """Each partition's offsets must rise. Without a notice, the offset only counts as done."""
        if offset < self._next.get(partition, 0):
            return
        self._next[partition] = offset + 1
        if notice is None:
            return
        self._held[partition][offset] = None
        quiet = self._settings.consolidation_quiet_seconds
        if (batch := self._open.get(notice.scope)) is None:
            batch = self._open[notice.scope] = Batch(partition, notice.scope, now, now + quiet)
        batch.notices[offset] = notice
        batch.turns += notice.turns
        if batch.failures:
            return
        if batch.turns >= self._settings.consolidation_turns or notice.erased or notice.fading_ids:
            self._schedule(batch, min(batch.due, now))
        elif batch.due > now:
            self._schedule(batch, min(now + quiet, batch.opened + _QUIET_TIMES * quiet))

    def close(self, now: float, partition: int | None = None, scope: Scope | None = None) -> None:
        """Closes the open batches: all, or those of a partition or a user."""
        for batch in self._open.values():
            if partition in (None, batch.partition) and scope in (None, batch.scope) and batch.due > now:
                self._schedule(batch, now)

    def has_due(self, now: float) -> bool:
        while self._queue:
            due, _, scope = self._queue[0]
            batch = self._open.get(scope)
            if batch is None or batch.due != due or scope in self._running:
                heapq.heappop(self._queue)
            else:
                return due <= now or (not self.room and not batch.failures)
        return False

    def start(self, now: float) -> Batch | None:
        """The batch that closed first, if any is closed."""
        if not self.has_due(now):
            return None
        scope = self._queue[0][2]
        self._running[scope] = self._open.pop(scope)
        return self._running[scope]

    def finish(self, batch: Batch) -> None:
        if self._end(batch):
            for offset in batch.notices:
                del self._held[batch.partition][offset]
            if following := self._open.get(batch.scope):
                self._schedule(following, following.due)

    def fail(self, batch: Batch, now: float) -> None:
        """It is tried again after a pause, together with what has come since."""
        if self._end(batch):
            if following := self._open.get(batch.scope):
                batch.notices |= following.notices
            self._open[batch.scope] = batch
            self._schedule(batch, now + min(_LONGEST_PAUSE, _FIRST_PAUSE * 2 ** min(batch.failures, 10)))
            batch.failures += 1

    def offsets(self) -> dict[int, int]:
        """For each partition, the offset to commit: every batch with a notice before it is written."""
        return {partition: next(iter(self._held[partition]), end) for partition, end in self._next.items()}

    def revoke(self, partitions: Collection[int]) -> None:
        """Forgets them. A batch of theirs that is under way may end, and counts for nothing."""
        self._open = {scope: batch for scope, batch in self._open.items() if batch.partition not in partitions}
        for batch in self._running.values():
            if batch.partition in partitions:
                batch.partition = -1
        for partition in partitions:
            self._held.pop(partition, None)
            self._next.pop(partition, None)

    def _end(self, batch: Batch) -> bool:
        """Whether its partition is still ours."""
        del self._running[batch.scope]
        if batch.partition < 0 and (following := self._open.get(batch.scope)):
            self._schedule(following, following.due)
        return batch.partition >= 0

    def _schedule(self, batch: Batch, due: float) -> None:
        batch.due = due
        heapq.heappush(self._queue, (due, next(self._tickets), batch.scope))
