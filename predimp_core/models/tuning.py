"""Choose a penalty by approximate leave-one-patient-out log loss (Rad and Maleki, 2020).

A penalty's `strength` multiplies it against the summed log-likelihood.
"""

from dataclasses import replace
from typing import ClassVar, Protocol

import numpy as np
from scipy.special import expit, logit

from predimp_core.arrays import Array, log_one_plus_exp
from predimp_core.models.family import Penalised
from predimp_core.models.logistic import Logistic, hat_values

# Tolerances are squared steps in standard errors. The step that meets one is still taken.
_ALONG_PATH = 1e-2
_TOLERANCE = {np.dtype(np.float32): 1e-6, np.dtype(np.float64): 1e-15}
_CONVERGED = 1e-5


class Path(Protocol):
    """A batch of penalised logistic fits, each at a strength (batch,) of its own."""

    smooth: ClassVar[bool]
    """Whether the left-out loss is smooth enough to interpolate between strengths."""

    def strengths(self, start: Array) -> Array:
        """The candidates (steps, batch), falling geometrically."""

    def fit(self, strength: Array, start: Array, tolerance: float) -> tuple[Array, Array]:
        """The coefficients (batch, k) and the solver's decrement."""

    def near(self, strength: Array, theta: Array) -> tuple[Penalised, Array]:
        """A smooth objective with the curvature of the fit `theta`, and that fit in its terms."""


def solve_path(
    path: Path, patients: Logistic, start: Array, strength: Array | None, precision: np.dtype
) -> tuple[Array, Array, Array]:
    """Fit at `strength`, or tune it on `patients`.

    Returns the coefficients, the strengths and who did not converge.
    """
    if strength is None:
        strength, start = _tune(path, patients, start)
    theta, decrement = path.fit(strength, start, _TOLERANCE[precision])
    return theta, strength, decrement > _CONVERGED


def left_out_loss(patients: Logistic, objective: Penalised, theta: Array) -> Array:
    """The summed log loss of each patient under the fit without them, one Newton step away.

    All the copies of a patient leave together, and with them their share of Firth's penalty.
    With count w, risk p and q = x'Vx, the log-odds fall by w (y - p) q / (1 - w p (1 - p) q).
    `patients` gives the counts and outcomes, free of any pseudo-patients in the objective.
    """
    basis, counts = objective.family.basis, patients.weight
    log_odds = basis.predict(theta)
    risk = expit(log_odds)
    pull = counts * (patients.event - risk)
    if objective.tau:
        pull += objective.tau * hat_values(patients, theta) * (1 - 2 * risk)
    variance = basis.quadratic(replace(objective, tau=0.0).evaluate(theta).inverse)
    others = np.maximum(1 - counts * risk * (1 - risk) * variance, 1e-9)
    wrong_by = (log_odds - pull * variance / others) * np.where(patients.event, -1, 1)
    return np.vecdot(counts, np.maximum(wrong_by, 0) + log_one_plus_exp(-np.abs(wrong_by)))


def null_information(family: Logistic) -> Array:
    """n p (1 - p) at the event rate: what the data can say about one standardised slope."""
    events = np.vecdot(family.weight, family.event)
    return events * (1 - events / family.weight.sum(axis=1))


def intercept_only(family: Logistic) -> Array:
    theta = np.zeros((len(family.weight), family.basis.size))
    theta[:, 0] = logit(family.weight @ family.event / family.weight.sum(axis=1))
    return theta


def _tune(path: Path, patients: Logistic, theta: Array) -> tuple[Array, Array]:
    """Each member's best strength, and its fit at the nearest candidate."""
    strengths = path.strengths(theta)
    losses, best_theta = np.full(strengths.shape, np.inf), theta.copy()
    searching = np.ones(len(theta), bool)
    for step, strength in enumerate(strengths):
        theta, _ = path.fit(strength, theta, _ALONG_PATH)
        loss, least = left_out_loss(patients, *path.near(strength, theta)), losses.min(axis=0)
        searching &= np.isfinite(loss)
        # Rounding must not choose between equal fits: the stronger penalty stays.
        improved = searching & (loss < least - 1e-9)
        best_theta[improved] = theta[improved]
        losses[step, searching] = np.where(improved, loss, np.maximum(loss, least))[searching]
        # Far past the minimum the fits are the dearest, and the approximation is at its worst.
        searching &= loss < 1.25 * least + 2
        if not searching.any():
            break
    best, member = losses.argmin(axis=0), np.arange(len(theta))
    chosen = strengths[best, member]
    if path.smooth:
        padded = np.pad(losses, ((1, 1), (0, 0)), constant_values=np.inf)
        before, here, after = (padded[best + shift, member] for shift in range(3))
        with np.errstate(invalid="ignore"):
            vertex = np.nan_to_num((before - after) / (2 * (before - 2 * here + after)))
        chosen = chosen * (strengths[1] / strengths[0]) ** vertex
    return chosen, best_theta
