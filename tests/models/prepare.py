"""Gets llama.cpp's server and a SmolLM2 model, and keeps both under `.cache/`.

`python -m tests.models.prepare [--size SIZE] [--precision F16]` prints the command that serves the model.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from huggingface_hub import snapshot_download

from tests.models.convert import FILES, convert

CACHE = Path(__file__).parents[2] / ".cache" / "models"
MODEL = "smollm2"
_REVISIONS = {
    "135M": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "360M": "a10cc1512eabd3dde888204e902eca88bddb4951",
}


def server():
    if found := shutil.which("llama-server"):
        return Path(found)
    prefix = CACHE / "llama.cpp"
    if not (prefix / ".installed").exists():
        if not shutil.which("micromamba"):
            raise RuntimeError("the model tests need llama.cpp's `llama-server` on PATH, or `micromamba` to install it")
        shutil.rmtree(prefix, ignore_errors=True)
        package = "llama.cpp=*=cpu*" if sys.platform == "linux" else "llama.cpp"
        command = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", package]
        subprocess.run(command, check=True, stdout=sys.stderr)
        (prefix / ".installed").touch()
    return prefix / "bin" / "llama-server"


def weights(size, precision):
    target = CACHE / f"SmolLM2-{size}-Instruct-{precision}.gguf"
    if not target.exists():
        source = snapshot_download(
            f"HuggingFaceTB/SmolLM2-{size}-Instruct", revision=_REVISIONS[size], allow_patterns=FILES
        )
        CACHE.mkdir(parents=True, exist_ok=True)
        convert(Path(source), target.with_suffix(".part"), precision)
        target.with_suffix(".part").rename(target)
    return target


def command(port, size="135M", precision="Q8_0"):
    """One thread, since a second that must share its core holds up the first."""
    options = f"--alias {MODEL} --host 127.0.0.1 --port {port} --threads 1 --parallel 1 --ctx-size 2048 --cache-ram 256"
    return [str(server()), "--model", str(weights(size, precision)), *options.split(), "--offline"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
    parser.add_argument("--size", choices=_REVISIONS)
    parser.add_argument("--precision", choices=["Q8_0", "F16"])
    print(shlex.join(command(8080, **vars(parser.parse_args()))))  # noqa: T201
