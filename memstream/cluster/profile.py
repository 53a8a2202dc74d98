"""The API's side of the cluster: it appends to Kafka and reads from Milvus."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from memstream.assembly import build_reader
from memstream.cluster.stores import Stores
from memstream.cluster.watch import Watch
from memstream.engine import Engine
from memstream.errors import StoreMismatchError, UnavailableError
from memstream.events import Event
from memstream.models.embedder import Embedder
from memstream.recall.roles import Planner, Selector
from memstream.recall.usage import USAGE_SECONDS
from memstream.rows import Scope
from memstream.settings import Settings


class _WatchedLog:
    """Refuses at once what a log that is down, or is not the store's own, could not keep."""

    def __init__(self, stores: Stores, watch: Watch) -> None:
        self._log = stores.log
        self._backlog = stores.backlog
        self._watch = watch

    def append(self, events: Sequence[Event]) -> list[int]:
        self._require_up()
        return self._log.append(events)

    def barrier(self, scope: Scope | None) -> Callable[[], bool]:
        self._require_up()
        return self._log.barrier(scope)

    def consolidated(self, scope: Scope | None) -> Callable[[], bool]:
        self._require_up()
        return self._backlog.barrier(scope)

    def _require_up(self) -> None:
        if mismatch := self._watch.mismatch:
            raise StoreMismatchError(mismatch)
        if fault := self._watch.faults["kafka"]:
            raise UnavailableError(fault)


class Cluster:
    """Reads go on while Kafka is down, and adding and forgetting while Milvus is. Without NebulaGraph, all go on."""

    def __init__(self, settings: Settings, embedder: Embedder, planner: Planner, selector: Selector) -> None:
        self._stores = Stores(settings, embedder.identity)
        try:
            reader = build_reader(self._stores.memory, embedder, settings, planner, selector, self._stores.knowledge)
            self._watch = Watch(self._stores, watches_graph=True)
        except BaseException:
            self._stores.close()
            raise
        log = _WatchedLog(self._stores, self._watch)
        consolidated = log.consolidated if settings.consolidation else None
        self.engine = Engine(log, self._stores.memory, reader, settings, consolidated)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._log_usage, name="memstream-usage", daemon=True)
        self._thread.start()

    @property
    def failure(self) -> str | None:
        return self._watch.faults["milvus"] or self._watch.faults["kafka"]

    def wake(self) -> None:
        """Kafka wakes the writers."""

    def health(self) -> dict[str, str | None]:
        return {part: self._watch.mismatch or fault for part, fault in self._watch.faults.items()}

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._watch.close()
        self._stores.close()

    def _log_usage(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._closing.wait(USAGE_SECONDS)
            with suppress(UnavailableError, StoreMismatchError):
                self.engine.log_usage()
