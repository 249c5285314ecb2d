"""The patients on whom predictions are scored: their classes and weights."""

from collections.abc import Callable, Iterable
from copy import copy
from itertools import repeat

import numpy as np

from predimp_core.arrays import Array, weighted_sum
from predimp_core.memo import Memo, remembered

NONEVENTS, EVENTS = 0, 1


class WeightedSample:
    """A resample is a row of weights, so one cohort can hold any number of them.

    Parameters
    ----------
    member : boolean ndarray, shape (..., M, n)
        Marks each patient's class. With two classes, the non-events come first.
    weight : ndarray, shape (..., n)
        Counts, times inverse-probability-of-censoring weights where there is censoring.
    """

    def __init__(self, member: Array, weight: Array, marks: Array | None = None) -> None:
        self.member, self._weight, self.dtype, self.memo = member, weight, weight.dtype, Memo()
        self._marks = member.astype(weight.dtype) if marks is None else marks
        self.class_total = weighted_sum(weight[..., None, :], self._marks).astype(float)

    @classmethod
    def of_events(cls, event: Array, weight: Array | None = None) -> "WeightedSample":
        event = event.astype(bool)
        member = np.stack([~event, event], axis=-2)
        return cls(member, np.ones(event.shape) if weight is None else weight)

    def each(self, score: Callable[["WeightedSample"], Array]) -> Array:
        """Score it. Reading the weights in here spares `Scorings` from stacking them."""
        return score(self)

    def changed(self, change: Callable[["WeightedSample"], "WeightedSample"]) -> "WeightedSample":
        """Derive another cohort from it, likewise."""
        return change(self)

    def part(self, run: slice, parts: int) -> "WeightedSample":
        """Some patients, standing in for all: a mean averaged over the `parts` is the whole's."""
        part = copy(self)
        part.member, part._marks = self.member[..., run], self._marks[..., run]
        part._weight, part.class_total = self.weight[..., run], self.class_total / parts
        part.memo = Memo()
        return part

    def reweighted(self, weight: Array) -> "WeightedSample":
        return WeightedSample(
            self.member, weight, self._marks if weight.dtype == self.dtype else None
        )

    def with_events(self, event: Array) -> "WeightedSample":
        """The same weights, for two classes."""
        return self.changed(lambda sample: WeightedSample.of_events(event, sample.weight))

    @property
    def weight(self) -> Array:
        return self._weight

    @property
    def classes(self) -> int:
        return self.member.shape[-2]

    @property
    def share(self) -> Array:
        return self.class_total / self.class_total.sum(axis=-1, keepdims=True)

    @property
    def event(self) -> Array:
        return self.member[..., EVENTS, :]

    @property
    def event_rate(self) -> Array:
        return self.share[..., EVENTS]

    @property
    def has_every_class(self) -> Array:
        return np.asarray(self.class_total.all(axis=-1))

    @remembered
    def side(self) -> Array:
        """With two classes, -1 for an event and 1 for a non-event: (..., n)."""
        return self._marks[..., NONEVENTS, :] - self._marks[..., EVENTS, :]

    @remembered
    def class_weight(self) -> Array:
        """The weights (..., M, n), with zero outside each class."""
        return self.weight[..., None, :] * self._marks

    @remembered
    def share_of_class(self) -> Array:
        """Each patient's weight (..., n) over that of their class."""
        inverse = 1 / np.where(self.class_total, self.class_total, np.inf).astype(self.dtype)
        share = np.vecmat(inverse, self._marks)
        share *= self.weight
        return share

    def class_means(self, values: Array) -> Array:
        """The weighted mean of values (..., n) in each class: (..., M)."""
        return _total(values[..., None, :], self.class_weight()) / self.class_total

    def mean(self, values: Array) -> Array:
        return _total(values, self.weight) / self.class_total.sum(axis=-1)


class Scorings(WeightedSample):
    """Cohorts of the same patients, along a new first axis. All broadcast against the first.

    They are scored one by one, so weights that all resamples share are held and prepared once.
    What is not defined here needs one cohort, and so goes inside `each` or `changed`.
    """

    def __init__(self, *samples: WeightedSample) -> None:
        self.samples, self.memo = samples, Memo()
        self.member, self.dtype = samples[0].member, samples[0].dtype
        self.class_total = self.each(lambda sample: sample.class_total)

    def each(self, score: Callable[[WeightedSample], Array]) -> Array:
        return _stacked(*map(score, self.samples))

    def changed(self, change: Callable[[WeightedSample], WeightedSample]) -> WeightedSample:
        return Scorings(*map(change, self.samples))

    def part(self, run: slice, parts: int) -> WeightedSample:
        return self.changed(lambda sample: sample.part(run, parts))

    @property
    def weight(self) -> Array:
        return self.each(lambda sample: sample.weight)

    def side(self) -> Array:
        return self.samples[-1].side()

    def class_means(self, values: Array) -> Array:
        return _stacked(*map(WeightedSample.class_means, self.samples, self._for_each(values)))

    def mean(self, values: Array) -> Array:
        return _stacked(*map(WeightedSample.mean, self.samples, self._for_each(values)))

    def _for_each(self, values: Array) -> Iterable[Array]:
        values = values.astype(self.dtype, copy=False)
        return values if values.ndim == self.class_total.ndim else repeat(values)


def _stacked(*arrays: Array) -> Array:
    stacked = np.empty((len(arrays), *arrays[0].shape), arrays[0].dtype)
    for at, array in enumerate(arrays):
        stacked[at] = array
    return stacked


def _total(values: Array, weight: Array) -> Array:
    values = values.astype(weight.dtype, copy=False)
    with np.errstate(invalid="ignore", over="ignore"):
        sums = weighted_sum(values, weight)
        if np.isnan(sums).any():  # an infinite loss counts only where its weight is not zero
            sums = weighted_sum(np.where(weight > 0, values, 0), weight)
    return sums
