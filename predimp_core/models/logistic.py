"""The logistic likelihood."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from predimp_core.arrays import Array, take_batch, weighted_sum
from predimp_core.models.family import Family, Likelihood, Penalised, pin_unidentified


@dataclass(frozen=True)
class Logistic(Family):
    """`event` is 0 or 1, or a share between them; shape (n,) or (batch, n)."""

    outcomes = ("event",)

    event: Array

    def take(self, rows: Array) -> Self:
        return replace(super().take(rows), event=take_batch(self.event, rows))

    def evaluate(self, theta: Array) -> Likelihood:
        side = np.subtract(self.event, 0.5, dtype=theta.dtype)
        log_chance, above_half, unit_variance = per_patient(self.basis.predict(theta), side)
        variance = self.weight * unit_variance

        def log_det_gradient(inverse: Array) -> Array:
            # X' h (1 - 2p), with h the hat values.
            return -2 * self.basis.project(self.basis.quadratic(inverse) * variance * above_half)

        return Likelihood(
            value=weighted_sum(log_chance, self.weight),
            score=self.basis.project(self.weight * (side - above_half)),
            information=lambda: self.basis.gram(variance),
            log_det_gradient=log_det_gradient,
        )

    def contrasts(self, matrix: Array) -> Array:
        return np.where(self.event, 1, -1)[:, None] * matrix


def per_patient(log_odds: Array, side: Array | np.floating) -> tuple[Array, Array, Array]:
    """y log p + (1 - y) log(1 - p), p - 1/2 and p (1 - p), where `side` is y - 1/2.

    Working from exp(-|log-odds|) neither overflows nor loses a risk that is close to 1.
    """
    minus_size = -np.abs(log_odds)
    lesser_odds = np.exp(minus_size)
    greater_risk = 1 / (1 + lesser_odds)
    log_chance = np.log(greater_risk) + (minus_size / 2 + log_odds * side)
    return log_chance, np.tanh(log_odds / 2) / 2, lesser_odds * greater_risk * greater_risk


def hat_values(family: Logistic, theta: Array) -> Array:
    """The diagonal (batch, n) of the hat matrix, summed over each patient's copies."""
    precision = family.weight.dtype
    inverse = Penalised(family).evaluate(theta).inverse.astype(precision)
    smaller = np.exp(-np.abs(family.basis.predict(theta.astype(precision))))
    variance = family.weight * smaller / (1 + smaller) ** 2
    hat = np.abs(family.basis.quadratic(inverse)) * variance
    # They sum to the rank. Where that is not full, only pinning gives an inverse to trust.
    if len(rows := np.flatnonzero(~(np.abs(hat.sum(axis=-1) - family.size) < 0.01))):
        precise = family.take(rows).precise()
        objective = Penalised(precise, pinned=pin_unidentified(precise)[1])
        inverse = objective.evaluate(take_batch(theta, rows)).inverse
        hat[rows] = np.abs(precise.basis.quadratic(inverse)) * variance[rows]
    return hat


def intercept_shift(log_odds: Array, event: Array, weight: Array) -> Array:
    """What to add to the log-odds (..., n) so that the mean risk equals the event rate.

    This is the ML intercept with the log-odds as an offset: FLIC's correction, and
    calibration in the large.
    """
    precision = log_odds.dtype
    total = weight.sum(axis=-1)
    wanted = np.vecdot(weight, np.subtract(2 * event, 1, dtype=precision))
    shift, longest = np.zeros(1, precision), np.ones(1, precision)
    step = np.zeros(1, precision)
    for _ in range(200):
        signed_risk = np.tanh((log_odds + shift[..., None]) / 2)  # 2 risk - 1
        weighted = weight * signed_risk
        slope = np.maximum(total - np.vecdot(weighted, signed_risk), 1e-20) / 2
        newton = (wanted - weighted.sum(axis=-1)) / slope
        longest = np.where(newton * step < 0, longest / 2, longest * 1.2)
        step = np.clip(newton, -longest, longest)
        shift = shift + step
        if np.abs(step).max() < 30 * np.sqrt(np.finfo(precision).eps):
            break
    return shift.reshape(np.broadcast_shapes(log_odds.shape, weight.shape)[:-1])
