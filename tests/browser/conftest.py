"""The inspector in headless Chromium, against a real server with the real embedder."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.serving import serving

PROGRAMS = ["chromium", "chromium-browser", "google-chrome"]
NO_BACKGROUND_TRAFFIC = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    assert program, f"these tests need one of {PROGRAMS} on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=NO_BACKGROUND_TRAFFIC)


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path) as running:
        yield running


@pytest.fixture
def memory(server):
    with server.client() as client:
        yield client


@pytest.fixture
def visit(browser, server):
    """Opens the inspector. Every test also holds it to its own server, its policy, and no script error."""
    pages, faults = [], []

    def note_request(request):
        if not request.url.startswith(f"{server.url}/") or "ada" in request.url:
            faults.append(request.url)

    def note_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def open_page(path="/ui#user=ada", **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.on("request", note_request)
        page.on("console", note_message)
        page.on("pageerror", faults.append)
        page.goto(server.url + path)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def page(visit):
    opened = visit()
    expect(opened.get_by_text("No slots yet")).to_be_visible()
    return opened
