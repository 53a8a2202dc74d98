"""All that this suite knows of what it runs against. Its tests share one store, and are kept apart by user id."""

import uuid
from contextlib import ExitStack

import pytest

from memstream import Memory, Settings
from tests.doubles import episodes_of


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("interface")


@pytest.fixture(scope="session")
def memory(folder):
    with Memory(folder) as opened:
        yield opened


@pytest.fixture
def open_memory(folder, tmp_path):
    """Opens the shared store as another tenant, or a store of its own with other settings."""
    with ExitStack() as stack:
        yield lambda tenant="default", **settings: stack.enter_context(
            Memory(tmp_path if settings else folder, tenant=tenant, settings=Settings(**settings))
        )


@pytest.fixture
def user():
    return f"user-{uuid.uuid4().hex}"


@pytest.fixture
def stored(memory, user):
    """Lists the user's episodes, once all that was accepted is written."""

    def listed():
        memory.flush(user_id=user)
        return episodes_of(memory.memories(user_id=user, limit=1000).items)

    return listed
