"""The logistic likelihood."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logit

from predimp_core.arrays import Array, Odds, log_one_plus_exp, take_batch, weighted_sum
from predimp_core.models.family import Likelihood, Penalised, pin_unidentified
from predimp_core.models.single_index import SingleIndex


@dataclass(frozen=True)
class Logistic(SingleIndex):
    """`event` is 0 or 1, or a share between them; shape (n,) or (batch, n)."""

    outcomes = ("event",)

    event: Array

    def take(self, rows: Array) -> Self:
        return replace(super().take(rows), event=take_batch(self.event, rows))

    def evaluate(self, theta: Array) -> Likelihood:
        event, odds = self.event.astype(theta.dtype), Odds(self.basis.predict(theta))
        risk, variance = odds.risk, self.weight * odds.variance()

        def log_det_gradient(inverse: Array) -> Array:
            # X' h (1 - 2p), with h the hat values.
            pull = self.basis.quadratic(inverse)
            pull *= variance
            pull *= 0.5 - risk
            return 2 * self.basis.project(pull)

        return Likelihood(
            value=lambda: weighted_sum(odds.log_chance(event), self.weight),
            score=self.basis.project(self.weight * (event - risk)),
            information=lambda: self.basis.gram(variance),
            log_det_gradient=log_det_gradient,
        )

    def contrasts(self, matrix: Array) -> Array:
        return np.where(self.event, 1, -1)[:, None] * matrix

    def derivatives(self, linear: Array, theta: Array) -> tuple[Array, Array]:
        odds = Odds(linear)
        return self.event.astype(linear.dtype) - odds.risk, odds.variance()

    def loss(self, linear: Array, theta: Array) -> Array:
        return summed_log_loss(linear, self.event, self.weight)

    def null_information(self) -> Array:
        return self.weight.sum(axis=1) * self._rate() * (1 - self._rate())

    def limiting_count(self, share: Array) -> float:
        return float(min(share @ self.event, share @ ~self.event))

    def intercept_only(self) -> Array:
        return np.pad(logit(self._rate())[:, None], ((0, 0), (0, self.basis.size - 1)))

    def _rate(self) -> Array:
        return np.vecdot(self.weight, self.event) / self.weight.sum(axis=1)


def summed_log_loss(log_odds: Array, event: Array, weight: Array) -> Array:
    wrong_by = log_odds * np.where(event, -1, 1).astype(log_odds.dtype)
    loss = np.maximum(wrong_by, 0) + log_one_plus_exp(-np.abs(wrong_by))
    return weighted_sum(loss, weight).astype(float)


def hat_values(family: Logistic, theta: Array) -> Array:
    """The diagonal (batch, n) of the hat matrix, summed over each patient's frequencies."""
    precision = family.weight.dtype
    inverse = Penalised(family).evaluate(theta).inverse.astype(precision)
    variance = family.weight * Odds(family.basis.predict(theta.astype(precision))).variance()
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
    events = weighted_sum(event.astype(precision), weight)
    shift, longest = np.zeros(1, precision), np.ones(1, precision)
    step = np.zeros(1, precision)
    for _ in range(200):
        odds = Odds(log_odds + shift[..., None] if shift.any() else log_odds)
        slope = np.maximum(weighted_sum(odds.variance(), weight), 1e-20)
        newton = (events - weighted_sum(odds.risk, weight)) / slope
        longest = np.where(newton * step < 0, longest / 2, longest * 1.2)
        step = np.clip(newton, -longest, longest)
        shift = shift + step
        if np.abs(step).max() < 60 * np.sqrt(np.finfo(precision).eps):  # leaves half its square
            break
    return shift.reshape(np.broadcast_shapes(log_odds.shape, weight.shape)[:-1])
