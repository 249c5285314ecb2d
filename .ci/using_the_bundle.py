"""What a user does with the Windows bundle. .ci/wine unzips it, and runs these from Linux."""

import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import docx
import pytest
from browsing import LOOPBACK, ROOT, Visitor, launch
from playwright.sync_api import sync_playwright

from predimp_core import compare

WINE, BUNDLE = os.environ["WINE"], Path(os.environ["BUNDLE"])
DRIVE = Path(os.environ["WINEPREFIX"], "drive_c")
PYTHON = [WINE, BUNDLE / "python/python.exe", "-I"]
PREDIMP = [WINE, "cmd", "/c", "predimp.cmd"]
SPSS = ROOT / "tests/messy/base.sav"
MODELS = {"outcome": "died", "event": "Dead", "old": ["age"], "new": ["age", "troponin"]}
FLAGS = [
    "--outcome=died",
    "--event=Dead",
    "--old=age",
    "--new",
    "age",
    "troponin",
    "--resamples=50",
]
PATIENCE_SECONDS = 600
# What another Python on the PC, or a habit with Streamlit, may have left set.
STRAY = {"PYTHONHOME": r"C:\Python27", "STREAMLIT_SERVER_ADDRESS": "127.0.0.2"}


def run(command, folder=BUNDLE, **variables):
    surroundings = {"cwd": folder, "env": os.environ | variables, "timeout": PATIENCE_SECONDS}
    return subprocess.run(command, input="", capture_output=True, errors="replace", **surroundings)


def wait_for(found):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := found()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return value


def word_text(file):
    return "\n".join(paragraph.text for paragraph in docx.Document(file).paragraphs)


@pytest.fixture(scope="module")
def opened():
    """Lists the addresses that Windows's default browser, here a script, was asked to open."""
    (log := DRIVE / "opened.txt").touch()
    (DRIVE / "browser.cmd").write_text("@echo %~1>>C:\\opened.txt\n", "ascii")
    key, command = r"HKCR\http\shell\open\command", r'cmd.exe /c C:\browser.cmd "%1"'
    assert run([WINE, "reg", "delete", r"HKCR\http\shell", "/f"]).returncode == 0
    assert run([WINE, "reg", "add", key, "/ve", "/d", command, "/f"]).returncode == 0
    return lambda: log.read_text("ascii").split()


def as_user(folder):
    """Wine takes this variable from its registry, so it is set inside."""
    return [*PREDIMP[:-1], f"set LOCALAPPDATA={folder}& {PREDIMP[-1]}"]


@contextmanager
def window(command):
    """A double-click. Leaving the block ends the process without notice, as closing it does."""
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE) | {"stderr": subprocess.STDOUT}
    surroundings = {"cwd": BUNDLE, "env": os.environ | STRAY, "encoding": "utf-8"}
    with subprocess.Popen(command, start_new_session=True, **pipes, **surroundings) as process:
        try:
            shown = ""
            while "To stop predimp, close this window." not in shown:
                line = process.stdout.readline()
                assert line and "has stopped" not in line, shown
                shown += line
            yield re.search(r"http://\S+", shown)[0]
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def dashboard(opened):
    with window(PREDIMP) as url:
        wait_for(opened)
        yield url


def test_the_readmes_example_gives_the_apparent_values_of_linux():
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[1]
    script = f"{example}\nimport json; print(json.dumps(result.to_frame().apparent.tolist()))"
    windows, linux = (
        json.loads(run([*python, "-X", "utf8", "-c", script], ROOT).stdout.splitlines()[-1])
        for python in (PYTHON, [sys.executable])
    )
    print(f"The largest difference is {max(map(abs, map(float.__sub__, windows, linux))):.1e}.")
    assert len(linux) > 5 and windows == pytest.approx(linux, rel=0, abs=1e-8)


def test_the_command_writes_a_word_report_unless_word_holds_it_open():
    shutil.copy(SPSS, BUNDLE.parent / "患者 一覧.sav")
    command = [*PREDIMP, "compare", r"..\患者 一覧.sav", *FLAGS, "--report", r"..\報告.docx"]
    finished = run(command, **STRAY)
    assert finished.returncode == 0, finished.stderr
    report = BUNDLE.parent / "報告.docx"
    assert compare(SPSS, **MODELS, resamples=50).conclusion.explanation in word_text(report)

    before = report.read_bytes()
    # As Word opens a document: to read and write, while others may only read.
    word = r"import _winapi as w; w.CreateFile('..\\報告.docx', 3 << 30, 1, 0, 3, 0, 0)"
    holding = [*PYTHON, "-c", f"{word}; print(flush=True); input()"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(holding, cwd=BUNDLE, **pipes) as process:
        assert process.stdout.readline()
        refused = run(command)
        process.communicate(b"\n")
    assert refused.returncode == 1 and "open in Word" in refused.stderr
    assert report.read_bytes() == before


def test_a_double_click_opens_the_dashboard_on_loopback_alone(dashboard, opened):
    assert opened() == [dashboard]
    port = dashboard.rpartition(":")[2]
    listening = subprocess.check_output(["ss", "-Hltn", f"sport = :{port}"], text=True)
    assert [line.split()[3] for line in listening.splitlines()] == [f"{LOOPBACK}:{port}"]


def test_from_an_spss_upload_to_a_word_report_in_chromium(dashboard):
    explanation = compare(SPSS, **MODELS).conclusion.explanation
    with sync_playwright() as playwright:
        visitor = Visitor(launch(playwright), dashboard)
        visitor.open()
        visitor.upload(SPSS)
        visitor.set_up(MODELS)
        visitor.choose("event", MODELS["event"])
        visitor.click("Compare the models")
        visitor.page.get_by_text(explanation).first.wait_for()
        visitor.reload()
        visitor.page.locator(".js-plotly-plot").first.wait_for()
        visitor.page.screenshot(path=ROOT / "dist/wine.png")
        visitor.click("Report", "link")
        assert explanation in word_text(io.BytesIO(visitor.download("Word report")))
    assert visitor.outside_requests == []


def test_a_second_double_click_opens_the_running_dashboard(dashboard, opened):
    earlier = len(opened())
    assert run(PREDIMP).returncode == 0
    assert wait_for(lambda: opened()[earlier:]) == [dashboard]


def test_another_user_gets_their_own_dashboard_and_a_new_one_after_closing_it(dashboard):
    addresses = {dashboard}
    for _ in range(2):
        with window(as_user(r"C:\users\山田 花子")) as url, urlopen(url) as page:
            assert page.status == 200
            addresses.add(url)
    assert len(addresses) == 3


def test_a_failure_stays_on_the_screen():
    (DRIVE / "file").touch()
    failed = run(as_user(r"C:\file"))
    assert "Error" in failed.stderr
    assert re.search("predimp has stopped.*Press any key", failed.stdout, re.S)


def test_a_double_click_inside_the_zip_says_to_unzip_it(tmp_path):
    shutil.copy(BUNDLE / "predimp.cmd", tmp_path)  # all that Explorer takes out
    assert re.search("Unzip predimp first.*Press any key", run(PREDIMP, tmp_path).stdout, re.S)


def test_a_folder_too_deep_for_windows_says_so():
    (deep := DRIVE / ("d" * 131)).symlink_to(BUNDLE)
    assert "shorter path" in run([*PREDIMP[:-1], rf"C:\{deep.name}\predimp.cmd"]).stderr
