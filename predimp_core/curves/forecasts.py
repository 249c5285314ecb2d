"""Forecasts in the forms that curves are drawn from."""

import numpy as np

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


def tally(event: Array, category: Array, size: int, *weights: Array) -> list[Array]:
    """Each weight (..., n) summed by class and by category (..., n): (..., 2, size).

    The weights may have further leading axes.
    """
    shape = np.broadcast_shapes(category.shape, event.shape)
    cells = 2 * size * int(np.prod(shape[:-1]))
    cell = category + np.arange(0, cells, 2 * size).reshape(*shape[:-1], 1)
    cell += size * event

    def summed(weight: Array) -> Array:
        whole = np.broadcast_shapes(shape, weight.shape)
        rows = np.broadcast_to(weight, whole).reshape(-1, cell.size)
        totals = np.array([np.bincount(cell.ravel(), row, cells) for row in rows])
        return totals.reshape(*whole[:-1], 2, size)

    return [summed(weight) for weight in weights]
