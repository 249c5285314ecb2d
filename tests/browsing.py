"""Start the dashboard on loopback, and use it in Chromium as a visitor would."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

ROOT = Path(__file__).resolve().parents[1]
LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 90


def chromium_path():
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    chosen = os.environ.get("PREDIMP_CHROMIUM")
    return next(filter(None, map(shutil.which, [chosen] if chosen else names)), None)


def launch(playwright):
    # No name resolves, so a stray request is recorded but cannot leave.
    rules = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}"
    return playwright.chromium.launch(executable_path=chromium_path(), args=[rules])


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    log: Path

    def console(self):
        return self.log.read_text(errors="replace")


@contextmanager
def running_server(program=(sys.executable, "-m", "predimp_core"), **surroundings):
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        port = probe.getsockname()[1]
    command = [*program, "--no-browser", f"--port={port}"]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "console.txt"
        with log.open("wb") as console:
            process = subprocess.Popen(
                command, stdout=console, stderr=console, **{"cwd": ROOT} | surroundings
            )
        try:
            server = Server(f"http://{LOOPBACK}:{port}", process.pid, log)
            deadline = time.monotonic() + PATIENCE_SECONDS
            while server.url not in server.console():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"The dashboard did not start:\n{server.console()}")
                time.sleep(0.05)
            yield server
        finally:
            process.kill()
            process.wait()


class Visitor:
    """One person's browser window. `page` is Playwright's; `context` options go to Chromium."""

    def __init__(self, browser, url, **context):
        self.url, self.outside_requests = url, []
        self.context = browser.new_context(
            **{"viewport": {"width": 1366, "height": 900}, "reduced_motion": "reduce"} | context
        )
        self.context.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.page = self.context.new_page()
        self.context.on("request", lambda request: self._note(request.url))
        self.page.on("websocket", lambda websocket: self._note(websocket.url))

    def open(self, path=""):
        """Start a new visit, as a new tab would."""
        if self.page.url.startswith(self.url):
            self.page.evaluate("sessionStorage.clear()")
        self.reload(path)

    def go(self, title):
        """To the page of this title, by the bar at the top."""
        link = self.page.locator("a:visible", has=self.page.get_by_text(title, exact=True)).first
        if not link.is_visible():
            self.page.get_by_text("Learn", exact=True).locator("visible=true").first.click()
        link.click()
        self.settle()

    def reload(self, path=None):
        """Load this address, or the present one, in the same visit."""
        self.page.goto(self.page.url if path is None else f"{self.url}/{path}")
        self.page.locator("h1").first.wait_for()
        self.settle()

    def settle(self):
        """Wait until the page has stopped running, and has stayed so for a moment."""
        self.page.evaluate("window.lastBusy = performance.now()")
        self.page.wait_for_function(
            """() => {
                const idle = document.querySelector('[data-test-script-state=notRunning]')
                    && !document.querySelector('[data-testid=stSkeleton]');
                if (!idle) window.lastBusy = performance.now();
                return performance.now() - window.lastBusy > 250;
            }""",
            polling=25,
        )

    def upload(self, path, nth=0):
        picker = self.page.locator("input[type=file]").nth(nth)
        emptied = picker.element_handle()
        picker.set_input_files(path)
        self.page.wait_for_function("picker => !picker.isConnected", arg=emptied)
        self.settle()

    def choose(self, key, *options):
        """Pick options in the select box or multiselect that has this key."""
        for option in options:
            box = self.page.locator(f".st-key-{key} input")
            box.click()
            box.fill(option)
            self.page.get_by_role("option", name=option, exact=True).click()
            box.blur()
            # Or the next click may land on the list while it is still closing.
            self.settle()

    def set_up(self, settings):
        """Enter those of the outcome, the models and the resamples that `settings` give."""
        if "outcome" in settings:
            self.choose("outcome", settings["outcome"])
            self.choose("old", *settings["old"])
            self.choose("new", *(name for name in settings["new"] if name not in settings["old"]))
        if "resamples" in settings:
            self.click("Advanced settings", None)
            self.click("Validation", "tab")
            self.fill("resamples", str(settings["resamples"]))

    def fill(self, key, text):
        box = self.page.locator(f".st-key-{key} input")
        box.fill(text)
        box.press("Enter")
        box.blur()
        self.settle()

    def click(self, words, role="button"):
        """Click the button, tab or link with these words; with no role, whatever shows them."""
        if role is None:
            self.page.get_by_text(words, exact=True).first.click()
        else:
            self.page.get_by_role(role, name=words, exact=True).first.click()
        self.settle()

    def download(self, words):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=words).click()
        return Path(started.value.path()).read_bytes()

    def text(self):
        return self.page.get_by_test_id("stMain").inner_text()

    def leave(self):
        self.context.close()

    def _note(self, url):
        parts = urlsplit(url)
        if parts.scheme not in ("data", "blob") and parts.netloc != urlsplit(self.url).netloc:
            self.outside_requests.append(url)
