"""Sums over groups of patients, for a batch."""

import numpy as np
from scipy.sparse import csr_array

from predimp_core.arrays import Array
from predimp_core.memo import Memo, remembered


class Groups:
    """`code` gives each patient's group, from 0. Values have the patients on their last axis."""

    def __init__(self, code: Array) -> None:
        self.code, self._order = code, np.argsort(code, kind="stable")
        self.sizes, self.memo = np.bincount(code), Memo()
        self._bounds = np.append(0, self.sizes.cumsum())
        self.first = self._order[self._bounds[:-1]]

    def __len__(self) -> int:
        return len(self.sizes)

    def sum(self, values: Array) -> Array:
        """(n,) -> (groups,), or (batch, n) -> (batch, groups)."""
        summing = self._summing(np.result_type(values, np.float32))
        return np.ascontiguousarray((summing @ values.T).T)

    def mean(self, values: Array) -> Array:
        return self.sum(values) / self.sizes

    def weighted_sums(self, values: Array, columns: Array) -> Array:
        """Of the values (batch, n) times each of the columns (k, n): (batch, k, groups)."""
        sums = np.ascontiguousarray((self._matrix(columns) @ values.T).T)
        return sums.reshape(len(values), len(columns), len(self))

    def max(self, values: Array) -> Array:
        return np.maximum.reduceat(values.take(self._order, axis=-1), self._bounds[:-1], axis=-1)

    def spread(self, values: Array) -> Array:
        """Each patient's group's value."""
        return values.take(self.code, axis=-1, mode="wrap")  # the quickest; no code wraps

    @remembered
    def _summing(self, dtype: np.dtype) -> csr_array:
        return self._matrix(np.ones((1, len(self.code)), dtype))

    def _matrix(self, columns: Array) -> csr_array:
        count, patients = columns.shape
        starts = (self._bounds[:-1] + patients * np.arange(count)[:, None]).ravel()
        entries = columns[:, self._order].ravel(), np.tile(self._order, count)
        return csr_array((*entries, np.append(starts, columns.size)), (len(starts), patients))


def cluster_sums(values: Array, clusters: Array | None) -> Array:
    """Each cluster's sum of the values (..., n). With no codes, each row is a cluster."""
    return values if clusters is None else Groups(clusters).sum(values)


def cluster_totals(values: Array, clusters: Array | None) -> Array:
    """The same, for each row."""
    return values if clusters is None else cluster_sums(values, clusters).take(clusters, axis=-1)
