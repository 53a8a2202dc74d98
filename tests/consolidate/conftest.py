from contextlib import ExitStack

import pytest

from memstream import Memory, Settings
from tests.doubles import HashingEmbedder


@pytest.fixture
def open_memory(tmp_path, monkeypatch):
    """Opens the test's store, with the hashing embedder unless `real` asks for MiniLM."""
    with ExitStack() as stack:

        def opened(tenant="acme", *, real=False, folder=tmp_path, **settings):
            with monkeypatch.context() as patch:
                if not real:
                    patch.setattr("memstream.embedded.load_embedder", lambda settings: HashingEmbedder())
                return stack.enter_context(Memory(folder, tenant=tenant, settings=Settings(**settings)))

        yield opened


@pytest.fixture
def memory(open_memory):
    return open_memory()
