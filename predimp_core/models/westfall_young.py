"""A p-value that allows for a search, from the joint null distribution of all its score tests.

It is Westfall and Young's (1993) adjustment, with the scores taken as jointly normal. Plain
simulation could not resolve a small p. So each draw is made to reach it for one option, picked at
random, and is weighted by one over the number of options that then do (Naiman and Priebe, 2001).
"""

from collections.abc import Callable

import numpy as np
from scipy.special import chdtri

from predimp_core.arrays import Array, chunks
from predimp_core.stopping import checkpoint

_DRAWS = 4000
_CELLS = 2**21
_TINY = 1e-100


def adjusted_p(
    p: float,
    directions: Array,
    spans: Array,
    slopes: int,
    best: Callable[[Array], Array],
    seed: int,
) -> float:
    """The chance that the `best` option has a p of its own as small as this.

    Parameters
    ----------
    directions : ndarray, shape (terms, d)
        A term's standardised score is its row times d independent normal values. The rows of one
        option are orthonormal.
    spans : ndarray, shape (options, 2)
        Each option's first term, and the one after its last.
    slopes
        How many independent scores each term has.
    best
        From chi-squares (draws, options) to each draw's option.
    """
    if p < _TINY:
        return len(spans) * p
    rng, widths = np.random.default_rng([seed, 2]), spans[:, 1] - spans[:, 0]
    critical, total = chdtri(slopes * widths, p), 0.0
    directions = directions.astype(np.float32)
    for part in chunks(_DRAWS, _CELLS // (slopes * max(directions.shape) * widths.max())):
        checkpoint()
        draw = np.arange(part.stop - part.start)
        noise = rng.standard_normal((len(draw), slopes, directions.shape[1]), np.float32)
        forced = rng.integers(len(spans), size=len(draw))
        for width in np.unique(widths[forced]):
            rows = np.flatnonzero(widths[forced] == width)
            own = directions[spans[forced[rows], :1] + np.arange(width)]
            scores = noise[rows] @ own.mT
            wanted = chdtri(slopes * width, p * (1 - rng.random(len(rows))))
            stretch = np.sqrt(wanted / np.square(scores).sum(axis=(1, 2))) - 1
            noise[rows] += stretch[:, None, None] * scores @ own
        chisq = span_totals(np.square(np.tensordot(noise, directions.T, 1)).sum(axis=1), spans)
        reached = chisq >= critical
        reached[draw, forced] = True
        total += (reached[draw, best(chisq)] / reached.sum(axis=1)).sum()
    return float(np.clip(len(spans) * p * total / _DRAWS, p, 1))


def span_totals(values: Array, spans: Array) -> Array:
    """The sums (batch, options) of the values (batch, terms) within each span."""
    if len(spans) == values.shape[1] and (np.diff(spans) == 1).all():
        return values
    running = np.pad(values.cumsum(axis=1, dtype=float), ((0, 0), (1, 0)))
    return running.take(spans[:, 1], axis=1) - running.take(spans[:, 0], axis=1)
