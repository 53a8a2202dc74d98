"""The embedded profile: the engine on one SQLite file, with its writer and its consolidator on a thread each."""

import logging
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from memstream import metrics
from memstream.assembly import build_consolidator, build_reader, build_writer
from memstream.backends.sqlite.database import Database
from memstream.backends.sqlite.episode_log import SqliteEpisodeLog
from memstream.backends.sqlite.graph import SqliteGraph
from memstream.backends.sqlite.log import SqliteLog
from memstream.backends.sqlite.memory import SqliteMemory
from memstream.backends.sqlite.node_index import SqliteNodeIndex
from memstream.backends.sqlite.support import SqliteSupport
from memstream.background import Background
from memstream.consolidate.evidence import Evidence
from memstream.consolidate.upkeep import Knowledge, Upkeep
from memstream.engine import Engine
from memstream.errors import UnavailableError, cause_of
from memstream.events import Notice
from memstream.models.embedder import Embedder, load_embedder
from memstream.recall.usage import USAGE_SECONDS
from memstream.requests import FlushRequest
from memstream.settings import Settings

_log = logging.getLogger(__name__)
_IDLE_SECONDS = 0.5  # How soon this process notices events that a dead one left.
_RIVAL_SECONDS = 0.02
_LAST_BATCH_SECONDS = 2.0


class Embedded:
    """Any number of processes may open one folder. A file lock lets one of them write at a time."""

    def __init__(self, folder: Path, settings: Settings, embedder: Embedder | None = None) -> None:
        embedder = embedder or load_embedder(settings)
        self.database = Database(folder)
        try:
            self.database.require_embedder(embedder.identity, settings.embedder)
            dimension, episode_log = settings.embedder_dimension, SqliteEpisodeLog(self.database)
            self.log = SqliteLog(self.database, settings.max_pending)
            self.knowledge = Knowledge(
                Evidence(SqliteSupport(self.database), settings),
                SqliteGraph(self.database),
                SqliteNodeIndex(self.database, dimension),
            )
            announce = partial(_announce, episode_log, Upkeep(self.knowledge, embedder))
            self.store = SqliteMemory(self.database, dimension, settings.cache_megabytes << 20, announce)
            reader = build_reader(self.store, embedder, settings, knowledge=self.knowledge)
            atomic = partial(self.database.write, durable=False)
            consolidator = build_consolidator(self.store, self.log, embedder, settings, self.knowledge, atomic)
            self._writer = build_writer(self.store, embedder, settings)
        except BaseException:
            self.database.close()
            raise
        cache = weakref.ref(self.store.cache)
        metrics.CACHE_BYTES.set_function(lambda: getattr(cache(), "nbytes", 0))
        self.failure: str | None = None
        self._writer_lock = FileLock(folder / "writer.lock")
        self._work = threading.Event()
        self._background = None
        if settings.consolidation:
            self._background = Background(folder, episode_log, consolidator, settings, self._work.set)
        consolidated = self._background.barrier if self._background else None
        self.engine = Engine(self.log, self.store, reader, settings, consolidated)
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
        """Gives the writer the default timeout to finish. What is left stays in the logs for the next start.

        Open batches are consolidated too, unless that would wait for a model.
        """
        settings = self.engine.settings
        with suppress(UnavailableError):
            self.engine.log_usage()
            is_quick = settings.consolidator == "builtin"
            done = self.engine.barrier("", FlushRequest()) if is_quick else self.log.barrier(None)
            self.wait_until(done, settings.timeout)
        if self._background:
            self._background.close(_LAST_BATCH_SECONDS)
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
                if (cause := cause_of(error)) != self.failure:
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


def _announce(log: SqliteEpisodeLog, upkeep: Upkeep, notices: Sequence[Notice]) -> None:
    """In the writer's transaction, so that an erasure takes the knowledge with it, down to the bytes."""
    upkeep.prune(upkeep.evidence.withdraw(notices))
    log.append(notices)


def reembed(folder: Path, settings: Settings, advance: Callable[[int], object]) -> int:
    """Moves a store to the embedder of the settings, and returns the number of episodes."""
    embedder = load_embedder(settings)
    with closing(Database(folder)) as database, database.write():
        if nodes := SqliteGraph(database).every_node():
            vectors = embedder.embed_passages([node.label for node in nodes])
            SqliteNodeIndex(database, settings.embedder_dimension).put(nodes, vectors)
        return SqliteMemory(database, settings.embedder_dimension, 0).reembed(embedder, settings.embedder, advance)
