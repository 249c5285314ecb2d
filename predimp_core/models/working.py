"""Each patient's working residual and weight under a fitted model, from which score tests follow.

Added terms Z then have the score Z'r and the information Z'WZ, less what the fitted terms explain.
That is exact for logistic regression. For the other likelihoods the score is exact, and the
information is that of the nearest generalised linear model, which is close enough to rank by.
"""

from dataclasses import replace
from functools import singledispatch
from typing import NamedTuple

import numpy as np

from predimp_core.arrays import Array, Odds
from predimp_core.models.conditional import Conditional, chances_in_set
from predimp_core.models.cox import Cox
from predimp_core.models.family import Family
from predimp_core.models.logistic import Logistic
from predimp_core.models.multinomial import Multinomial, log_probabilities
from predimp_core.models.proportional_odds import ProportionalOdds


class Working(NamedTuple):
    """`residual` (batch, m, n) has a row for each slope that a term has. `weight` is (batch, n)."""

    residual: Array
    weight: Array


@singledispatch
def working(family: Family, linear: Array) -> Working:
    """Given each member's linear predictor (batch, ..., n)."""
    raise NotImplementedError(type(family).__name__)


@working.register
def _(family: Logistic, linear: Array) -> Working:
    odds = Odds(linear)
    residual = family.weight * (family.event.astype(linear.dtype) - odds.risk)
    return Working(residual[:, None], family.weight * odds.variance())


@working.register
def _(family: Cox, linear: Array) -> Working:
    expected = replace(family, horizon=np.inf).expected_events(linear)
    return Working((family.weight * family.event - expected)[:, None], expected)


@working.register
def _(family: Conditional, linear: Array) -> Working:
    expected = family.weight * chances_in_set(linear, family.sets)[0]
    return Working((family.weight * family.event - expected)[:, None], expected)


@working.register
def _(family: ProportionalOdds, linear: Array) -> Working:
    at_least = Odds(linear).risk
    variance = at_least * (1 - at_least)
    reached, next_below = family.member[1:], family.member[:-1]
    residual = (reached * (1 - at_least) - next_below * at_least).sum(axis=1)
    weight = (variance * (reached | next_below)).sum(axis=1)
    return Working((family.weight * residual)[:, None], family.weight * weight)


@working.register
def _(family: Multinomial, linear: Array) -> Working:
    """The classes' residuals are made uncorrelated, under their mean covariance."""
    risk, weight = np.exp(log_probabilities(linear))[:, 1:], family.weight[:, None]
    weighted, identity = weight * risk, np.eye(risk.shape[1])
    covariance = weighted.sum(axis=-1)[..., None] * identity - weighted @ risk.mT
    root = np.linalg.cholesky(covariance / weight.sum(axis=-1)[..., None] + 1e-6 * identity)
    residual = np.linalg.inv(root).astype(linear.dtype) @ (weight * family.member[1:] - weighted)
    return Working(residual, family.weight)
