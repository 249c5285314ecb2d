"""Default compare() with competing risks, beside a loop of R's FGR with Score, and as n grows.

    python benchmarks/follow_up_speed.py [--rscript PATH] [--largest 30000]

predimp runs 1,000 resamples with every index and every profile interval. R runs a few, which are
scaled to 1,000; it needs riskRegression. The last column is flat if time grows as n log n.
"""

import argparse
import shutil
import subprocess
import tempfile
from math import log
from pathlib import Path
from time import perf_counter, process_time

import numpy as np
import pandas as pd

from predimp_core import compare

PEER = Path(__file__).parent / "peers" / "time_r_competing.R"
# Patients, covariates, and R's resamples.
SIZES = ((300, 6, 20), (3000, 12, 3), (10_000, 12, 0), (30_000, 12, 0), (100_000, 12, 0))


def cohort(patients, covariates):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(patients, covariates))
    score = x @ np.linspace(0.1, 0.4, covariates)
    ends = rng.exponential(
        [3 * np.exp(-0.3 * x[:, -1]), 3 * np.exp(-score), 4 * np.exp(-x[:, 0] / 2)]
    )
    return pd.DataFrame(x).add_prefix("x").assign(time=ends.min(axis=0), y=ends.argmin(axis=0))


def seconds(frame, **options):
    """On the clock, and of processor time."""
    names, start = list(frame)[:-2], (perf_counter(), process_time())
    compare(frame, "y", 1, names[:-2], names, competing=2, time="time", horizon=1, **options)
    return perf_counter() - start[0], process_time() - start[1]


def r_seconds(rscript, frame, resamples):
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(file := Path(folder) / "cohort.csv", index=False)
        return float(subprocess.check_output([rscript, PEER, file, str(resamples)]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default=shutil.which("Rscript"))
    parser.add_argument("--largest", type=int, default=100_000)
    asked = parser.parse_args()
    seconds(cohort(300, 6), resamples=20)
    print("| Rows × covariates | predimp | Processor time | FGR with Score | µs / (n log n) |")
    for patients, covariates, resamples in SIZES:
        if patients <= asked.largest:
            frame, theirs = cohort(patients, covariates), ""
            ours, processor = seconds(frame)
            if asked.rscript and resamples:
                peer = r_seconds(asked.rscript, frame, resamples)
                theirs = f"{peer:,.0f} ({peer / ours:.0f}×)"
            growth = 1e6 * processor / (patients * log(patients))
            cells = f"{ours:.3g} | {processor:.3g} | {theirs} | {growth:.0f}"
            print(f"| {patients:,} × {covariates} | {cells} |", flush=True)
