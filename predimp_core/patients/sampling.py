"""How the patients were sampled: what each row weighs, and which rows are drawn together.

A resample is a row of `copies`: how often each patient was drawn, always a whole number. A case
weight says how many people one copy stands for, and can be any positive number. Most formulas
need only their product, but tied events and leaving one patient out need them apart.
"""

from dataclasses import dataclass

import numpy as np

from predimp_core.arrays import Array, chunks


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

    def weigh(self, copies: Array) -> Array:
        """Copies (..., n) times case weights, in the precision of the copies."""
        if self.case_weight is None:
            return copies
        return copies * self.case_weight.astype(copies.dtype)

    def draw(self, rng: np.random.Generator, resamples: int, patients: int) -> Array:
        """Bootstrap copies (resamples, n), in single precision."""
        if self.clusters is None and self.strata is None:
            return _multinomial(rng, resamples, patients)
        unit, first_row = self._units(patients)
        stratum = np.zeros(len(first_row), int) if self.strata is None else self.strata[first_row]
        copies = np.empty((resamples, len(first_row)), np.float32)
        for units in np.split(np.argsort(stratum), np.cumsum(np.bincount(stratum))[:-1]):
            copies[:, units] = _multinomial(rng, resamples, len(units))
        return copies.take(unit, axis=1)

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


def cluster_totals(values: Array, clusters: Array | None) -> Array:
    """For each row, the sum of the values (batch, n) over its cluster."""
    if clusters is None:
        return values
    return np.array([np.bincount(clusters, row) for row in values], values.dtype)[:, clusters]


def design_effect(observed: Array, clusters: Array | None) -> float:
    """How many rows tell as much of the mean outcome as one independent row would; at least 1."""
    if clusters is None:
        return 1
    centred = observed - observed.mean()
    totals = np.bincount(clusters, centred)
    return max(float(totals @ totals / (centred @ centred)), 1)


def _multinomial(rng: np.random.Generator, resamples: int, units: int) -> Array:
    copies = np.empty((resamples, units), np.float32)
    for rows in chunks(resamples, 2**16 // units):
        part = copies[rows]
        drawn = rng.integers(units, size=part.shape)
        drawn += np.arange(0, part.size, units)[:, None]
        part.ravel()[:] = np.bincount(drawn.ravel(), minlength=part.size)
    return copies
