import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.studio import PATIENCE_MS, Studio

NAMES = ("chromium", "chromium-browser", "google-chrome")


# Playwright runs an event loop in this thread, so it must have stopped before other tests run theirs.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, NAMES)), playwright.chromium.executable_path)
        if not Path(path).exists():
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up(
                "no browser: put Chromium on PATH (`apt install chromium`), or `uv run playwright install chromium`"
            )
        expect.set_options(timeout=PATIENCE_MS)
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def console_errors():
    """Any that a test has not taken out fail it."""
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def page(browser, console_errors):
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and console_errors.append(message.text))
        page.on("pageerror", lambda error: console_errors.append(error.stack))
        yield page


@pytest.fixture
def studio(page, server):
    hosts = set()
    page.on("request", lambda request: hosts.add(request.url.removeprefix("blob:").split("/")[2]))
    yield Studio(page).visit(server.url)
    assert hosts == {server.url.removeprefix("http://")}
