from contextlib import ExitStack

import pytest

from memstream import Memory, Settings
from tests.scripted import ROLES, scripted


@pytest.fixture
def endpoint():
    with scripted() as server:
        yield server


@pytest.fixture
def generative(endpoint, tmp_path):
    """Opens the test's store with the given roles generative. No deadline runs out unless the test sets one."""
    with ExitStack() as stack:

        def open_memory(*roles, **settings):
            settings = {f"{role}_timeout": 60 for role in ROLES} | settings
            return stack.enter_context(Memory(tmp_path, settings=Settings(**endpoint.settings(*roles, **settings))))

        yield open_memory
