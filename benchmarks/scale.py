"""Time, peak memory, progress and cancellation of default compare() on large files.

    python benchmarks/scale.py [--rows 10000 100000 1000000] [--gaps]

Each size has 20 covariates and runs in a fresh process, from a CSV file (Linux).
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
from cohorts import models, with_gaps
from peers.cohort import cohort

from predimp_core import Cancelled, compare


def write(file: Path, rows: int, gaps: bool) -> dict:
    frame = cohort(rows, 20, seed=2)
    (with_gaps(frame) if gaps else frame).to_csv(file, index=False)
    return models(frame)


def measure(file: Path, arguments: dict) -> tuple[float, float, float, float]:
    moments = [time.perf_counter()]
    compare(file, **arguments, progress=lambda _: moments.append(time.perf_counter()))
    seconds, silence = time.perf_counter() - moments[0], np.diff(moments).max()
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9

    def cancel(share: float) -> None:
        if share > 0.15:
            moments.append(time.perf_counter())
            raise Cancelled("Cancelled.")

    try:
        compare(file, **arguments, progress=cancel)
    except Cancelled:
        busy = -1.0
        while time.process_time() - busy > 0.01:
            busy = time.process_time()
            time.sleep(0.05)
    return seconds, gigabytes, silence, time.perf_counter() - moments[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--gaps", action="store_true", help="leave values to impute")
    asked = parser.parse_args()
    print("| Rows | Seconds | Peak GB | Longest wait for progress, s | Cancel to idle, s |")
    print("|---:|---:|---:|---:|---:|")
    fresh = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with tempfile.TemporaryDirectory() as folder, fresh:
        file = Path(folder) / "cohort.csv"
        for rows in asked.rows:
            found = fresh.apply(measure, (file, fresh.apply(write, (file, rows, asked.gaps))))
            print(f"| {rows:,} | {' | '.join(f'{each:.1f}' for each in found)} |", flush=True)


if __name__ == "__main__":
    main()
