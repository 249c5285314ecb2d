"""Time the dashboard as a visitor sees it, through Chromium.

    python benchmarks/page.py [--rows 300 100000] [--columns 5000]

A step runs from the click until the page has finished, figures included. Each is timed once, on
one new server, so the first use of a feature includes its imports.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from playwright.sync_api import Locator, sync_playwright

from predimp_core.data.samples import SAMPLES

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from browsing import Visitor, launch, running_server

TABS = ("Discrimination", "Calibration", "Models", "Calculator", "Patients", "Clinical use")
PATIENCE_SECONDS = 1800


def write_cohort(path: Path, rows: int, covariates: int, seed: int = 0) -> dict[str, Any]:
    """Returns the settings that add the last of the covariates, at most 20, to the others."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, covariates)).round(3)
    frame = pd.DataFrame(x, columns=[f"x{number}" for number in range(covariates)])
    names = list(frame.columns[:20])
    log_odds = x[:, : len(names)].sum(axis=1) / np.sqrt(len(names)) - 1.5
    frame.insert(0, "died", (random.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(int))
    path.parent.mkdir(exist_ok=True)
    frame.to_csv(path, index=False)
    return {"outcome": "died", "old": names[:-1], "new": names}


def report(step: str, seconds: float) -> None:
    print(f"{step:<52}{seconds:8.2f} s", flush=True)


def timed(step: str, action: Callable[[], object]) -> None:
    start = time.perf_counter()
    action()
    report(step, time.perf_counter() - start)


def timed_on_page(visitor: Visitor, step: str, action: Callable[[], object]) -> None:
    """By the browser's clock, which leaves out the time that Playwright takes to aim."""
    page = visitor.page
    page.evaluate(
        """() => {
            window.begun = window.ended = performance.now();
            window.watcher?.disconnect();
            window.watcher = new MutationObserver(() => { window.ended = performance.now(); });
            // The rest of the body holds only hidden messages for screen readers.
            const app = document.getElementById("root");
            window.watcher.observe(app, {childList: true, subtree: true});
            for (const kind of ["pointerup", "keydown"])
                document.addEventListener(kind, () => { window.begun = performance.now(); }, true);
        }"""
    )
    action()
    visitor.settle()
    report(step, page.evaluate("window.ended - window.begun") / 1000)


def verdict(visitor: Visitor, step: str, button: Locator) -> None:
    button.hover()
    start = time.perf_counter()
    button.dispatch_event("click")
    visitor.page.wait_for_function("document.querySelector('.cards')", polling=10)
    report(step, time.perf_counter() - start)
    visitor.settle()


def time_samples(visitor: Visitor) -> None:
    for sample in SAMPLES:
        visitor.open()
        button = visitor.page.get_by_role("button", name=sample.title)
        verdict(visitor, f"Verdict: {sample.title}", button)


def time_study(visitor: Visitor, path: Path, settings: dict[str, Any]) -> None:
    page, step = visitor.page, partial(timed_on_page, visitor)
    visitor.open()
    step("Upload and read", partial(visitor.upload, path))
    step("Review of the columns", partial(visitor.click, "Check the data", None))
    step("First rows", partial(visitor.click, "First rows", "tab"))
    visitor.set_up(settings | {"new": settings["old"]})
    step("Add a covariate", partial(visitor.choose, "new", settings["new"][-1]))
    verdict(visitor, "Verdict", page.get_by_role("button", name="Compare the models"))
    for tab in TABS:
        step(f"Tab: {tab}", partial(visitor.click, tab, "tab"))
    for risk in ("10%", "20%", "30%"):
        step(f"A new threshold, {risk}", partial(visitor.fill, "thresholds", risk))
    step("Tab: Calculator, again", partial(visitor.click, "Calculator", "tab"))
    box = page.get_by_test_id("stTextInput").locator("input").first
    box.fill("1")
    step("A new value in the calculator", partial(box.press, "Enter"))
    step("Page: Fake marker", partial(visitor.click, "Fake marker", "link"))
    step("A new epsilon", partial(page.get_by_role("slider").press, "End"))
    visitor.click("Further checks", "link")
    step("Subgroups", partial(visitor.choose, "subgroup", "x0"))
    visitor.click("Other markers", "tab")
    visitor.choose("candidates", settings["new"][-1])
    step("One candidate marker", partial(visitor.click, "Rank the candidates"))
    step("Page: Report", partial(visitor.click, "Report", "link"))
    for file in ("HTML report", "Word report", "Patients' risks", "Everything"):
        timed(f"Download: {file}", partial(visitor.download, file))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="*", default=[300, 100_000], help="6 covariates")
    parser.add_argument("--columns", type=int, nargs="*", default=[5000], help="300 rows")
    arguments = parser.parse_args()
    shapes = [(rows, 6) for rows in arguments.rows] + [(300, each) for each in arguments.columns]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser, start = launch(playwright), time.perf_counter()
        with running_server() as server:
            report("Server start-up", time.perf_counter() - start)
            visitor = Visitor(browser, server.url)
            visitor.context.set_default_timeout(PATIENCE_SECONDS * 1000)
            timed("First page on a new server", visitor.open)
            time_samples(visitor)
            for rows, columns in shapes:
                print(f"\n{rows:,} rows, {columns:,} columns")
                path = Path(folder) / "study.csv"
                time_study(visitor, path, write_cohort(path, rows, columns))


if __name__ == "__main__":
    main()
