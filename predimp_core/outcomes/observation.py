"""Cox models of who is under observation: of censoring and, backwards in time, of late entry.

They serve the scoring weights alone, so they are fitted to what happens before the horizon. How
a study ended years later says nothing about who had been lost by then.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha1
from typing import Self

import numpy as np

from predimp_core.arrays import Array, take_batch
from predimp_core.memo import Memo
from predimp_core.models.basis import Basis
from predimp_core.models.cox import Cox
from predimp_core.models.family import Penalised
from predimp_core.models.solver import Point, maximise
from predimp_core.models.timeline import Timeline
from predimp_core.patients.sampling import Sampling

EVENTS_PER_TERM = 10
_LEAST_RIDGE = 0.01  # keeps the fit finite where nobody of some kind is censored
_PRECISE, _QUICK = 1e-14, 1e-2


def spanning_columns(matrices: Sequence[Array]) -> Array:
    """Uncorrelated columns (k, n) of variance one that span all that varies in these (n, p)."""
    terms = np.hstack(matrices).T
    terms = terms[np.ptp(terms, axis=1) > 0]
    terms = (terms - terms.mean(axis=1, keepdims=True)) / terms.std(axis=1, keepdims=True)
    variance, directions = np.linalg.eigh(terms @ terms.T / terms.shape[1])
    kept = variance > 1e-9
    return (directions[:, kept] / np.sqrt(variance[kept])).T @ terms


def patient_shares(sampling: Sampling, rows: int) -> Array:
    """How much of an independent patient each row is: rows that are drawn together make one."""
    if sampling.clusters is None:
        return np.ones(rows)
    return 1 / np.bincount(sampling.clusters)[sampling.clusters]


class ObservationModel:
    """The cumulative hazard of leaving observation by each patient's own time `until`.

    Parameters
    ----------
    time, entry, leaves
        Those of the Cox model. `order` must put the patients as its risk sets need them.
    """

    def __init__(
        self,
        columns: Array,
        sampling: Sampling,
        order: Array,
        time: Array,
        entry: Array | None,
        leaves: Array,
        until: Array,
    ) -> None:
        ones = np.ones((1, len(time)))
        self._share, case_weight = patient_shares(sampling, len(time))[order], sampling.case_weight
        if case_weight is not None:
            case_weight = case_weight[order] * (self._share.sum() / case_weight.sum())
        basis = Basis.of_columns(np.vstack([ones, columns[:, order]]))
        timeline = Timeline(time[order], None if entry is None else entry[order])
        family = Cox(basis, ones, timeline, leaves[order], np.inf, ones, case_weight=case_weight)
        self._family = family.resampled(ones)
        self._order, self._back, self._until = order, np.argsort(order), until[order]
        objective = Penalised(self._family, ridge=_ridge(self._family, self._share))
        self._peak = maximise(objective, np.zeros((1, family.size)), _PRECISE)
        self._fits = Memo()

    @classmethod
    def of_censoring(
        cls,
        columns: Array,
        sampling: Sampling,
        timeline: Timeline,
        lost: Array,
        until: Array,
    ) -> Self:
        """In the patients' own order an event precedes a censoring at the same time."""
        order, just_before = np.arange(len(lost)), np.nextafter(until, -np.inf)
        return cls(columns, sampling, order, timeline.time, timeline.entry, lost, just_before)

    @classmethod
    def of_entry(
        cls,
        columns: Array,
        sampling: Sampling,
        timeline: Timeline,
        late: Array,
        until: Array,
    ) -> Self:
        """Seen backwards from the horizon, to enter is to leave."""
        assert timeline.entry is not None
        order = np.argsort(timeline.entry, kind="stable")
        return cls(columns, sampling, order, -timeline.entry, -timeline.time, late, -until)

    def cumulative_hazard(self, copies: Array) -> Array:
        """Refitted to each row of copies (batch, n). The fits are kept for any later measure."""
        copies = copies.take(self._order, axis=1)
        if not copies[:, self._family.event].any():
            return np.zeros_like(copies)
        family = self._family.resampled(copies)
        key = sha1(copies.data, usedforsecurity=False).digest()
        if key not in self._fits:
            quick = copies.dtype == np.float32
            objective = _Refit(family, _ridge(family, self._share), self._peak.inverse[0])
            tolerance, steps = (_QUICK, 12) if quick else (_PRECISE, 200)
            self._fits[key] = maximise(objective, self._peak.theta, tolerance, steps).theta
        hazard = family.cumulative_hazard(self._fits[key].astype(copies.dtype), self._until)
        return hazard.take(self._back, axis=1)


def _ridge(family: Cox, share: Array) -> Array:
    """A penalty (batch, k, k) on the variance of the score, which fades as events accrue.

    With no events it is a prior that gives the log hazard a variance of one. From
    `EVENTS_PER_TERM` on, the fit is maximum likelihood's.
    """
    events = family.copies @ (share * family.event)
    strength = np.maximum(family.size - events / EVENTS_PER_TERM, _LEAST_RIDGE)
    gram = family.basis.gram(family.weight).astype(float)
    means = gram[:, :1, 1:] / gram[:, :1, :1]
    spread = gram[:, 1:, 1:] - gram[:, :1, :1] * means.mT * means
    return (strength / (family.copies @ share))[:, None, None] * spread


@dataclass(frozen=True)
class _Refit:
    """A resample's penalised likelihood, with the full data's curvature to start from."""

    family: Cox
    ridge: Array
    inverse: Array
    exact_curvature: bool = False

    def take(self, rows: Array) -> Self:
        ridge = take_batch(self.ridge, rows, own_axes=2)
        return replace(self, family=self.family.take(rows), ridge=ridge)

    def evaluate(self, theta: Array) -> Point:
        precision = self.family.weight.dtype
        likelihood, pull = (
            self.family.evaluate(theta.astype(precision)),
            np.matvec(self.ridge, theta),
        )
        value = likelihood.value - np.vecdot(theta, pull) / 2
        inverse = np.broadcast_to(self.inverse, (len(value), *self.inverse.shape))
        return Point(value, likelihood.score - pull, inverse, 16 * np.finfo(precision).eps)
