"""The processes of one local cluster, started and stopped together."""

import json
import threading
from pathlib import Path
from typing import Self

from . import services
from .process import HOST, Process


class Pipeline:
    """Kafka and Milvus on entry, then writers and APIs on demand. All that it started is stopped on exit.

    Like an orchestrator, it starts a writer again that has exited by itself.
    """

    def __init__(self, folder: Path, partitions: int = 4) -> None:
        self.folder = folder
        self.kafka = services.kafka(folder / "kafka")
        self.milvus = services.milvus(folder / "milvus")
        self.writers: list[Process] = []
        self.apis: list[Process] = []
        self.env = {
            "MEMSTREAM_KAFKA_SERVERS": f"{HOST}:{self.kafka.port}",
            "MEMSTREAM_KAFKA_PARTITIONS": str(partitions),
            "MEMSTREAM_MILVUS_URI": f"http://{HOST}:{self.milvus.port}",
            "MEMSTREAM_KEYS_FILE": str(folder / "keys.json"),
        }
        self._stopping = threading.Event()
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)

    def __enter__(self) -> Self:
        self._supervisor.start()
        try:
            for process in (self.kafka.start(), self.milvus.start()):
                process.wait()
            self.run("cluster", "init")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        self._stopping.set()
        self._supervisor.join()
        for process in (*self.apis, *self.writers, self.milvus, self.kafka):
            process.stop()

    def run(self, *arguments: str, **env: str) -> str:
        """A `memstream` command against this cluster."""
        return services.command(self.env | env, *arguments)

    def key(self, tenant: str) -> str:
        return str(json.loads(self.run("keys", "create", "--tenant", tenant, "--json"))["key"])

    def start_writer(self, **env: str) -> Process:
        self.writers.append(services.writer(self.folder / f"writer-{len(self.writers)}.log", self.env | env).start())
        return self.writers[-1]

    def start_api(self, *, ray: bool = False, port: int = 0, **env: str) -> Process:
        place = self.folder / f"api-{len(self.apis)}"
        api = (
            services.ray_api(place, self.env | env, port)
            if ray
            else services.api(place.with_suffix(".log"), self.env | env, port)
        )
        self.apis.append(api.start())
        return self.apis[-1]

    def _supervise(self) -> None:
        while not self._stopping.wait(1):
            for writer in self.writers:
                if writer.has_died:
                    writer.start()
