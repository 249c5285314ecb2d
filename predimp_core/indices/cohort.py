"""The patients on whom predictions are scored: their classes and weights."""

from copy import copy

import numpy as np

from predimp_core.arrays import Array, weighted_sum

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
        self.member, self.weight = member, weight
        self.classes = member.shape[-2]
        self.class_weight = weight[..., None, :] * member.astype(weight.dtype)
        self.class_total = self.class_weight.sum(axis=-1).astype(float)
        self.share = self.class_total / self.class_total.sum(axis=-1, keepdims=True)

    @classmethod
    def of_events(cls, event: Array, weight: Array | None = None) -> "Cohort":
        event = event.astype(bool)
        member = np.stack([~event, event], axis=-2)
        return cls(member, np.ones(event.shape) if weight is None else weight)

    def part(self, run: slice, parts: int) -> "Cohort":
        """Some patients, standing in for all: a mean averaged over the `parts` is the whole's."""
        part = copy(self)
        part.member, part.weight = self.member[..., run], self.weight[..., run]
        part.class_weight, part.class_total = self.class_weight[..., run], self.class_total / parts
        return part

    @property
    def event(self) -> Array:
        return self.member[..., EVENTS, :]

    @property
    def event_rate(self) -> Array:
        return self.share[..., EVENTS]

    def class_means(self, values: Array) -> Array:
        """The weighted mean of values (..., n) in each class: (..., M)."""
        return self._class_sums(values) / self.class_total

    def mean(self, values: Array) -> Array:
        return self._class_sums(values).sum(axis=-1) / self.class_total.sum(axis=-1)

    def _class_sums(self, values: Array) -> Array:
        values = values.astype(self.weight.dtype, copy=False)[..., None, :]
        with np.errstate(invalid="ignore", over="ignore"):
            sums = weighted_sum(values, self.class_weight)
            if np.isnan(sums).any():  # an infinite loss counts only where its weight is not zero
                sums = weighted_sum(np.where(self.class_weight > 0, values, 0), self.class_weight)
        return sums.astype(float)
