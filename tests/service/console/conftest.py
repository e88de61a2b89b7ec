from contextlib import ExitStack, closing

import pytest


# Playwright's event loop must be gone before other modules start their own.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    from tests.service.console.browser import launch

    with sync_playwright() as playwright, closing(launch(playwright)) as chromium:
        yield chromium


# Asking for `start_server` makes servers outlive their tabs, whose polls would otherwise fail.
@pytest.fixture
def open_tab(browser, start_server):
    """`open_tab(server, refusals=[422])`. Any error or outside request in it fails the test."""
    from tests.service.console.browser import Tab

    with ExitStack() as stack:

        def open_on(server, prefix="", **options):
            return stack.enter_context(closing(Tab(browser, f"{server.url}{prefix}/", **options)))

        yield open_on


@pytest.fixture
def tab(open_tab, server):
    return open_tab(server)
