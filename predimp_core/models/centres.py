"""Slopes from within centres and a baseline for each, at a cost that their number leaves alone."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, logit

from predimp_core.arrays import Array, Odds
from predimp_core.groups import Groups
from predimp_core.models.basis import Basis
from predimp_core.models.cox import Cox
from predimp_core.models.family import Family, Likelihood
from predimp_core.models.model import Inference, Model, RatioTest, Refits
from predimp_core.models.timeline import Timeline

FEW_CENTRES = 30
"""Up to this many, a term for each centre is affordable."""

_PRIOR_PATIENTS = 0.7  # chosen by simulation, with 5 to 40 patients in a centre
_PRIOR_EVENTS = 0.5
_BASELINE_ROUNDS = 2


class Strata(ABC):
    """A likelihood of the slopes alone, whose patients are the study's taken in `order`."""

    family: Family
    order: Array

    @abstractmethod
    def baselines(self, frequencies: Array, linear: Array) -> Array:
        """Each centre's intercept (batch, centres), given the slopes' scores (batch, n)."""


@dataclass(frozen=True)
class WithinLogistic(Family):
    """The logistic likelihood at each centre's best intercept.

    Each centre also holds part of a patient of the overall risk, shared among its rows as `prior`.
    That keeps its intercept finite, and offsets the bias that many small centres give the slopes.
    """

    centres: Groups
    event: Array
    prior: Array
    rate: float

    def lift(self, matrix: Array) -> Array:
        return matrix[1:, 1:]

    def coefficients(self, theta: Array) -> Array:
        return np.pad(theta, ((0, 0), (1, 0)))

    def with_prior(self) -> tuple[Array, Array]:
        """Each row's whole weight, and the part of it that had the event."""
        prior = self.prior.astype(self.weight.dtype)
        return self.weight + prior, self.weight * self.event + prior * self.rate

    def intercepts(self, linear: Array) -> Array:
        centres, (weight, events) = self.centres, self.with_prior()
        total, wanted = centres.sum(weight), centres.sum(events)
        found = logit(wanted / total) - centres.sum(weight * linear) / total
        longest, step = np.full_like(found, 2), np.zeros_like(found)
        for _ in range(100):
            signed = np.tanh((linear + centres.spread(found)) / 2)  # 2 risk - 1
            weighted = weight * signed
            slope = np.maximum(total - centres.sum(weighted * signed), 1e-20) / 2
            newton = (2 * wanted - total - centres.sum(weighted)) / slope
            longest = np.where(newton * step < 0, longest / 2, longest)
            step = newton.clip(-longest, longest)
            found = found + step
            if not np.abs(step).max() > 100 * np.sqrt(np.finfo(linear.dtype).eps):
                break
        return found

    def fitted(self, theta: Array) -> Array:
        linear = self.basis.predict(self.coefficients(theta))
        return linear + self.centres.spread(self.intercepts(linear))

    def evaluate(self, theta: Array) -> Likelihood:
        basis, centres, (weight, events) = self.basis, self.centres, self.with_prior()
        columns, odds = basis.cast(theta.dtype)[1:], Odds(self.fitted(theta))
        variance = weight * odds.variance()
        totals = centres.sum(variance)[:, None] + 1e-20
        means = cache(lambda: centres.weighted_sums(variance, columns) / totals)

        def log_det_gradient(inverse: Array) -> Array:
            # As for logistic regression, on each term less its mean in the centre.
            pulled = inverse @ means()
            length = basis.quadratic(np.pad(inverse, ((0, 0), (1, 0), (1, 0))))
            length += centres.spread((means() * pulled).sum(axis=1))
            for j, column in enumerate(columns):
                length -= column * centres.spread(2 * pulled[:, j])
            pull = length * variance * (1 - 2 * odds.risk)
            return basis.project(pull)[:, 1:] - np.matvec(means(), centres.sum(pull))

        return Likelihood(
            value=lambda: np.vecdot(odds.log_chance(events / weight), weight),
            score=basis.project(events - weight * odds.risk)[:, 1:],
            information=lambda: basis.gram(variance)[:, 1:, 1:] - (totals * means()) @ means().mT,
            log_det_gradient=log_det_gradient,
        )

    def score_residuals(self, theta: Array) -> Array:
        (weight, events), risk = self.with_prior(), expit(self.fitted(theta))
        variance, columns = weight * risk * (1 - risk), self.basis.columns[1:]
        means = self.centres.weighted_sums(variance, columns)[0] / self.centres.sum(variance)
        return (columns - self.centres.spread(means)) * (events - weight * risk)

    def contrasts(self, matrix: Array) -> Array:
        """With the prior, every row has some of both outcomes, and nothing separates them."""
        return np.vstack([matrix, -matrix])[:, 1:]


class LogisticStrata(Strata):
    family: WithinLogistic

    def __init__(self, pooled: Family, event: Array, centres: Groups) -> None:
        weight, self.order = pooled.weight, np.arange(len(event))
        prior = centres.spread(_PRIOR_PATIENTS / centres.sizes)
        rate = float(np.average(event, weights=weight[0]))
        self.family = WithinLogistic(
            *(pooled.basis, weight, centres, event, prior, rate),
            case_weight=pooled.case_weight,
            clusters=pooled.clusters,
        )

    def baselines(self, frequencies: Array, linear: Array) -> Array:
        return self.family.resampled(frequencies).intercepts(linear)


