"""Many browser visitors at once, each with a different file, while one huge job runs.

    python benchmarks/visitors.py [--visitors 20] [--rows 1000000]

It starts its own server on 127.0.0.1 and stops it. It fails unless every visitor reads the answer
that compare() gives for their own file, and the huge job stops when it is cancelled and when it is
abandoned. Memory and processor time are read from /proc, so it needs Linux.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from predimp_core import compare
from predimp_core.ui.jobs import RESTS_AFTER_SECONDS
from predimp_core.ui.visit import LARGE_KEPT_SECONDS

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from browsing import Server, Visitor, launch, running_server
from page import write_cohort

HUGE_COVARIATES = 20


def megabytes(server: Server) -> float:
    pages = int(Path(f"/proc/{server.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def seconds_until_idle(server: Server, most: float) -> float:
    """Idle is under a tenth of a core for a second."""

    def used() -> float:
        fields = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    start = time.monotonic()
    while (waited := time.monotonic() - start) < most:
        before = used()
        time.sleep(1)
        if used() - before < 0.1:
            return waited
    sys.exit(f"The server was still working after {most:.0f} s.")


def start_huge_job(visitor: Visitor) -> None:
    visitor.page.get_by_role("button", name="Compare the models").click()
    visitor.page.get_by_text("Comparing the models: ").wait_for()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--visitors", type=int, default=20, choices=range(1, 51), metavar="N")
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the huge job")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        sync_playwright() as playwright,
        running_server() as server,
    ):
        browser = launch(playwright)
        crowd = []
        for number in range(arguments.visitors):
            # One name for every file, so that only the content tells them apart.
            path = Path(folder) / str(number) / "study.csv"
            settings = write_cohort(path, 300 + number, 4, seed=number)
            visitor = Visitor(browser, server.url)
            visitor.open()
            visitor.upload(path)
            visitor.set_up(settings)
            crowd.append((visitor, compare(path, **settings)))
        print(f"{len(crowd)} visitors are ready: the server holds {megabytes(server):,.0f} MB")

        path, owner = Path(folder) / "huge.csv", Visitor(browser, server.url)
        settings = write_cohort(path, arguments.rows, HUGE_COVARIATES)
        owner.open()
        owner.upload(path)
        owner.set_up(settings | {"resamples": 100_000})
        print(f"With {arguments.rows:,} rows uploaded: {megabytes(server):,.0f} MB")
        start_huge_job(owner)

        start, waits = time.monotonic(), []
        for visitor, _ in crowd:
            visitor.page.get_by_role("button", name="Compare the models").dispatch_event("click")
        for visitor, expected in crowd:
            visitor.page.locator(".cards").wait_for()
            waits.append(time.monotonic() - start)
            shown = visitor.text()
            if (
                expected.conclusion.explanation not in shown
                or f"{expected.n} patients" not in shown
            ):
                sys.exit(f"The visitor with {expected.n} patients read a wrong answer:\n{shown}")
        print(f"Every answer is right: the first after {waits[0]:.1f} s, all by {waits[-1]:.1f} s")
        for visitor, _ in crowd:
            visitor.settle()
            visitor.leave()

        print(f"With the huge job still running: {megabytes(server):,.0f} MB")
        owner.click("Cancel")
        waited = seconds_until_idle(server, 120)
        print(f"Cancelled: idle after {waited:.0f} s, holding {megabytes(server):,.0f} MB")
        start_huge_job(owner)
        owner.leave()
        waited = seconds_until_idle(server, RESTS_AFTER_SECONDS + 120)
        print(f"Abandoned: idle after {waited:.0f} s, holding {megabytes(server):,.0f} MB")
        time.sleep(max(LARGE_KEPT_SECONDS + 10 - waited, 0))
        print(f"Once the visit has expired: {megabytes(server):,.0f} MB")
        if "Error" in server.console():
            sys.exit(f"The server logged an error:\n{server.console()}")


if __name__ == "__main__":
    main()
