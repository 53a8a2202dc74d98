"""One Ray node that serves `serve/config.yaml`, and talks to nothing but loopback."""

import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import yaml
from huggingface_hub.constants import HF_HOME

from .process import HOST
from .services import ROOT


def main(folder: Path, port: int) -> None:
    # Ray asks cloud metadata addresses at start, even with usage statistics off, unless it finds this file.
    (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
    os.environ.update(
        HF_HOME=HF_HOME, HOME=str(folder), RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"
    )
    import ray
    from ray.serve.scripts import run

    config = yaml.safe_load((ROOT / "serve" / "config.yaml").read_text())
    config["http_options"] |= {"host": HOST, "port": port}
    [application] = config["applications"]
    for deployment in application["deployments"]:
        deployment["autoscaling_config"]["max_replicas"] = 1
    (folder / "config.yaml").write_text(yaml.safe_dump(config))

    scratch = tempfile.mkdtemp(prefix="ray-", dir="/tmp")  # The path of a Unix socket must be short.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        ray.init(
            address="local",
            namespace="serve",
            num_cpus=2,
            include_dashboard=False,
            object_store_memory=100 << 20,
            _node_ip_address=HOST,
            _temp_dir=scratch,
        )
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # Ray has replaced it.
        run.main([str(folder / "config.yaml")], standalone_mode=False)  # `serve run`, which shuts down on Ctrl-C.
    finally:
        ray.shutdown()
        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
