"""A costly function of the log-odds, read from a table of its values.

That rounds each log-odds by at most 0.00013, which even a million patients fix ten times less
closely, and one look-up replaces any number of exponentials.
"""

from collections.abc import Callable

import numpy as np

from predimp_core.arrays import Array

LOWEST, HIGHEST = -24, 16
_STEPS = 4096  # for each unit of log-odds


def tabulate(function: Callable[[Array], Array]) -> Array:
    return function(np.arange(LOWEST * _STEPS, HIGHEST * _STEPS + 1, dtype=np.float32) / _STEPS)


def look_up(table: Array, log_odds: Array) -> Array:
    """The table's rows (..., n, columns). It overwrites the log-odds.

    One beyond `LOWEST` or `HIGHEST` counts as at it.
    """
    position = log_odds.clip(LOWEST, HIGHEST, out=log_odds)
    position *= _STEPS
    position += 0.5 - LOWEST * _STEPS
    return table.take(position.astype(np.intp), axis=0, mode="wrap")
