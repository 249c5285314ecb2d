"""Calibration: logistic regressions of the outcome on the predicted log-odds.

Weights are the cohort's, so with censoring these are inverse-probability-weighted fits.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy.special import expit, logit

from predimp_core.arrays import Array
from predimp_core.curves.predictions import scored_patients, tally
from predimp_core.design.splines import nonlinear_terms
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.weighted_sample import EVENTS, NONEVENTS, WeightedSample
from predimp_core.models.basis import Basis
from predimp_core.models.family import Penalised
from predimp_core.models.logistic import Logistic, intercept_shift
from predimp_core.models.solver import maximise

BINS = 80
FEWEST_RISKS = 5  # a curve through fewer would mostly run where there are no patients
_BINNED_REACH = 9.0  # log-odds beyond this share the outermost bins
_CERTAIN = 700.0  # stands in for infinite log-odds, which have no mean
_CONSTANT = 1e-5
_POINTS = 60
_RIDGE = 0.01  # keeps a smooth curve finite under separation, and is negligible otherwise
_TOLERANCE = 1e-9


def binned(prediction: RiskPrediction) -> tuple[Array, Array]:
    """The mean log-odds and the weight (..., 2, BINS) of each class in narrow bins.

    The means keep a logistic fit's sufficient statistics exact, so its error is of second order.
    """
    log_odds = prediction.log_odds
    ends = np.array([log_odds.min(axis=-1, keepdims=True), log_odds.max(axis=-1, keepdims=True)])
    low, high = ends.clip(-_BINNED_REACH, _BINNED_REACH)
    place = log_odds - low
    place *= (BINS - 0.01) / (high - low + _CONSTANT)
    if np.abs(ends).max() > _BINNED_REACH:
        place, log_odds = place.clip(0, BINS - 0.01), log_odds.clip(-_CERTAIN, _CERTAIN)
    weight, total = tally(prediction.sample, place, BINS, log_odds)
    return total / np.where(weight > 0, weight, 1), weight


def of_bins(log_odds: Array, weight: Array) -> RiskPrediction:
    """A batch of predictions with a weighted patient for each bin of (batch, 2, bins)."""
    event = np.repeat([NONEVENTS, EVENTS], weight.shape[-1])
    sample = WeightedSample.of_events(event, weight.reshape(len(weight), -1))
    return RiskPrediction(sample, log_odds.reshape(len(weight), -1))


def observed_over_expected(prediction: RiskPrediction) -> Array:
    with np.errstate(divide="ignore"):
        return prediction.sample.event_rate / prediction.sample.mean(prediction.risk())


def calibration_intercept(prediction: RiskPrediction) -> Array:
    """Of predictions (batch, n), with the slope held at 1. NaN with a risk of exactly 0 or 1."""
    log_odds, finite = _finite(prediction)
    shift = intercept_shift(log_odds, prediction.sample.event, prediction.sample.weight)
    return np.where(finite, shift, np.nan)


def calibration_slope(prediction: RiskPrediction) -> Array:
    """Of predictions (batch, n), by maximum likelihood with a free intercept.

    NaN with a risk of exactly 0 or 1, and where the risks are all equal or separate the classes.
    """
    sample = prediction.sample
    log_odds, defined = _finite(prediction)
    present = sample.class_weight() > 0
    highest = np.where(present, log_odds[:, None], -np.inf).max(axis=-1)
    lowest = np.where(present, log_odds[:, None], np.inf).min(axis=-1)
    defined &= (highest > lowest[:, ::-1] + _CONSTANT).all(axis=-1)
    slope = np.full(len(log_odds), np.nan)
    if defined.any():
        centred = log_odds - sample.mean(log_odds)[:, None]
        spread = np.sqrt(sample.mean(centred**2))[defined]
        standard = centred[defined] / spread[:, None]
        columns = np.stack([np.ones_like(standard), standard], axis=1)
        start = np.column_stack([logit(sample.event_rate[defined]), np.minimum(spread, 2)])
        fitted = _fit(columns, sample.event, sample.weight[defined], start)
        slope[defined] = fitted[:, 1] / spread
    return slope


@dataclass(frozen=True)
class Smoother:
    """A restricted cubic spline in the log-odds, fixed by one prediction for all its resamples.

    `predicted` are the risks at which the curve is read; none where there can be no curve.
    """

    predicted: Array
    knots: tuple[float, ...] = ()
    basis: Basis | None = None

    @classmethod
    def of(cls, prediction: RiskPrediction) -> Self:
        prediction = scored_patients(prediction)
        log_odds, rarer = prediction.log_odds, _rarer_count(prediction)
        rounded = np.round(log_odds / _CONSTANT) * _CONSTANT
        if not np.isfinite(log_odds).all() or len(np.unique(rounded)) < FEWEST_RISKS:
            return cls(np.empty(0))
        count = 3 if rarer < 100 else 4 if rarer < 500 else 5
        outer = 0.1 if count == 3 else 0.05
        levels, weight = np.linspace(outer, 1 - outer, count), prediction.sample.weight
        knots = np.unique(_quantiles(rounded, levels, weight, "nearest"))
        kept = tuple(knots.tolist()) if len(knots) >= 3 else ()
        low, high = np.quantile(log_odds, [0.005, 0.995])
        if high - low < _CONSTANT:
            low, high = log_odds.min(), log_odds.max()
        low, high = expit(np.clip([low, high], -30, 30))
        predicted = np.linspace(low, high, _POINTS)
        return cls(predicted, kept, Basis.orthonormal(_spline(log_odds, kept)))

    def observed(self, prediction: RiskPrediction) -> Array:
        """The smoothed share with the event (batch, points), for predictions (batch, n)."""
        log_odds, sample = _finite(prediction)[0], prediction.sample
        if self.basis is None:
            return np.empty((len(log_odds), 0))
        size = self.basis.size
        columns = self._columns(log_odds.ravel()).reshape(size, *log_odds.shape).swapaxes(0, 1)
        start = np.zeros((len(log_odds), size))
        start[:, 0], start[:, 1] = logit(sample.event_rate), min(1 / self.basis.rotation[1, 1], 2)
        ridge = _RIDGE * np.diag(np.arange(size) > 0)[None]
        fitted = _fit(np.ascontiguousarray(columns), sample.event, sample.weight, start, ridge)
        return expit(fitted @ self._columns(logit(self.predicted)))

    def _columns(self, log_odds: Array) -> Array:
        assert self.basis is not None
        return self.basis.for_patients(_spline(log_odds, self.knots)).columns


def calibration_curve(prediction: RiskPrediction) -> tuple[Array, Array]:
    """Predicted and smoothed observed risks of one prediction, as it is."""
    smoother, one = Smoother.of(prediction), scored_patients(prediction)
    batch = RiskPrediction(
        WeightedSample(one.sample.member, one.sample.weight[None]), one.log_odds[None]
    )
    return smoother.predicted, smoother.observed(batch)[0]


def risk_groups(risk: Array, count: int, weight: Array | None = None) -> Array:
    """Each patient's group, of about equal sizes from the lowest risk up. Ties stay together."""
    risk = risk.round(12)
    edges = _quantiles(risk, np.arange(1, count) / count, weight, "lower")
    distinct = np.unique(risk)
    edges = distinct if len(distinct) <= count else edges
    return np.unique(np.searchsorted(edges, risk), return_inverse=True)[1]


