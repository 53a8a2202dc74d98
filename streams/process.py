"""The life of a writer's process."""

import asyncio
import logging
import signal
import tempfile
from contextlib import closing
from pathlib import Path

from memstream.cluster.intake import Intake
from memstream.cluster.probes import Probes
from memstream.cluster.stores import Stores
from memstream.cluster.watch import Watch
from memstream.errors import UnavailableError
from memstream.logs import log_as_json
from memstream.models.embedder import load_embedder
from memstream.settings import Settings

from .app import create_app
from .worker import Worker

_log = logging.getLogger(__name__)
_STOP_SECONDS = 20


def run() -> None:
    settings = Settings()
    log_as_json(settings.log_level)
    embedder = load_embedder(settings)
    with Stores(settings, embedder.identity) as stores:
        stores.verify_log(stores.verify_store())  # Unlike the API, a writer can do nothing without both.
        with closing(Watch(stores)) as watch, closing(Intake(stores, embedder)) as intake:
            worker = Worker(intake, watch)
            with closing(Probes(settings.probe_host, settings.probe_port, worker.faults, worker.is_alive)):
                asyncio.run(_serve(settings, worker))
    _log.info("stopped")


async def _serve(settings: Settings, worker: Worker) -> None:
    """Raises if Faust gives up, as it does when a commit fails, so that a supervisor starts the process again."""
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    with tempfile.TemporaryDirectory(prefix="memstream-") as scratch:
        app = create_app(settings, worker, Path(scratch))
        app.finalize()

        async def serve() -> None:
            await app.start()
            await app.wait_until_stopped()

        serving, stopping = asyncio.create_task(serve()), asyncio.create_task(stop.wait())
        while not (stop.is_set() or serving.done() or app.crashed):
            await asyncio.wait([serving, stopping], timeout=0.5, return_when=asyncio.FIRST_COMPLETED)
        await worker.finish(_STOP_SECONDS)
        await asyncio.wait([asyncio.create_task(app.stop())], timeout=_STOP_SECONDS)
        if not stop.is_set():
            cause = app.crash_reason or (serving.exception() if serving.done() else None)
            raise UnavailableError(f"Faust stopped: {cause!r}")
