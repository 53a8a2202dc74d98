"""One Ray node that runs a Serve config file, and talks to nothing but loopback."""

import os
import shutil
import signal
import sys
import tempfile
import threading
from pathlib import Path

from huggingface_hub.constants import HF_HOME

from .process import HOST

_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On Linux too, this stops the search for an outward address.
    "SERVE_SOCKET_REUSE_PORT_ENABLED": "0",  # Or two clusters would share a port, and its requests.
    "RAY_DEDUP_LOGS": "0",
    "RAY_DISABLE_WORKER_LOG_PREFIX": "1",
}


def keep_replicas_on_loopback() -> None:
    """Runs first in each worker. A replica's gRPC server takes every interface, and Ray has no setting for it."""
    from ray.serve._private import replica

    members = vars(replica)
    add_port = members["add_port_to_grpc_server"]
    members["add_port_to_grpc_server"] = lambda server, _: add_port(server, f"{HOST}:0")


def main(config: Path, metrics_port: int) -> None:
    """The config's folder becomes Ray's home."""
    # Ray asks cloud metadata addresses at start, even with usage statistics off, unless it finds this file.
    config.with_name("ray_bootstrap_config.yaml").write_text("{}\n")
    os.environ.update(_ENVIRONMENT, HF_HOME=HF_HOME, HOME=str(config.parent))
    import ray

    scratch = tempfile.mkdtemp(prefix="ray-", dir="/tmp")  # The path of a Unix socket must be short.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        ray.init(
            address="local",
            namespace="serve",
            num_cpus=2,
            include_dashboard=False,
            object_store_memory=100 << 20,
            runtime_env={"worker_process_setup_hook": "deploy.local.ray_node.keep_replicas_on_loopback"},
            _node_ip_address=HOST,
            _metrics_export_port=metrics_port,
            _temp_dir=scratch,
        )
        _serve(config)
    finally:
        ray.shutdown()
        shutil.rmtree(scratch, ignore_errors=True)


def _serve(config: Path) -> None:
    from ray import serve
    from ray.serve.scripts import run

    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    run.main(["--non-blocking", str(config)], standalone_mode=False)  # `serve run`
    try:
        while not stop.wait(1):
            for application in serve.status().applications.values():
                if application.status == "DEPLOY_FAILED":
                    causes = [deployment.message for deployment in application.deployments.values()]
                    sys.exit("\n".join([application.message, *causes]))
    finally:
        # A shutdown kills the proxy first, with the requests that it has in hand. A deletion waits for them.
        for name in serve.status().applications:
            serve.delete(name)
        serve.shutdown()  # type: ignore[no-untyped-call]


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
