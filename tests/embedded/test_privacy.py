"""What the dependencies do unasked."""

import os
import subprocess
import sys

from huggingface_hub.constants import HF_HOME

PROGRAM = """
import sys
from memstream import Memory
with Memory(sys.argv[1]) as memory:
    memory.add("I keep bees.", user_id="ada")
"""


def test_onnx_runtime_keeps_no_device_id(tmp_path):
    """It writes one when its telemetry starts, which it leaves off by itself where it sees a CI's variables."""
    home = tmp_path / "home"
    home.mkdir()
    env = {name: value for name, value in os.environ.items() if name.startswith(("MEMSTREAM_EMBEDDER", "HF_", "SSL_"))}
    env |= {"HOME": str(home), "HF_HOME": HF_HOME}
    subprocess.run([sys.executable, "-c", PROGRAM, tmp_path / "store"], env=env, check=True)
    assert not list(home.rglob("*"))
