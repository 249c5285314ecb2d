"""Verdicts and coverage of the lasso on 20 markers, with follow-up or with repeated patients.

python benchmarks/panels.py --trials 100 --resamples 100
"""

import argparse
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd

from predimp_core import compare

MARKERS = [f"m{at}" for at in range(20)]
DESIGNS = {
    "follow-up": {"outcome": "died", "time": "time", "horizon": 1.5},
    "repeated": {"outcome": "y", "patient": "id"},
}
EFFECTS = {"noise": 0.0, "two real": 0.7}
ROWS, FRESH_ROWS, VISITS = 240, 6000, 3


def cohort(rng: np.random.Generator, rows: int, effect: float, visits: int) -> pd.DataFrame:
    """With several visits, half of each covariate's variance is the patient's, as is a frailty."""
    patient, shape = np.arange(rows) // visits, (rows, 2 + len(MARKERS))
    values = (rng.normal(size=shape) + rng.normal(size=shape)[patient]) / np.sqrt(2)
    data = pd.DataFrame(values[:, 1:], columns=["a", *MARKERS])
    frailty = rng.normal(size=rows)[patient] * (visits > 1)
    linear = 0.6 * data.a + effect * (data.m0 + data.m1) + frailty
    event, leaves = rng.exponential(2 * np.exp(-linear)), rng.exponential(4, rows)
    data = data.assign(id=patient, y=linear + rng.logistic(size=rows) > 0.5, died=event < leaves)
    return data.assign(time=np.minimum(event, leaves))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--resamples", default="auto")
    options = parser.parse_args()
    models = {"old": ["a"], "new": ["a", *MARKERS], "method": "lasso", "shape": "linear"}
    tallies = {row: Counter[str]() for row in product(DESIGNS, EFFECTS)}
    for trial in range(options.trials):
        for at, ((design, markers), tally) in enumerate(tallies.items()):
            rng, settings = np.random.default_rng([at, trial]), DESIGNS[design] | models
            visits = VISITS if "patient" in settings else 1
            data, fresh = (cohort(rng, n, EFFECTS[markers], visits) for n in (ROWS, FRESH_ROWS))
            result = compare(data, **settings, resamples=options.resamples, seed=trial)
            truth = compare(data, **settings, validation=fresh, resamples=0).indices["log_loss"]
            gain = result.indices["log_loss"]
            tally[str(result.verdict)] += 1
            tally["covered"] += int(gain.lower - 1e-9 <= truth.apparent <= gain.upper + 1e-9)
        print(f"{trial + 1} trials:", {row: dict(x) for row, x in tallies.items()}, flush=True)


if __name__ == "__main__":
    main()
