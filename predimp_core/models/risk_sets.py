"""Sums over Efron's risk sets, for a batch of resamples.

Patients must come latest first, and at a tied time the censored before the events. Every risk
set is then a leading run of patients, less those yet to enter, and every sum over one is a
cumulative sum. Values may have further axes before the batch's.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from predimp_core.arrays import Array
from predimp_core.models.timeline import Timeline, ratio
from predimp_core.running import padded_length, running_sums, take_flat


class RiskSets:
    """One set for each event, copies of a patient included, in the precision of the weights.

    The k-th of d tied events faces the risk set less k/d of each of the d. Members with fewer
    events than others are padded with sets that are not `used`, and have no `weight`. With case
    weights, each of the d sets weighs what the d events do on average, as in R's `coxph`.
    """

    efron = True

    def __init__(self, timeline: Timeline, event: Array, frequencies: Array, weight: Array) -> None:
        rows = np.flatnonzero(event)
        opens = np.diff(timeline.moment_of[rows], prepend=-1) > 0
        first, tie = np.flatnonzero(opens), opens.cumsum() - 1
        last = np.append(first[1:], len(rows)) - 1
        self._timeline, self._moments = timeline, timeline.moment_of[rows[first]]
        self.times = timeline.moments[self._moments]
        # Those who outlast every event are in all the sets, and are summed as one.
        self._lasting = int(rows[0])

        batch, member = len(frequencies), np.arange(len(frequencies))[:, None]
        before = np.zeros((batch, len(rows) + 1), np.intp)
        np.cumsum(frequencies.take(rows, axis=1).astype(np.intp), axis=1, out=before[:, 1:])
        self._opening = before.take(np.append(first, len(rows)), axis=1)
        sets = max(int(before[:, -1].max()), 1)  # a resample may hold no event at all
        # The padding counts as one more tie.
        tied = np.diff(self._opening, append=sets)
        self._tie = np.arange(tied.size).repeat(tied.ravel()).reshape(batch, sets)
        self.used = np.arange(sets) < before[:, -1:]

        count = np.maximum(tied, 1).astype(weight.dtype)
        of_tie = np.zeros_like(count)
        of_tie[:, :-1] = _tie_sums(weight.take(rows, axis=1), first)
        self.weight = self._of_sets(of_tie / count)
        rank = np.arange(sets) - self._of_sets(self._opening)
        self._left = rank.astype(weight.dtype) / self._of_sets(count)

        # Flat positions in the running sums of the patients, and of the sets taken last first.
        start = member * padded_length(len(event) - self._lasting) - self._lasting
        self._without_tied = self._of_sets(start + np.append(rows[first], rows[-1] + 1))
        self._with_tied = self._of_sets(start + np.append(rows[last], rows[-1]) + 1)
        self._from_tie = member * padded_length(sets) + sets - self._opening
        # The latest tie that each patient sees, and for an event, its place in a second table.
        self._joins = np.searchsorted(rows[last], np.arange(self._lasting, len(event)))
        self._joins_or_dies = self._joins.copy()
        self._joins_or_dies[rows - self._lasting] = tie + len(first) + 1
        if timeline.entry is not None:
            waiting = timeline.yet_to_enter[self.moment]
            self._waiting = member * padded_length(len(event)) + waiting

    @property
    def moment(self) -> Array:
        """Each set's place among the timeline's moments: (batch, sets)."""
        moments = np.append(self._moments, self._moments[-1])
        return self._of_sets(np.tile(moments, len(self._tie)))

    def sum(self, values: Array) -> Array:
        """Sum patients' values (..., batch, n) over each set."""
        exact = self._exact_enough(values)
        lasting = exact[..., : self._lasting].sum(axis=-1)
        running = running_sums(exact[..., self._lasting :], lasting)
        total = take_flat(running, self._with_tied)
        if self.efron:
            tied = total - take_flat(running, self._without_tied)
            tied *= self._left
            total -= tied
        if self._timeline.entry is not None:
            by_entry = exact.take(self._timeline.last_to_enter, axis=-1)
            total -= take_flat(running_sums(by_entry), self._waiting)
        return total.astype(values.dtype, copy=False)

    def spread(self, values: Array) -> Array:
        """The transpose of `sum`: add up, for each patient, the values of the sets they are in.

        Sets that are not used must have none.
        """
        exact = self._exact_enough(values)
        seen = self._from_each_tie(exact)
        table, places = seen, self._joins
        if self.efron:
            gone = np.diff(self._from_each_tie(exact * self._left))
            table, places = np.concatenate([seen, seen[..., :-1] + gone], -1), self._joins_or_dies
        total = np.empty((*values.shape[:-1], self._lasting + len(places)), exact.dtype)
        total[..., : self._lasting] = seen[..., :1]
        total[..., self._lasting :] = table.take(places, axis=-1, mode="clip")
        if self._timeline.entry is not None:
            total -= seen.take(self._latest_tie(self._timeline.entry), axis=-1)
        return total.astype(values.dtype, copy=False)

    def until(self, values: Array, times: Array) -> Array:
        """Add up the values of the sets up to and at each of these times: (batch, times)."""
        return self._from_each_tie(values).take(self._latest_tie(times), axis=-1, mode="clip")

    def _from_each_tie(self, values: Array) -> Array:
        """The total of each tie's sets and all earlier ones; then a zero."""
        return take_flat(running_sums(values[..., ::-1]), self._from_tie)

    def _latest_tie(self, times: Array) -> Array:
        return np.searchsorted(-self.times, -times)

    def _of_sets(self, of_ties: Array) -> Array:
        return of_ties.take(self._tie, mode="clip")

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

    efron = False

    def __init__(
        self,
        timeline: Timeline,
        event: Array,
        frequencies: Array,
        weight: Array,
        competing: Sequence[tuple[Array, Array]],
    ) -> None:
        super().__init__(timeline, event, frequencies, weight)
        self._groups = [self._lingering(*group) for group in competing]

    def sum(self, values: Array) -> Array:
        total = super().sum(values)
        for group in self._groups:
            gone = running_sums(values.take(group.rows, axis=-1) * group.since)
            total += group.now * take_flat(gone, group.gone_before)
        return total

    def spread(self, values: Array) -> Array:
        total = super().spread(values)
        for group in self._groups:
            later = take_flat(running_sums(values * group.now), group.sets_after)
            total[..., group.rows] += group.since * later
        return total

    def _lingering(self, chosen: Array, observable: Array) -> _Lingering:
        rows, moment = self._lasting + np.flatnonzero(chosen[self._lasting :])[::-1], self.moment
        left_at = self._timeline.moment_of[rows]
        sets, member = self.used.shape[1], np.arange(len(self.used))[:, None]
        gone_before = np.searchsorted(-left_at, -np.arange(len(self._timeline.moments)))
        return _Lingering(
            rows,
            now=np.take_along_axis(observable, moment, axis=1) * self.used,
            since=ratio(np.ones(1, observable.dtype), observable[:, left_at]),
            gone_before=member * padded_length(len(rows)) + gone_before[moment],
            sets_after=member * padded_length(sets)
            + self._opening[:, self._joins[rows - self._lasting]],
        )


def _tie_sums(values: Array, first: Array) -> Array:
    return values if len(first) == values.shape[1] else np.add.reduceat(values, first, axis=1)
