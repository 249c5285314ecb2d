"""Predictions in the forms that curves are drawn from."""

from math import ceil, prod

import numpy as np
from scipy.sparse import coo_array

from predimp_core.arrays import Array
from predimp_core.indices.prediction import Prediction, RiskPrediction
from predimp_core.indices.weighted_sample import WeightedSample
from predimp_core.memo import remembered

_RUN = 4096


def by_class(prediction: Prediction) -> dict[int, RiskPrediction]:
    """Each class against all the others; with two classes, the event alone.

    An ordered class, from the second on, is joined by those above it.
    """
    if cuts := prediction.cuts():
        return dict(enumerate(cuts, 1))
    if isinstance(prediction, RiskPrediction):
        return {1: prediction}
    sample = prediction.sample
    return {
        own: RiskPrediction(sample.with_events(sample.member[own]), log_odds)
        for own, log_odds in prediction.against_rest().items()
    }


def scored_patients(prediction: RiskPrediction) -> RiskPrediction:
    """One prediction with no leading axes, less the patients who have no weight."""
    weight = prediction.sample.weight.ravel()
    kept = weight > 0
    sample = WeightedSample.of_events(prediction.sample.event.ravel()[kept], weight[kept])
    return RiskPrediction(sample, prediction.log_odds.ravel()[kept])


def tally(sample: WeightedSample, category: Array, size: int, *values: Array) -> list[Array]:
    """The weight (..., 2, size) in each class and category, then the weighted sum of each value.

    `category` (..., n) runs from 0 to below `size`, and is rounded down.
    """
    first_cell, runs = _first_cells(sample, size)
    cell = category.astype(np.int32)
    rows, each_row = cell.shape[:-1], runs * 2 * size
    cell += first_cell
    cell += each_row * np.arange(prod(rows), dtype=np.int32).reshape(*rows, 1)
    # Unlike `bincount`, a sparse product lets other threads work.
    layout = cell.ravel(), np.arange(cell.size, dtype=np.int32)
    matrices = [
        coo_array((each.ravel(), layout), (prod(rows) * each_row, cell.size), sample.dtype)
        for each in (np.ones(cell.shape, sample.dtype), *values)
    ]

    def sums(scored: WeightedSample) -> Array:
        shape = np.broadcast_shapes(cell.shape, scored.weight.shape)
        weight = np.broadcast_to(scored.weight, shape).reshape(-1, cell.size).T
        by_run = [(matrix @ weight).T.reshape(*shape[:-1], runs, 2, size) for matrix in matrices]
        return np.stack([each.sum(axis=-3, dtype=float) for each in by_run], axis=-1)

    return list(np.moveaxis(sample.each(sums), -1, 0))


@remembered
def _first_cells(sample: WeightedSample, size: int) -> tuple[Array, int]:
    """In single precision, runs of patients are summed apart, which loses less to rounding."""
    patients = sample.event.shape[-1]
    run = _RUN if sample.dtype == np.float32 else patients
    starts = 2 * size * np.arange(ceil(patients / run), dtype=np.int32)
    return starts.repeat(run)[:patients] + np.int32(size) * sample.event, len(starts)
