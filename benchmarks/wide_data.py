"""Do ridge and lasso report the truth with 60 patients and 200 markers?

    python benchmarks/wide_data.py --trials 100

The old model has one real covariate, and the new one adds 200 standard normal markers. They are
all noise; or three have a log odds ratio of 2; or five are 2 higher among events. The truth is
the fitted model's score in 5,000 fresh patients.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

from predimp_core import compare
from predimp_core.design.matrix import plain_columns
from predimp_core.indices.auc import auc
from predimp_core.indices.losses import log_loss
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.weighted_sample import WeightedSample

PATIENTS, MARKERS, FRESH = 60, 200, 5000
OLD_SLOPE, STRENGTH = 0.5, 2.0
SCENARIOS = {"noise": (0, 0), "3 slopes": (3, 0), "5 shifted": (0, 5)}
NAMES = ["known", *(f"marker{i}" for i in range(MARKERS))]


def draw(rng: np.random.Generator, size: int, scenario: str) -> tuple[np.ndarray, np.ndarray]:
    sloped, shifted = SCENARIOS[scenario]
    x = rng.standard_normal((size, 1 + MARKERS))
    y = rng.random(size) < expit(OLD_SLOPE * x[:, 0] + STRENGTH * x[:, 1 : 1 + sloped].sum(axis=1))
    x[y, 1 : 1 + shifted] += STRENGTH
    return x, y


def trial(method: str, scenario: str, seed: int, resamples: int) -> dict[str, float]:
    rng = np.random.default_rng([seed, sum(SCENARIOS[scenario])])
    x, y = draw(rng, PATIENTS, scenario)
    data = pd.DataFrame(x, columns=NAMES).assign(y=y)
    result = compare(data, "y", old=NAMES[:1], new=NAMES, method=method, resamples=resamples)
    x, y = draw(rng, FRESH, scenario)
    columns, cohort = plain_columns(dict(zip(NAMES, x.T, strict=True))), WeightedSample.of_events(y)
    old, new = (
        RiskPrediction(cohort, model.linear_predictor(model.design.encode(columns))[0])
        for model in result.models.values()
    )
    area, gain = result.indices["delta_auc"], result.indices["log_loss"]
    assert area.new is not None
    true_gain = float(log_loss(old) - log_loss(new))
    return {
        "apparent AUC": area.new.apparent,
        "reported AUC": area.new.estimate,
        "true AUC": float(auc(new)),
        "reported ΔAUC": area.estimate,
        "true ΔAUC": float(auc(new) - auc(old)),
        "log-loss coverage": gain.lower - 1e-6 <= true_gain <= gain.upper + 1e-6,
        "improved": result.verdict == "improved",
        "worse": result.verdict == "worse",
    }


def study(method: str, scenario: str, trials: int, resamples: int = 1000) -> pd.Series:
    """The mean over trials of each figure."""
    return pd.DataFrame([trial(method, scenario, seed, resamples) for seed in range(trials)]).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    trials = parser.parse_args().trials
    cells = {
        f"{method}, {scenario}": study(method, scenario, trials)
        for scenario in SCENARIOS
        for method in ("ridge", "lasso")
    }
    print(pd.DataFrame(cells).round(3).to_string())
