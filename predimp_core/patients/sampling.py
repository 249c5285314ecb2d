"""How the patients were sampled: what each row weighs, and which rows are drawn together.

A resample is a row of frequency weights: how often each patient was drawn, a whole number. A case
weight says how many people one copy stands for, and can be any positive number. Most formulas
need only their product, but tied events and leaving one patient out need them apart.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import pdtr

from predimp_core.arrays import Array, chunks
from predimp_core.groups import cluster_sums

VERY_MANY = 50_000


@dataclass(frozen=True, eq=False)
class Sampling:
    """Each array has a value for every patient; None stands for a plain cohort's.

    Attributes
    ----------
    clusters
        Codes from 0 of the rows that are drawn as one. A cluster lies within one stratum.
    strata
        Codes from 0 of the groups whose number of clusters the study's design fixed.
    """

    case_weight: Array | None = None
    clusters: Array | None = None
    strata: Array | None = None

    @property
    def is_plain(self) -> bool:
        """Whether the rows are independent, and weigh the same."""
        return self.case_weight is None and self.clusters is None

    def units(self, rows: int) -> int:
        """How many are drawn independently."""
        return rows if self.clusters is None else int(self.clusters.max()) + 1

    def fewest_units(self, member: Array) -> int:
        """How many of those the rarest of the classes (M, n) has."""
        if self.clusters is None:
            return int(member.sum(axis=1).min())
        return min(len(np.unique(self.clusters[rows])) for rows in member)

    def weigh(self, frequencies: Array) -> Array:
        """Copies (..., n) times case weights, in the precision of the frequencies."""
        if self.case_weight is None:
            return frequencies
        return frequencies * self.case_weight.astype(frequencies.dtype)

    def draw(self, rng: np.random.Generator, resamples: int, patients: int) -> Array:
        """Bootstrap frequencies (resamples, n), in single precision."""
        if self.strata is None:
            count = self.units(patients)
            frequencies = (_poisson if count >= VERY_MANY else _multinomial)(rng, resamples, count)
            return frequencies if self.clusters is None else frequencies.take(self.clusters, axis=1)
        unit, first_row = self._units(patients)
        stratum = self.strata[first_row]
        frequencies = np.empty((resamples, len(first_row)), np.float32)
        for units in np.split(np.argsort(stratum), np.cumsum(np.bincount(stratum))[:-1]):
            frequencies[:, units] = _multinomial(rng, resamples, len(units))
        return frequencies.take(unit, axis=1)

    def folds(self, rng: np.random.Generator, count: int, classes: Array) -> Array:
        """Each patient's fold. Clusters stay whole, and `classes` are spread evenly."""
        unit, first_row = self._units(len(classes))
        highest = np.zeros(len(first_row), classes.dtype)
        np.maximum.at(highest, unit, classes)
        dealt = np.lexsort((rng.random(len(first_row)), highest))
        return (np.argsort(dealt) % count)[unit]

    def _units(self, patients: int) -> tuple[Array, Array]:
        """What each row is drawn as part of, and the first row of each such unit."""
        if self.clusters is None:
            return np.arange(patients), np.arange(patients)
        return self.clusters, np.unique(self.clusters, return_index=True)[1]


def design_effect(observed: Array, clusters: Array | None) -> float:
    """How many rows tell as much of the classes' shares as an independent one; at least 1."""
    return max(variance_ratio(centred_classes(observed), clusters), 1)


def centred_classes(observed: Array) -> Array:
    """Whether each row is in each class, less the class's share: (M, n)."""
    member = observed == np.unique(observed)[:, None]
    return member - member.mean(axis=1, keepdims=True)


def variance_ratio(values: Array, clusters: Array | None) -> float:
    """The sum of squares of the clusters' totals, over that of the values (..., n) themselves."""
    return float((cluster_sums(values, clusters) ** 2).sum() / (values**2).sum())


def _multinomial(rng: np.random.Generator, resamples: int, units: int) -> Array:
    frequencies = np.empty((resamples, units), np.float32)
    for rows in chunks(resamples, 2**16 // units):
        part = frequencies[rows]
        drawn = rng.integers(units, size=part.shape)
        drawn += np.arange(0, part.size, units)[:, None]
        part.ravel()[:] = np.bincount(drawn.ravel(), minlength=part.size)
    return frequencies


def _poisson(rng: np.random.Generator, resamples: int, units: int) -> Array:
    """Among very many, the frequencies are as good as independent, and far quicker to draw."""
    frequencies = np.empty((resamples, units), np.float32)
    for row in frequencies:
        uniform = rng.bit_generator.random_raw(-(-units // 4)).view(np.uint16)[:units]
        _poisson_quantiles().take(uniform, out=row, mode="wrap")
    return frequencies


@cache
def _poisson_quantiles() -> Array:
    levels = (np.arange(2**16) + 0.5) / 2**16
    return np.searchsorted(pdtr(np.arange(12), 1), levels).astype(np.float32)
