"""A child process that can be stopped, killed, paused and started again, always by its own id."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

HOST = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Process:
    """It leads a process group of its own, so that its children end with it."""

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        is_ready: Callable[[], bool],
        env: Mapping[str, str] | None = None,
        port: int = 0,
    ) -> None:
        self.log = log
        self.port = port
        self._command = [str(part) for part in command]
        self._env = {**os.environ, **(env or {})}
        self._is_ready = is_ready
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int:
        return self._child.pid if self._child else 0

    @property
    def has_died(self) -> bool:
        """Whether it ended without being told to."""
        return self._child is not None and self._child.poll() is not None

    def family(self) -> list[psutil.Process]:
        """Itself and its descendants, whatever their process groups."""
        if self._child is None or self.has_died:
            return []
        own = psutil.Process(self.pid)
        return [own, *own.children(recursive=True)]

    def start(self) -> "Process":
        with self.log.open("ab") as log:
            self._child = subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=self._env, start_new_session=True
            )
        return self

    def wait(self, seconds: float = 240) -> "Process":
        deadline = time.monotonic() + seconds
        while not self._is_ready():
            if self.has_died or time.monotonic() > deadline:
                raise RuntimeError(f"{self.log.stem} did not start. {self.log_end()}")
            time.sleep(0.1)
        return self

    def log_end(self) -> str:
        return f"The end of {self.log}:\n{self.log.read_text(errors='replace')[-4000:]}"

    def send(self, number: signal.Signals) -> None:
        if self._child:
            self._child.send_signal(number)

    def stop(self, seconds: float = 45) -> int | None:
        """SIGTERM, and SIGKILL for whatever is left. Returns the exit status, or None if it had to be killed."""
        status = None
        if self._child:
            self.send(signal.SIGCONT)
            self.send(signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                status = self._child.wait(seconds)
        self.kill()
        return status

    def kill(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
