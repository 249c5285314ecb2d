"""What each kind of study costs: beside a plain one, and beside the same job in R.

    python benchmarks/studies.py [--rows 6000] [--covariates 11] [--rscript PATH]

The first table has default settings, and the second straight lines and 999 resamples, as R's loops
have. Those run for a few seconds, and are scaled up. The studies take turns, and each time is the
median of three rounds.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from timeit import timeit

import pandas as pd
from cohorts import studies
from peers.cohort import cohort

from predimp_core import compare
from predimp_core.report import build_report

ROUNDS, SEED = 3, 2027
REPORTED = "Follow-up and gaps"
PEERS = Path(__file__).parent / "peers"
# What each is set beside: its name, its script with any argument, and resamples x patients.
IN_R = {
    "Yes/no": ("logistf", "time_r.R logistf", 60_000),
    "Follow-up": ("coxph with Score", "time_r_kinds.R coxph", 30_000),
    "Competing risks": ("FGR with Score", "time_r_competing.R", 3000),
    "Ridge": ("cv.glmnet", "time_r_glmnet.R ridge", 6000),
    "Lasso": ("cv.glmnet", "time_r_glmnet.R lasso", 12_000),
    "Gaps": ("mice with glm", "time_r_mice.R", 12_000),
    "Follow-up and gaps": ("mice with coxph", "time_r_mice.R", 12_000),
    "Five ordered levels": ("polr", "time_polr.R", 24_000),
    "Three classes": ("multinom", "time_r_kinds.R multinom", 60_000),
}


def medians(timers: dict[str, Callable[[], float]]) -> dict[str, float]:
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(ROUNDS)]
    return {name: median(each[name] for each in rounds) for name in timers}


def own_seconds(frame: pd.DataFrame, arguments: dict, reported: bool = False) -> float:
    def run() -> None:
        result = compare(frame, **arguments)
        if reported:
            build_report(result).docx()

    return timeit(run, number=1)


def r_seconds(rscript: str, name: str, frame: pd.DataFrame) -> float:
    (script, *kind), resamples = IN_R[name][1].split(), max(IN_R[name][2] // len(frame), 1)
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(file := Path(folder) / "cohort.csv", index=False)
        printed = subprocess.check_output([rscript, PEERS / script, *kind, file, str(resamples)])
    return float(printed.split()[-1])


def beside_the_plain_run(kinds: dict[str, tuple[pd.DataFrame, dict]]) -> None:
    timers = {name: partial(own_seconds, *study) for name, study in kinds.items()}
    timers[f"{REPORTED}, through the checks to Word"] = partial(own_seconds, *kinds[REPORTED], True)
    found = medians(timers)
    print("| Study | Seconds | Times the plain run |\n|---|---:|---:|")
    for name, seconds in found.items():
        print(f"| {name} | {seconds:.2g} | {seconds / found['Yes/no']:.1f} |", flush=True)


def beside_r(kinds: dict[str, tuple[pd.DataFrame, dict]], rscript: str) -> None:
    print("\n| Study | predimp | R's loop | Seconds | Times as fast |\n|---|---:|---|---:|---:|")
    for name, (frame, arguments) in kinds.items():
        straight = arguments | {"shape": "linear", "resamples": 999}
        timers = {"ours": partial(own_seconds, frame, straight)}
        ours, theirs = medians(timers | {"R": partial(r_seconds, rscript, name, frame)}).values()
        cells = f"{ours:.2g} | {IN_R[name][0]} | {theirs:,.0f} | {theirs / ours:,.0f}"
        print(f"| {name} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=6000)
    parser.add_argument("--covariates", type=int, default=11)
    parser.add_argument("--rscript", help="without it, R is left out")
    asked = parser.parse_args()
    for frame, arguments in studies(cohort(300, 4, 0)).values():  # so that imports are not timed
        own_seconds(frame, arguments | {"resamples": 20})
    kinds = studies(cohort(asked.rows, asked.covariates, SEED))
    beside_the_plain_run(kinds)
    if asked.rscript:
        beside_r(kinds, asked.rscript)


if __name__ == "__main__":
    main()
