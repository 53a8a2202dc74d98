import os
import uuid

import pytest
from hypothesis import settings

from memstream.backends.sqlite.database import Database
from memstream.rows import Scope

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def default_settings():
    """A developer's own variables must not change results. Only the embedder's location is theirs to say."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("MEMSTREAM_") and not name.startswith(("MEMSTREAM_EMBEDDER", "MEMSTREAM_TEST")):
                patch.delenv(name)
        yield


@pytest.fixture
def scope():
    return Scope("acme", uuid.uuid4().hex)


@pytest.fixture
def database(tmp_path):
    opened = Database(tmp_path / "store")
    yield opened
    opened.close()
