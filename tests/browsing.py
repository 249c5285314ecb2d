"""Start the dashboard on loopback, and use it in Chromium as a visitor would."""

import json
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

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

ROOT = Path(__file__).resolve().parents[1]
LOOPBACK = "127.0.0.1"
PROXY_NAME = "predimp.hospital.example"
PATIENCE_SECONDS = 90
DESKTOP = {"width": 1366, "height": 900}
NARROW = {"width": 390, "height": 800}
# The first has no window to draw, and so takes far less of the processor.
_CHROMIUMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "chrome")


def lacking(what):
    import pytest  # the benchmarks use this file without it

    if os.environ.get("PREDIMP_REQUIRE_TOOLS"):
        pytest.fail(f"PREDIMP_REQUIRE_TOOLS is set, but this machine lacks {what}.")
    pytest.skip(f"This test needs {what}.")


def program_path(*names):
    """Of the first of these that is installed. Without any, the test cannot go on."""
    return next(filter(None, map(shutil.which, names)), None) or lacking(" or ".join(names))


def chromium_path():
    chosen = os.environ.get("PREDIMP_CHROMIUM")
    return program_path(*([chosen] if chosen else _CHROMIUMS))


def free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


def launch(playwright):
    # No name leads off the machine, so a stray request is recorded but cannot leave.
    rules = f"MAP {PROXY_NAME} {LOOPBACK}, MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}"
    flags = [f"--host-resolver-rules={rules}", "--no-proxy-server", "--disable-gpu"]
    return playwright.chromium.launch(executable_path=chromium_path(), args=flags)


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    log: Path

    def console(self):
        return self.log.read_text(errors="replace")


@contextmanager
def running_server(program=(sys.executable, "-m", "predimp_core"), **surroundings):
    port = free_port()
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
        self.url, self.outside_requests, self.download_address = url, [], None
        self.context = browser.new_context(
            **{"viewport": DESKTOP, "reduced_motion": "reduce"} | context
        )
        self.context.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.page = self.context.new_page()
        self.context.on("request", lambda request: self._note(request.url))
        self.page.on("websocket", self._listen)
        self._unanswered = False

    def open(self, path=""):
        """Start a new visit, as a new tab would."""
        if self.page.url.startswith(self.url):
            self.page.evaluate("sessionStorage.clear()")
        self.reload(path)

    def go(self, title):
        """To the page of this title, by the bar at the top or by a phone's menu."""
        if (menu := self.page.get_by_test_id("stExpandSidebarButton")).is_visible():
            menu.click()
            self.page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
            self.settle()
            return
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
        deadline = time.monotonic() + PATIENCE_SECONDS
        self._await_quiet()
        # A busy server can take longer than that to start, and the page looks idle meanwhile.
        while self._unanswered:
            assert time.monotonic() < deadline, "The server has not run the page."
            self._await_quiet()

    def _await_quiet(self):
        self.page.evaluate("window.lastBusy = performance.now()")
        self.page.wait_for_function(
            """() => {
                const idle = document.querySelector('[data-test-script-state=notRunning]')
                    && !document.querySelector('[data-testid=stSkeleton], [data-click-held]');
                if (!idle) window.lastBusy = performance.now();
                return performance.now() - window.lastBusy > 250;
            }""",
            polling=25,
        )

    def upload(self, path):
        picker = self.page.locator("input[type=file]").first
        emptied = picker.element_handle()
        picker.set_input_files(path)
        self.page.wait_for_function("picker => !picker.isConnected", arg=emptied)
        self.settle()

    def choose(self, key, *options):
        """Pick options in the select box or multiselect that has this key."""
        box = self.page.locator(f".st-key-{key} input")
        box.click()
        for option in options:
            box.fill(option)
            self.page.locator("[role=option]").get_by_text(option, exact=True).click()
            self.settle()
        box.blur()
        # Or the next click may land on the list while it is still closing.
        self.page.locator("[role=listbox]").wait_for(state="detached")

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

    def load(self, settings):
        """Through a settings file, which is far quicker than `set_up`."""
        heading = {"format": "predimp settings", "format_version": 3, "validation_file": False}
        content = json.dumps(heading | {"settings": settings}).encode()
        self.upload({"name": "settings.json", "mimeType": "application/json", "buffer": content})
        assert self.page.locator(".st-key-outcome input").input_value() == settings["outcome"]

    def type(self, key, text):
        """Without Enter, so that the server knows nothing of it yet."""
        self.page.locator(f".st-key-{key} input").fill(text)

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
        self.download_address = started.value.url
        return Path(started.value.path()).read_bytes()

    def text(self):
        return self.page.get_by_test_id("stMain").inner_text()

    def leave(self):
        self.context.close()

    def _listen(self, websocket):
        def sent(frame):
            message = BackMsg.FromString(frame)
            if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
                self._unanswered = True

        def received(frame):
            message = ForwardMsg.FromString(frame)
            if message.HasField("new_session"):
                self._unanswered = True
            elif message.HasField("script_finished"):
                self._unanswered = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN

        self._note(websocket.url)
        websocket.on("framesent", sent)
        websocket.on("framereceived", received)

    def _note(self, url):
        parts = urlsplit(url)
        if parts.scheme not in ("data", "blob") and parts.netloc != urlsplit(self.url).netloc:
            self.outside_requests.append(url)
