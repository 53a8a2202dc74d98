"""The embedded profile's consolidator: a thread beside the writer's, which no reply waits for."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from memstream import metrics
from memstream.backends.sqlite.episode_log import SqliteEpisodeLog
from memstream.consolidate.batches import Batches
from memstream.consolidate.consolidator import Consolidator
from memstream.errors import UnavailableError, cause_of
from memstream.rows import Scope
from memstream.settings import Settings

_log = logging.getLogger(__name__)
_IDLE_SECONDS = 0.5
_RIVAL_SECONDS = 0.05
_PRUNE_SECONDS = 3600.0


class Background:
    """Every process gathers the same batches. A file lock lets one work at a time, and the rest find them done.

    `on_progress` is called after each batch.
    """

    def __init__(
        self,
        folder: Path,
        log: SqliteEpisodeLog,
        consolidator: Consolidator,
        settings: Settings,
        on_progress: Callable[[], None],
    ) -> None:
        self._log = log
        self._consolidator = consolidator
        self._on_progress = on_progress
        self._batches = Batches(settings)
        self._lock = FileLock(folder / "consolidator.lock")
        self._position = 0
        self._flushes: deque[tuple[Scope | None, int]] = deque()
        self._failures = 0
        self._failure: str | None = None
        self._prune_due = 0.0
        self._work = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="memstream-consolidator", daemon=True)
        self._thread.start()

    def barrier(self, scope: Scope | None) -> Callable[[], bool]:
        """Closes the open batches. Its test raises once two tries have failed, rather than wait for good."""
        last, failures = self._log.last(), self._failures
        is_done = self._log.barrier(scope, last)
        if last:
            self._flushes.append((scope, last))
            self._work.set()

        def passed() -> bool:
            if is_done():
                return True
            if self._failure and self._failures > failures + 1:
                raise UnavailableError(f"accepted changes are safe but not consolidated yet: {self._failure}")
            return False

        return passed

    def close(self, seconds: float) -> None:
        """A batch that outlasts the wait is left to end alone. Until it does, its notices stay in the log."""
        self._stopping = True
        self._work.set()
        self._thread.join(seconds)

    def _run(self) -> None:
        while not self._stopping:
            self._work.clear()
            pause = _IDLE_SECONDS
            try:
                self._gather()
                pause = _RIVAL_SECONDS
                with suppress(Timeout):
                    pause = self._step()
            except Exception as error:  # noqa: BLE001 - the notices stay in the log, and a later round retries.
                if (cause := cause_of(error)) != self._failure:
                    _log.error("the consolidator is held up: %s", cause)
                self._failure, self._failures = cause, self._failures + 1
                self._on_progress()
            self._work.wait(pause)

    def _gather(self) -> None:
        flushes = [self._flushes.popleft() for _ in range(len(self._flushes))]
        try:
            room = self._batches.room
            notices = self._log.read(self._position, room) if room else []
        except BaseException:
            self._flushes.extend(flushes)
            raise
        now = time.monotonic()
        for self._position, notice in notices:
            self._batches.add(0, self._position, notice, now)
        for scope, last in flushes:
            self._batches.close(now, scope=scope)
            if len(notices) == room and self._position < last:
                self._flushes.append((scope, last))
        metrics.BUFFERED.set(len(self._batches))

    def _step(self) -> float:
        """Returns the seconds to rest."""
        if not self._batches.has_due(time.monotonic()):
            if time.monotonic() >= self._prune_due and not self._consolidator.prune_decayed():
                self._prune_due = time.monotonic() + _PRUNE_SECONDS
            return _IDLE_SECONDS
        with self._lock.acquire(blocking=False):
            if batch := self._batches.start(time.monotonic()):
                try:
                    if waiting := sorted(self._log.waiting(batch.notices)):
                        self._consolidator.consolidate([batch.notices[position] for position in waiting])
                        self._log.acknowledge(waiting)
                except BaseException:
                    self._batches.fail(batch, time.monotonic())
                    raise
                self._batches.finish(batch)
        self._failure = None
        self._on_progress()
        return 0.0
