"""Leave-one-patient-out loss in a large sample, from matrices the size of the penalised terms.

A good penalty moves the slopes a few standard errors at most from the unpenalised fit. Over that
range the likelihood is quadratic, and leaving out each patient adds tr(V J) to the loss, V being
the inverse curvature and J the covariance of the patients' scores (Stone, 1977). That is the first
order of `LeaveOneOut`, and no strength needs a pass over the patients.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.models.approximate_loo import LeaveOneOut, working_information

_MOST_VARIANCE = 0.25
_MOST_INFLATION = 2e5  # of a coefficient's variance; beyond it single precision loses its digits


@dataclass(frozen=True)
class Quadratic:
    """A batch of likelihoods in their m penalised slopes, the other terms being refitted.

    Attributes
    ----------
    peak : ndarray, shape (batch, k)
        The fit with no ridge or lasso. `positions` (m,) are the penalised slopes' places in it.
    follow : ndarray, shape (batch, k, m)
        How every parameter moves with each of those slopes.
    at_peak, score : ndarrays, shapes (batch,) and (batch, m)
        The patients' loss, and their score, which Firth's penalty keeps from being zero.
    information, spread : ndarrays, shape (batch, m, m)
        The curvature, and J.
    """

    positions: Array
    peak: Array
    follow: Array
    at_peak: Array
    score: Array
    information: Array
    spread: Array

    @classmethod
    def around(cls, peak: Array, positions: Array, judge: LeaveOneOut) -> tuple[Array, Self]:
        """First, which members' samples are large enough for it.

        What it leaves out grows with the variance of a patient's predictor, times the weight that
        leaves with them. That is averaged by the information which they give on a penalised slope.
        """
        family, basis = judge.patients, judge.patients.basis
        linear = family.linear(peak)
        residual, curvature = family.derivatives(linear, peak)
        whole = working_information(family, curvature)
        inverse, terms = np.linalg.inv(whole), family.term_of_parameter[positions]
        information = np.linalg.inv(inverse[:, terms[:, None], terms])
        follow = inverse[..., terms] @ information
        variance = basis.quadratic(inverse.astype(linear.dtype)) * judge.leaving
        weighted = follow.mT @ basis.gram(family.weight * curvature * variance) @ follow
        inflation = _diagonal(inverse) * _diagonal(whole)
        ample = (_diagonal(weighted) < _MOST_VARIANCE * _diagonal(information)).all(axis=1)
        return ample & (np.abs(inflation) < _MOST_INFLATION).all(axis=1), cls(
            *(positions, peak, family.by_parameter(follow), family.loss(linear, peak)),
            np.vecmat(basis.project(family.weight * residual), follow),
            information,
            follow.mT @ judge.score_covariance(residual) @ follow,
        )

    @property
    def unshrunk(self) -> Array:
        return self.peak[:, self.positions]

    def take(self, rows: Array) -> Self:
        own = {name: x[rows] for name, x in vars(self).items() if name != "positions"}
        return replace(self, **own)

    def loss(self, slopes: Array, inverse: Array) -> Array:
        """`inverse` is that of the curvature with the penalty's."""
        moved = slopes - self.unshrunk
        fitted = np.vecdot(moved, np.matvec(self.information, moved) / 2 - self.score)
        return self.at_peak + fitted + np.einsum("bjk,bjk->b", inverse, self.spread)

    def parameters(self, slopes: Array) -> Array:
        theta = self.peak + np.matvec(self.follow, slopes - self.unshrunk)
        theta[:, self.positions] = slopes  # so that a zero stays exact
        return theta


def may_be_ample(judge: LeaveOneOut) -> Array:
    """False for a member whose mean variance must be too large, as its counts alone show."""
    family = judge.patients
    leaving = np.vecdot(family.weight, judge.leaving) / family.weight.sum(axis=1)
    return family.basis.size * leaving < _MOST_VARIANCE * family.null_information()


def _diagonal(matrices: Array) -> Array:
    return matrices.diagonal(axis1=1, axis2=2)
