"""Power-IDI and its mean over beta, DIDI (Hayashi and Eguchi, 2019)."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
from scipy.special import logit

from predimp_core.arrays import Array, chunks, log_one_plus_exp, one_minus_exp, weighted_sum
from predimp_core.indices.forecast import RiskForecast
from predimp_core.indices.index import Index
from predimp_core.indices.lookup import LOWEST, entries, tabulate
from predimp_core.memo import remembered

BETAS = (0.2, 0.3, 0.4)
DIDI_GRID = (0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99)
_CELLS = 2**15


def mean_power_score(forecast: RiskForecast, grid: tuple[float, ...]) -> Array:
    """(Mean of r^beta - 1 among events, plus the same among non-events) / beta, over the grid.

    r is q after the log-odds are turned into (log-odds - logit of the event rate) / (1 - beta).
    """
    margin, share = _centred_margins(forecast)
    entry = _entries(forecast)
    if entry is None:
        scores = patient_power_score(margin, grid)
    else:
        scores = _table(grid).take(entry, mode="wrap")
    return np.where(forecast.cohort.has_every_class, weighted_sum(scores, share), np.nan).astype(
        float
    )


def patient_power_score(margin: Array, grid: tuple[float, ...]) -> Array:
    """The mean over the grid of (r^beta - 1) / beta, for r = expit(margin / (1 - beta))."""
    total = np.zeros_like(margin)
    for some in chunks(len(grid), _CELLS // margin.size):
        beta = np.array(grid[some], margin.dtype).reshape(-1, *[1] * margin.ndim)
        scaled = margin / (1 - beta)
        log_r = np.minimum(scaled, 0) - log_one_plus_exp(-np.abs(scaled))
        total -= (one_minus_exp(beta * log_r) / beta).sum(axis=0)
    return total / len(grid)


@lru_cache(128)
def _table(grid: tuple[float, ...]) -> Array:
    return tabulate(partial(patient_power_score, grid=grid))


@remembered
def _entries(forecast: RiskForecast) -> Array | None:
    """For resamples, which are scored in single precision, unless a risk is far out."""
    margin, share = _centred_margins(forecast)
    quick = share.dtype == np.float32 and margin.min() >= LOWEST
    return entries(margin) if quick else None


@remembered
def _centred_margins(forecast: RiskForecast) -> tuple[Array, Array]:
    """The centred log-odds of the observed class, and each patient's share of their class."""
    cohort = forecast.cohort
    prior = logit(cohort.event_rate).astype(forecast.log_odds.dtype)
    margin = forecast.log_odds - prior[..., None]
    margin *= forecast.sign()
    return margin, cohort.share_of_class()


def power_idi(beta: float) -> Index:
    return Index(
        key=f"power_idi_{beta:.12g}",
        label=f"Power-IDI (β = {beta:g})",
        meaning="An IDI repaired so that the true risks score best.",
        measure=partial(mean_power_score, grid=(beta,)),
        measure_bounds=(-2 / beta, 0),
        of_means=True,
        two_classes_only=True,
        fragile=True,
    )


def didi(grid: Sequence[float]) -> Index:
    return Index(
        key="didi",
        label="DIDI",
        meaning="Power-IDI averaged over β, so that none has to be chosen.",
        measure=partial(mean_power_score, grid=tuple(grid)),
        measure_bounds=(-float(np.mean(2 / np.array(grid))), 0),
        of_means=True,
        two_classes_only=True,
        fragile=True,
    )
