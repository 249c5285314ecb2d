"""A dashboard on loopback and a real Chromium, for the browser tests; and one reset for all."""

import sys
from contextlib import contextmanager

import pytest
from browsing import DESKTOP, ROOT, Visitor, lacking, launch, running_server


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
        lacking("Playwright")
    with sync_playwright() as playwright:
        chromium = launch(playwright)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def holds(tmp_path_factory):
    return tmp_path_factory.mktemp("holds")


@pytest.fixture(scope="session")
def server(browser, holds):
    with running_server([sys.executable, ROOT / "tests/holding.py", holds]) as running:
        yield running


@pytest.fixture
def checks(holding):
    """The server checks each verdict, as it does for users."""
    with holding("checks"):
        yield


@pytest.fixture
def holding(holds):
    """Inside `with holding(name)`, the server's work of that name in holding.py cannot finish."""

    @contextmanager
    def hold(name):
        (holds / name).touch()
        try:
            yield
        finally:
            (holds / name).unlink()

    return hold


@pytest.fixture(scope="session")
def tab(browser, server):
    """Shared, since a new one takes seconds to compile Streamlit's and Plotly's scripts."""
    return Visitor(browser, server.url)


@pytest.fixture
def visitor(tab, server):
    """`open` starts a new visit. A fault on the server, or a request elsewhere, fails the test."""
    earlier = len(server.console())
    tab.page.set_viewport_size(DESKTOP)
    tab.outside_requests.clear()
    yield tab
    assert tab.outside_requests == []
    assert "Error" not in server.console()[earlier:]
