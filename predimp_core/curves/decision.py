"""Net benefit over a range of thresholds (Vickers and Elkin, 2006)."""

from collections.abc import Iterable

import numpy as np

from predimp_core.arrays import Array
from predimp_core.curves.predictions import tally
from predimp_core.indices.net_benefit import benefit_of_treating
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.weighted_sample import WeightedSample

_POINTS = 50


def risk_ceiling(predictions: Iterable[RiskPrediction], share: float = 1.0) -> float:
    """A round risk that this share of the patients stays below under every prediction."""
    highest = max(float(np.quantile(prediction.risk(), share)) for prediction in predictions)
    return next((top for top in (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75) if highest < top), 1.0)


def default_thresholds(predictions: Iterable[RiskPrediction]) -> Array:
    """Even steps over the risks that patients have. Past 80%, one patient can swing the curve."""
    top = min(risk_ceiling(predictions, 0.99), 0.8)
    step = 0.01 if top >= 0.5 else top / _POINTS
    return np.round(np.arange(1, round(top / step) + 1) * step, 10)


def decision_curve(prediction: RiskPrediction, thresholds: Array) -> Array:
    """The net benefit (..., thresholds) at increasing thresholds."""
    sample = prediction.sample
    reached = _reached(prediction, thresholds)
    (between,) = tally(sample, reached, len(thresholds) + 1)
    treated = between[..., :0:-1].cumsum(axis=-1)[..., ::-1].mT
    return benefit_of_treating(treated / sample.class_total.sum(-1)[..., None, None], thresholds)


def _reached(prediction: RiskPrediction, thresholds: Array) -> Array:
    """How many of the thresholds each risk reaches, at a cost that their number leaves alone.

    A grid of cells, each too narrow for two thresholds, says which one is left to compare with.
    """
    edges, log_odds = prediction.edge(thresholds), prediction.log_odds
    width = np.diff(edges).min(initial=1) / 2
    cells = int((edges[-1] - edges[0]) / width) + 2
    # Half a cell of slack allows for rounding.
    passed = np.searchsorted(edges, edges[0] + width * (np.arange(cells) - 0.5))
    passed = np.minimum(passed, len(edges) - 1).astype(np.int16)
    place = log_odds - edges[0]
    place /= width
    cell = place.clip(0, cells - 1, out=place).astype(np.intp)
    return passed.take(cell, mode="wrap") + (log_odds >= edges[passed].take(cell, mode="wrap"))


def treat_all(sample: WeightedSample, thresholds: Array) -> Array:
    return benefit_of_treating(sample.share[..., None, :], thresholds)
