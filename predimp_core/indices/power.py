"""Power-IDI and its mean over beta, DIDI (Hayashi and Eguchi, 2019)."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import logit

from predimp_core.arrays import Array, weighted_sum
from predimp_core.indices.forecast import RiskForecast, over_classes
from predimp_core.indices.index import Index
from predimp_core.indices.margins import Margins
from predimp_core.memo import remembered

BETAS = (0.2, 0.3, 0.4)
DIDI_GRID = (0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99)


@remembered
def power_score(forecast: RiskForecast, beta: float) -> Array:
    """(Mean of r^beta - 1 among events, plus the same among non-events) / beta.

    r is q after the log-odds are turned into (log-odds - logit of the event rate) / (1 - beta).
    """
    margins, share = _centred_margins(forecast)
    return -weighted_sum(margins.one_minus_power(beta), share).astype(float) / beta


@remembered
def _centred_margins(forecast: RiskForecast) -> tuple[Margins, Array]:
    """The centred log-odds of the observed class, and each patient's share of their class."""
    cohort = forecast.cohort
    prior = logit(cohort.event_rate).astype(forecast.log_odds.dtype)
    margin = (forecast.log_odds - prior[..., None]) * forecast.sign()
    share = over_classes(
        cohort.class_weight / cohort.class_total[..., None].astype(cohort.weight.dtype)
    )
    return Margins(margin), share


def mean_power_score(forecast: RiskForecast, grid: Sequence[float]) -> Array:
    return np.mean([power_score(forecast, beta) for beta in grid], axis=0)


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
