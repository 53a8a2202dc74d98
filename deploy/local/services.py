"""Each part of the pipeline as a process on loopback."""

import os
import shutil
import subprocess
import sys
import uuid
from collections.abc import Mapping
from pathlib import Path

import httpx

from .process import HOST, Process, accepts, free_port

ROOT = Path(__file__).parents[2]
KAFKA_JARS = ROOT / ".cache" / "kafka"
_BIN = Path(sys.executable).parent


def kafka(folder: Path, properties: Mapping[str, str] | None = None, *listeners: tuple[str, str, int]) -> Process:
    """Apache Kafka as one KRaft node. `properties` add to its own. A listener is a name, a protocol and a port."""
    if not shutil.which("java") or not any(KAFKA_JARS.glob("kafka_*.jar")):
        raise RuntimeError("Kafka needs Java 17 and its jars; `make cluster` fetches the jars")
    port, controller = free_port(), free_port()
    listeners = (("CLIENT", "PLAINTEXT", port), ("CONTROLLER", "PLAINTEXT", controller), *listeners)
    folder.mkdir(parents=True, exist_ok=True)
    settings = {
        "process.roles": "broker,controller",
        "node.id": "1",
        "controller.quorum.voters": f"1@{HOST}:{controller}",
        "listeners": ",".join(f"{name}://{HOST}:{number}" for name, _, number in listeners),
        "listener.security.protocol.map": ",".join(f"{name}:{protocol}" for name, protocol, _ in listeners),
        "controller.listener.names": "CONTROLLER",
        "inter.broker.listener.name": "CLIENT",
        "log.dirs": str(folder / "data"),
        "auto.create.topics.enable": "false",
        "offsets.topic.replication.factor": "1",
        "offsets.topic.num.partitions": "1",
        "group.initial.rebalance.delay.ms": "0",
        "log.cleaner.dedupe.buffer.size": str(4 << 20),
        "broker.session.timeout.ms": "4000",
        "broker.heartbeat.interval.ms": "500",
        **(properties or {}),
    }
    config = folder / "server.properties"
    config.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    java = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true"]
    java += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{KAFKA_JARS}/*"]
    if not (folder / "data" / "meta.properties").exists():
        formatting = ["kafka.tools.StorageTool", "format", "-t", f"m{uuid.uuid4().hex[:20]}A", "-c", str(config)]
        subprocess.run([*java, *formatting], check=True, capture_output=True)
    return Process([*java, "kafka.Kafka", config], folder / "kafka.log", lambda: accepts(port), port=port)


def milvus(folder: Path) -> Process:
    """The makers' Milvus Lite server. With more than one worker, kill -9 loses rows that it has acknowledged."""
    port = free_port()
    folder.mkdir(parents=True, exist_ok=True)
    command = ["server", "--data-dir", str(folder / "data"), "--host", HOST, "--port", str(port), "--max-workers", "1"]
    # Every read copies all unflushed rows, so they are flushed early.
    env = {"MILVUS_LITE_MEMTABLE_MEMORY_LIMIT_BYTES": str(1 << 20), "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    return Process([_BIN / "milvus-lite", *command], folder / "milvus.log", lambda: accepts(port), env, port)


def worker(command: str, log: Path, env: Mapping[str, str]) -> Process:
    """`port` is that of its probes."""
    port = free_port()
    env = {**env, "MEMSTREAM_PROBE_PORT": str(port)}
    return Process([_BIN / "memstream", command], log, lambda: is_ready(port), env, port)


def api(log: Path, env: Mapping[str, str], port: int = 0) -> Process:
    port = port or free_port()
    command: list[str | Path] = [_BIN / "memstream", "cluster", "serve", "--port", str(port)]
    return Process(command, log, lambda: is_ready(port), env, port)


def command(env: Mapping[str, str], *arguments: str) -> str:
    """Runs `memstream`, and returns what it printed."""
    done = subprocess.run([_BIN / "memstream", *arguments], env={**os.environ, **env}, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"memstream {' '.join(arguments)}: {done.stderr}{done.stdout}")
    return done.stdout


def is_ready(port: int) -> bool:
    try:
        return httpx.get(f"http://{HOST}:{port}/readyz", trust_env=False).status_code == 200
    except httpx.TransportError:
        return False