def calibration_groups(prediction: RiskPrediction) -> tuple[Array, Array]:
    """Mean predicted and observed risk in tenths of the patients, or fifths with few events."""
    prediction = scored_patients(prediction)
    sample = prediction.sample
    group = risk_groups(
        prediction.risk(), 10 if _rarer_count(prediction) >= 50 else 5, sample.weight
    )
    weight, expected = tally(sample, group, group.max() + 1, prediction.risk())
    return expected.sum(axis=0) / weight.sum(axis=0), weight[EVENTS] / weight.sum(axis=0)


def _rarer_count(prediction: RiskPrediction) -> float:
    """Patients of the rarer class. One may be several light rows, or a heavy one."""
    sample = prediction.sample
    return np.minimum(sample.member.sum(axis=-1), sample.class_total).min()


def _quantiles(
    values: Array, levels: Array, weight: Array | None, method: Literal["nearest", "lower"]
) -> Array:
    if weight is None or not np.ptp(weight):
        return np.quantile(values, levels, method=method)
    return np.quantile(values, levels, method="inverted_cdf", weights=weight)


def _finite(prediction: RiskPrediction) -> tuple[Array, Array]:
    """The log-odds with zero for the infinite, and the rows where none of those had weight."""
    infinite = np.isinf(prediction.log_odds)
    finite = ~(infinite & (prediction.sample.weight > 0)).any(axis=-1)
    return np.where(infinite, 0, prediction.log_odds), np.asarray(finite)


def _spline(log_odds: Array, knots: tuple[float, ...]) -> Array:
    bends = nonlinear_terms(log_odds, knots) if knots else []
    return np.array([np.ones(len(log_odds)), log_odds, *bends]).T


def _fit(
    columns: Array, event: Array, weight: Array, start: Array, ridge: Array | None = None
) -> Array:
    family = Logistic(Basis.of_columns(columns), weight, event)
    peak = maximise(Penalised(family, ridge=ridge), start, _TOLERANCE)
    return np.where((peak.decrement < _TOLERANCE)[:, None], peak.theta, np.nan)
