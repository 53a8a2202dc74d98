import os
import subprocess
import sys

import pytest

from tests.doubles import HashingEmbedder


@pytest.fixture
def hashing(monkeypatch):
    """Makes `Memory` use the embedder that the child processes use."""
    monkeypatch.setattr("memstream.embedded.load_embedder", lambda settings: HashingEmbedder())


@pytest.fixture
def spawn(request):
    children = []

    def start(*arguments, **environment):
        command = [sys.executable, "-m", "tests.embedded.child", *map(str, arguments)]
        children.append(
            subprocess.Popen(command, cwd=request.config.rootpath, env=os.environ | environment, stdout=subprocess.PIPE)
        )
        return children[-1]

    yield start
    for child in children:
        child.kill()
        child.wait()
        child.stdout.close()
