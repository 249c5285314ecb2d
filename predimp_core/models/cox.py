"""Cox's partial likelihood with Efron's ties. See `risk_sets` for the patients' order."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self

import numpy as np
from scipy.special import chdtrc

from predimp_core.arrays import Array, chunks, take_batch
from predimp_core.groups import Groups
from predimp_core.memo import Memo, remembered
from predimp_core.models.family import Likelihood
from predimp_core.models.risk_sets import RiskSets
from predimp_core.models.single_index import SingleIndex
from predimp_core.models.timeline import Timeline, ratio
from predimp_core.stopping import checkpoint

_MODERATE = 15  # log hazards whose sums single precision holds as they are
_CELLS = 2**16


@dataclass(frozen=True)
class Cox(SingleIndex):
    """Parameters are the slopes; the intercept is the log cumulative hazard at `horizon`.

    Efron's method counts tied events, so it needs `frequencies` (batch, n) beside their weights.
    """

    intercepts = 0

    timeline: Timeline
    event: Array
    horizon: float
    frequencies: Array
    memo: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)

    def resampled(self, frequencies: Array) -> Self:
        return replace(super().resampled(frequencies), frequencies=frequencies)

    def take(self, rows: Array) -> Self:
        return replace(super().take(rows), frequencies=take_batch(self.frequencies, rows))

    def lift(self, matrix: Array) -> Array:
        return matrix[1:, 1:]

    def coefficients(self, theta: Array) -> Array:
        linear = self.basis.predict(self.by_term(theta).astype(self.weight.dtype))
        # The baseline is not checked for convergence as the slopes are.
        family = self if _is_moderate(linear) else self.precise()
        baseline = family.log_baseline(linear.astype(family.weight.dtype), np.array([self.horizon]))
        return np.hstack([baseline, theta])

    def evaluate(self, theta: Array) -> Likelihood:
        basis = self.basis
        sets, log_hazard, hazard, share = self._hazards(theta)
        means = cache(lambda: self._means(sets, hazard, share))
        step = sets.weight * share  # of the cumulative baseline hazard
        expected = sets.spread(step)
        expected *= hazard

        def log_det_gradient(inverse: Array) -> Array:
            # The sum over risk sets of E[(x - m) (x - m)'V(x - m)], m being the set's mean.
            length = basis.quadratic(np.pad(inverse, ((0, 0), (1, 0), (1, 0))))
            pulled = inverse @ means()
            cross = np.zeros_like(hazard)
            for terms, columns in self._columns(hazard):
                cross += (columns * sets.spread(step * pulled[:, terms].swapaxes(0, 1))).sum(axis=0)
            per_set = 2 * (means() * pulled).sum(axis=1) - share * sets.sum(hazard * length)
            per_patient = expected * length - 2 * hazard * cross
            return basis.project(per_patient)[:, 1:] + np.matvec(means(), sets.weight * per_set)

        def information() -> Array:
            between = (means() * sets.weight[:, None]) @ means().mT
            return basis.gram(expected)[:, 1:, 1:] - between

        return Likelihood(
            value=lambda: _partial_likelihood(sets, self._observed(), log_hazard, share),
            score=basis.project(self._observed() - expected)[:, 1:],
            information=information,
            log_det_gradient=log_det_gradient,
        )

    def contrasts(self, matrix: Array) -> Array:
        """Each event must rank at least as high as all at risk; a chain of neighbours says so."""
        rows, time, entry = np.flatnonzero(self.event), self.timeline.time, self.timeline.entry
        leaders = rows[np.append(np.diff(time[rows]) != 0, True)]
        # Each patient is in the sets of the leaders from `latest` up to, but without, `beyond`.
        latest = self._latest_sets(leaders)
        beyond = np.full(len(time), len(leaders))
        if entry is not None:
            beyond = np.searchsorted(-time[leaders], -entry)
        at_risk, later = np.flatnonzero(latest < beyond), np.arange(1, len(leaders))
        linked = later < beyond[leaders[:-1]]
        higher = [leaders[latest[at_risk]], leaders[1:][linked], rows]
        lower = [at_risk, leaders[:-1][linked], leaders[latest[rows]]]
        # A leader who entered after the event before theirs breaks the chain.
        for gap in later[~linked]:
            lower.append(np.flatnonzero((latest < gap) & (gap < beyond)))
            higher.append(np.full(len(lower[-1]), leaders[gap]))
        return (matrix[np.concatenate(higher)] - matrix[np.concatenate(lower)])[:, 1:]

    def derivatives(self, linear: Array, theta: Array) -> tuple[Array, Array]:
        """With the baseline hazard held, a patient's events are a Poisson count."""
        sets, _, hazard, share = self._hazards_of(linear)
        expected = ratio(hazard * sets.spread(sets.weight * share), self.weight)
        return self.event - expected, expected

    def loss(self, linear: Array, theta: Array) -> Array:
        """It is infinite where one wild predictor underflows the other patients' hazards."""
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            sets, log_hazard, _, share = self.precise()._hazards_of(linear.astype(float))
            value = _partial_likelihood(sets, self.weight * self.event, log_hazard, share)
        return np.where(np.isfinite(value), -value, np.inf)

    def null_information(self) -> Array:
        return np.vecdot(self.weight, self.event)

    def limiting_count(self, share: Array) -> float:
        return float(share @ self.event)

    def log_baseline(self, linear: Array, times: Array) -> Array:
        """The log cumulative hazard (batch, times) at a score of 0, given everybody's scores."""
        sets, log_hazard, _, share = self._hazards_of(linear)
        with np.errstate(divide="ignore"):
            return np.log(sets.until(sets.weight * share, times)) + (log_hazard - linear)[:, :1]

    def cumulative_hazard(self, theta: Array, times: Array) -> Array:
        """Each patient's (batch, n), from the start up to and at their own one of `times`."""
        sets, log_hazard, _, share = self._hazards(theta)
        return np.exp(log_hazard.clip(-np.inf, 30)) * sets.until(sets.weight * share, times)

    def expected_events(self, linear: Array, worth: Array | None = None) -> Array:
        """Each patient's (batch, n), given everybody's scores.

        An event counts its `worth` at each of the timeline's moments; by default, 1 to the horizon.
        """
        sets, _, hazard, share = self._hazards_of(linear)
        worth = self.timeline.moments <= self.horizon if worth is None else worth
        return hazard * sets.spread(sets.weight * share * worth[sets.moment])

    def score_residuals(self, theta: Array) -> Array:
        """Each patient's weighted part (k, n) of the full data's score, as in R's `coxph`."""
        sets, _, hazard, share = self._hazards(theta)
        step, columns = sets.weight * share, self.basis.columns[1:]
        means = self._means(sets, hazard, share)[0]
        residuals = hazard * (sets.spread(step * means) - columns * sets.spread(step))
        tie = np.unique(sets.moment[0], return_inverse=True)[1]
        of_tie = Groups(tie).mean(means)
        residuals[:, self.event] += self.weight[:, self.event] * (
            columns[:, self.event] - of_tie[:, tie]
        )
        return residuals

    def schoenfeld_residuals(self, theta: Array) -> Array:
        """Each event's columns less their means in its risk set: (k, events), in the full data."""
        sets, _, hazard, share = self._hazards(theta)
        return self.basis.columns[1:, self.event] - self._means(sets, hazard, share)[0]

    def proportional_hazards_p(self, theta: Array, covariance: Array) -> Array:
        """For each term, a test of its scaled Schoenfeld residuals against the rank of time.

        Grambsch and Therneau (1994), with the average information; for the full data only.
        """
        residuals, times = self.schoenfeld_residuals(theta), self.timeline.time[self.event]
        _, tie, tied = np.unique(times, return_inverse=True, return_counts=True)
        rank = (np.cumsum(tied) - tied / 2)[tie]
        rank -= rank.mean()
        to_terms = self.lift(self.basis.to_terms)
        trend = to_terms @ covariance @ residuals @ rank
        variance = np.vecdot(to_terms @ covariance, to_terms) * np.mean(rank**2)
        return chdtrc(1, np.divide(trend**2, variance, where=variance > 0, out=0 * trend))

    def _means(self, sets: RiskSets, hazard: Array, share: Array) -> Array:
        """The mean of each column in each risk set: (batch, k, sets)."""
        means = np.empty((len(share), self.basis.size - 1, share.shape[1]), share.dtype)
        for terms, columns in self._columns(hazard):
            np.multiply(share, sets.sum(hazard * columns), out=means[:, terms].swapaxes(0, 1))
        return means

    def _columns(self, hazard: Array) -> Iterator[tuple[slice, Array]]:
        """The slopes' columns (some, batch or 1, n), as many at a time as the cache holds."""
        columns = self.basis.cast(hazard.dtype)[..., 1:, :]
        columns = columns[:, None] if columns.ndim == 2 else columns.swapaxes(0, 1)
        for terms in chunks(len(columns), _CELLS // hazard.size):
            checkpoint()
            yield terms, columns[terms]

    def _hazards(self, theta: Array) -> tuple[RiskSets, Array, Array, Array]:
        """The risk sets, log relative hazards, weights times hazards, and 1 / each set's total."""
        return self._hazards_of(self.basis.predict(self.by_term(theta)))

    def _hazards_of(self, log_hazard: Array) -> tuple[RiskSets, Array, Array, Array]:
        sets = self._sets()
        if _is_moderate(log_hazard):
            hazard = self.weight * np.exp(log_hazard)
        else:
            # Only patients in a risk set may set the scale, or an outlier could underflow the rest.
            log_hazard, counted = np.broadcast_arrays(log_hazard, self._counted())
            top = log_hazard.max(axis=1, keepdims=True, where=counted, initial=0)
            log_hazard = log_hazard - top
            hazard = self.weight * np.exp(log_hazard, where=counted, out=np.zeros_like(log_hazard))
        total = sets.sum(hazard)
        share = np.divide(1, total, where=sets.used, out=np.zeros_like(total))
        return sets, log_hazard, hazard, share

    @remembered
    def _observed(self) -> Array:
        return self.weight * self.event

    @remembered
    def _sets(self) -> RiskSets:
        return self._risk_sets(*np.broadcast_arrays(self.frequencies, self.weight))

    def _risk_sets(self, frequencies: Array, weight: Array) -> RiskSets:
        return RiskSets(self.timeline, self.event, frequencies, weight)

    def _counted(self) -> Array:
        return (self.weight > 0) & self._ever_at_risk(self._sets().times)

    def _ever_at_risk(self, times: Array) -> Array:
        stayed, entry = self.timeline.time >= times.min(), self.timeline.entry
        return stayed if entry is None else stayed & (entry < times.max())

    def _latest_sets(self, leaders: Array) -> Array:
        """For each patient, which of these last events of each tie is the latest that they see."""
        return np.searchsorted(leaders, np.arange(len(self.event)))


def _is_moderate(log_hazard: Array) -> bool:
    return bool(log_hazard.min() > -_MODERATE and log_hazard.max() < _MODERATE)


def _partial_likelihood(sets: RiskSets, observed: Array, log_hazard: Array, share: Array) -> Array:
    log_share = np.log(np.where(sets.used, share, 1))
    return np.vecdot(observed, log_hazard) + np.vecdot(sets.weight, log_share)
