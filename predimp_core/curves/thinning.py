"""Fewer points that look the same."""

import numpy as np

from predimp_core.arrays import Array

_PATH_STEPS = 1000
CELLS_ACROSS = 100
_UNTHINNED = 3000


def path_points(travelled: Array) -> Array:
    """Which points of a monotone path to keep, given the distance along it at each.

    No point that is dropped lies further than a thousandth of the path from one that is kept.
    """
    if len(travelled) <= 2 * _PATH_STEPS:
        return np.arange(len(travelled))
    stretch = (travelled * (_PATH_STEPS / travelled[-1])).astype(int)
    last = np.flatnonzero(np.diff(stretch))
    return np.unique(np.r_[0, last, last + 1, len(travelled) - 1])


def cloud_points(x: Array, y: Array, top: float) -> tuple[Array, Array]:
    """One point from each occupied cell of a fine grid up to `top`, and how many it stands for."""
    if len(x) <= _UNTHINNED:
        return np.arange(len(x)), np.ones(len(x), int)
    column, row = (np.minimum(v * (CELLS_ACROSS / top), CELLS_ACROSS).astype(int) for v in (x, y))
    cell = column * (CELLS_ACROSS + 1) + row
    counts = np.bincount(cell)
    chosen = np.zeros(len(counts), int)
    chosen[cell] = np.arange(len(cell))
    return chosen[counts > 0], counts[counts > 0]
