"""Two checks of the imputation's own approximations.

    python benchmarks/imputation_checks.py band --studies 300
    python benchmarks/imputation_checks.py afresh --resamples 100

`band`: the slope of a marker that was measured only in the middle third of the old covariate.
`afresh`: the same resamples with their imputations reweighted, and written out and imputed anew.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from predimp_core import compare
from predimp_core.comparison.estimates import index_measure

SLOPE = 0.7
MODELS = {"old": ["x"], "new": ["x", "m"]}
OUTCOMES = {
    "Yes or no": {"outcome": "y"},
    "Follow-up": {"outcome": "died", "time": "t", "horizon": 1},
}


def cohort(rng: np.random.Generator, patients: int) -> pd.DataFrame:
    x = rng.normal(size=patients)
    m = 0.5 * x + 0.87 * rng.normal(size=patients)
    linear = -1 + 0.8 * x + SLOPE * m
    event, leaves = rng.exponential(np.exp(-linear)), rng.uniform(0.5, 3, patients)
    timed = {"t": np.minimum(event, leaves), "died": event < leaves}
    return pd.DataFrame({"x": x, "m": m, "y": rng.random(patients) < expit(linear)} | timed)


def band(studies: int, patients: int = 900) -> None:
    print("| Outcome | Mean slope | Interval covers | p < 0.05 |\n|---|---:|---:|---:|")
    for name, outcome in OUTCOMES.items():
        found = []
        for at in range(studies):
            data = cohort(np.random.default_rng([7, at]), patients)
            data["m"] = data.m.where(data.x.abs() < 0.43)
            result = compare(data, **outcome, **MODELS, linear=["m"], resamples=0, seed=at)
            slope = result.models["new"].coefficients[-1]
            found.append(
                (slope.estimate, slope.lower < SLOPE < slope.upper, result.nested_test.p < 0.05)
            )
        mean, covered, shown = np.mean(found, axis=0)
        print(f"| {name} | {mean:.3f} | {covered:.0%} | {shown:.0%} |", flush=True)


def afresh(resamples: int) -> None:
    """U is a resample's gain on itself, which gives the interval its width; V, on the full data."""
    print("| Patients | Resamples | SD of U | Mean of U − V |\n|---:|---|---:|---:|")
    for patients in (400, 6000):
        rng, options = np.random.default_rng(patients), MODELS | {"outcome": "y", "shape": "linear"}
        data = cohort(rng, patients)
        data["m"] = data.m.mask(rng.random(patients) < expit(-1.3 + data.y + 0.5 * data.x))
        result = compare(data, **options, resamples=resamples)
        experiment = replace(result.experiment, learnt=())
        measure = index_measure([result.indices["log_loss"].index])
        stack, positions = result.study.fitted.stack, result.scored.patients.positions
        anew = []
        for batch in range(experiment.plan.batches):
            for drawn in experiment.plan.draw(batch)[:, stack.rows_of(0)].astype(int):
                rows = data.iloc[positions.repeat(drawn)].reset_index(drop=True)
                own = compare(rows, **options, resamples=0, seed=len(anew), trust_imputation=True)
                pairs = zip(own.models.values(), result.models.values(), strict=True)
                linear = (fit.linear_predictor(whole.design.matrix) for fit, whole in pairs)
                original = experiment.scored(measure, result.predictions()[0].sample, *linear)
                anew.append((own.indices["log_loss"].apparent, original["log_loss"].item()))
        ways = {
            "Reweighted": experiment.run(measure)[1]["log_loss"],
            "Imputed anew": np.array(anew).T,
        }
        for name, (u, v) in ways.items():
            print(f"| {patients:,} | {name} | {u.std():.4f} | {np.mean(u - v):.4f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["band", "afresh"])
    parser.add_argument("--studies", type=int, default=300)
    parser.add_argument("--resamples", type=int, default=100)
    asked = parser.parse_args()
    if asked.check == "band":
        band(asked.studies)
    else:
        afresh(asked.resamples)


if __name__ == "__main__":
    main()
