"""Health checks and metrics, for a process that has no other HTTP port of its own."""

import json
import threading
from collections.abc import Callable, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from memstream.errors import UnavailableError


class Probes:
    """Serves `/healthz`, `/readyz` and `/metrics`, on the first free one of `tries` ports.

    `faults` says what is wrong with each part, or None; any fault makes the process unready.
    """

    def __init__(
        self,
        host: str,
        port: int,
        faults: Callable[[], Mapping[str, str | None]],
        is_alive: Callable[[], bool] = lambda: True,
        tries: int = 1,
    ) -> None:
        class Handler(BaseHTTPRequestHandler):
            timeout = 10

            def do_GET(self) -> None:
                if self.path == "/metrics":
                    self._reply(200, CONTENT_TYPE_LATEST, generate_latest())
                elif self.path in ("/healthz", "/readyz"):
                    found = faults()
                    is_well = is_alive() and (self.path == "/healthz" or not any(found.values()))
                    parts = {name: "down" if fault else "ok" for name, fault in found.items()}
                    body = json.dumps({"status": "ok" if is_well else "down", "parts": parts})
                    self._reply(200 if is_well else 503, "application/json", body.encode())
                else:
                    self._reply(404, "text/plain", b"")

            def log_message(self, format: str, *args: object) -> None:
                """Probes come every few seconds."""

            def _reply(self, status: int, media_type: str, body: bytes) -> None:
                self.send_response(status)
                self.send_header("Content-Type", media_type)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        for offset in range(tries):
            try:
                self._server = ThreadingHTTPServer((host, port + offset), Handler)
                break
            except OSError as error:
                if offset == tries - 1:
                    raise UnavailableError(f"cannot serve probes on {host}:{port}: {error.strerror}") from error
        threading.Thread(target=self._server.serve_forever, name="memstream-probes", daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
