"""Which fitting method predicts risks best with rare events, separation and wide data?

    python benchmarks/risk_error.py --datasets 200

Each figure is the root mean squared error of the new model's risks against the true ones, in
percentage points, in 2,000 fresh patients, over the same data sets for every method. In brackets is
the log loss in excess of the true risks', times 1,000. Where ML does not exist, its last iterate is
scored, as classical software would.
"""

import argparse
from typing import NamedTuple

import numpy as np
from scipy.special import expit, xlogy

from predimp_core.models.methods import METHODS, Request
from predimp_core.models.shrinkage import is_regular
from predimp_core.outcomes.binary import Binary
from predimp_core.outcomes.column import MIN_EVENTS
from predimp_core.resampling.tasks import single_threaded_blas

FRESH = 2000
FITS = {
    "ML": ("ml", 0.5),
    "Firth": ("firth", 0.5),
    "FLIC": ("flic", 0.5),
    "FLAC": ("flac", 0.5),
    "Firth, tuned tau": ("firth", "tuned"),
    "FLIC, tuned tau": ("flic", "tuned"),
    "FLAC, tuned tau": ("flac", "tuned"),
    "Ridge": ("ridge", 0.5),
    "Lasso": ("lasso", 0.5),
    "Firth with ridge": ("firth_ridge", 0.5),
    "Firth with lasso": ("firth_lasso", 0.5),
}


class Scenario(NamedTuple):
    """The old model's second covariate is present in 15%. The rest are normal, correlated 0.2."""

    patients: int
    intercept: float
    old: tuple[float, ...]
    markers: tuple[float, ...]

    def draw(self, rng: np.random.Generator, size: int) -> tuple[np.ndarray, np.ndarray]:
        slopes = np.array([self.intercept, *self.old, *self.markers])
        x = np.sqrt(0.8) * rng.normal(size=(size, len(slopes)))
        x += np.sqrt(0.2) * rng.normal(size=(size, 1))
        x[:, 0], x[:, 2] = 1, rng.random(size) < 0.15
        return x, expit(x @ slopes)


SCENARIOS = {
    "Rare, weak": Scenario(400, -3.7, (0.4, 0.5, 0.3, 0), (0.4, 0)),
    "Rare, strong": Scenario(400, -5.0, (1.0, 1.5, 0.7, 0), (1.0, 0)),
    "Separation": Scenario(60, -0.8, (1.0, 4.0, 0.5, 0), (1.0, 0)),
    "Ample": Scenario(1000, -1.5, (0.7, 0.7, 0.3, 0), (0.5, 0)),
    "Wide, sparse": Scenario(80, -0.8, (0.7, 2.0, 0.3), (1.2,) * 3 + (0,) * 117),
    "Wide, dense": Scenario(80, -0.8, (0.7, 2.0, 0.3), (0.2, -0.15) * 60),
}


def trial(scenario: Scenario, seed: list[int]) -> np.ndarray:
    """(fits, 3): the squared error, the excess log loss and separation; NaN with no fit."""
    rng, y = np.random.default_rng(seed), np.zeros(1)
    while min(y.sum(), len(y) - y.sum()) < MIN_EVENTS:
        x, risk = scenario.draw(rng, scenario.patients)
        y = (rng.random(len(x)) < risk).astype(int)
    fresh, truth = scenario.draw(rng, FRESH)
    added, found = np.arange(x.shape[1]) > len(scenario.old), np.full((len(FITS), 3), np.nan)
    for row, (key, tau) in zip(found, FITS.values(), strict=True):
        if METHODS[key].wide or is_regular(x):
            model = METHODS[key].fit(Request(Binary(("0", "1"), y), x, added, tau))
            log_odds = model.basis.for_patients(fresh).predict(model.coefficients)[0]
            loss = np.logaddexp(0, log_odds) - truth * log_odds
            excess = loss + xlogy(truth, truth) + xlogy(1 - truth, 1 - truth)
            row[:] = np.mean((expit(log_odds) - truth) ** 2), excess.mean(), bool(model.separation)
    return found


def main(datasets: int) -> None:
    cells, notes = [], []
    for stream, (name, scenario) in enumerate(SCENARIOS.items()):
        found = np.array([trial(scenario, [stream, seed]) for seed in range(datasets)])
        squared, excess, separated = found.mean(axis=0).T
        error = 100 * np.sqrt(squared)
        cells.append(
            [
                f"{a:.2f} ({1000 * b:,.0f})" if a > 0 else "–"
                for a, b in zip(error, excess, strict=True)
            ]
        )
        paired = found[..., 0] - found[:, [np.nanargmin(squared)], 0]
        noise = np.nanmax((100 * paired.std(axis=0) / np.sqrt(4 * datasets * squared))[1:])
        rate = scenario.draw(np.random.default_rng(0), 50_000)[1].mean()
        share = np.nan_to_num(separated[0], nan=1)  # wide data always are
        notes.append(
            f"{name}: {rate:.1%} events; separated {share:.0%}; differences from the best "
            f"have standard errors up to {noise:.2f}"
        )
    print(f"| Method | {' | '.join(SCENARIOS)} |\n|---|{'---:|' * len(SCENARIOS)}")
    for label, *row in zip(FITS, *cells, strict=True):
        print(f"| {label} | {' | '.join(row)} |")
    print("", *notes, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=200)
    with single_threaded_blas():
        main(parser.parse_args().datasets)
