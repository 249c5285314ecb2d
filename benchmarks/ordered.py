"""Ordered outcomes: coverage, false claims, and power beside the same scale cut in two.

    python benchmarks/ordered.py --datasets 300 --resamples 200

The old model has three real covariates, and the marker is correlated 0.3 with the first. The truth
is the two fitted models' gain in 20,000 fresh patients. The scale is cut at its most even cut.
"""

import argparse
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from predimp_core import compare
from predimp_core.design.matrix import plain_columns
from predimp_core.indices.index import evaluate
from predimp_core.indices.ordered import OrderedPrediction
from predimp_core.indices.weighted_sample import WeightedSample

FRESH = 20_000
MODELS = {"old": ["a", "b", "c"], "new": ["a", "b", "c", "marker"]}
RANKIN = (0.12, 0.18, 0.15, 0.18, 0.17, 0.06, 0.14)
SKEWED = (0.6, 0.25, 0.1, 0.05)


class Scenario(NamedTuple):
    """`shares` are the levels' at a score of zero; none for a measurement. With a `spread`, the
    marker also widens the outcome's scatter, which breaks proportional odds."""

    patients: int
    shares: tuple[float, ...]
    slope: float
    spread: float = 0.0

    def draw(self, rng: np.random.Generator, size: int) -> pd.DataFrame:
        x = rng.normal(size=(size, 4))
        x[:, 3] = 0.3 * x[:, 0] + np.sqrt(0.91) * x[:, 3]
        scatter = rng.logistic(size=size) * np.exp(self.spread * x[:, 3])
        latent = x @ [0.7, 0.5, 0.3, self.slope] + scatter
        y = np.exp(latent / 2).round(2)
        if self.shares:
            y = np.digitize(latent, logit(np.cumsum(self.shares)[:-1]))
        return pd.DataFrame(x, columns=MODELS["new"]).assign(y=y)


SCENARIOS = {
    "7 levels, n 120, noise": Scenario(120, RANKIN, 0),
    "4 skewed levels, n 300, noise": Scenario(300, SKEWED, 0),
    "Measured, n 200, noise": Scenario(200, (), 0),
    "7 levels, n 120, slope 0.8": Scenario(120, RANKIN, 0.8),
    "7 levels, n 400, slope 0.4": Scenario(400, RANKIN, 0.4),
    "4 skewed levels, n 300, slope 0.6": Scenario(300, SKEWED, 0.6),
    "Measured, n 200, slope 0.6": Scenario(200, (), 0.6),
    "7 levels, n 400, slope 0.4, not proportional": Scenario(400, RANKIN, 0.4, 0.3),
}


def trial(scenario: Scenario, seed: list[int], resamples: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    data, fresh = scenario.draw(rng, scenario.patients), scenario.draw(rng, FRESH)
    # Only the indices that are judged here are worth their time.
    options = {"resamples": resamples, "seed": seed[-1], "betas": [], "didi_grid": [0.5]}
    result = compare(data, "y", **MODELS, ordinal=True, **options)
    halved = compare(data, "y", f">= {result.outcome.usual_cut}", **MODELS, **options)
    level = np.digitize(fresh.y, [float(cut) for cut in result.outcome.cuts])
    cohort = WeightedSample(level == np.arange(len(result.outcome.labels))[:, None], np.ones(FRESH))
    columns = plain_columns({name: fresh[name].to_numpy() for name in MODELS["new"]})
    old, new = (
        OrderedPrediction(cohort, model.linear_predictor(model.design.encode(columns))[0])
        for model in result.models.values()
    )
    values = [result.indices[key] for key in ("log_loss", "odds_idi")]
    truth = evaluate([value.index for value in values], old, new)
    return {
        **{
            f"{value.index.label} covered": np.nan
            if value.unstable
            else float(value.lower <= truth[value.index.key] <= value.upper)
            for value in values
        },
        "Odds-IDI unstable": values[1].unstable,
        "improved": result.verdict == "improved",
        "improved, cut in two": halved.verdict == "improved",
        "not proportional": any("not proportional" in each.text for each in result.cautions),
    }


def study(name: str, datasets: int, resamples: int) -> pd.Series:
    stream = list(SCENARIOS).index(name)
    trials = [trial(SCENARIOS[name], [stream, seed], resamples) for seed in range(datasets)]
    return pd.DataFrame(trials).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=300)
    parser.add_argument("--resamples", type=int, default=200)
    parser.add_argument("--rows", type=int, nargs="+", default=range(1, len(SCENARIOS) + 1))
    arguments = parser.parse_args()
    for position, name in enumerate(list(SCENARIOS)[row - 1] for row in arguments.rows):
        found = study(name, arguments.datasets, arguments.resamples)
        if not position:
            print(f"| Scenario | {' | '.join(found.index)} |\n|---|{'---:|' * len(found)}")
        print(f"| {name} | {' | '.join(f'{each:.1%}' for each in found)} |", flush=True)
