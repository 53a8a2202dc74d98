import threading
from contextlib import ExitStack

import pytest

from tests.doubles import HashingEmbedder
from tests.serving import serving


class GatedEmbedder(HashingEmbedder):
    """Holds up every query while `gate` is clear, and the writer while `writer_gate` is."""

    def __init__(self):
        self.gate, self.writer_gate, self.entered = threading.Event(), threading.Event(), threading.Semaphore(0)
        self.open()

    def open(self):
        self.gate.set()
        self.writer_gate.set()

    def embed_queries(self, texts):
        self.entered.release()
        self.gate.wait()
        return super().embed_passages(texts)

    def embed_passages(self, texts):
        self.writer_gate.wait()
        return super().embed_passages(texts)


@pytest.fixture
def embedder():
    return GatedEmbedder()


@pytest.fixture
def start(tmp_path, embedder):
    """Starts a server with these settings."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(serving(tmp_path, embedder, **settings))
        embedder.open()


@pytest.fixture
def server(start):
    return start()
