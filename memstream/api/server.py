"""Runs a service on uvicorn, and opens the embedded profile as one."""

import logging
import signal
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from memstream.api import keys
from memstream.api.access import require_loopback
from memstream.api.app import create_app
from memstream.api.service import Service
from memstream.embedded import Embedded
from memstream.errors import UnavailableError
from memstream.logs import log_as_json
from memstream.models.batching import BatchingEmbedder
from memstream.models.embedder import load_embedder
from memstream.settings import Settings

_log = logging.getLogger(__name__)
_DRAIN_SECONDS = 20
_KEEP_ALIVE_SECONDS = 75  # Longer than the idle time of common load balancers, which must be the ones to close.
# A query gives up the interpreter lock dozens of times. At the default of 5 ms a busy writer would stall each.
_SWITCH_SECONDS = 0.0005


class Server(uvicorn.Server):
    """On SIGTERM it takes no new connection, answers the requests that it has, and lets the writer finish."""

    def __init__(self, service: Service) -> None:
        self._service = service
        super().__init__(server_config(create_app(service)))

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._service.is_draining = True
        super().handle_exit(sig, frame)


def server_config(app: ASGIApp) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )


def open_keyring(folder: Path, settings: Settings, host: str) -> keys.Keyring:
    """The keys of a server on `host`, which must be loopback if there are none."""
    keyring = keys.Keyring(settings.keys_file or folder / keys.FILE_NAME, required=settings.keys_file is not None)
    if not keyring.required:
        require_loopback(host, f"Make one with `memstream keys create --tenant NAME --data {folder}`")
    return keyring


def open_service(folder: Path, settings: Settings, host: str = "127.0.0.1") -> Service:
    keyring = open_keyring(folder, settings, host)
    embedded = Embedded(folder, settings, BatchingEmbedder(load_embedder(settings)))
    return Service(embedded, keyring, folder / "quota.json")


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise UnavailableError(f"cannot listen on {host}:{port}: {error.strerror}") from error
    # Accepted sockets inherit this. Without it, a reply's body waits 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(folder: Path, host: str, port: int, settings: Settings) -> None:
    run(lambda: open_service(folder, settings, host), host, port, settings)


def run(opener: Callable[[], Service], host: str, port: int, settings: Settings) -> None:
    """Blocks until SIGTERM or SIGINT."""
    log_as_json(settings.log_level)
    sys.setswitchinterval(_SWITCH_SECONDS)
    service = opener()
    try:
        listener = listen(host, port)
    except UnavailableError:
        service.close()
        raise
    url = url_of(listener)
    _log.info("listening", extra={"fields": {"url": url, "inspector": f"{url}/ui", "keys": service.keyring.required}})
    run_until_signal(Server(service), listener)


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def run_until_signal(server: uvicorn.Server, listener: socket.socket) -> None:
    # uvicorn raises the signal again once it has drained. With this handler in place that ends in status 0.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, server.handle_exit)
    server.run([listener])
    _log.info("stopped")
