from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.page.tab import Tab

NO_BACKGROUND_TRAFFIC = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser(program):
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=NO_BACKGROUND_TRAFFIC)


@pytest.fixture
def open_tab(browser):
    """Give a function that opens a URL in a tab, which is closed after the test."""
    with ExitStack() as stack:
        yield lambda url, **options: stack.enter_context(Tab(browser, url, **options))


@pytest.fixture
def tab(open_tab, server):
    return open_tab(server.url)
