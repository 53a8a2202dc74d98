"""The embedded profile: the engine on one SQLite file, with its writer on a thread."""

import logging
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from memstream import metrics
from memstream.assembly import build_reader, build_writer
from memstream.backends.sqlite.database import Database
from memstream.backends.sqlite.log import SqliteLog
from memstream.backends.sqlite.memory import SqliteMemory
from memstream.engine import Engine
from memstream.errors import MemstreamError, UnavailableError
from memstream.models.embedder import Embedder, load_embedder
from memstream.recall.usage import USAGE_SECONDS
from memstream.settings import Settings

_log = logging.getLogger(__name__)
_IDLE_SECONDS = 0.5  # How soon this process notices events that a dead one left.
_RIVAL_SECONDS = 0.02


class Embedded:
    """Any number of processes may open one folder. A file lock lets one of them write at a time."""

    def __init__(self, folder: Path, settings: Settings, embedder: Embedder | None = None) -> None:
        embedder = embedder or load_embedder(settings)
        self.database = Database(folder)
        try:
            self.database.require_embedder(embedder.identity, settings.embedder)
            self.store = SqliteMemory(self.database, settings.embedder_dimension, settings.cache_megabytes << 20)
            reader = build_reader(self.store, embedder, settings)
            self._writer = build_writer(self.store, embedder, settings)
        except BaseException:
            self.database.close()
            raise
        self.log = SqliteLog(self.database, settings.max_pending)
        cache = weakref.ref(self.store.cache)
        metrics.CACHE_BYTES.set_function(lambda: getattr(cache(), "nbytes", 0))
        self.engine = Engine(self.log, self.store, reader, settings)
        self.failure: str | None = None
        self._writer_lock = FileLock(folder / "writer.lock")
        self._work = threading.Event()
        self._progress = threading.Condition()
        self._rounds = 0
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="memstream-writer", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._work.set()

    def health(self) -> dict[str, str | None]:
        try:
            self.log.barrier(None)
        except UnavailableError as error:
            return {"store": str(error), "writer": str(error)}
        return {"store": None, "writer": self.failure}

    def wait_until(self, done: Callable[[], bool], timeout: float | None) -> bool:
        """False if the time runs out, or if the writer tries and fails; `failure` then says why."""
        deadline = time.monotonic() + (timeout if timeout is not None else threading.TIMEOUT_MAX)
        self.wake()
        started = self._rounds
        while True:
            seen = self._rounds
            if done():
                return True
            if time.monotonic() >= deadline or (self.failure and seen > started + 1) or not self._thread.is_alive():
                return False
            with self._progress:
                if self._rounds == seen:
                    self._progress.wait(min(_IDLE_SECONDS, deadline - time.monotonic()))

    def close(self) -> None:
        """Gives the writer the default timeout to finish. What is left stays in the log for the next start."""
        with suppress(UnavailableError):
            self.engine.log_usage()
            self.wait_until(self.log.barrier(None), self.engine.settings.timeout)
        self._stopping = True
        self.wake()
        self._thread.join()
        self.database.close()

    def _run(self) -> None:
        usage_due = time.monotonic() + USAGE_SECONDS
        while not self._stopping:
            self._work.clear()
            pause = _IDLE_SECONDS
            try:
                if time.monotonic() > usage_due:
                    usage_due = time.monotonic() + USAGE_SECONDS
                    self.engine.log_usage()
                pause = self._write_batch()
                self.failure = None
            except Exception as error:  # noqa: BLE001 - the events stay in the log, and the next round retries.
                cause = str(error) if isinstance(error, MemstreamError | OSError) else type(error).__name__
                if cause != self.failure:
                    _log.error("the writer is held up: %s", cause)
                self.failure = cause
            with self._progress:
                self._rounds += 1
                self._progress.notify_all()
            self._work.wait(pause)

    def _write_batch(self) -> float:
        """Returns the seconds to rest."""
        try:
            with self._writer_lock.acquire(blocking=False):
                deliveries = self.log.take()
                if deliveries:
                    self._writer.apply(deliveries)
                    self.log.acknowledge(deliveries)
        except Timeout:
            return _RIVAL_SECONDS
        return 0.0 if deliveries else _IDLE_SECONDS


def reembed(folder: Path, settings: Settings, advance: Callable[[int], object]) -> int:
    """Moves a store to the embedder of the settings, and returns the number of episodes."""
    embedder = load_embedder(settings)
    with closing(Database(folder)) as database:
        return SqliteMemory(database, settings.embedder_dimension, 0).reembed(embedder, settings.embedder, advance)
