"""A dashboard on loopback and a real Chromium, for the browser tests; and one reset for all."""

import os
import sys

import pytest
from browsing import Visitor, chromium_path, launch, running_server


@pytest.fixture(autouse=True)
def own_main_module():
    """Streamlit's AppTest leaves the page as `__main__`, which a spawned process would then run."""
    main = sys.modules["__main__"]
    yield
    sys.modules["__main__"] = main


@pytest.fixture(scope="session")
def browser():
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        _without_browser("Playwright is not installed")
    if chromium_path() is None:
        _without_browser("no Chromium is on PATH, and PREDIMP_CHROMIUM names none")
    with sync_playwright() as playwright:
        chromium = launch(playwright)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def server(browser):
    with running_server() as running:
        yield running


@pytest.fixture
def visitor(browser, server):
    """A new visitor. The test fails if the page asks anything of another machine."""
    visitor = Visitor(browser, server.url)
    yield visitor
    visitor.leave()
    assert visitor.outside_requests == []


def _without_browser(reason):
    if os.environ.get("PREDIMP_REQUIRE_BROWSER"):
        pytest.fail(f"PREDIMP_REQUIRE_BROWSER is set, but {reason}.")
    pytest.skip(f"The browser tests need Chromium: {reason}.")
