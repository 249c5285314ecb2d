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


def entries(log_odds: Array) -> Array:
    """Where they lie in any table. None may be below `LOWEST`; above `HIGHEST` counts as at it."""
    position = np.minimum(log_odds, HIGHEST, dtype=np.float32)
    position *= _STEPS
    position += 0.5 - LOWEST * _STEPS
    return position.astype(np.intp)
