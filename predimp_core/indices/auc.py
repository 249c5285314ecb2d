"""The area under the ROC curve, and DeLong's test of a difference in it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from predimp_core.arrays import Array
from predimp_core.indices.cohort import EVENTS, NONEVENTS
from predimp_core.indices.forecast import Forecast, RiskForecast
from predimp_core.indices.index import Index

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
        order += self.row_start[:, None]
        # Ties spread from neighbour to neighbour, so many close scores need a finer resolution.
        distinct = np.count_nonzero(ranked[:, 1:] > ranked[:, :-1], axis=1, keepdims=True)
        tolerance = (resolution / np.maximum(distinct / _FEW_SCORES, 1)).astype(ranked.dtype)
        opens_tie = np.ones(rows.size + 1, bool)
        np.greater(
            ranked[:, 1:],
            ranked[:, :-1] + tolerance,
            out=opens_tie[:-1].reshape(rows.shape)[:, 1:],
        )
        self.order, self.tie_start = order.ravel(), np.flatnonzero(opens_tie)
        self.tie_number = np.cumsum(opens_tie[:-1], dtype=np.int32)

    def weight_below(self, chosen: Array, weight: Array) -> tuple[Array, Array]:
        """For the chosen patients, the weight of those who score lower, ties counting a half.

        `chosen` has the scores' shape, and `weight` may have further leading axes. Returns the
        chosen patients' flat positions, row by row, and an array (weightings, chosen).
        """
        flat = weight.reshape(-1, self.order.size)
        # A cumulative sum is ten times as fast in whole numbers, here of 2^-60 of the total.
        scale = 2.0 ** (60 - np.frexp(float(flat.max()) * self.order.size)[1].item())
        running = np.zeros((len(flat), self.order.size + 1), np.int64)
        np.multiply(flat.take(self.order, axis=1), scale, out=running[:, 1:], casting="unsafe")
        np.cumsum(running, axis=1, out=running)
        ranks = np.flatnonzero(chosen.take(self.order))
        tie = self.tie_number.take(ranks)
        lower, upper = self.tie_start.take(tie - 1), self.tie_start.take(tie)
        twice = running.take(lower, axis=1) + running.take(upper, axis=1)
        per_row = np.diff(np.searchsorted(ranks, self.row_start), append=len(ranks))
        twice -= (2 * running[:, self.row_start]).repeat(per_row, axis=1)
        return self.order.take(ranks), twice * (0.5 / scale)


def _sorted(rows: Array) -> tuple[Array, Array]:
    """Each row's values in order, and their positions."""
    if rows.dtype != np.float32:
        order = np.argsort(rows)
        return np.take_along_axis(rows, order, axis=-1), order
    # Sorting values is four times as fast as argsort, and a single-precision number leaves 29 bits
    # of a double free to carry its position.
    packed = rows.clip(-1e38, 1e38).astype(float, order="C")
    bits = packed.view(np.int64)
    bits |= np.arange(rows.shape[-1])
    packed.sort()
    order = bits & (2**29 - 1)
    bits ^= order
    return packed.astype(np.float32), order


def auc(forecast: Forecast) -> Array:
    """The chance that an event outranks a non-event. Ties count a half, and it is never flipped.

    With M classes it is the mean over ordered pairs of classes (Hand and Till, 2001).
    """
    cohort, areas = forecast.cohort, []
    for own, score in forecast.against_rest().items():
        ranking = Ranking(score, forecast.resolution)
        chosen = np.broadcast_to(cohort.member[..., own, :], score.shape).ravel()
        shape = np.broadcast_shapes(score.shape, cohort.weight.shape)
        weight = np.broadcast_to(cohort.weight, shape).reshape(-1, score.size)
        for other in set(range(cohort.classes)) - {own}:
            rivals = np.broadcast_to(cohort.class_weight[..., other, :], shape)
            patients, below = ranking.weight_below(chosen, rivals)
            below *= weight.take(patients, axis=1)
            first_of_row = np.searchsorted(
                patients // ranking.patients, np.arange(score.size // shape[-1])
            )
            wins = np.add.reduceat(below, first_of_row, axis=1).reshape(shape[:-1])
            areas.append(wins / (cohort.class_total[..., own] * cohort.class_total[..., other]))
    return np.mean(areas, axis=0)


@dataclass(frozen=True)
class DeLongTest:
    """Standard errors of each AUC and of their difference, and its two-sided p-value."""

    se_old: float
    se_new: float
    se_delta: float
    p: float


def delong_test(old: RiskForecast, new: RiskForecast) -> DeLongTest:
    """DeLong et al. (1988), for one unweighted cohort and risks that were not fitted to it."""
    member = old.cohort.member
    placements = np.empty((2, member.shape[-1]))
    for placed, forecast in zip(placements, (old, new), strict=True):
        ranking = Ranking(forecast.log_odds, forecast.resolution)
        for own, other in ((EVENTS, NONEVENTS), (NONEVENTS, EVENTS)):
            patients, below = ranking.weight_below(member[own], member[other])
            placed[patients] = below[0] / member[other].sum()
    columns = np.vstack([placements, placements[1] - placements[0]])
    variance = sum(columns[:, rows].var(axis=1, ddof=1) / rows.sum() for rows in member)
    se_old, se_new, se_delta = np.sqrt(variance).tolist()
    delta = columns[2, member[EVENTS]].mean()
    p = float(2 * ndtr(-abs(delta) / se_delta)) if se_delta > 1e-12 else np.nan
    return DeLongTest(se_old, se_new, se_delta, p)


DELTA_AUC = Index(
    key="delta_auc",
    label="ΔAUC",
    meaning="The rise in the chance of ranking two patients with different outcomes correctly.",
    measure=auc,
    measure_label="AUC",
    measure_bounds=(0, 1),
    caveat="but blind to calibration",
)
