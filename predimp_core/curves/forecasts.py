"""Forecasts in the forms that curves are drawn from."""

from math import prod

import numpy as np
from scipy.sparse import csc_array

from predimp_core.arrays import Array
from predimp_core.indices.cohort import Cohort
from predimp_core.indices.forecast import Forecast, RiskForecast


def by_class(forecast: Forecast) -> dict[int, RiskForecast]:
    """Each class against all the others; with two classes, the event alone.

    An ordered class, from the second on, is joined by those above it.
    """
    if cuts := forecast.cuts():
        return dict(enumerate(cuts, 1))
    if isinstance(forecast, RiskForecast):
        return {1: forecast}
    cohort = forecast.cohort
    return {
        own: RiskForecast(cohort.with_events(cohort.member[own]), log_odds)
        for own, log_odds in forecast.against_rest().items()
    }


def scored_patients(forecast: RiskForecast) -> RiskForecast:
    """One forecast with no leading axes, less the patients who have no weight."""
    weight = forecast.cohort.weight.ravel()
    kept = weight > 0
    cohort = Cohort.of_events(forecast.cohort.event.ravel()[kept], weight[kept])
    return RiskForecast(cohort, forecast.log_odds.ravel()[kept])


def tally(cohort: Cohort, category: Array, size: int, *values: Array) -> list[Array]:
    """The weight (..., 2, size) in each class and category, then the weighted sum of each value.

    `category` (..., n) runs from 0 to below `size`, and is rounded down.
    """
    cell = category.astype(np.int32)
    rows, patients = cell.shape[:-1], np.arange(cell.size + 1, dtype=np.int32)
    cells = 2 * size * prod(rows)
    cell += np.arange(0, cells, 2 * size, dtype=np.int32).reshape(*rows, 1)
    cell += np.int32(size) * cohort.event
    # Unlike `bincount`, a sparse product lets other threads work.
    matrices = [
        csc_array((each.ravel(), cell.ravel(), patients), shape=(cells, cell.size), dtype=float)
        for each in (np.ones(cell.shape), *values)
    ]

    def sums(scored: Cohort) -> Array:
        shape = np.broadcast_shapes(cell.shape, scored.weight.shape)
        weight = np.broadcast_to(scored.weight, shape).astype(float, order="C")
        found = [(matrix @ weight.reshape(-1, cell.size).T).T for matrix in matrices]
        return np.stack([each.reshape(*shape[:-1], 2, size) for each in found], axis=-1)

    return list(np.moveaxis(cohort.each(sums), -1, 0))
