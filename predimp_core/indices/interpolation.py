"""Weighted sums of a costly function of the log-odds, read from a table of its values.

The table's step is so fine that a straight line between entries errs about as much as single
precision does, and one look-up replaces any number of exponentials.
"""

from collections.abc import Callable

import numpy as np

from predimp_core.arrays import Array, weighted_sum

LOWEST, HIGHEST = -24, 16
_STEPS = 1024  # for each unit of log-odds


def tabulate(function: Callable[[Array], Array]) -> Array:
    """Each entry holds a value and the rise to the next, so that one look-up fetches both."""
    values = function(np.arange(LOWEST * _STEPS, HIGHEST * _STEPS + 2) / _STEPS)
    return (values[:-1] + 1j * np.diff(values)).astype(np.complex64)


class Interpolation:
    """Where weighted log-odds (..., n) lie in any table. None may be below `LOWEST`.

    Those above `HIGHEST` are taken to be at it.
    """

    def __init__(self, log_odds: Array, weight: Array) -> None:
        position = np.minimum(log_odds, HIGHEST, dtype=np.float32)
        position *= _STEPS
        below = np.floor(position)
        position -= below
        below -= LOWEST * _STEPS
        self._entry = below.astype(np.intp)
        pairs = np.empty((*position.shape, 2), np.float32)
        pairs[..., 0] = weight
        np.multiply(weight, position, out=pairs[..., 1])
        self._weights = pairs.reshape(*position.shape[:-1], -1)

    def total(self, table: Array) -> Array:
        return weighted_sum(table.take(self._entry, mode="wrap").view(np.float32), self._weights)
