"""Sums over Efron's risk sets, for a batch of resamples.

Patients must come latest first, and at a tied time the censored before the events. Every risk
set is then a leading run of patients, and every sum over one is a cumulative sum.
"""

import numpy as np

from predimp_core.arrays import Array

_RUN = 16


class RiskSets:
    """One set for each event, copies of a patient included, in the precision of the weights.

    The k-th of d tied events faces the risk set less k/d of each of the d. Members with fewer
    events than others are padded with sets that are not `used`. With case weights, each of
    the d sets weighs what the d events do on average, as in R's `coxph`.
    """

    def __init__(
        self, time: Array, event: Array, copies: Array, weight: Array, weighted: bool
    ) -> None:
        rows = np.flatnonzero(event)
        _, first, tie = np.unique(-time[rows], return_index=True, return_inverse=True)
        last = np.append(first[1:], len(rows)) - 1
        events = copies[:, rows].astype(int)
        batch, patients = copies.shape
        before = np.zeros((batch, len(rows) + 1), int)
        np.cumsum(events, axis=1, out=before[:, 1:])
        sets = int(before[:, -1].max())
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
        self.time = time[rows[first]][ties]
        # Flat positions in `_running_sums` of the patients, and of the sets taken last first.
        by_patient, by_set = member * _padded(patients), member * _padded(sets) + sets
        self._without_tied = by_patient + rows[first][ties]
        self._with_tied = by_patient + rows[last][ties] + 1
        joined = np.searchsorted(rows[last], np.arange(patients))
        self._joins = by_set - np.column_stack([opening, np.full(batch, sets)])[:, joined]
        self._rows, self._own_tie = rows, own_tie
        self._tie_of_row, self._ties = tie + member * len(first), opening.size

    def weigh(self, values: Array) -> Array:
        """The values (batch, ..., sets) times each set's weight."""
        if self._weight is None:
            return values
        return values * np.expand_dims(self._weight, tuple(range(1, values.ndim - 1)))

    def sum(self, values: Array) -> Array:
        """Sum patients' values (batch, n) over each set."""
        running = _running_sums(values)
        whole = running.take(self._with_tied)
        return whole + self.left * (running.take(self._without_tied) - whole)

    def spread(self, values: Array) -> Array:
        """The transpose of `sum`: add up, for each patient, the values of the sets they are in."""
        total = _running_sums(values[:, ::-1]).take(self._joins)
        gone = np.bincount(self._own_tie.ravel(), (values * self.left).ravel(), self._ties)
        total[:, self._rows] -= gone.astype(total.dtype).take(self._tie_of_row)
        return total


def _padded(length: int) -> int:
    return (length // _RUN + 1) * _RUN


def _running_sums(values: Array) -> Array:
    """The sum of the first 0, 1, 2, ... values of each row, and some padding.

    Short runs are summed by a matrix product, which is several times as fast as `cumsum`.
    """
    batch, length = values.shape
    padded = np.zeros((batch, _padded(length)), values.dtype)
    padded[:, 1 : length + 1] = values
    within = np.tri(_RUN, dtype=values.dtype).T
    runs = (padded.reshape(-1, _RUN) @ within).reshape(batch, -1, _RUN)
    runs[:, 1:] += np.cumsum(runs[:, :-1, -1], axis=1, dtype=float).astype(runs.dtype)[..., None]
    return runs
