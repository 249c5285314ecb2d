"""What imputing costs, beside a complete run and beside mice with glm in the same loop.

    python benchmarks/imputation_speed.py [--rscript PATH]

Four of the ten covariates each lack a tenth of their values. predimp runs 999 resamples with
every index, since from 1,000 a close call draws further ones. R runs three, with five imputations
and no scoring, which are scaled to 1,000.
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path
from timeit import repeat

from cohorts import models, with_gaps
from peers.cohort import cohort

from predimp_core import compare

PEER = Path(__file__).parent / "peers" / "time_r_mice.R"


def seconds(frame):
    return min(repeat(lambda: compare(frame, **models(frame), resamples=999), number=1, repeat=2))


def r_seconds(rscript, frame):
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(file := Path(folder) / "cohort.csv", index=False)
        return float(subprocess.check_output([rscript, PEER, file, "3", "5"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default=shutil.which("Rscript"))
    rscript = parser.parse_args().rscript
    print("| Rows × covariates | Complete | Imputed | mice with glm |\n|---:|---:|---:|---:|")
    for patients in (300, 2000, 10_000):
        whole = cohort(patients, 10, seed=3)
        complete, imputed, theirs = seconds(whole), seconds(with_gaps(whole)), ""
        if rscript:
            peer = r_seconds(rscript, with_gaps(whole))
            theirs = f"{peer:,.0f} ({peer / imputed:.0f}×)"
        print(f"| {patients:,} × 10 | {complete:.2g} | {imputed:.2g} | {theirs} |", flush=True)
