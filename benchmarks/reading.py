"""Time and memory of reading and checking a file, beside pandas.read_csv.

    python benchmarks/reading.py [--rows 100000 300000 1000000] [--columns 20]

Each measurement runs in a fresh process and is the best of three. Memory is that process's peak
above what it held after its imports (Linux and macOS).
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from predimp_core.comparison.cautions import study_cautions
from predimp_core.data.options import ColumnOptions
from predimp_core.data.preparation import prepare_table
from predimp_core.design.matrix import build_design
from predimp_core.design.options import TermOptions
from predimp_core.files.reading import read_table
from predimp_core.outcomes.binary import Binary
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.patients.selection import select_patients


def write_cohort(folder: Path, rows: int, columns: int) -> None:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.lognormal(2, 0.6, (rows, columns - 3)).round(2)).add_prefix("marker_")
    frame["sex"] = rng.choice(["F", "M"], rows)
    frame["stage"] = rng.choice(["I", "II", "III"], rows)
    frame["died"] = rng.binomial(1, 0.2, rows)
    frame.to_csv(folder / "clean.csv", index=False)
    frame.to_csv(folder / "european.csv", index=False, sep=";", decimal=",")


def read_every_column(path: Path) -> object:
    table = read_table(path)
    return [table.column(name) for name in table.names]


def prepare_every_column(path: Path) -> object:
    options = ColumnOptions(
        derive={"ratio": "marker_0 / marker_1", "high": "marker_2 >= 7"},
        where='sex == "F" and marker_3 > 2',
    )
    table = prepare_table(read_table(path), options)
    return [table.column(name, options) for name in table.names]


def prepare_keeping_all(path: Path) -> object:
    """The worst case: a filter that removes few rows saves no work."""
    options = ColumnOptions(
        derive={"ratio": "marker_0 / marker_1", "high": "marker_2 >= 7"}, where="marker_3 > 2"
    )
    table = prepare_table(read_table(path), options)
    return [table.column(name, options) for name in table.names]


def prepare_analysis(path: Path) -> object:
    table, options = read_table(path), ColumnOptions()
    covariates = [name for name in table.names if name != "died"]
    patients = select_patients(table, options, "died", covariates)
    outcome, _ = Binary.read(patients, OutcomeOptions(outcome="died"), None)
    designs = [build_design(patients, each, TermOptions()) for each in (covariates[1:], covariates)]
    return study_cautions(table, patients, outcome, covariates, designs, options)


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def measure(task: Callable[[Path], object], path: Path) -> tuple[float, float]:
    before = peak_megabytes()
    seconds, peaks = [], []
    for _ in range(3):
        start = time.perf_counter()
        task(path)
        seconds.append(time.perf_counter() - start)
        peaks.append(peak_megabytes())
    return min(seconds), peaks[0] - before


TASKS = (
    ("pandas.read_csv", pd.read_csv, "clean.csv"),
    ("Read", read_table, "clean.csv"),
    ("Read and type every column", read_every_column, "clean.csv"),
    ("The same, semicolons and decimal commas", read_every_column, "european.csv"),
    ("The same, with two derived columns and two filters", prepare_every_column, "clean.csv"),
    ("The same, with a filter that keeps 98%", prepare_keeping_all, "clean.csv"),
    ("Read, check and build both designs", prepare_analysis, "clean.csv"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 300_000, 1_000_000])
    parser.add_argument("--columns", type=int, default=20)
    arguments = parser.parse_args()
    print("| Rows | Task | Seconds | Times pandas | Memory (MB) |\n|---|---|---|---|---|")
    with (
        multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool,
        tempfile.TemporaryDirectory() as folder,
    ):
        for rows in arguments.rows:
            pool.apply(write_cohort, (Path(folder), rows, arguments.columns))
            results = [pool.apply(measure, (task, Path(folder) / file)) for _, task, file in TASKS]
            for (label, _, _), (seconds, memory) in zip(TASKS, results, strict=True):
                ratio = seconds / results[0][0]
                print(f"| {rows:,} | {label} | {seconds:.2f} | {ratio:.1f} | {memory:.0f} |")


if __name__ == "__main__":
    main()
