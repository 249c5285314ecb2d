"""Profile limits for a large model, at the cost of a few predictions for each.

An exact profile needs an information matrix at every step of every limit, which grows as the cube
of the terms. Here the likelihood is exact, Firth's penalty is a parabola through the peak, and
every step borrows the peak's curvature. The limits of maximum likelihood stay exact.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtrc

from predimp_core.arrays import Array, chunks
from predimp_core.models.family import Family, Linearised, Penalised
from predimp_core.models.model import Inference
from predimp_core.models.profile import Z_95
from predimp_core.models.solver import Maximum, Point
from predimp_core.stopping import checkpoint

_EXACT_WORK = 3e8  # patients x parameters³; about a second
_MANY_PATIENTS = 20_000
_BENT = 0.02
_LOPSIDED = 0.1  # standard errors between a limit and Wald's
_CELLS = 2**20
_STEPS = 40
_TOLERANCE = 1e-5  # a squared step in standard errors; the step that meets it is still taken


def is_costly(family: Family) -> bool:
    return _work(family) > 1 or family.basis.patients >= _MANY_PATIENTS


def _work(family: Family) -> float:
    return family.basis.patients * family.size**3 / _EXACT_WORK


@dataclass(frozen=True)
class Parabolic:
    """The penalty curves as the likelihood does, times `bend`, which is up to terms per event."""

    tangent: Linearised
    maximum: Array
    information: Array
    bend: float

    @classmethod
    def of(cls, exact: Penalised, maximum: Maximum, tangent: Linearised) -> Self:
        """The bend is measured over one standard error, in a direction that mixes every term."""
        size, bend = exact.family.size, 0.0
        if exact.tau and size:
            signs = np.random.default_rng(0).choice([-1, 1], size)
            step = np.linalg.cholesky(tangent.inverse) @ signs / np.sqrt(size)
            ends = maximum.theta + np.array([-step, step])
            slopes = (exact.evaluate(ends).gradient - tangent.evaluate(ends).gradient) @ step
            bend = float(slopes[0] - slopes[1]) / 2
        return cls(tangent, maximum.theta, np.linalg.inv(tangent.inverse), bend)

    @property
    def suffices(self) -> bool:
        """With few events for each term, an exact profile is worth up to ten times the wait."""
        return abs(self.bend) < _BENT or _work(self.tangent.family) > 10

    def evaluate(self, theta: Array) -> Point:
        found, moved = self.tangent.evaluate(theta), theta - self.maximum
        pull = self.bend * moved @ self.information
        value = found.value - np.vecdot(moved, pull) / 2
        return found._replace(value=value, gradient=found.gradient - pull)


def large_inference(objective: Parabolic, directions: Array) -> Inference:
    """As `profile_inference`, with NaN for what that must find.

    That is where a search failed. If affordable, it is also where few patients decide a term, which
    shows in lopsided limits: there the penalty is no parabola.
    """
    maximum, family, inverse = (
        objective.maximum,
        objective.tangent.family,
        objective.tangent.inverse,
    )
    standard_error = np.sqrt(np.vecdot(directions @ inverse, directions))
    unit = directions / standard_error[:, None]
    estimate, top = unit @ maximum[0], objective.evaluate(maximum).value
    wald = np.full(len(unit), Z_95)
    starts = np.concatenate([wald, wald, -estimate])
    floor = np.repeat([top - Z_95**2 / 2, top - Z_95**2 / 2, [np.nan]], len(unit))
    outward, at_once = np.vstack([unit, -unit, unit]), _CELLS // family.cells
    reach, value = np.hstack(
        [
            _search(objective, outward[some], starts[some], floor[some])
            for some in chunks(len(outward), at_once)
        ]
    )
    above, below, _ = reach.reshape(3, -1)
    if _work(family) < 100:
        above[np.abs([above - Z_95, below - Z_95]).max(axis=0) > _LOPSIDED] = np.nan
    lower, upper = standard_error * [estimate - below, estimate + above]
    chisq = 2 * (top - value[-len(unit) :])
    return Inference(standard_error, lower, upper, chdtrc(1, chisq.clip(0)))


def _search(objective: Parabolic, unit: Array, reach: Array, floor: Array) -> Array:
    """Maximise across each direction, and move along it until the value is at its `floor`.

    Where that is NaN, it stays at its first `reach`. Returns each final reach and value.
    """
    inverse = objective.tangent.inverse
    path = unit @ inverse
    theta = objective.maximum + reach[:, None] * path
    found, active = np.full((2, len(unit)), np.nan), np.arange(len(unit))
    damping, before = np.ones(len(unit)), np.full(len(unit), np.inf)
    for _ in range(_STEPS):
        checkpoint()
        with np.errstate(all="ignore"):
            value, gradient, *_ = objective.evaluate(theta)
            slope = np.vecdot(gradient, path)
            across = gradient @ inverse - slope[:, None] * path
            decrement = np.vecdot(across, gradient)
            value = value + decrement / 2
            along = np.where(np.isnan(floor), 0, np.clip((floor - value) / slope, -1, 3))
        # Far from the peak the curvature can be much greater, and whole steps would then swing.
        damping[(decrement > before / 2) & (np.abs(along) < 0.1)] *= 0.7
        theta = theta + damping[:, None] * across + along[:, None] * path
        reach = reach + along
        # The smaller a p-value, the less its last digits matter.
        done = decrement + along**2 < _TOLERANCE * np.maximum(1, np.abs(reach) / Z_95) ** 4
        found[:, active[done]] = reach[done], value[done]
        going = ~done & np.isfinite(decrement + along)
        if not going.any():
            break
        active, theta, path, reach, floor, damping, before = (
            each[going] for each in (active, theta, path, reach, floor, damping, decrement)
        )
    return found
