"""The API on Ray Serve, as a process that is started from `serve/config.yaml`."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import psutil
import yaml

from .process import HOST, Process, free_port
from .services import ROOT, is_ready

Scaling = Mapping[str, Mapping[str, Any]]


class RayApi(Process):
    """`port` is the API's, `probe_port` its first replica's, and `metrics_port` has Ray's own metrics.

    Two cores have room for one replica of each deployment. `scaling` changes a deployment's `autoscaling_config`.
    """

    def __init__(
        self,
        log: Path,
        env: Mapping[str, str],
        port: int = 0,
        *,
        colocate: bool = False,
        scaling: Scaling | None = None,
    ) -> None:
        port = port or free_port()
        self.probe_port, self.metrics_port = free_port(), free_port()
        config = yaml.safe_load((ROOT / "serve" / "config.yaml").read_text())
        config["http_options"] |= {"host": HOST, "port": port}
        [application] = config["applications"]
        application["args"]["colocate"] = colocate
        if colocate:
            application["deployments"] = [item for item in application["deployments"] if item["name"] == "Api"]
        for deployment in application["deployments"]:
            deployment["autoscaling_config"] |= {"max_replicas": 1, **(scaling or {}).get(deployment["name"], {})}
        path = log.with_suffix("") / "config.yaml"
        self._home = path.parent
        self._home.mkdir(parents=True, exist_ok=True)
        path.write_text(yaml.safe_dump(config))

        command: list[str | Path] = [sys.executable, "-m", "deploy.local.ray_node", path, str(self.metrics_port)]
        env = {**env, "MEMSTREAM_PROBE_PORT": str(self.probe_port), "PYTHONPATH": str(ROOT)}
        super().__init__(command, log, lambda: is_ready(port), env, port)

    @property
    def token(self) -> str:
        """Ray makes it at its start, and asks for it on its own ports."""
        return (self._home / ".ray" / "auth_token").read_text().strip()

    def replicas(self, deployment: str = "") -> list[psutil.Process]:
        """Those of one deployment, or of all. Ray puts the deployment in each one's title."""
        title = f"ray::ServeReplica:memstream:{deployment}"
        return [member for member in self.family() if _title(member).startswith(title)]


def _title(process: psutil.Process) -> str:
    try:
        return " ".join(process.cmdline())
    except psutil.NoSuchProcess:
        return ""
