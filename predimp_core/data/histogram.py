"""A column's distribution in a few bars."""

import numpy as np

from predimp_core.data.column import Column
from predimp_core.errors import Histogram
from predimp_core.text.phrases import number_text

BARS = 12


def histogram(column: Column, bars: int = BARS, log: bool = False) -> Histogram:
    """Its first levels, its few values, or bins of equal width. `log` needs positive values."""
    present = column.values[~column.missing]
    distinct, counts = np.unique(present, return_counts=True)
    if column.levels or len(distinct) <= bars:
        labels = column.levels or tuple(map(number_text, distinct))
        return Histogram(column.name, tuple(counts[:bars].tolist()), labels[:bars])
    shares = np.linspace(0, 1, bars + 1)
    low, high = distinct[0], distinct[-1]
    edges = np.geomspace(low, high, bars + 1) if log else low * (1 - shares) + high * shares
    counts = np.bincount(np.searchsorted(edges[1:-1], present, side="right"), minlength=bars)
    labels = tuple(f"{edges[i]:.4g} to {edges[i + 1]:.4g}" for i in range(bars))
    title = f"{column.name}, from {low:.7g} to {high:.7g}{', on a log scale' if log else ''}"
    return Histogram(title, tuple(counts.tolist()), labels)
