"""All that this suite knows of what it runs against. Its tests share one store, and are kept apart by user id.

A profile is a context manager that takes a folder and settings, and yields a function from a tenant to an open
interface. With MEMSTREAM_TEST_URL the suite runs against that server alone, and adds its tenants' keys to
MEMSTREAM_TEST_KEYS_FILE, which the server must read. Tests marked `own_settings` cannot run there.
"""

import os
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from memstream import Client, Memory, Settings
from tests.doubles import episodes_of
from tests.serving import new_key, serving


@contextmanager
def embedded(folder, **settings):
    yield lambda tenant: Memory(folder, tenant=tenant, settings=Settings(**settings))


@contextmanager
def served(folder, **settings):
    with serving(folder, **settings) as server:
        yield lambda tenant: server.client(server.key(tenant))


@contextmanager
def remote(folder, **settings):
    if settings:
        pytest.skip("a remote server's settings are its own")
    url, keys_file = os.environ["MEMSTREAM_TEST_URL"], Path(os.environ["MEMSTREAM_TEST_KEYS_FILE"])
    yield lambda tenant: Client(url, api_key=new_key(keys_file, tenant))


PROFILES = [remote] if os.environ.get("MEMSTREAM_TEST_URL") else [embedded, served]
OWN_SETTINGS = {"test_a_change_past_a_limit_is_refused_by_its_name"}


def pytest_configure(config):
    config.addinivalue_line("markers", "own_settings: opens a store with settings of its own")


def pytest_itemcollected(item):
    if item.originalname in OWN_SETTINGS:
        item.add_marker("own_settings")


@pytest.fixture(scope="session", params=PROFILES)
def profile(request):
    return request.param


@pytest.fixture(scope="session")
def open_shared(profile, tmp_path_factory):
    with profile(tmp_path_factory.mktemp("interface")) as open_tenant:
        yield open_tenant


@pytest.fixture(scope="session")
def memory(open_shared):
    with open_shared("default") as opened:
        yield opened


@pytest.fixture
def open_memory(profile, open_shared, tmp_path):
    """Opens the shared store as another tenant, or a store of its own with other settings."""
    with ExitStack() as stack:

        def opened(tenant="default", **settings):
            open_tenant = stack.enter_context(profile(tmp_path, **settings)) if settings else open_shared
            return stack.enter_context(open_tenant(tenant))

        yield opened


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
