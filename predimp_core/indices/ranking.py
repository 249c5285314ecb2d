"""Sort each row of scores once, and count the weight that lies below each patient."""

import numpy as np

from predimp_core.arrays import Array

_FEW_SCORES = 20


class Ranking:
    """Each row of scores (..., n) in order.

    Positions run through all rows laid end to end. Scores that only rounding tells apart are tied.
    """

    def __init__(self, score: Array, resolution: float) -> None:
        self.shape = score.shape
        rows = score.reshape(-1, score.shape[-1])
        self.positions = np.arange(rows.size + 1)
        ranked, order = _sorted(rows, self.positions[:-1].reshape(rows.shape))
        with np.errstate(invalid="ignore", over="ignore"):
            gap = ranked[:, 1:] - ranked[:, :-1]
        # Ties spread from neighbour to neighbour, so many close scores need a finer resolution.
        distinct = np.bitwise_count(np.packbits(gap > 0, axis=1)).sum(axis=1, keepdims=True)
        tolerance = (resolution / np.maximum(distinct / _FEW_SCORES, 1)).astype(ranked.dtype)
        opens_tie = np.ones(rows.size + 1, bool)
        np.greater(gap, tolerance, out=opens_tie[:-1].reshape(rows.shape)[:, 1:])
        self.order, self.tie_start = order.ravel(), np.flatnonzero(opens_tie)
        self.tie_number = np.cumsum(opens_tie[:-1], dtype=np.int32)


class Standings:
    """Where the `chosen` (..., n) lie in a ranking, to be used with any number of weightings.

    A weighting broadcasts against the scores, and may have further leading axes.
    """

    def __init__(self, ranking: Ranking, chosen: Array) -> None:
        self.shape, self.order, self.positions = ranking.shape, ranking.order, ranking.positions
        in_order = np.broadcast_to(chosen, self.shape).take(self.order, mode="wrap")
        self.ranks = np.flatnonzero(in_order)
        tie = ranking.tie_number.take(self.ranks).astype(np.intp)
        self.lower, self.upper = ranking.tie_start.take(tie - 1), ranking.tie_start.take(tie)
        self.first_of_row = np.searchsorted(self.ranks, self.positions[: -1 : self.shape[-1]])
        self.per_row = np.diff(self.first_of_row, append=len(self.ranks))

    @property
    def patients(self) -> Array:
        """The chosen ones' flat positions, row by row from the lowest score."""
        return self.order.take(self.ranks)

    def weight_below(self, weight: Array) -> Array:
        """For each of `patients`, the weight that scores lower, ties counting a half."""
        running, unit = self._running_total(weight)
        before = running[:, : -1 : self.shape[-1]].repeat(self.per_row, axis=-1)
        return (self._twice_below(running) - 2 * before) * (unit / 2)

    def outscoring(self, weight: Array) -> Array:
        """For each row, the chance that a chosen patient outscores one of the others."""
        running = self._running_total(weight)[0]
        own = running.take(self.ranks + 1, axis=-1) - running.take(self.ranks, axis=-1)
        bounds = running[:, :: self.shape[-1]]
        chosen = self._row_sums(own)
        others = np.diff(bounds) - chosen
        twice = np.multiply(own, self._twice_below(running), dtype=float)
        mean_below = self._row_sums(twice) / (2 * chosen)
        # That counts the earlier rows, and half of the chosen themselves.
        chance = (mean_below - bounds[:, :-1] - chosen / 2) / others
        return chance.reshape(np.broadcast_shapes(weight.shape, self.shape)[:-1])

    def _row_sums(self, values: Array) -> Array:
        sums, filled = np.zeros((len(values), len(self.per_row)), values.dtype), self.per_row > 0
        sums[:, filled] = np.add.reduceat(values, self.first_of_row[filled], axis=-1)
        return sums

    def _twice_below(self, running: Array) -> Array:
        twice = running.take(self.lower, axis=-1)
        twice += running.take(self.upper, axis=-1)
        return twice

    def _running_total(self, weight: Array) -> tuple[Array, float]:
        """The weight (weightings, positions + 1) before each position, and the unit that it is in.

        A cumulative sum is many times as fast in whole numbers, here of 2^-60 of the total.
        """
        size, heaviest = self.order.size, float(weight.max())
        flat = np.broadcast_to(weight, np.broadcast_shapes(weight.shape, self.shape))
        if flat.size == size and weight.size == self.shape[-1] and weight.min() == heaviest:
            return self.positions[None], heaviest
        unit = 2.0 ** (np.frexp(heaviest * size)[1].item() - 60)
        ordered = flat.reshape(-1, size).take(self.order, axis=-1, mode="wrap")
        ordered *= 1 / unit
        running = np.empty((len(ordered), size + 1), np.int64)
        running[:, 0], running[:, 1:] = 0, ordered
        return np.cumsum(running, axis=-1, out=running), unit


def _sorted(rows: Array, positions: Array) -> tuple[Array, Array]:
    """Each row's values in order, and their positions in all rows laid end to end."""
    if rows.dtype != np.float32:
        order = np.argsort(rows)
        order += positions[:, :1]
        return rows.take(order), order
    # Sorting values is four times as fast as argsort, and a single-precision number leaves 29 bits
    # of a double free to carry its position.
    packed = rows.clip(-1e38, 1e38).astype(float, order="C")
    bits = packed.view(np.int64)
    bits |= positions
    packed.sort()
    ranked = packed.astype(np.float32)  # which rounds a position below 2^28 away
    bits &= 2**29 - 1
    return ranked, bits
