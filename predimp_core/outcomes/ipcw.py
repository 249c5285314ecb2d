"""Cox models of who is under observation: of censoring and, backwards in time, of late entry.

They serve the scoring weights alone, so they are fitted to what happens before the horizon. How
a study ended years later says nothing about who had been lost by then. A term enters them only on
evidence: one that does not matter makes the weights noisy, and every index with them.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtrc

from predimp_core.arrays import Array, is_quick
from predimp_core.design.collinearity import spanning_columns
from predimp_core.groups import cluster_sums, cluster_totals
from predimp_core.memo import Memo, remembered
from predimp_core.models.basis import Basis
from predimp_core.models.cox import Cox
from predimp_core.models.family import Linearised, Penalised
from predimp_core.models.solver import maximise
from predimp_core.models.timeline import Timeline
from predimp_core.patients.sampling import Sampling

EVENTS_PER_TERM = 10
MOST_PERIODS, CLEAR_CHANGE = 4, 0.005
# The first that keeps the log hazards within a range that sums can resolve. Even the least keeps
# the fit finite where nobody of some kind is censored.
_LEAST_RIDGES, _WIDEST_SCORE = 10.0 ** np.arange(-3, 7), 20
_PRECISE, _QUICK = 1e-14, 1e-2


LEVELS = (0.05, 0.002)
"""The chance that any idle term enters: of those that both models hold, and of the others."""

_TREND_LEVEL = 0.002


class Candidate(NamedTuple):
    """Terms (n, k) that enter together."""

    name: str
    terms: Array


Tiers = Sequence[Sequence[Candidate]]
"""Those of both models, then the others. The first are chosen without regard to the second."""


def patient_shares(sampling: Sampling, rows: int) -> Array:
    """How much of an independent patient each row is: rows that are drawn together make one."""
    return 1 / cluster_totals(np.ones(rows), sampling.clusters)


class IpcwModel:
    """The cumulative hazard of leaving observation by each patient's own time `until`.

    Who leaves can change over time, as when dropout gives way to the study's end. Where the
    hazards are clearly not proportional, each period gets coefficients of its own.
    `whole` is the model of all the time as one period, and `names` are those of its candidates.
    """

    def __init__(self, whole: "Period", names: Sequence[str], until: Array) -> None:
        order, self.names = whole.order, names
        self._order, self._back, self._until = order, np.argsort(order), until[order]
        self.periods = [whole]
        while names and len(self.periods) < MOST_PERIODS:
            clearest = min(self.periods, key=lambda period: period.change_p)
            if clearest.change_p >= CLEAR_CHANGE:
                break
            self.periods.remove(clearest)
            self.periods += clearest.halves()

    @classmethod
    def of_censoring(
        cls, tiers: Tiers, sampling: Sampling, timeline: Timeline, lost: Array, until: Array
    ) -> Self:
        """In the patients' own order an event precedes a censoring at the same time."""
        order, just_before = np.arange(len(lost)), np.nextafter(until, -np.inf)
        fit = partial(Period.of, sampling, order, timeline.time, timeline.entry, lost)
        return cls(*_select(fit, tiers, sampling, len(lost)), just_before)

    @classmethod
    def of_entry(
        cls, tiers: Tiers, sampling: Sampling, timeline: Timeline, late: Array, until: Array
    ) -> Self:
        """Seen backwards from the horizon, to enter is to leave."""
        assert timeline.entry is not None
        order = np.argsort(timeline.entry, kind="stable")
        fit = partial(Period.of, sampling, order, -timeline.entry, -timeline.time, late)
        return cls(*_select(fit, tiers, sampling, len(late)), -until)

    def refit(self, frequencies: Array) -> Array:
        """Coefficients (periods, batch, k), for the terms and periods found in the full data."""
        ordered = _in_order(frequencies, self._order)
        return np.array([period.refit(ordered) for period in self.periods])

    def cumulative_hazard(self, frequencies: Array, fits: Array) -> Array:
        ordered = _in_order(frequencies, self._order)
        hazards = (
            period.family.resampled(ordered).cumulative_hazard(theta, self._until)
            for period, theta in zip(self.periods, fits.astype(ordered.dtype), strict=True)
        )
        return _in_order(reduce(np.add, hazards), self._back)


def _in_order(values: Array, order: Array) -> Array:
    return values if (np.diff(order) == 1).all() else values.take(order, axis=1)


def _select(
    fit: Callable[[Array], "Period"], tiers: Tiers, sampling: Sampling, rows: int
) -> tuple["Period", list[str]]:
    """The model with each candidate whose score test passes, given those that passed before it."""
    chosen: list[Candidate] = []
    model = fit(np.empty((0, rows)))
    for level, tier in zip(LEVELS, tiers, strict=True):
        left = list(tier)
        levels = np.array([level, _TREND_LEVEL]) / max(len(tier), 1)
        while any(passes := [(model.score_p(x.terms, sampling) < levels).any() for x in left]):
            chosen += compress(left, passes)
            left = [each for each, passed in zip(left, passes, strict=True) if not passed]
            model = fit(spanning_columns([each.terms for each in chosen]))
    return model, list(dict.fromkeys(each.name for each in chosen))


