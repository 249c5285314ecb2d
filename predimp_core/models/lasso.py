"""Fits under the lasso's penalty, by proximal Newton steps on a working set of terms."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.models.family import Penalised
from predimp_core.models.quadratic_loo import Quadratic
from predimp_core.models.ridge import diagonal, outer
from predimp_core.models.single_index import SingleIndex
from predimp_core.models.solver import Point, maximise
from predimp_core.stopping import checkpoint

FEW_TERMS = 24  # with up to so many penalised, all members work on all terms of one shared design

_STEPS = 16
_WEAKEST = 0.05  # it moves a slope by about this many standard errors
_HELD_AT_ZERO = 1e30


@dataclass(frozen=True)
class LassoPath:
    """The objective l - strength sum(factor |theta|); `factor` (batch, k) is 0 for a free term.

    An `anchor` (batch, k) also takes (anchor . theta)^2 / 2 from it, and is 0 for the other terms.
    """

    smooth: ClassVar[bool] = False
    tau: ClassVar[float] = 0.0

    family: SingleIndex
    factor: Array
    anchor: Array
    shares_terms: bool

    @property
    def penalised(self) -> Array:
        return self.factor > 0

    @property
    def held(self) -> Array:
        return np.any(self.anchor, axis=1)

    def take(self, rows: Array) -> Self:
        family = self.family.take(rows)
        return replace(self, family=family, factor=self.factor[rows], anchor=self.anchor[rows])

    def strengths(self, start: Array) -> Array:
        """From just above the strength at which the first term enters the fit of the free terms."""
        weakest = _WEAKEST * np.sqrt(self.family.null_information())
        strongest = np.maximum(1.001 * self._entry_strengths(start).max(axis=1), weakest)
        return np.geomspace(strongest, weakest, _STEPS)

    def fit(self, strength: Array, start: Array, tolerance: float) -> tuple[Array, Array]:
        threshold = strength[:, None] * self.factor
        if self.shares_terms:
            return _Proximal(self.family, threshold, self.anchor).solve(start, tolerance)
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
            size = np.minimum((urgency > 0.9).sum(axis=1), 2 * used.sum(axis=1) + 10).max(initial=1)
            terms, family = self._leading(urgency, size)
            objective = _Proximal(family, threshold[member, terms], self.anchor[member, terms])
            theta[member, terms], decrement = objective.solve(theta[member, terms], tolerance)
            tried[:] = False
            tried[member, terms] = True
        return theta, np.where(overlooked, np.inf, decrement)

    def near(self, strength: Array, theta: Array) -> tuple[Penalised, Array, Array]:
        """The terms in use are taken to stay the same, and on them the penalty has no curvature."""
        family, used, kinked, anchor = self.family, self._used(theta), self.penalised, self.anchor
        if not self.shares_terms:
            terms, family = self._leading(used.astype(float), used.sum(axis=1).max(initial=1))
            theta, used, kinked, anchor = (
                np.take_along_axis(x, terms, axis=1) for x in (theta, used, kinked, anchor)
            )
        held = diagonal(_HELD_AT_ZERO * ~used)
        return Penalised(family, pinned=outer(anchor), ridge=held), theta, kinked

    def fit_quadratic(self, loss: Quadratic, strength: Array, start: Array) -> tuple[Array, Array]:
        information, threshold = (
            loss.information,
            strength[:, None] * self.factor[:, loss.positions],
        )
        score = np.matvec(information, loss.unshrunk - start)
        with np.errstate(divide="ignore", invalid="ignore"):
            slopes = _quadratic_lasso(information, score, start, threshold)
        return slopes, np.linalg.inv(information + diagonal(_HELD_AT_ZERO * (slopes == 0)))

    def _used(self, theta: Array) -> Array:
        return (theta != 0) | (self.factor == 0)

    def _entry_strengths(self, theta: Array) -> Array:
        """Below which strength each penalised term would leave zero."""
        score = self.family.evaluate(theta.astype(self.family.weight.dtype)).score
        return np.abs(score) / np.where(self.factor > 0, self.factor, np.inf)

    def _leading(self, rank: Array, size: int) -> tuple[Array, SingleIndex]:
        """Each member's highest-ranking terms, and the likelihood of those alone."""
        terms = np.sort(np.argpartition(-rank, size - 1, axis=1)[:, :size], axis=1)
        return terms, self.family.only(terms)


@dataclass(frozen=True)
class _Proximal:
    """l - sum(threshold |theta|), presented so that the solver's step is the proximal Newton step.

    The gradient points along that step, and the curvature is the information's in that direction.
    """

    family: SingleIndex
    threshold: Array
    anchor: Array
    exact_curvature: bool = True

    def solve(self, start: Array, tolerance: float) -> tuple[Array, Array]:
        peak = maximise(self, start, tolerance)
        return np.where(np.abs(peak.theta) < 1e-12, 0, peak.theta), peak.decrement

    def take(self, rows: Array) -> Self:
        return type(self)(self.family.take(rows), self.threshold[rows], self.anchor[rows])

    def evaluate(self, theta: Array) -> Point:
        precision, anchor = self.family.weight.dtype, self.anchor
        value, score, curvature_of, _ = self.family.evaluate(theta.astype(precision))
        identity, rounding = np.eye(theta.shape[1]), float(np.finfo(precision).eps)
        # The damping keeps collinear terms solvable. It shortens steps but does not move the peak.
        damping = max(1e-11, 16 * rounding) * self.family.basis.patients * identity
        information = curvature_of() + damping + outer(anchor)
        pull = np.vecdot(anchor, theta)
        score = score - anchor * pull[:, None]
        step = _quadratic_lasso(information, score, theta, self.threshold) - theta
        length = np.vecdot(step, step)
        curvature = np.where(length > 0, np.vecdot(step, np.matvec(information, step)) / length, 1)
        return Point(
            value() - np.vecdot(self.threshold, np.abs(theta)) - pull**2 / 2,
            step * curvature[:, None],
            identity / curvature[:, None, None],
            16 * rounding,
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
