"""Sums over Efron's risk sets, for a batch of resamples.

Patients must come latest first, and at a tied time the censored before the events. Every risk
set is then a leading run of patients, less those yet to enter, and every sum over one is a
cumulative sum.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from predimp_core.arrays import Array
from predimp_core.models.timeline import Timeline, ratio

_RUN = 16
_WITHIN_RUN = np.tri(_RUN, dtype=np.float32).T


class RiskSets:
    """One set for each event, copies of a patient included, in the precision of the weights.

    The k-th of d tied events faces the risk set less k/d of each of the d. Members with fewer
    events than others are padded with sets that are not `used`. With case weights, each of
    the d sets weighs what the d events do on average, as in R's `coxph`.
    """

    def __init__(
        self, timeline: Timeline, event: Array, frequencies: Array, weight: Array, weighted: bool
    ) -> None:
        rows = np.flatnonzero(event)
        moments, first, tie = np.unique(
            timeline.moment_of[rows], return_index=True, return_inverse=True
        )
        last = np.append(first[1:], len(rows)) - 1
        events = frequencies[:, rows].astype(int)
        batch, patients = frequencies.shape
        before = np.zeros((batch, len(rows) + 1), int)
        np.cumsum(events, axis=1, out=before[:, 1:])
        sets = max(int(before[:, -1].max()), 1)  # a resample may hold no event at all
        self.used = np.arange(sets) < before[:, -1:]
        ties: Array = np.full(self.used.shape, tie[-1])
        ties[self.used] = np.repeat(np.tile(tie, batch), events.ravel())
        opening, closing = before[:, first], before[:, last + 1]
        member = np.arange(batch)[:, None]
        own_tie = ties + member * len(first)
        rank, tied = np.arange(sets) - opening.take(own_tie), (closing - opening).take(own_tie)
        self.left = (self.used * rank / np.maximum(tied, 1)).astype(weight.dtype)
        self._weight: Array | None = None
        if weighted:
            of_tie = np.add.reduceat(weight[:, rows], first, axis=1).take(own_tie)
            self._weight = (self.used * of_tie / np.maximum(tied, 1)).astype(weight.dtype)
        self._timeline, self._times = timeline, timeline.moments[moments]
        self.moment, self.time = moments[ties], self._times[ties]
        # Flat positions in `_running_sums` of the patients, and of the sets taken last first.
        by_patient, by_set = member * _padded(patients), member * _padded(sets) + sets
        self._without_tied = by_patient + rows[first][ties]
        self._with_tied = by_patient + rows[last][ties] + 1
        self._from_tie = by_set - np.column_stack([opening, np.full(batch, sets)])
        self._joins = self._from_tie[:, np.searchsorted(rows[last], np.arange(patients))]
        if timeline.entry is not None:
            self._waiting = by_patient + timeline.yet_to_enter[self.moment]
            self._entered = self._until(timeline.entry)
        self._rows, self._own_tie = rows, own_tie
        self._tie_of_row, self._ties = tie + member * len(first), opening.size

    def weigh(self, values: Array) -> Array:
        """The values (batch, ..., sets) times each set's weight."""
        if self._weight is None:
            return values
        return values * np.expand_dims(self._weight, tuple(range(1, values.ndim - 1)))

    def sum(self, values: Array) -> Array:
        """Sum patients' values (batch, n) over each set."""
        running = _running_sums(self._exact_enough(values))
        whole = running.take(self._with_tied)
        total = whole + self.left * (running.take(self._without_tied) - whole)
        if self._timeline.entry is not None:
            by_entry = values.take(self._timeline.last_to_enter, axis=1)
            total -= _running_sums(self._exact_enough(by_entry)).take(self._waiting)
        return total.astype(values.dtype, copy=False)

    def spread(self, values: Array) -> Array:
        """The transpose of `sum`: add up, for each patient, the values of the sets they are in."""
        running = _running_sums(self._exact_enough(values)[:, ::-1])
        total = running.take(self._joins)
        if self._timeline.entry is not None:
            total = (total - running.take(self._entered)).astype(values.dtype)
        gone = np.bincount(self._own_tie.ravel(), (values * self.left).ravel(), self._ties)
        total[:, self._rows] -= gone.astype(total.dtype).take(self._tie_of_row)
        return total

    def until(self, values: Array, times: Array) -> Array:
        """Add up the values of the sets up to and at each of these times: (batch, times)."""
        return _running_sums(values[:, ::-1]).take(self._until(times))

    def _until(self, times: Array) -> Array:
        return self._from_tie[:, np.searchsorted(-self._times, -times)]

    def _exact_enough(self, values: Array) -> Array:
        """With late entry, a small set is the difference of two large sums."""
        return values if self._timeline.entry is None else values.astype(float, copy=False)


class _Lingering(NamedTuple):
    """`now` is K(t) for each set and `since` 1 / K(T) for each row; the last two are positions."""

    rows: Array
    now: Array
    since: Array
    gone_before: Array
    sets_after: Array


class SubdistributionSets(RiskSets):
    """Fine and Gray's risk sets, with Breslow's ties as in R's `crr`.

    A patient stays in them after a competing event at T, and at t weighs K(t) / K(T). K is the
    chance that they would still have been under observation. For each group with a K of its own,
    `competing` holds who had such an event, and K (batch, moments).
    """

    def __init__(
        self,
        timeline: Timeline,
        event: Array,
        frequencies: Array,
        weight: Array,
        weighted: bool,
        competing: Sequence[tuple[Array, Array]],
    ) -> None:
        super().__init__(timeline, event, frequencies, weight, weighted)
        self.left = np.zeros_like(self.left)
        self._groups = [self._lingering(timeline, *group) for group in competing]

    def sum(self, values: Array) -> Array:
        total = super().sum(values)
        for group in self._groups:
            gone = _running_sums(values.take(group.rows, axis=1) * group.since)
            total += group.now * gone.take(group.gone_before)
        return total

    def spread(self, values: Array) -> Array:
        total = super().spread(values)
        for group in self._groups:
            later = _running_sums(values * group.now).take(group.sets_after)
            total[:, group.rows] += group.since * later
        return total

    def _lingering(self, timeline: Timeline, chosen: Array, observable: Array) -> _Lingering:
        rows = np.flatnonzero(chosen)[::-1]
        left_at = timeline.moment_of[rows]
        sets, member = self.used.shape[1], np.arange(len(self.used))[:, None]
        gone_before = np.searchsorted(-left_at, -np.arange(len(timeline.moments)))
        return _Lingering(
            rows,
            now=np.take_along_axis(observable, self.moment, axis=1) * self.used,
            since=ratio(np.ones(1, observable.dtype), observable[:, left_at]),
            gone_before=member * _padded(len(rows)) + gone_before[self.moment],
            # `_joins` counts the sets up to a patient's time from the far end; these are the rest.
            sets_after=2 * member * _padded(sets) + sets - self._joins[:, rows],
        )


def _padded(length: int) -> int:
    return (length // _RUN + 1) * _RUN


def _running_sums(values: Array) -> Array:
    """The sum of the first 0, 1, 2, ... values of each row, and some padding.

    Short runs are summed by a matrix product, which is several times as fast as `cumsum`.
    """
    batch, length = values.shape
    padded = np.zeros((batch, _padded(length)), values.dtype)
    padded[:, 1 : length + 1] = values
    runs = (padded.reshape(-1, _RUN) @ _WITHIN_RUN).reshape(batch, -1, _RUN)
    runs[:, 1:] += np.cumsum(runs[:, :-1, -1], axis=1, dtype=float).astype(runs.dtype)[..., None]
    return runs
