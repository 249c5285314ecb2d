"""Seconds for each method, design and tool, through the API and through the command.

    python benchmarks/features.py [--rows 300 100000] [--api-only] [feature ...]

Every run starts from a CSV file with six covariates, and has default settings. The command's time
includes start-up.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from timeit import timeit

import numpy as np
import pandas as pd
from cohorts import models, studies
from peers.cohort import cohort

from predimp_core import compare, two_stage
from predimp_core.command.flags import spelt


def features(frame: pd.DataFrame) -> dict[str, tuple[pd.DataFrame, dict]]:
    """The data, and the arguments of `compare`."""
    kinds, both, row = studies(frame), models(frame), np.arange(len(frame))
    followed, timed = kinds["Follow-up"]
    markers = pd.DataFrame(np.random.default_rng(0).normal(size=(len(frame), 18))).add_prefix("m")
    candidates = {"outcome": "y", "old": both["old"], "candidates": [*both["new"][-2:], *markers]}
    risks = frame.assign(a=0.1 + 0.2 * frame.x1, b=frame.x3.rank() / (2 * len(frame)))
    visits = pd.concat([followed.assign(id=row, day=day) for day in (0, 0.2)])
    landmark = {"join_rows": "id", "join_order": "day", "landmark": 0.25}
    return kinds | {
        "FLAC": (frame, both | {"method": "flac"}),
        "Firth with ridge": (frame, both | {"method": "firth_ridge"}),
        "Lasso with follow-up": (followed, timed | {"method": "lasso"}),
        "Boosting": (frame, both | {"new_learner": "boosting"}),
        "Best of 20 markers": (frame.join(markers.round(3)), candidates),
        "Best cut-off": (frame, both | {"new": both["new"][:-1], "split": {"x5": "best"}}),
        "Testing in two stages": (frame, both | {"test_between": (0.1, 0.3)}),
        "A landmark": (visits[visits.day < visits.time], timed | landmark),
        "Three rows a patient": (frame.assign(id=row // 3), both | {"patient": "id"}),
        "Ten centres": (frame.assign(site=row % 10), both | {"centre": "site"}),
        "Validation data": (frame.assign(part=row % 2), both | {"validation_rows": ("part", "1")}),
        "Ready-made risks": (risks, {"outcome": "y", "old_risk": "a", "new_risk": "b"}),
    }


def through_the_api(file: Path, arguments: dict) -> None:
    result = compare(file, **arguments)
    if "test_between" in arguments:
        two_stage(result)


def through_the_command(file: Path, arguments: dict) -> None:
    flags = [word for setting in arguments.items() for word in spelt(*setting)]
    command = [sys.executable, "-m", "predimp_core", "compare", file, *flags]
    subprocess.run(command, check=True, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*")
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 100_000])
    parser.add_argument("--api-only", action="store_true")
    asked = parser.parse_args()
    ways = {"API": through_the_api} | ({} if asked.api_only else {"Command": through_the_command})
    compare(small := cohort(100, 3, 0), **models(small))
    sizes = [features(cohort(rows, 6, seed=2028)) for rows in asked.rows]
    header = [f"{way}, {rows:,}" for rows in asked.rows for way in ways]
    print(f"| Feature | {' | '.join(header)} |\n|---|{'---:|' * len(header)}")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "cohort.csv"
        for name in asked.features or sizes[0]:
            seconds = []
            for frame, arguments in (each[name] for each in sizes):
                frame.to_csv(file, index=False)
                seconds += [timeit(partial(x, file, arguments), number=1) for x in ways.values()]
            print(f"| {name} | {' | '.join(f'{each:.2g}' for each in seconds)} |", flush=True)


if __name__ == "__main__":
    main()
