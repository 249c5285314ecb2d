"""Logistic fits under the lasso's penalty, by proximal Newton steps on a working set of terms."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy.special import expit

from predimp_core.arrays import Array
from predimp_core.models.basis import Basis
from predimp_core.models.family import Penalised
from predimp_core.models.logistic import Logistic
from predimp_core.models.ridge import diagonal
from predimp_core.models.solver import Point, maximise
from predimp_core.models.tuning import null_information
from predimp_core.stopping import checkpoint

FEW_TERMS = 24  # up to here, all members work on all the terms of one shared design

_STEPS = 16
_WEAKEST = 0.05  # it moves a slope by about this many standard errors
_HELD_AT_ZERO = 1e30


@dataclass(frozen=True)
class LassoPath:
    """The objective l - strength sum(factor |theta|); `factor` (batch, p) is 0 for a free term."""

    smooth: ClassVar[bool] = False

    family: Logistic
    factor: Array

    def strengths(self, start: Array) -> Array:
        """From just above the strength at which the first term enters the fit of the free terms."""
        weakest = _WEAKEST * np.sqrt(null_information(self.family))
        strongest = np.maximum(1.001 * self._entry_strengths(start).max(axis=1), weakest)
        return np.geomspace(strongest, weakest, _STEPS)

    def fit(self, strength: Array, start: Array, tolerance: float) -> tuple[Array, Array]:
        threshold = strength[:, None] * self.factor
        if self.family.basis.size <= FEW_TERMS:
            return _Proximal(self.family, threshold).solve(start, tolerance)
        theta, tried = start.copy(), np.zeros(start.shape, bool)
        decrement, member = np.full(len(theta), np.inf), np.arange(len(theta))[:, None]
        for _ in range(100):
            urgency = self._entry_strengths(theta) / strength[:, None]
            overlooked = ((urgency > 1 + 1e-9) & ~tried).any(axis=1)
            if tried.any() and not overlooked.any():
                break
            used = self._used(theta)
            urgency[used] = np.inf
            # The working set may double, and takes in the terms that are close to entering.
            size = np.minimum((urgency > 0.9).sum(axis=1), 2 * used.sum(axis=1) + 10).max()
            terms, family = self._leading(urgency, size)
            objective = _Proximal(family, threshold[member, terms])
            theta[member, terms], decrement = objective.solve(theta[member, terms], tolerance)
            tried[:] = False
            tried[member, terms] = True
        return theta, np.where(overlooked, np.inf, decrement)

    def near(self, strength: Array, theta: Array) -> tuple[Penalised, Array, Array]:
        """The terms in use are taken to stay the same, and on them the penalty has no curvature."""
        family, used, kinked = self.family, self._used(theta), self.factor > 0
        if family.basis.size > FEW_TERMS:
            terms, family = self._leading(used.astype(float), used.sum(axis=1).max())
            theta, used, kinked = (
                np.take_along_axis(x, terms, axis=1) for x in (theta, used, kinked)
            )
        return Penalised(family, ridge=diagonal(_HELD_AT_ZERO * ~used)), theta, kinked

    def _used(self, theta: Array) -> Array:
        return (theta != 0) | (self.factor == 0)

    def _entry_strengths(self, theta: Array) -> Array:
        """Below which strength each penalised term would leave zero."""
        basis, family = self.family.basis, self.family
        score = basis.project(family.weight * (family.event - expit(basis.predict(theta))))
        return np.abs(score) / np.where(self.factor > 0, self.factor, np.inf)

    def _leading(self, rank: Array, size: int) -> tuple[Array, Logistic]:
        """Each member's highest-ranking terms, and the likelihood of those alone."""
        terms = np.argpartition(-rank, size - 1, axis=1)[:, :size]
        return terms, replace(self.family, basis=Basis.of_columns(self.family.basis.columns[terms]))


@dataclass(frozen=True)
class _Proximal:
    """l - sum(threshold |theta|), presented so that the solver's step is the proximal Newton step.

    The gradient points along that step, and the curvature is the information's in that direction.
    """

    family: Logistic
    threshold: Array
    exact_curvature: bool = True

    def solve(self, start: Array, tolerance: float) -> tuple[Array, Array]:
        peak = maximise(self, start, tolerance)
        return np.where(np.abs(peak.theta) < 1e-12, 0, peak.theta), peak.decrement

    def take(self, rows: Array) -> Self:
        return replace(self, family=self.family.take(rows), threshold=self.threshold[rows])

    def evaluate(self, theta: Array) -> Point:
        value, score, curvature_of, _ = self.family.evaluate(theta)
        identity = np.eye(theta.shape[1])
        # The damping keeps collinear terms solvable. It shortens steps but does not move the peak.
        information = curvature_of() + 1e-11 * self.family.basis.patients * identity
        step = _quadratic_lasso(information, score, theta, self.threshold) - theta
        length = np.vecdot(step, step)
        curvature = np.where(length > 0, np.vecdot(step, np.matvec(information, step)) / length, 1)
        return Point(
            value() - np.vecdot(self.threshold, np.abs(theta)),
            step * curvature[:, None],
            identity / curvature[:, None, None],
            16 * np.finfo(float).eps,
        )


def _quadratic_lasso(information: Array, score: Array, theta: Array, threshold: Array) -> Array:
    """Maximise the likelihood's quadratic approximation at `theta`, less the penalty, exactly.

    An active-set method: with the signs fixed the problem is linear. Move towards its solution,
    stop where a term reaches zero and drop it; on arrival, admit the terms that pull hard enough.
    """
    found, rows = theta.copy(), np.arange(len(theta))
    sign, arrived = np.sign(theta), np.ones(len(theta), bool)
    identity = np.eye(theta.shape[1])
    for iteration in range(20 + 5 * theta.shape[1]):
        checkpoint()
        free = threshold == 0
        entering = arrived[:, None] & ~free & (sign == 0) & (np.abs(score) > threshold * (1 + 1e-9))
        going = ~arrived | entering.any(axis=1) | (iteration == 0)
        if not going.any():
            break
        sign = np.where(entering, np.sign(score), sign)
        if not going.all():
            rows, information, score, threshold, sign, free = (
                array[going] for array in (rows, information, score, threshold, sign, free)
            )
        active, here = free | (sign != 0), found[rows]
        system = np.where(active[:, :, None] & active[:, None, :], information, identity)
        move = np.linalg.solve(system, (active * (score - threshold * sign))[..., None])[..., 0]
        to_zero = np.where(~free & (move * sign < 0), -here / move, np.inf)
        share = np.minimum(to_zero.min(axis=1, keepdims=True), 1)
        dropped = to_zero <= share
        found[rows] = np.where(dropped, 0, here + share * move)
        score = score - np.matvec(information, share * move)
        sign, arrived = sign * ~dropped, ~dropped.any(axis=1)
    return found
