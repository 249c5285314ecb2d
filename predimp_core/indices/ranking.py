"""Sort each row of scores once, and count the weight that lies below each patient."""

import numpy as np

from predimp_core.arrays import Array

_FEW_SCORES = 20


class Ranking:
    """Each row of scores (..., n) sorted once, to be used with any number of weightings.

    Positions run through all rows laid end to end. Scores that only rounding tells apart are tied.
    """

    def __init__(self, score: Array, resolution: float) -> None:
        self.patients = score.shape[-1]
        rows = score.reshape(-1, self.patients)
        self.row_start = np.arange(0, rows.size, self.patients)
        ranked, order = _sorted(rows)
        # Ties spread from neighbour to neighbour, so many close scores need a finer resolution.
        with np.errstate(invalid="ignore", over="ignore"):
            gap = np.diff(ranked)
        distinct = np.array([[np.count_nonzero(row)] for row in gap > 0])
        tolerance = (resolution / np.maximum(distinct / _FEW_SCORES, 1)).astype(ranked.dtype)
        opens_tie = np.ones(rows.size + 1, bool)
        np.greater(gap, tolerance, out=opens_tie[:-1].reshape(rows.shape)[:, 1:])
        self.order, self.tie_start = order.ravel(), np.flatnonzero(opens_tie)
        self.tie_number = np.cumsum(opens_tie[:-1], dtype=np.int32)

    def wins(self, chosen: Array, weight: Array, rivals: Array) -> Array:
        """For each row, the weight of the pairs in which a chosen patient outscores a rival.

        `chosen` has the scores' shape; `weight` and `rivals` may have further leading axes.
        """
        shape = np.broadcast_shapes(chosen.shape, weight.shape)
        patients, below = self.weight_below(chosen.ravel(), np.broadcast_to(rivals, shape))
        below *= np.broadcast_to(weight, shape).reshape(-1, chosen.size).take(patients, axis=1)
        first_of_row = np.searchsorted(patients, self.row_start)
        return np.add.reduceat(below, first_of_row, axis=1).reshape(shape[:-1])

    def weight_below(self, chosen: Array, weight: Array) -> tuple[Array, Array]:
        """For the chosen patients, the weight of those who score lower, ties counting a half.

        `chosen` has the scores' shape, and `weight` may have further leading axes. Returns the
        chosen patients' flat positions, row by row, and an array (weightings, chosen).
        """
        flat = weight.reshape(-1, self.order.size)
        # A cumulative sum is ten times as fast in whole numbers, here of 2^-60 of the total.
        scale = 2.0 ** (60 - np.frexp(float(flat.max()) * self.order.size)[1].item())
        ranks = np.flatnonzero(chosen.take(self.order))
        tie = self.tie_number.take(ranks).astype(np.intp)
        lower, upper = self.tie_start.take(tie - 1), self.tie_start.take(tie)
        per_row = np.diff(np.searchsorted(ranks, self.row_start), append=len(ranks))
        running, below = np.zeros(self.order.size + 1, np.int64), np.empty((len(flat), len(ranks)))
        for weights, found in zip(flat, below, strict=True):
            np.multiply(weights.take(self.order), scale, out=running[1:], casting="unsafe")
            np.cumsum(running, out=running)
            twice = running.take(lower) + running.take(upper)
            twice -= (2 * running[self.row_start]).repeat(per_row)
            np.multiply(twice, 0.5 / scale, out=found)
        return self.order.take(ranks), below


def _sorted(rows: Array) -> tuple[Array, Array]:
    """Each row's values in order, and their positions in all rows laid end to end."""
    if rows.dtype != np.float32:
        order = np.argsort(rows)
        order += np.arange(0, rows.size, rows.shape[-1])[:, None]
        return rows.take(order), order
    # Sorting values is four times as fast as argsort, and a single-precision number leaves 29 bits
    # of a double free to carry its position.
    packed = rows.clip(-1e38, 1e38).astype(float, order="C")
    bits = packed.view(np.int64)
    bits |= np.arange(rows.size).reshape(rows.shape)
    packed.sort()
    ranked = packed.astype(np.float32)  # which rounds a position below 2^28 away
    bits &= 2**29 - 1
    return ranked, bits
