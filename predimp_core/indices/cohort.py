"""The patients on whom predictions are scored: their classes and weights."""

from copy import copy

import numpy as np

from predimp_core.arrays import Array, weighted_sum
from predimp_core.memo import Memo, remembered

NONEVENTS, EVENTS = 0, 1


class Cohort:
    """A resample is a row of weights, so one cohort can hold any number of them.

    Parameters
    ----------
    member : boolean ndarray, shape (..., M, n)
        Marks each patient's class. With two classes, the non-events come first.
    weight : ndarray, shape (..., n)
        Counts, times inverse-probability-of-censoring weights where there is censoring.
    """

    def __init__(self, member: Array, weight: Array) -> None:
        self.member, self.weight, self.memo = member, weight, Memo()
        self.classes = member.shape[-2]
        self._marks = member.astype(weight.dtype)
        self.class_total = weighted_sum(weight[..., None, :], self._marks).astype(float)
        self.share = self.class_total / self.class_total.sum(axis=-1, keepdims=True)

    @classmethod
    def of_events(cls, event: Array, weight: Array | None = None) -> "Cohort":
        event = event.astype(bool)
        member = np.stack([~event, event], axis=-2)
        return cls(member, np.ones(event.shape) if weight is None else weight)

    def part(self, run: slice, parts: int) -> "Cohort":
        """Some patients, standing in for all: a mean averaged over the `parts` is the whole's."""
        part = copy(self)
        part.member, part._marks = self.member[..., run], self._marks[..., run]
        part.weight, part.class_total = self.weight[..., run], self.class_total / parts
        part.memo = Memo()
        return part

    @property
    def event(self) -> Array:
        return self.member[..., EVENTS, :]

    @property
    def event_rate(self) -> Array:
        return self.share[..., EVENTS]

    @property
    def has_every_class(self) -> Array:
        return np.all(self.class_total, axis=-1)

    @remembered
    def weight_in(self, own: int) -> Array:
        """The weights (..., n), with zero outside this class."""
        return self.weight * self._marks[..., own, :]

    def class_weight(self) -> Array:
        """Those of every class: (..., M, n)."""
        return self.weight[..., None, :] * self._marks

    @remembered
    def share_of_class(self) -> Array:
        """Each patient's weight (..., n) over that of their class."""
        inverse = 1 / np.where(self.class_total, self.class_total, np.inf).astype(self.weight.dtype)
        return self.weight * (inverse[..., None, :] @ self._marks)[..., 0, :]

    def class_means(self, values: Array) -> Array:
        """The weighted mean of values (..., n) in each class: (..., M)."""
        values = values.astype(self.weight.dtype, copy=False)
        totals = [_total(values, self.weight_in(own)) for own in range(self.classes)]
        return np.stack(totals, axis=-1) / self.class_total

    def mean(self, values: Array) -> Array:
        values = values.astype(self.weight.dtype, copy=False)
        return _total(values, self.weight) / self.class_total.sum(axis=-1)


def _total(values: Array, weight: Array) -> Array:
    with np.errstate(invalid="ignore", over="ignore"):
        sums = weighted_sum(values, weight)
        if np.isnan(sums).any():  # an infinite loss counts only where its weight is not zero
            sums = weighted_sum(np.where(weight > 0, values, 0), weight)
    return sums.astype(float)
