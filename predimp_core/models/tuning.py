"""Choose a penalty by approximate leave-one-patient-out loss.

A penalty's `strength` multiplies it against the summed log-likelihood.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.models.approximate_loo import LeaveOneOut
from predimp_core.models.family import Penalised
from predimp_core.models.quadratic_loo import Quadratic, may_be_ample
from predimp_core.models.single_index import SingleIndex
from predimp_core.models.solver import maximise

# Tolerances are squared steps in standard errors. The step that meets one is still taken.
_ALONG_PATH = 1e-2
_TOLERANCE = {np.dtype(np.float32): 1e-6, np.dtype(np.float64): 1e-15}
_TO_PEAK = {np.dtype(np.float32): 0.1, np.dtype(np.float64): 1e-10}
_CONVERGED = 1e-5
_FURTHER_STEPS = 30
_STILL_FALLING = 0.05
_FAR_PAST = 12
_DOUBT = 0.2
"""What each e-fold fall of the strength below 1, which suits slopes of 1 per SD, must gain.

Where no carrier of a rare marker had the event, leaving one out never shows the harm of a huge
slope, and the loss creeps down all the way to no penalty (Šinkovec et al., 2021).
"""
_PATIENTS_PER_TERM = 4  # with fewer, single precision cannot be trusted to invert the information


class Path(Protocol):
    """A batch of penalised fits, each at a strength (batch,) of its own."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    smooth: ClassVar[bool]
    """Whether the left-out loss is smooth enough to interpolate between strengths."""

    @property
    def family(self) -> SingleIndex: ...

    @property
    def tau(self) -> float:
        """The strength of any Firth's penalty that the family does not hold as pseudo-patients."""

    @property
    def penalised(self) -> Array:
        """Marks the parameters (batch, k)."""

    @property
    def held(self) -> Array:
        """Marks the members that need a further penalty for their fit to exist."""

    def take(self, rows: Array) -> Self: ...

    def strengths(self, start: Array) -> Array:
        """The candidates (steps, batch), falling geometrically."""

    def fit(self, strength: Array, start: Array, tolerance: float) -> tuple[Array, Array]:
        """The coefficients (batch, k) and the solver's decrement."""

    def near(self, strength: Array, theta: Array) -> tuple[Penalised, Array, Array | None]:
        """A smooth objective with the curvature of the fit `theta`, and that fit in its terms.

        Last, the terms that are `kinked`, as `LeaveOneOut.loss` takes them.
        """

    def fit_quadratic(self, loss: Quadratic, strength: Array, start: Array) -> tuple[Array, Array]:
        """The penalised slopes (batch, m) under that likelihood, and the inverse curvature."""


def solve_path(
    path: Path, judge: LeaveOneOut, start: Array, strength: Array | None, precision: np.dtype
) -> tuple[Array, Array, Array]:
    """Fit at `strength`, or tune it.

    Returns the coefficients, the strengths and who did not converge.
    """
    if strength is None:
        search, basis = path, path.family.basis
        if precision == np.float32 and _PATIENTS_PER_TERM * basis.size <= basis.patients:
            # The search is nearly all of the work, and needs less precision than the last fit.
            search, judge = replace(path, family=path.family.quick()), judge.quick()
        strength, start = _search(search, judge, start)
    theta, decrement = path.fit(strength, start, _TOLERANCE[precision])
    return theta, strength, decrement > _CONVERGED


def _search(path: Path, judge: LeaveOneOut, start: Array) -> tuple[Array, Array]:
    """Each member's best strength, and a fit that is near the one for it."""
    strength, theta = np.full(len(start), np.nan), start.copy()
    for tune, suited in ((_by_quadratic, ~path.held & may_be_ample(judge)), (_by_fits, True)):
        if len(rows := np.flatnonzero(np.isnan(strength) & suited)):
            strength[rows], theta[rows] = tune(path.take(rows), judge.take(rows), start[rows])
    return strength, theta


def _by_fits(path: Path, judge: LeaveOneOut, start: Array) -> tuple[Array, Array]:
    def attempt(strength: Array, theta: Array) -> tuple[Array, Array]:
        theta = path.fit(strength, theta, _ALONG_PATH)[0]
        return theta, judge.loss(*path.near(strength, theta))

    return _tune(attempt, path.strengths(start), start, path.smooth)


def _by_quadratic(path: Path, judge: LeaveOneOut, start: Array) -> tuple[Array, Array]:
    """The strength is NaN for a member whose sample proves too small for it."""
    tolerance = _TO_PEAK[path.family.weight.dtype]
    peak = maximise(Penalised(path.family, path.tau), start, tolerance, iterations=12)
    found, positions = peak.decrement < tolerance, np.flatnonzero(path.penalised.any(axis=0))
    ample, loss = Quadratic.around(np.where(found[:, None], peak.theta, start), positions, judge)
    strength, theta = np.full(len(start), np.nan), start.copy()
    if len(rows := np.flatnonzero(found & ample)):
        path, loss, start = path.take(rows), loss.take(rows), start[rows]

        def attempt(strength: Array, slopes: Array) -> tuple[Array, Array]:
            slopes, inverse = path.fit_quadratic(loss, strength, slopes)
            return slopes, loss.loss(slopes, inverse)

        best, slopes = _tune(attempt, path.strengths(start), start[:, positions], path.smooth)
        strength[rows], theta[rows] = best, loss.parameters(attempt(best, slopes)[0])
    return strength, theta


def _tune(
    attempt: Callable[[Array, Array], tuple[Array, Array]],
    strengths: Array,
    theta: Array,
    smooth: bool,
) -> tuple[Array, Array]:
    """Each member's best strength, and its fit at the nearest candidate.

    An `attempt` takes strengths and a start, and gives the fits and their left-out losses.
    """
    usual = len(strengths)
    # One huge value inflates a marker's SD, and then its slope per SD can lie far beyond the rest.
    further = strengths[-1] * 0.5 ** np.arange(1, _FURTHER_STEPS + 1)[:, None]
    strengths = np.vstack([strengths, further])
    losses, best_theta = np.full(strengths.shape, np.inf), theta.copy()
    searching = np.ones(len(theta), bool)
    for step, strength in enumerate(strengths):
        (theta, loss), least = attempt(strength, theta), losses.min(axis=0)
        loss = loss + _DOUBT * np.maximum(-np.log(strength), 0)
        searching &= np.isfinite(loss)
        # Rounding must not choose between equal fits: the stronger penalty stays.
        improved = searching & (loss < least - 1e-9)
        best_theta[improved] = theta[improved]
        losses[step, searching] = np.where(improved, loss, np.maximum(loss, least))[searching]
        # Far past the minimum the fits are the dearest, and the approximation is at its worst.
        searching &= loss < least + np.minimum(least / 4 + 2, _FAR_PAST)
        if step + 1 >= usual:
            searching &= loss < least - _STILL_FALLING
        if not searching.any():
            break
    best, member = losses.argmin(axis=0), np.arange(len(theta))
    chosen = strengths[best, member]
    if smooth:
        padded = np.pad(losses, ((1, 1), (0, 0)), constant_values=np.inf)
        before, here, after = (padded[best + shift, member] for shift in range(3))
        with np.errstate(invalid="ignore"):
            vertex = np.nan_to_num((before - after) / (2 * (before - 2 * here + after)))
        chosen = chosen * (strengths[1] / strengths[0]) ** np.where(best + 1 < usual, vertex, 0)
    return chosen, best_theta
