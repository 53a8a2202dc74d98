"""The services that a local cluster stands on."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from . import services
from .process import HOST, Process


@dataclass(frozen=True)
class Backing:
    """`env` holds the settings that reach the services. `processes` is empty if they are someone else's."""

    env: dict[str, str]
    processes: dict[str, Process] = field(default_factory=dict)


@contextmanager
def local_backing(folder: Path) -> Iterator[Backing]:
    processes = {"kafka": services.kafka(folder / "kafka"), "milvus": services.milvus(folder / "milvus")}
    env = {
        "MEMSTREAM_KAFKA_SERVERS": f"{HOST}:{processes['kafka'].port}",
        "MEMSTREAM_MILVUS_URI": f"http://{HOST}:{processes['milvus'].port}",
    }
    with ExitStack() as stack:
        for process in processes.values():
            stack.callback(process.start().stop)
        for process in processes.values():
            process.wait()
        yield Backing(env, processes)
