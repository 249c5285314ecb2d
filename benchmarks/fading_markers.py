"""Verdicts on markers whose effect changes after the horizon, by how much follow-up is fitted.

    python benchmarks/fading_markers.py --studies 300

Prints a table of docs/evidence.md. The horizon is one year, and follow-up lasts 5 to 15.
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd

from predimp_core import compare

PATIENTS, YEARLY_HAZARD = 1000, 0.07
MARKERS = {"Fading": (0.6, 0), "Reversing": (0.6, -0.3), "Late": (0, 0.6), "Steady": (0.5, 0.5)}
MODELS = {"old": ["x"], "new": ["x", "m"], "time": "years", "horizon": 1}
QUICK = {"resamples": 200, "betas": [], "didi_grid": [0.5]}


def cohort(rng: np.random.Generator, early: float, late: float) -> pd.DataFrame:
    """`early` and `late` are the marker's log hazard ratios in the first year, and after it."""
    x, m = rng.normal(size=(2, PATIENTS))
    first, later = (
        rng.exponential(np.exp(-0.5 * x - b * m) / YEARLY_HAZARD) for b in (early, late)
    )
    event, leaves = np.where(first < 1, first, 1 + later), rng.uniform(5, 15, PATIENTS)
    return pd.DataFrame(
        {"x": x, "m": m, "years": np.minimum(event, leaves), "died": event < leaves}
    )


def verdict(data: pd.DataFrame, fitted: str) -> str | None:
    if fitted == "by hand":
        data = data.assign(died=data.died & (data.years <= 1), years=data.years.clip(upper=1))
    fit_to = "horizon" if fitted == "horizon" else "all"
    return compare(data, "died", **MODELS, **QUICK, fit_to=fit_to).verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=300)
    studies = parser.parse_args().studies
    print("| Marker | Fitted to | Improved | Informative | Worse |\n|---|---|---:|---:|---:|")
    for number, (name, effects) in enumerate(MARKERS.items()):
        others = {"Steady": ["all"], "Late": []}.get(name, ["by hand"])
        for fitted in ("horizon", *others):
            cohorts = (
                cohort(np.random.default_rng([number, at]), *effects) for at in range(studies)
            )
            found = Counter(verdict(data, fitted) for data in cohorts)
            shares = (f"{found[x] / studies:.1%}" for x in ("improved", "informative", "worse"))
            print(f"| {name} | {fitted} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main()
