"""Running sums along the patients of a batch, and reading them off by position."""

from functools import cache

import numpy as np

from predimp_core.arrays import Array

_RUN = 16


def padded_length(length: int) -> int:
    return (length // _RUN + 1) * _RUN


def take_flat(values: Array, positions: Array) -> Array:
    """From values (..., batch, length), by `positions` (batch or 1, m) in the flattened batch."""
    flat = values.reshape(-1, len(positions) * values.shape[-1])
    return flat.take(positions, axis=1, mode="clip").reshape(*values.shape[:-1], -1)


def running_sums(values: Array, start: Array | float = 0) -> Array:
    """`start` plus the first 0, 1, 2, ... values of each row, and some padding.

    Short runs are summed by a matrix product, which is twice as fast as `cumsum`.
    """
    length, within = values.shape[-1], _within_run(values.dtype)
    padded = np.empty((*values.shape[:-1], padded_length(length)), values.dtype)
    padded[..., 0], padded[..., 1 : length + 1], padded[..., length + 1 :] = start, values, 0
    runs = padded.reshape(-1, _RUN)
    totals = (runs @ within[0]).reshape(*values.shape[:-1], -1)
    padded[..., _RUN::_RUN] += np.cumsum(totals[..., :-1], axis=-1, dtype=float)
    return (runs @ within).reshape(padded.shape)


@cache
def _within_run(dtype: np.dtype) -> Array:
    return np.triu(np.ones((_RUN, _RUN), dtype))
