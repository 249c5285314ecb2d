"""Ordered outcomes beside a loop of R's polr, and each tuned method beside FLIC.

    python benchmarks/ordered_and_tuned_speed.py --rscript Rscript

Times are processor seconds, summed over threads, for a whole comparison with straight lines: the
least of three runs. There are 999 resamples, since from 1,000 a close call draws further ones. The
loop is timed on 40 resamples.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path
from time import process_time
from timeit import repeat

import numpy as np
import pandas as pd
from cohorts import models
from peers.cohort import cohort

from predimp_core import compare

SIZES = ((400, 7), (5000, 10))
TUNED = {
    **{f"`{key}`, tuned tau": {"method": key, "tau": "tuned"} for key in ("firth", "flic", "flac")},
    **{f"`{key}`": {"method": key} for key in ("ridge", "lasso", "firth_ridge", "firth_lasso")},
}


def seconds(frame: pd.DataFrame, **options) -> float:
    def run() -> None:
        compare(frame, **models(frame), shape="linear", resamples=999, **options)

    return min(repeat(run, timer=process_time, number=1, repeat=3))


def with_levels(frame: pd.DataFrame, levels: int) -> pd.DataFrame:
    x = frame.drop(columns="y")
    latent = 0.8 * x.sum(axis=1) / np.sqrt(x.shape[1])
    latent += np.random.default_rng(0).logistic(size=len(frame))
    return frame.assign(y=pd.qcut(latent, levels, labels=False))


def beside_polr(rscript: str) -> None:
    print("| Rows × covariates | Levels | predimp | polr loop | Its fits alone |")
    print("|---|---:|---:|---:|---:|")
    for size in SIZES:
        for levels in (4, 7):
            frame = with_levels(cohort(*size, seed=3), levels)
            with tempfile.TemporaryDirectory() as folder:
                frame.to_csv(file := Path(folder) / "cohort.csv", index=False)
                command = [rscript, Path(__file__).parent / "peers/time_polr.R", file, "40"]
                fits, whole = map(float, subprocess.check_output(command).split())
            ours = seconds(frame, ordinal=True)
            theirs = " | ".join(f"{each:.1f} ({each / ours:.0f}×)" for each in (whole, fits))
            print(f"| {size[0]:,} × {size[1]} | {levels} | {ours:.2f} | {theirs} |", flush=True)


def beside_flic() -> None:
    frames = [cohort(*size, seed=3) for size in SIZES]
    flic = [seconds(frame) for frame in frames]
    print(f"| Method | {' | '.join(f'{n:,} × {p}' for n, p in SIZES)} |\n|---|---:|---:|")
    print(f"| `flic` | {' | '.join(f'{each:.2f}' for each in flic)} |")
    for label, options in TUNED.items():
        taken = [seconds(frame, **options) for frame in frames]
        cells = (f"{ours:.2f} ({ours / base:.1f}×)" for ours, base in zip(taken, flic, strict=True))
        print(f"| {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", help="R's Rscript, with MASS; without it, polr is left out")
    if rscript := parser.parse_args().rscript:
        beside_polr(rscript)
        print()
    beside_flic()
