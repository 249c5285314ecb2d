"""Maximise a batch of smooth objectives at once, dropping each member as it converges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.stopping import checkpoint

_LONGEST_STEP = 5.0  # root mean square change in the log-odds, on an orthonormal basis
_NEAR = 0.1
_MARGIN = 4


class Point(NamedTuple):
    """Values, gradients and inverse curvatures of a batch, and the values' relative precision.

    That is infinite if the values were left out. A `borrowed` inverse is the same everywhere.
    """

    value: Array
    gradient: Array
    inverse: Array
    precision: float
    borrowed: bool = False


class Objective(Protocol):
    @property
    def exact_curvature(self) -> bool:
        """False if the curvature leaves out a penalty's part, which secant updates then learn."""

    def evaluate(self, theta: Array) -> Point: ...

    def take(self, rows: Array) -> Self: ...


@dataclass(frozen=True)
class Maximum:
    """Where each member ended.

    `decrement` is the squared length of its last step in standard errors. That step is included
    in `theta`, `value` and `gradient` but was not evaluated, so `inverse` dates from before it.
    """

    theta: Array
    value: Array
    gradient: Array
    inverse: Array
    decrement: Array

    def take(self, rows: Array | list[int]) -> "Maximum":
        return Maximum(**{name: array[rows] for name, array in vars(self).items()})


def maximise(
    objective: Objective,
    start: Array,
    tolerance: float | Array,
    iterations: int = 200,
    held: Array | None = None,
    foreseen: bool = False,
    rough_start: Point | None = None,
) -> Maximum:
    """Newton's method with step shortening, and BFGS updates where the curvature is inexact.

    Parameters
    ----------
    start : ndarray, shape (batch, k), or (1, k) for a start that all members share
    tolerance
        A member stops once its decrement is below this. The caller checks which ones did.
    held : ndarray, shape (batch, m, k)
        Linear combinations of the parameters that stay at their starting values.
    foreseen
        Also stop where the steps shrink so fast that the next would be far inside the tolerance.
        That saves the evaluation which would only confirm it.
    rough_start
        Stands in for the objective at the start. It only decides the first step.
    """
    # A trial step may overflow; its value is then not an improvement, and the step is shortened.
    with np.errstate(all="ignore"):
        value, gradient, inverse, precision, borrowed = rough_start or objective.evaluate(start)
        theta, guide = np.broadcast_to(start, gradient.shape), inverse
        batch = len(theta)
        shapes = (theta, value, gradient, inverse, value)
        maximum = Maximum(*(np.empty(array.shape) for array in shapes))
        active: Array = np.arange(batch)
        reach: Array = np.ones(batch)
        limit, before = np.broadcast_to(tolerance, batch), np.zeros(batch)
        for iteration in range(iterations + 1):
            checkpoint()
            step, remaining = _newton_step(guide, gradient, None if held is None else held[active])
            decrement = np.abs(np.vecdot(step, gradient - remaining))
            if rough_start and not iteration:
                decrement = np.maximum(decrement, _NEAR)
            shrinking = np.fmin(1, _MARGIN * decrement / before[active]) if foreseen else 1
            left = np.where(decrement < _NEAR, decrement * shrinking, decrement)
            before[active] = decrement
            converged = left < limit[active]
            done = converged | ~np.isfinite(decrement) | (reach < 1e-10) | (iteration == iterations)
            if done.any():
                rows = active[done]
                maximum.theta[rows] = np.where(converged[:, None], theta + step, theta)[done]
                maximum.value[rows] = np.where(converged, value + decrement / 2, value)[done]
                maximum.gradient[rows], maximum.inverse[rows] = remaining[done], inverse[done]
                maximum.decrement[rows] = np.fmin(left[done], np.inf)
                if done.all():
                    break
                keep = np.flatnonzero(~done)
                objective = objective.take(keep)
                active, theta, value, gradient, inverse, guide, step, reach, decrement = (
                    array[keep]
                    for array in (
                        *(active, theta, value, gradient, inverse),
                        *(guide, step, reach, decrement),
                    )
                )
            step *= (reach / np.maximum(1, np.sqrt(np.vecdot(step, step)) / _LONGEST_STEP))[:, None]
            moved = theta + step
            trial = objective.evaluate(moved)
            trial_guide = trial.inverse
            if not objective.exact_curvature:
                # Near the peak the curvature hardly changes, so what earlier steps taught is kept.
                near = (borrowed | (decrement < _NEAR))[:, None, None]
                trial_guide = _bfgs(
                    np.where(near, guide, trial.inverse), step, gradient - trial.gradient, near
                )
            if precision == np.inf:  # the mean of the slopes at its ends says if a step rose
                better = np.vecdot(step, gradient + trial.gradient) >= 0
            else:
                better = trial.value >= value - precision * (np.abs(value) + 1e3 * theta.shape[-1])
            # So small a gain is lost in the rounding of a sum over many patients.
            better |= (decrement < 1e-7) & np.isfinite(trial.value)
            reach = np.where(better, np.minimum(1, 4 * reach), reach / 4)
            theta, value, gradient, inverse, guide = _choose(
                better,
                (moved, trial.value, trial.gradient, trial.inverse, trial_guide),
                (theta, value, gradient, inverse, guide),
            )
    return maximum


def _newton_step(inverse: Array, gradient: Array, held: Array | None) -> tuple[Array, Array]:
    """The step, and the gradient that remains after it: the part that `held` blocks."""
    if held is None:
        return np.matvec(inverse, gradient), np.zeros_like(gradient)
    spread = held @ inverse
    multipliers = np.linalg.solve(spread @ held.mT, np.matvec(spread, gradient)[..., None])
    remaining = np.vecmat(multipliers[..., 0], held)
    return np.matvec(inverse, gradient - remaining), remaining


def _bfgs(inverse: Array, step: Array, change: Array, wanted: Array) -> Array:
    """Update each wanted inverse curvature so that it maps the gradient's change to the step."""
    slope = np.vecdot(step, change)[:, None]
    weight = np.where(wanted[:, 0] & (slope > 0), 1 / slope, 0)
    mapped = np.matvec(inverse, change)
    half = weight * (step * (1 + weight * np.vecdot(change, mapped)[:, None]) / 2 - mapped)
    outer = half[:, :, None] * step[:, None, :]
    return inverse + outer + outer.mT


def _choose(accepted: Array, new: Sequence[Array], old: Sequence[Array]) -> Sequence[Array]:
    if accepted.all():
        return new
    return [
        np.where(accepted.reshape(-1, *[1] * (after.ndim - 1)), after, before)
        for after, before in zip(new, old, strict=True)
    ]
