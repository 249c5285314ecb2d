"""Time, peak memory, progress and cancelling, as a study with 11 covariates grows.

    python benchmarks/scale.py [--rows 10000 100000] [--report] [study ...]

Each size runs in a fresh process, from a CSV file (Linux). With `--report`, it goes on through the
checks to the Word report.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from cohorts import studies
from peers.cohort import cohort

from predimp_core import Cancelled, compare
from predimp_core.report import build_report


def write(file: Path, rows: int, study: str) -> dict:
    frame, arguments = studies(cohort(rows, 11, seed=2029))[study]
    frame.to_csv(file, index=False)
    return arguments


def seconds_to_cancel(work: Callable) -> float:
    asked = []

    def cancel(share: float) -> None:
        if share > 0.15:
            asked.append(time.perf_counter())
            raise Cancelled

    with suppress(Cancelled):
        work(progress=cancel)
    busy = -1.0
    while time.process_time() - busy > 0.01:
        busy = time.process_time()
        time.sleep(0.05)
    return time.perf_counter() - asked[0]


def measure(file: Path, arguments: dict, report: bool) -> tuple[float, float, float, float]:
    moments = [time.perf_counter()]

    def note(share: float = 1) -> None:
        moments.append(time.perf_counter())

    result = compare(file, **arguments, progress=note)
    if report:
        build_report(result, note).docx()
    note()
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    result.memo.clear()
    work = partial(build_report, result) if report else partial(compare, file, **arguments)
    return moments[-1] - moments[0], gigabytes, np.diff(moments).max(), seconds_to_cancel(work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["Yes/no", "Follow-up", "Follow-up and gaps"])
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--report", action="store_true")
    asked = parser.parse_args()
    print("| Study | Patients | Seconds | Peak GB | Longest wait for progress | Cancel to idle |")
    print("|---|---:|---:|---:|---:|---:|")
    fresh = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with tempfile.TemporaryDirectory() as folder, fresh:
        file = Path(folder) / "cohort.csv"
        for study in asked.studies:
            for rows in asked.rows:
                arguments = fresh.apply(write, (file, rows, study))
                found = fresh.apply(measure, (file, arguments, asked.report))
                cells = " | ".join(f"{each:.1f}" for each in found)
                print(f"| {study} | {rows:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
