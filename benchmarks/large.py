"""Large cohorts beside an earlier release, with the same models, in one run.

    python benchmarks/large.py --against FOLDER [--rows 100000 1000000]

FOLDER is a checkout of the release. Each size has 20 covariates, as straight lines. The steps after
the verdict are timed for the first size, whose times are medians of three rounds.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from timeit import timeit

import pandas as pd
from cohorts import ROOT, models
from peers.cohort import cohort


def seconds(rows: int, every_step: bool) -> dict[str, float]:
    from predimp_core import Settings, compare
    from predimp_core.analysis.calibration import calibration
    from predimp_core.analysis.clinical import classification, decision_curves, power_curve
    from predimp_core.analysis.subgroups import subgroups

    frame, results = cohort(rows, 20, seed=2), []
    arguments = models(frame) | ({"shape": "linear"} if "shape" in Settings.model_fields else {})
    compare(frame[:500], **arguments)
    steps = {"Verdict": lambda: results.append(compare(frame, **arguments))}
    if every_step:
        steps |= {
            "A new threshold": lambda: classification(results[0].rescored(thresholds=[0.2])),
            "Calibration": lambda: calibration(results[0]),
            "Decision curves": lambda: decision_curves(results[0]),
            "Power-IDI's curve": lambda: power_curve(results[0]),
            "Subgroups": lambda: subgroups(results[0], "x2"),
        }
    return {step: timeit(work, number=1) for step, work in steps.items()}


def measured(command: list[str], tree: Path | str) -> dict[str, float]:
    return json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(tree)}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against")
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--measure", type=json.loads, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.measure:
        print(json.dumps(seconds(*asked.measure)))
        return
    print("| Patients | Step | Before | Now | Times as fast |\n|---:|---|---:|---:|---:|")
    for at, rows in enumerate(asked.rows):
        command = [sys.executable, __file__, "--measure", json.dumps([rows, at == 0])]
        rounds = [
            [measured(command, tree) for tree in (asked.against or ROOT, ROOT)]
            for _ in range(1 if at else 3)
        ]
        before, now = (pd.DataFrame(times).median() for times in zip(*rounds, strict=True))
        for step in now.index:
            cells = f"{before[step]:.3g} | {now[step]:.3g} | {before[step] / now[step]:.1f}"
            print(f"| {rows:,} | {step} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
