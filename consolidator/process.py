"""The life of a consolidator's process."""

import logging
import os
import signal
import threading
from contextlib import closing

from confluent_kafka import Consumer

from memstream.assembly import build_consolidator
from memstream.backends.kafka.broker import client_config, kafka_errors
from memstream.cluster.probes import Probes
from memstream.cluster.stores import Stores
from memstream.cluster.watch import Watch
from memstream.errors import InvalidInputError, StoreMismatchError
from memstream.logs import log_as_json
from memstream.models.embedder import load_embedder
from memstream.settings import Settings

from .housekeeping import keep_house
from .worker import Worker

_log = logging.getLogger(__name__)
_STOP_SECONDS = 20
_CONSUMER = {
    "enable.auto.commit": False,
    "auto.offset.reset": "earliest",
    "partition.assignment.strategy": "cooperative-sticky",
    "session.timeout.ms": 15_000,
    "fetch.wait.max.ms": 100,
    "queued.max.messages.kbytes": 16 << 10,
}


def run() -> None:
    settings = Settings()
    if not settings.consolidation:
        raise InvalidInputError("the setting `consolidation` is off, so a consolidator has nothing to do")
    log_as_json(settings.log_level)
    embedder = load_embedder(settings)
    with Stores(settings, embedder.identity) as stores:
        stores.verify_log(stores.verify_store())
        if stores.knowledge is None:
            _log.warning("`nebula_hosts` is not set, so this consolidator makes insights and no knowledge")
        job = build_consolidator(stores.memory, stores.log, embedder, settings, stores.knowledge)
        names, stop = stores.broker.names, threading.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: stop.set())
        with closing(Watch(stores, watches_graph=True)) as watch, kafka_errors():
            consumer = Consumer(client_config(settings) | _CONSUMER | {"group.id": names.consolidators})
            worker = Worker(consumer, names.episodes, job, settings)
            chores = (lambda: worker.partitions, stores.backlog.lag, job, stop)
            threading.Thread(target=keep_house, args=chores, name="memstream-housekeeping", daemon=True).start()

            def faults() -> dict[str, str | None]:
                return watch.faults | watch.graph_faults | worker.faults()

            try:
                with closing(Probes(settings.probe_host, settings.probe_port, faults, worker.is_alive)):
                    while not stop.is_set():
                        if watch.mismatch:
                            raise StoreMismatchError(watch.mismatch)
                        worker.step()
            finally:
                stop.set()
                is_done = worker.stop(_STOP_SECONDS)
    _log.info("stopped")
    if not is_done:  # Python would wait for the batch's thread. Its offsets are not committed, so nothing is lost.
        logging.shutdown()
        os._exit(0)
