"""What a double-click does in a bundle. .ci/wine tries the whole of it on Windows's Python."""

import re
import subprocess
import sys
import threading
from pathlib import PureWindowsPath
from queue import Queue

import pytest

from predimp_core.command import desktop


class Dashboards:
    """Stands for the server, which answers and ends when told to, and for the browser."""

    def __init__(self, monkeypatch):
        self.started, self.opened = Queue(), Queue()
        monkeypatch.setattr("predimp_core.command.launch.serve_privately", self.serve)
        monkeypatch.setattr("webbrowser.open", lambda url: self.opened.put(url) or True)

    def serve(self, announce):
        self.started.put(orders := Queue())
        while url := orders.get(timeout=60):
            announce(url)

    def double_click(self, folder):
        (window := threading.Thread(target=desktop.main, args=[folder], daemon=True)).start()
        return window

    def start(self, folder, url):
        window, orders = self.double_click(folder), self.started.get(timeout=60)
        orders.put(url)
        assert self.opened.get(timeout=60) == url
        return lambda: (orders.put(None), window.join())


@pytest.fixture
def dashboards(monkeypatch):
    return Dashboards(monkeypatch)


def test_each_user_comes_back_to_their_own_dashboard(dashboards, tmp_path, capsys):
    users = {"山田 花子": "http://127.0.0.1:50001", "Smith": "http://127.0.0.1:50002"}
    stops = [dashboards.start(tmp_path / user, url) for user, url in users.items()]
    assert capsys.readouterr().out.count("To stop predimp, close this window.") == 2
    for user, url in users.items():
        desktop.main(tmp_path / user)
        assert dashboards.opened.get_nowait() == url and dashboards.started.empty()
    for stop in stops:
        stop()


def test_an_impatient_double_click_waits_and_never_opens_an_earlier_address(dashboards, tmp_path):
    dashboards.start(tmp_path, "http://127.0.0.1:50001")()
    first, orders = dashboards.double_click(tmp_path), dashboards.started.get(timeout=60)
    second = dashboards.double_click(tmp_path)
    second.join(0.5)
    assert second.is_alive() and dashboards.opened.empty()
    orders.put("http://127.0.0.1:50002")
    second.join()
    orders.put(None)
    first.join()
    assert list(dashboards.opened.queue) == ["http://127.0.0.1:50002"] * 2
    assert dashboards.started.empty()


def test_without_a_browser_the_address_stays_on_the_screen(dashboards, tmp_path, monkeypatch):
    stop = dashboards.start(tmp_path, "http://127.0.0.1:50001")
    monkeypatch.setattr("webbrowser.open", lambda url: False)
    with pytest.raises(SystemExit, match=r"running at http://127\.0\.0\.1:50001"):
        desktop.main(tmp_path)
    stop()


def test_the_address_is_announced_once_the_real_server_answers():
    script = (
        "import os, socket; from predimp_core.command.launch import serve_privately\n"
        "def announce(url):\n"
        "    socket.create_connection(('127.0.0.1', int(url.rpartition(':')[2])))\n"
        "    print(url, flush=True); os._exit(0)\n"
        "serve_privately(announce)"
    )
    shown = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=90)
    assert re.fullmatch(r"http://127\.0\.0\.1:\d{5}\n", shown)


def test_a_folder_is_refused_once_its_longest_path_would_pass_windowss_limit():
    inner = "x" * desktop.LONGEST_INNER_PATH
    deepest = PureWindowsPath("C:/", "d" * 130)
    assert len(str(deepest / inner)) == 259
    desktop.check_depth(deepest)
    with pytest.raises(SystemExit, match="shorter path"):
        desktop.check_depth(PureWindowsPath(f"{deepest}d"))
