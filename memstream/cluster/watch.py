"""Keeps checking the services, so that health checks need not wait for any."""

import logging
import threading
from collections.abc import Callable

from memstream import metrics
from memstream.cluster.stores import Stamp, Stores
from memstream.errors import StoreMismatchError, UnavailableError

_log = logging.getLogger(__name__)
_SECONDS = 2.0
_KAFKA_SECONDS = 3.0


class Watch:
    """A mismatch at the start is raised. An outage is not, so that a process can start while one part is down.

    `faults` holds what is wrong with each part, or None. `mismatch` is set while a part is not the store's own.
    `graph_faults` holds the same for NebulaGraph, which no request depends on.
    """

    def __init__(self, stores: Stores, *, watches_graph: bool = False) -> None:
        self._stores = stores
        self._stamp: Stamp | None = None
        self._mismatches: dict[str, str] = {}
        self.faults: dict[str, str | None] = {"milvus": "not checked yet", "kafka": "not checked yet"}
        checks: dict[str, Callable[[], None]] = {"milvus": self._check_milvus, "kafka": self._check_kafka}
        for part, check in checks.items():
            self._record(part, check)
        if self.mismatch:
            raise StoreMismatchError(self.mismatch)
        self._closing = threading.Event()
        self.graph_faults: dict[str, str | None] = {}
        if watches_graph and stores.graph:
            self.graph_faults["nebula"] = "not checked yet"
            checks["nebula"] = stores.graph.verify
        for item in checks.items():
            threading.Thread(target=self._run, args=item, name="memstream-watch", daemon=True).start()

    @property
    def mismatch(self) -> str | None:
        return next(iter(list(self._mismatches.values())), None)

    def close(self) -> None:
        self._closing.set()

    def _check_milvus(self) -> None:
        self._stamp = self._stores.verify_store()

    def _check_kafka(self) -> None:
        self._stores.verify_log(self._stamp, _KAFKA_SECONDS)

    def _run(self, part: str, check: Callable[[], None]) -> None:
        while not self._closing.wait(_SECONDS):
            try:
                self._record(part, check)
            except Exception:  # noqa: BLE001 - the watch must outlive any one check.
                if not self._closing.is_set():  # Else its client was closed under it.
                    _log.exception("cannot check %s", part)

    def _record(self, part: str, check: Callable[[], None]) -> None:
        fault, faults = None, self.faults if part in self.faults else self.graph_faults
        try:
            check()
            self._mismatches.pop(part, None)
        except StoreMismatchError as error:
            fault = str(error)
            if faults is self.faults:
                self._mismatches[part] = fault
        except UnavailableError as error:
            fault = str(error)
        if bool(fault) != bool(faults[part]):
            _log.log(logging.ERROR if fault else logging.INFO, "%s is %s", part, f"down: {fault}" if fault else "up")
        faults[part] = fault
        metrics.PART_UP.labels(part).set(fault is None)
