"""memstream's own processes of one local cluster, started and stopped together."""

import json
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, Self

from . import services
from .process import HOST, Process
from .ray_api import RayApi, Scaling

# On Ray Serve; on Ray Serve with the roles inside the API's replica; `memstream cluster serve`.
Api = Literal["ray", "colocated", "plain"]


class Pipeline:
    """Runs `memstream cluster init` on entry, and starts the rest on demand. All of that is stopped on exit.

    Like an orchestrator, it starts a worker again that has exited by itself.
    """

    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        self.folder = folder
        self.env = {"MEMSTREAM_KAFKA_PARTITIONS": "4", "MEMSTREAM_KEYS_FILE": str(folder / "keys.json"), **env}
        self.workers: list[Process] = []
        self.apis: list[Process] = []
        self._stopping = threading.Event()
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)

    def __enter__(self) -> Self:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.run("cluster", "init")
        self._supervisor.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stopping.set()
        self._supervisor.join()
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(Process.stop, [*self.apis, *self.workers]))

    def run(self, *arguments: str, **env: str) -> str:
        """A `memstream` command against this cluster."""
        return services.command(self.env | env, *arguments)

    def key(self, tenant: str) -> str:
        return str(json.loads(self.run("keys", "create", "--tenant", tenant, "--json"))["key"])

    def start(self, *, writers: int = 1, api: Api = "ray", port: int = 0) -> str:
        """Starts the writers, then a consolidator and the API. Returns the API's URL once all are ready."""
        for command in [*["writer"] * writers, "consolidator"]:
            self.start_worker(command)
        server = self.start_api(api, port)
        for process in (*self.workers, server):
            process.wait()
        return f"http://{HOST}:{server.port}"

    def start_worker(self, command: str, **env: str) -> Process:
        """`command` is `writer` or `consolidator`."""
        log = self.folder / f"{command}-{len(self.workers)}.log"
        self.workers.append(services.worker(command, log, self.env | env).start())
        return self.workers[-1]

    def start_api(self, api: Api, port: int = 0, scaling: Scaling | None = None) -> Process:
        log = self.folder / f"api-{len(self.apis)}.log"
        if api == "plain":
            self.apis.append(services.api(log, self.env, port))
        else:
            self.apis.append(RayApi(log, self.env, port, colocate=api == "colocated", scaling=scaling))
        return self.apis[-1].start()

    def _supervise(self) -> None:
        while not self._stopping.wait(1):
            for worker in self.workers:
                if worker.has_died:
                    worker.start()
