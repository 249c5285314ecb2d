"""Seconds to find the best of 200 candidates in 300 patients, with 1,000 resamples.

    python benchmarks/choice_speed.py [--earlier CHECKOUT] [--rscript PATH]

Beside it: `screen`, from this checkout or an earlier one, and the same job in R, which is timed on
20 resamples and scaled up.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
OLD, CANDIDATES = ["a", "b", "c"], [f"m{at}" for at in range(200)]
_TIMED = """
import sys, time, pandas
from predimp_core import {tool} as tool
data = pandas.read_csv(sys.argv[1])
tool(data, "y", old={old}, candidates={candidates}[:2], resamples=20)
start = time.perf_counter()
tool(data, "y", old={old}, candidates={candidates})
print(time.perf_counter() - start)
"""


def cohort() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(300, 203)), columns=[*OLD, *CANDIDATES])
    return data.assign(y=(rng.logistic(size=300) + 0.5 * data[OLD].sum(axis=1) > 1).astype(int))


def seconds(*command: object, checkout: Path = ROOT) -> float:
    surroundings = os.environ | {"PYTHONPATH": str(checkout)}
    return float(subprocess.check_output(list(map(str, command)), cwd=checkout, env=surroundings))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--earlier", type=Path, default=ROOT)
    parser.add_argument("--rscript", default="Rscript")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cohort().to_csv(path := Path(folder) / "cohort.csv", index=False)
        for tool, checkout in (("compare", ROOT), ("screen", arguments.earlier)):
            program = _TIMED.format(tool=tool, old=OLD, candidates=CANDIDATES)
            print(f"{tool}: {seconds(sys.executable, '-c', program, path, checkout=checkout):.1f}")
        script = ROOT / "benchmarks" / "peers" / "time_r_choice.R"
        print(f"R: {seconds(arguments.rscript, script, path, 20):.0f}")
