"""Choose a penalty by approximate leave-one-patient-out log loss (Rad and Maleki, 2020).

A penalty's `strength` multiplies it against the summed log-likelihood.
"""

from dataclasses import replace
from typing import ClassVar, Protocol

import numpy as np
from scipy.special import expit, logit

from predimp_core.arrays import Array
from predimp_core.groups import cluster_totals
from predimp_core.models.basis import Basis
from predimp_core.models.family import Penalised
from predimp_core.models.left_out import summed_log_loss
from predimp_core.models.logistic import Logistic, hat_values

# Tolerances are squared steps in standard errors. The step that meets one is still taken.
_ALONG_PATH = 1e-2
_TOLERANCE = {np.dtype(np.float32): 1e-6, np.dtype(np.float64): 1e-15}
_CONVERGED = 1e-5
_LONE = 0.5  # the share of the information about a patient's log-odds that the others hold
_FURTHER_STEPS = 30
_STILL_FALLING = 0.05


class Path(Protocol):
    """A batch of penalised logistic fits, each at a strength (batch,) of its own."""

    smooth: ClassVar[bool]
    """Whether the left-out loss is smooth enough to interpolate between strengths."""

    def strengths(self, start: Array) -> Array:
        """The candidates (steps, batch), falling geometrically."""

    def fit(self, strength: Array, start: Array, tolerance: float) -> tuple[Array, Array]:
        """The coefficients (batch, k) and the solver's decrement."""

    def near(self, strength: Array, theta: Array) -> tuple[Penalised, Array, Array | None]:
        """A smooth objective with the curvature of the fit `theta`, and that fit in its terms.

        Last, the terms that are `kinked`, as `left_out_loss` takes them.
        """


def solve_path(
    path: Path, patients: Logistic, start: Array, strength: Array | None, precision: np.dtype
) -> tuple[Array, Array, Array]:
    """Fit at `strength`, or tune it on `patients`.

    Returns the coefficients, the strengths and who did not converge.
    """
    if strength is None:
        strength, start = tune(path, patients, start)
    theta, decrement = path.fit(strength, start, _TOLERANCE[precision])
    return theta, strength, decrement > _CONVERGED


def left_out_loss(
    patients: Logistic, objective: Penalised, theta: Array, kinked: Array | None = None
) -> Array:
    """The summed log loss of each patient under the fit without them, one Newton step away.

    All the copies of a patient leave together, and with them their share of Firth's penalty.
    A patient's other rows are taken to be like the one that is scored, and leave too.
    With count w, risk p and q = x'Vx, the log-odds fall by w (y - p) q / (1 - w p (1 - p) q).
    `patients` gives the counts and outcomes, free of any pseudo-patients in the objective.
    `kinked` (batch, k) marks the terms whose penalty holds them once they reach zero.
    """
    basis, counts = objective.family.basis, patients.weight
    log_odds = basis.predict(theta.astype(counts.dtype))
    risk = expit(log_odds)
    leaving = cluster_totals(counts, patients.clusters)
    pull = leaving * (patients.event - risk)
    if objective.tau:
        pull += objective.tau * hat_values(patients, theta) * (1 - 2 * risk)
    inverse = replace(objective, tau=0.0).evaluate(theta).inverse
    variance = basis.quadratic(inverse.astype(counts.dtype))
    others = np.maximum(1 - leaving * risk * (1 - risk) * variance, 1e-9)
    pull /= others
    if kinked is not None:
        lone = np.nonzero(others < _LONE)
        pull[lone] *= _share_before_kink(basis, inverse, theta * kinked, pull, *lone)
    return summed_log_loss(log_odds - pull * variance, patients.event, counts)


def _share_before_kink(
    basis: Basis, inverse: Array, theta: Array, pull: Array, member: Array, patient: Array
) -> Array:
    """How much of the Newton step stands, for patients who all but alone decide one term.

    An extreme value of a skewed marker does that. The step would carry the term through zero and
    give the patient an absurd risk, where the lasso would only drop it.
    """
    columns = np.broadcast_to(basis.columns, (len(theta), *basis.columns.shape[-2:]))
    x = columns[member, :, patient]
    fall = np.matvec(inverse[member], x) * pull[member, patient, None]
    effect, pair = np.abs(x * fall), np.arange(len(member))
    term = effect.argmax(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = theta[member, term] / fall[pair, term]
    decides = effect[pair, term] > 0.5 * effect.sum(axis=1)
    return np.where(decides & (share > 0) & (share < 1), share, 1)


def null_information(family: Logistic) -> Array:
    """n p (1 - p) at the event rate: what the data can say about one standardised slope."""
    events = np.vecdot(family.weight, family.event)
    return events * (1 - events / family.weight.sum(axis=1))


def intercept_only(family: Logistic) -> Array:
    theta = np.zeros((len(family.weight), family.basis.size))
    theta[:, 0] = logit(np.vecdot(family.weight, family.event) / family.weight.sum(axis=1))
    return theta


def tune(path: Path, patients: Logistic, theta: Array) -> tuple[Array, Array]:
    """Each member's best strength, and its fit at the nearest candidate."""
    strengths = path.strengths(theta)
    usual = len(strengths)
    # One huge value inflates a marker's SD, and then its slope per SD can lie far beyond the rest.
    further = strengths[-1] * 0.5 ** np.arange(1, _FURTHER_STEPS + 1)[:, None]
    strengths = np.vstack([strengths, further])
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
        if step + 1 >= usual:
            searching &= loss < least - _STILL_FALLING
        if not searching.any():
            break
    best, member = losses.argmin(axis=0), np.arange(len(theta))
    chosen = strengths[best, member]
    if path.smooth:
        padded = np.pad(losses, ((1, 1), (0, 0)), constant_values=np.inf)
        before, here, after = (padded[best + shift, member] for shift in range(3))
        with np.errstate(invalid="ignore"):
            vertex = np.nan_to_num((before - after) / (2 * (before - 2 * here + after)))
        chosen = chosen * (strengths[1] / strengths[0]) ** np.where(best + 1 < usual, vertex, 0)
    return chosen, best_theta
