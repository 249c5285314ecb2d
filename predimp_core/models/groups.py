"""Sums over groups of patients, for a batch."""

import numpy as np
from scipy.sparse import csr_array

from predimp_core.arrays import Array


class Groups:
    """`code` gives each patient's group, from 0. Values have the patients on their last axis."""

    def __init__(self, code: Array) -> None:
        self.code, self._order = code, np.argsort(code, kind="stable")
        self.sizes = np.bincount(code)
        self._bounds = np.append(0, self.sizes.cumsum())
        self.first = self._order[self._bounds[:-1]]

    def __len__(self) -> int:
        return len(self.sizes)

    def sum(self, values: Array) -> Array:
        """(batch, n) -> (batch, groups)."""
        return self.weighted_sums(values, np.ones((1, len(self.code)), values.dtype))[:, 0]

    def weighted_sums(self, values: Array, columns: Array) -> Array:
        """Of the values (batch, n) times each of the columns (k, n): (batch, k, groups)."""
        count, patients = columns.shape
        starts = (self._bounds[:-1] + patients * np.arange(count)[:, None]).ravel()
        entries = columns[:, self._order].ravel(), np.tile(self._order, count)
        matrix = csr_array((*entries, np.append(starts, columns.size)), (len(starts), patients))
        return np.ascontiguousarray((matrix @ values.T).T).reshape(len(values), count, len(self))

    def max(self, values: Array) -> Array:
        return np.maximum.reduceat(values.take(self._order, axis=-1), self._bounds[:-1], axis=-1)

    def spread(self, values: Array) -> Array:
        """Each patient's group's value."""
        return values.take(self.code, axis=-1)