class Period:
    """A Cox model of the departures in one stretch of time, which are its family's events.

    `order` puts the patients as its risk sets need them.
    """

    def __init__(self, family: Cox, order: Array, share: Array) -> None:
        self.family, self.order, self._share, self.memo = family, order, share, Memo()
        for self._least_ridge in _LEAST_RIDGES:
            objective = Penalised(family, ridge=self._ridge(family))
            self._maximum = maximise(objective, np.zeros((1, family.size)), _PRECISE)
            if np.ptp(self.score) < _WIDEST_SCORE:
                break
        self.change_time, self.change_p = self._likeliest_change()

    @classmethod
    def of(
        cls,
        sampling: Sampling,
        order: Array,
        time: Array,
        entry: Array | None,
        leaves: Array,
        columns: Array,
    ) -> Self:
        ones = np.ones((1, len(time)))
        share, case_weight = patient_shares(sampling, len(time))[order], sampling.case_weight
        if case_weight is not None:
            case_weight = case_weight[order] * (share.sum() / case_weight.sum())
        basis = Basis.of_columns(np.vstack([ones, columns[:, order]]))
        timeline = Timeline(time[order], None if entry is None else entry[order])
        family = Cox(basis, ones, timeline, leaves[order], np.inf, ones, case_weight=case_weight)
        return cls(family.resampled(ones), order, share)

    @property
    def score(self) -> Array:
        """Each patient's log relative hazard."""
        return self._maximum.theta[0] @ self.family.basis.columns[1:]

    @property
    def chisq(self) -> float:
        """Wald's, for all terms at once."""
        theta = self._maximum.theta[0]
        return float(theta @ np.linalg.solve(self._maximum.inverse[0], theta))

    def halves(self) -> list["Period"]:
        later = self.family.timeline.time >= self.change_time
        families = (replace(self.family, event=self.family.event & x) for x in (later, ~later))
        return [Period(family, self.order, self._share) for family in families]

    def score_p(self, terms: Array, sampling: Sampling) -> Array:
        """Robust score tests of adding these terms (n, k), in the patients' own order.

        The first is for a steady effect. The second is for a trend over time, which the first
        misses where hazards cross, as those of late entry do.
        """
        expected = self.expected()
        held, added = self.family.basis.columns, spanning_columns([terms[self.order]])
        weighted = held * expected
        added -= np.linalg.lstsq(weighted @ held.T, weighted @ added.T)[0].T @ held
        clusters = None if sampling.clusters is None else sampling.clusters[self.order]

        def p(residuals: Array) -> float:
            scores = cluster_sums(added * residuals, clusters)
            variance, directions = np.linalg.eigh(scores @ scores.T)
            kept = variance > 1e-9 * expected.sum()
            chisq = ((scores.sum(axis=1) @ directions[:, kept]) ** 2 / variance[kept]).sum()
            return float(chdtrc(kept.sum(), chisq)) if kept.any() else 1

        steady = self.family.weight[0] * self.family.event - expected
        return np.array([p(steady), p(self._trend_residuals())])

    @remembered
    def _trend_residuals(self) -> Array:
        """Martingale residuals in which a departure counts as its centred rank in time."""
        family, timeline = self.family, self.family.timeline
        observed = family.weight[0] * family.event
        leaving = timeline.leaving(observed)
        rank = (leaving.cumsum() - leaving / 2) / leaving.sum() - 0.5
        expected = family.expected_events(self.score[None], rank)[0]
        return observed * rank[timeline.moment_of] - expected

    @remembered
    def expected(self) -> Array:
        """Each patient's weighted cumulative hazard over their time at risk."""
        return self.family.expected_events(self.score[None])[0]

    def refit(self, frequencies: Array) -> Array:
        family, quick = self.family.resampled(frequencies), is_quick(frequencies)
        inverse, ridge = self._maximum.inverse[0], self._ridge(family)
        objective = Linearised(family, inverse, np.zeros(family.size), ridge, valued=not quick)
        tolerance, steps = (_QUICK, 12) if quick else (_PRECISE, 200)
        return maximise(objective, self._maximum.theta, tolerance, steps).theta

    def _likeliest_change(self) -> tuple[float, float]:
        """The time with the largest score test for a change in the coefficients, and its p."""
        family, event = self.family, self.family.event
        if not family.size:
            return np.nan, 1
        times, weight = family.timeline.time[event], family.weight[0, event]
        residuals = family.schoenfeld_residuals(self._maximum.theta) * weight
        part, events = weight.cumsum() / weight.sum(), self._share[event].cumsum()
        fewest = max(2 * EVENTS_PER_TERM, 2 * family.size, events[-1] / 10)
        enough = np.minimum(events, events[-1] - events) >= fewest
        if not len(cuts := np.flatnonzero(enough[:-1] & (times[:-1] != times[1:]))):
            return np.nan, 1
        score = residuals.cumsum(axis=1)[:, cuts] - np.outer(residuals.sum(axis=1), part[cuts])
        chisq = (score * (self._maximum.inverse[0] @ score)).sum(axis=0)
        chisq /= (part * (1 - part))[cuts]
        return times[cuts[chisq.argmax()]], chdtrc(family.size, chisq.max())

    def _ridge(self, family: Cox) -> Array:
        """A penalty (batch, k, k) on the variance of the score, which fades as events accrue.

        With no events it is a prior that gives the log hazard a variance of one. From
        `EVENTS_PER_TERM` on, the fit is maximum likelihood's.
        """
        share = self._share.astype(family.frequencies.dtype)
        events = (family.frequencies @ (share * family.event)).astype(float)
        strength = np.maximum(family.size - events / EVENTS_PER_TERM, self._least_ridge)
        gram = family.basis.gram(family.weight).astype(float)
        means = gram[:, :1, 1:] / gram[:, :1, :1]
        spread = gram[:, 1:, 1:] - gram[:, :1, :1] * means.mT * means
        return (strength / (family.frequencies @ share))[:, None, None] * spread
