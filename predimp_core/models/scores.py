"""Each row's part of a likelihood's score, from which sandwich variances are made."""

from functools import singledispatch

import numpy as np
from scipy.special import expit

from predimp_core.arrays import Array
from predimp_core.models.centres import WithinLogistic
from predimp_core.models.cox import Cox
from predimp_core.models.family import Family
from predimp_core.models.logistic import Logistic
from predimp_core.models.multinomial import Multinomial, log_probabilities
from predimp_core.models.proportional_odds import ProportionalOdds


@singledispatch
def row_scores(family: Family, theta: Array) -> Array:
    """(k, n), weighted, for the full data at `theta` (1, k). The rows add up to the score."""
    raise NotImplementedError(type(family).__name__)


@row_scores.register
def _(family: Logistic, theta: Array) -> Array:
    residual = family.event - expit(family.basis.predict(theta))
    return family.basis.columns * (family.weight * residual)


@row_scores.register
def _(family: Multinomial, theta: Array) -> Array:
    risk = np.exp(log_probabilities(family.basis.predict(family.coefficients(theta))))[0]
    residual = (family.weight * (family.member - risk))[1:]
    return (residual[:, None] * family.basis.columns).reshape(family.size, -1)


@row_scores.register
def _(family: Cox | WithinLogistic, theta: Array) -> Array:
    return family.score_residuals(theta)


@row_scores.register
def _(family: ProportionalOdds, theta: Array) -> Array:
    level, gaps = family.member.argmax(axis=0), family.gaps(theta)[0]
    cuts = family.basis.predict(family.coefficients(theta))[0]
    at_least = np.pad(expit(cuts), ((1, 1), (0, 0)), constant_values=((1, 0), (0, 0)))
    patient, terms = np.arange(len(level)), family.basis.size
    below, above = 1 - at_least[level, patient], -at_least[level + 1, patient]
    moves = np.pad(family.jacobian(theta, 0)[::terms, terms:], ((1, 1), (0, 0)))
    along_gaps = moves[level].T * below + moves[level + 1].T * above
    along_gaps += family.member[1:-1] * (gaps * np.exp(-gaps) / -np.expm1(-gaps))[:, None]
    return family.weight * np.vstack([family.basis.columns * (below + above), along_gaps])
