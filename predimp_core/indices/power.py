"""Power-IDI and its mean over beta, DIDI (Hayashi and Eguchi, 2019)."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
from scipy.special import logit

from predimp_core.arrays import (
    Array,
    chunks,
    log_one_plus_exp,
    one_minus_exp,
    weighted_sum,
    weighted_sums,
)
from predimp_core.indices.index import Index
from predimp_core.indices.lookup import LOWEST, look_up, tabulate
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.weighted_sample import WeightedSample
from predimp_core.memo import remembered

BETAS = (0.2, 0.3, 0.4)
DIDI_GRID = (0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99)
_CELLS = 2**15
_TOGETHER = 4  # NumPy copies a row of this many numbers as quickly as one

Grid = tuple[float, ...]


def mean_power_score(prediction: RiskPrediction, grid: Grid, beside: Sequence[Grid] = ()) -> Array:
    """(Mean of r^beta - 1 among events, plus the same among non-events) / beta, over the grid.

    r is q after the log-odds are turned into (log-odds - logit of the event rate) / (1 - beta).
    The grids `beside` it, which may include it, cost little more if they are scored together.
    """
    grids = tuple(dict.fromkeys([*beside, grid]))
    group, at = divmod(grids.index(grid), _TOGETHER)
    return _mean_scores(prediction, grids[group * _TOGETHER :][:_TOGETHER])[..., at]


@remembered
def _mean_scores(prediction: RiskPrediction, grids: tuple[Grid, ...]) -> Array:
    def means(sample: WeightedSample) -> Array:
        share = sample.share_of_class()
        prior = logit(sample.event_rate).astype(prediction.log_odds.dtype)
        margin = prior[..., None] - prediction.log_odds
        margin *= prediction.sample.side()
        # Resamples are scored in single precision, and so from a table unless a risk is far out.
        if share.dtype == np.float32 and margin.min() >= LOWEST:
            return weighted_sums(look_up(_table(grids), margin), share)[..., : len(grids)]
        return np.stack([weighted_sum(patient_power_score(margin, x), share) for x in grids], -1)

    sample = prediction.sample
    return np.where(sample.has_every_class[..., None], sample.each(means).astype(float), np.nan)


def patient_power_score(margin: Array, grid: Grid) -> Array:
    """The mean over the grid of (r^beta - 1) / beta, for r = expit(margin / (1 - beta))."""
    total = np.zeros_like(margin)
    for some in chunks(len(grid), _CELLS // margin.size):
        beta = np.array(grid[some], margin.dtype).reshape(-1, *[1] * margin.ndim)
        scaled = margin / (1 - beta)
        log_r = np.minimum(scaled, 0) - log_one_plus_exp(-np.abs(scaled))
        total -= (one_minus_exp(beta * log_r) / beta).sum(axis=0)
    return total / len(grid)


@lru_cache(32)  # the most betas that can be asked for fill 26
def _table(grids: tuple[Grid, ...]) -> Array:
    """Always as wide, so that a score is rounded alike whatever stands beside it."""
    columns = [tabulate(partial(patient_power_score, grid=x)) for x in grids]
    return np.pad(np.column_stack(columns), [(0, 0), (0, _TOGETHER - len(grids))])


def power_indices(betas: Sequence[float], didi_grid: Sequence[float]) -> tuple[Index, ...]:
    grids = (*((beta,) for beta in betas), tuple(didi_grid))
    return *(power_idi(beta, grids) for beta in betas), didi(didi_grid, grids)


def power_idi(beta: float, beside: Sequence[Grid] = ()) -> Index:
    return Index(
        key=f"power_idi_{beta:.12g}",
        label=f"Power-IDI (β = {beta:g})",
        meaning="An IDI repaired so that the true risks score best.",
        measure=partial(mean_power_score, grid=(beta,), beside=beside),
        measure_bounds=(-2 / beta, 0),
        of_means=True,
        two_classes_only=True,
        fragile=True,
    )


def didi(grid: Sequence[float], beside: Sequence[Grid] = ()) -> Index:
    return Index(
        key="didi",
        label="DIDI",
        meaning="Power-IDI averaged over β, so that none has to be chosen.",
        measure=partial(mean_power_score, grid=tuple(grid), beside=beside),
        measure_bounds=(-float(np.mean(2 / np.array(grid))), 0),
        of_means=True,
        two_classes_only=True,
        fragile=True,
    )