class CoxStrata(Strata):
    """Each centre's follow-up moves to a stretch of time of its own, and so to its own risk sets.

    For risks, a centre's baseline hazard is a multiple of the common one: its events by the horizon
    over those expected, with half an event added to each, as a small centre may have none.
    """

    def __init__(self, pooled: Cox, centres: Groups) -> None:
        self._pooled, self._centres = pooled, centres
        order = self.order = np.argsort(-centres.code, kind="stable")
        rising, entry = pooled.timeline.moments[::-1], pooled.timeline.entry
        start = centres.code * (len(rising) + 1.0)
        time = start + np.searchsorted(rising, pooled.timeline.time, "right")
        start += 0 if entry is None else np.searchsorted(rising, entry, "right")
        self.family = replace(
            pooled,
            basis=replace(pooled.basis, columns=pooled.basis.columns[:, order]),
            weight=pooled.weight[:, order],
            timeline=Timeline(time[order], start[order]),
            event=pooled.event[order],
            horizon=np.inf,
            case_weight=None if pooled.case_weight is None else pooled.case_weight[order],
            clusters=None if pooled.clusters is None else pooled.clusters[order],
        )

    def baselines(self, frequencies: Array, linear: Array) -> Array:
        pooled, centres = self._pooled.resampled(frequencies), self._centres
        observed = centres.sum(
            pooled.weight * (pooled.event & (pooled.timeline.time <= pooled.horizon))
        )
        shifts = np.zeros_like(observed)
        for _ in range(_BASELINE_ROUNDS):
            expected = centres.sum(pooled.expected_events(linear + centres.spread(shifts)))
            shifts = np.log(
                (observed + _PRIOR_EVENTS) / (expected / np.exp(shifts) + _PRIOR_EVENTS)
            )
        return shifts + pooled.log_baseline(
            linear + centres.spread(shifts), np.array([pooled.horizon])
        )


@dataclass(frozen=True)
class CentreBasis(Basis):
    """For a design whose intercept is followed by a 0/1 term for each centre but the first.

    `slopes` is the basis of the design without those, and `code` is each patient's centre. The
    0/1 terms are never multiplied out, so `columns` is of use only for a few patients.
    """

    slopes: Basis = field(kw_only=True)
    code: Array = field(kw_only=True)

    @classmethod
    def of(cls, slopes: Basis, matrix: Array, code: Array) -> Self:
        extra = matrix.shape[1] - slopes.size
        rotation = block_diag(np.eye(1 + extra), slopes.rotation[1:, 1:])
        centre = np.append(np.zeros(extra), slopes.centre)
        columns = np.vstack([matrix.T[: 1 + extra], slopes.columns[1:]], dtype=np.float32)
        return cls(columns, centre, rotation, slopes=slopes, code=code)

    def predict(self, coefficients: Array) -> Array:
        baselines, slopes = np.split(coefficients, [self.size - self.slopes.size + 1], axis=-1)
        shifts = np.pad(baselines[:, 1:], ((0, 0), (1, 0))).take(self.code, axis=1)
        return self.slopes.predict(np.hstack([baselines[:, :1], slopes])) + shifts

    def added_to(self, old: Self) -> Array:
        added = self.slopes.added_to(old.slopes)
        return np.pad(added[:, 1:], ((0, 0), (self.size - self.slopes.size + 1, 0)))

    def for_patients(self, matrix: Array) -> Basis:  # type: ignore[override]
        own = self.size - self.slopes.size + 1
        slopes = self.slopes.for_patients(np.delete(matrix, np.s_[1:own], axis=1))
        return Basis(np.vstack([matrix.T[:own], slopes.columns[1:]]), self.centre, self.rotation)


class ByCentre:
    """`within` is the fit of the `strata`. The baselines have no intervals."""

    penalty: float | None = None

    def __init__(self, within: Model, strata: Strata, basis: CentreBasis) -> None:
        self.within, self._strata, self.basis = within, strata, basis
        self._extra = basis.size - basis.slopes.size
        self.coefficients = self._completed(np.ones((1, basis.patients)), within.coefficients)
        self.separation = [tuple(at + self._extra for at in each) for each in within.separation]
        assert within.covariance is not None
        self.covariance = np.pad(within.covariance[1:, 1:], (self._extra + 1, 0))

    def refit(self, frequencies: Array) -> Refits:
        fits = self.within.refit(frequencies.take(self._strata.order, axis=1))
        return replace(fits, coefficients=self._completed(frequencies, fits.coefficients))

    def infer(self, positions: Array) -> Inference:
        found, own = np.full((4, len(positions)), np.nan), positions > self._extra
        if own.any():
            found[:, own] = self.within.infer(positions[own] - self._extra)
        return Inference(*found)

    def test_against(self, old: Self) -> RatioTest | None:
        return self.within.test_against(old.within)

    def _completed(self, frequencies: Array, within: Array) -> Array:
        slopes = within[:, 1:]
        linear = slopes.astype(frequencies.dtype) @ self.basis.slopes.cast(frequencies.dtype)[1:]
        baselines = self._strata.baselines(frequencies, linear)
        return np.hstack([baselines[:, :1], baselines[:, 1:] - baselines[:, :1], slopes])
