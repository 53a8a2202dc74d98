import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.doubles import HashingEmbedder
from tests.serving import serving

EXAMPLES = Path(__file__).parents[2] / "examples"
FOREIGN = ("OPENAI_", "LANGCHAIN_", "LANGSMITH_")


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path, HashingEmbedder()) as running:
        yield running


@pytest.fixture
def run():
    """Runs an example as its user would, less the variables that could send it to a real endpoint or a tracer."""

    def example(name, *arguments, lines, **variables):
        own = {key: value for key, value in os.environ.items() if not key.startswith(FOREIGN)}
        return subprocess.run(
            [sys.executable, EXAMPLES / name, *arguments],
            input="\n".join(lines),
            env=own | {"LANGSMITH_TRACING": "false", "NO_PROXY": "127.0.0.1", "PYTHONUTF8": "1"} | variables,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    return example
