"""Which of a patient's rows were known when the prediction is made."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from predimp_core.arrays import Array

SINGLE_PRECISION = 2e-7  # Stata and SPSS may store a time in single precision


class Timing(NamedTuple):
    """What the outcome's settings say about a patient's rows.

    The `results` are the columns that may come from any row. `end` is the one that holds the
    follow-up time, and `start` the date from which it counts. `unit` is that of the time and of the
    `landmark`, if it is known.
    """

    results: tuple[str, ...] = ()
    end: str | None = None
    start: str | None = None
    unit: str | None = None
    landmark: float | None = None


@dataclass(frozen=True, eq=False)
class Visits:
    """For each row of the file, its `patient`, numbered from 0, and its `time` in column `name`.

    `first_rows` are the row numbers by which the patients are known. `undated` rows have no time
    of their own: that of a form which is filled in once is the start, and any other is NaN.
    The column `has_dates`, or else numbers or labels. `from_start` says that the times are
    on the scale of follow-up. With no `landmark`, the prediction is made at each patient's
    first visit.
    """

    name: str
    patient: Array
    first_rows: Array
    time: Array
    undated: Array
    has_dates: bool
    from_start: bool
    landmark: float | None

    def patients_in(self, row_numbers: Array) -> Array:
        """Which patient each of these rows of the joined table is."""
        return np.searchsorted(self.first_rows, row_numbers)

    def each(self, pick: np.ufunc, rows: Array) -> Array:
        """Each patient's earliest (fmin) or latest (fmax) time in these rows; NaN with none."""
        found = np.full(len(self.first_rows), np.nan)
        pick.at(found, self.patient[rows], self.time[rows])
        return found

    @cached_property
    def first(self) -> Array:
        """The time of each patient's first dated visit."""
        return self.each(np.fmin, ~self.undated)

    @cached_property
    def in_time(self) -> Array:
        """The rows up to the time of prediction."""
        if self.landmark is None:
            return ~np.isnan(self.time) & ~(self.time > self.first[self.patient])
        return self.time <= self.landmark * (1 + SINGLE_PRECISION)

    def known(self, recorded: Array) -> Array:
        """The rows that may supply a column, given those in which it is `recorded`.

        If forms without a date hold the column, they are its baseline, and the first date is later.
        """
        forms = self.in_time & self.undated
        if self.landmark is not None or 2 * recorded[forms].sum() <= forms.sum():
            return self.in_time
        has_form = np.bincount(self.patient[forms], minlength=len(self.first_rows)) > 0
        return forms | (self.in_time & ~has_form[self.patient])

    def recent(self, look_back: float | None) -> Array:
        """The rows that are no older than this at the time of prediction."""
        if look_back is None or self.landmark is None:
            return np.ones(len(self.time), bool)
        return self.time >= self.landmark - look_back - SINGLE_PRECISION * self.landmark

    def rank(self) -> Array:
        """Orders the rows patient by patient. Those without a date come first."""
        return rank_rows(self.patient, np.where(self.undated, -np.inf, self.time))


def rank_rows(patient: Array, when: Array) -> Array:
    """Rows of the same time keep the file's order."""
    rank = np.empty(len(patient), np.intp)
    rank[np.lexsort((when, patient))] = np.arange(len(patient))
    return rank


def end_rows(patient: Array, rank: Array, recorded: Array, last: bool) -> Array:
    """Each patient's first, or last, row with a value; any of theirs, if none has one."""
    order = np.lexsort((-rank if last else rank, ~recorded, patient))
    return order[np.diff(patient[order], prepend=-1) > 0]
