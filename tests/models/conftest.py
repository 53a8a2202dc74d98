"""A real model server: llama.cpp with SmolLM2, or the one at MEMSTREAM_TEST_LLM_URL with MEMSTREAM_TEST_LLM_MODEL."""

import os

import httpx
import pytest

from deploy.local.process import HOST, Process, free_port
from tests.models import prepare


def is_healthy(port):
    try:
        return httpx.get(f"http://{HOST}:{port}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """The settings that name it."""
    if url := os.environ.get("MEMSTREAM_TEST_LLM_URL"):
        yield {"llm_url": url, "llm_model": os.environ["MEMSTREAM_TEST_LLM_MODEL"]}
        return
    port = free_port()
    server = Process(
        prepare.command(port), tmp_path_factory.mktemp("model") / "llama-server.log", lambda: is_healthy(port)
    )
    try:
        server.start().wait()
        yield {"llm_url": f"http://{HOST}:{port}/v1", "llm_model": prepare.MODEL}
    finally:
        server.stop()
