"""Does the gain travel? Each centre is scored by models that were fitted to all the others."""

from dataclasses import asdict, dataclass
from math import nan
from typing import Any

import numpy as np
from scipy.special import expit, stdtrit

from predimp_core.arrays import Array, chunks
from predimp_core.comparison.estimates import Value
from predimp_core.comparison.fitting import FittedModel
from predimp_core.comparison.result import Result
from predimp_core.curves.calibration import calibration_slope
from predimp_core.data.options import Needs
from predimp_core.errors import PredimpError
from predimp_core.groups import Groups, cluster_sums
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.weighted_sample import WeightedSample
from predimp_core.memo import remembered
from predimp_core.models.logistic import intercept_shift
from predimp_core.models.profile import Z_95
from predimp_core.resampling.tasks import single_threaded_blas
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import counted, quoted, sentences
from predimp_core.text.rounding import decimals, estimate_text, fixed

FEWEST_CENTRES = 3
_TINY = 20
_CELLS = 2**20
_TOOL = "Leaving out one centre at a time"


@dataclass(frozen=True)
class Centre:
    """`gain` is in log loss, once both models have been given this centre's baseline.

    `intercept` and `slope` are the new model's calibration, with the other centres' mean baseline.
    """

    label: str
    n: int
    events: int
    gain: Value
    intercept: Value
    slope: Value


@dataclass(frozen=True)
class CentreCheck:
    """`pooled` is the centres' mean gain, and `prediction` the 95% range of a new centre's.

    `spread` is the standard deviation of the centres' true gains. `skipped` centres had only one
    of the outcomes.
    """

    centres: tuple[Centre, ...]
    pooled: Value
    prediction: tuple[float, float]
    spread: float
    skipped: int

    @property
    def sentence(self) -> str:
        lower, upper = (fixed(x, decimals(self.pooled), signed=True) for x in self.prediction)
        finding = "a gain is to be expected" if self.prediction[0] > 0 else "there may be no gain"
        return sentences(
            f"With each of {len(self.centres):,} centres left out in turn, the pooled log-loss "
            f"gain is {estimate_text(self.pooled)}.",
            f"In a new centre {finding}: its 95% prediction interval is {lower} to {upper}.",
            f"{counted(self.skipped, 'centre')} with only one of the outcomes went unscored."
            if self.skipped
            else "",
        )

    def to_dict(self) -> dict[str, Any]:
        return json_values(asdict(self) | {"sentence": self.sentence})


def can_leave_centres_out(result: Result) -> bool:
    if (name := result.settings.centre) is None or not result.offers(Needs.EVENT):
        return False
    return len(result.scored.patients.columns[name].levels) >= FEWEST_CENTRES


@remembered
def leave_centres_out(result: Result) -> CentreCheck:
    """Forms, imputations and censoring weights stay those of all the centres."""
    if not can_leave_centres_out(result):
        raise PredimpError(
            f'{_TOOL} needs {FEWEST_CENTRES} or more values of "centre", and one kind of event.'
        )
    dataset, name = result.study.scored, str(result.settings.centre)
    column, outcome = dataset.patients.columns[name], dataset.outcome
    code, weight = column.values.astype(int), result.predictions()[0].sample.weight[0]
    event, groups = outcome.classes.astype(bool), Groups(code)
    usable = np.flatnonzero(groups.sum(weight * event) * groups.sum(weight * ~event))
    if len(usable) < FEWEST_CENTRES:
        raise PredimpError(
            f"{_TOOL} needs {FEWEST_CENTRES} centres with both outcomes, and {quoted(name)} has "
            f"{len(usable)}."
        )
    unit = np.arange(len(code)) if outcome.sampling.clusters is None else outcome.sampling.clusters
    recorded = Groups(result.scored.patients.columns[name].values.astype(int))
    sizes, events = recorded.sizes, recorded.sum(result.outcome.classes)
    scored = []
    with single_threaded_blas():
        totals = groups.sum(outcome.row_weights)
        old, new = (_held_out(fitted, code, usable, totals) for fitted in result.models.values())
        for at in usable:
            rows = np.flatnonzero((code == at) & (weight > 0))
            patients = _Patients(
                event[rows], weight[rows], np.unique(unit[rows], return_inverse=True)[1]
            )
            before, after = (outcome.log_odds(each[rows]) for each in (old, new))
            gain, variance = patients.gain(before, after)
            scored.append((gain, variance, *patients.calibration(after)))
    # A centre's own variance goes with its gain, so weights that followed it would bias the mean.
    (gains, variances), n = np.array([each[:2] for each in scored]).T, sizes[usable]
    common = (n - 1) @ (n * variances) / (n - 1).sum()
    # A few patients can all gain alike by chance, so a tiny centre gets the common variance.
    shown = np.maximum(variances, (n < _TINY) * common / n)
    centres = [
        Centre(column.levels[at], int(sizes[at]), int(events[at]), _value(gain, variance), *rest)
        for at, variance, (gain, _, *rest) in zip(usable, shown, scored, strict=True)
    ]
    pooled = pool(gains, np.maximum(common / n, 1e-30))
    return CentreCheck(tuple(centres), *pooled, skipped=len(column.levels) - len(usable))


def pool(estimates: Array, variances: Array) -> tuple[Value, tuple[float, float], float]:
    """The random-effects mean, the prediction interval, and the spread between centres.

    The spread is DerSimonian and Laird's. The mean has Hartung and Knapp's interval, never narrowed
    by their factor, and the prediction interval takes t on k - 2 degrees of freedom.
    """
    k, weight = len(estimates), 1 / variances
    excess = weight @ (estimates - np.average(estimates, weights=weight)) ** 2 - (k - 1)
    between = max(excess / (weight.sum() - weight @ weight / weight.sum()), 0)
    weight = 1 / (variances + between)
    mean = float(np.average(estimates, weights=weight))
    variance = max(weight @ (estimates - mean) ** 2 / (k - 1), 1) / weight.sum()
    margin = float(stdtrit(k - 1, 0.975) * np.sqrt(variance))
    reach = float(stdtrit(k - 2, 0.975) * np.sqrt(variance + between))
    pooled = Value(mean, mean, mean - margin, mean + margin)
    return pooled, (mean - reach, mean + reach), float(np.sqrt(between))


def _held_out(fitted: FittedModel, code: Array, centres: Array, totals: Array) -> Array:
    """Each patient's score from the fit without their centre, at the others' mean baseline.

    In that mean, a centre weighs its one of the `totals`.
    """
    design, linear = fitted.design, np.zeros(len(code))
    baselines = slice(1, design.baselines)
    for part in chunks(len(centres), max(1, _CELLS // len(code))):
        fits = fitted.model.refit((code != centres[part, None]).astype(float))
        for at, coefficients in zip(centres[part], fits.coefficients, strict=True):
            own, others = code == at, totals.copy()
            others[at] = 0
            matrix = design.matrix[own]
            matrix[:, baselines] = others[1:] / others.sum()
            linear[own] = fitted.linear_predictor(matrix, coefficients[None])[0]
    return linear


@dataclass(frozen=True)
class _Patients:
    """One centre's scored rows. Variances are sandwiches over the `unit`s that they belong to."""

    event: Array
    weight: Array
    unit: Array

    def gain(self, old: Array, new: Array) -> tuple[float, float]:
        before, after = (
            np.logaddexp(0, np.where(self.event, -1, 1) * (each + self._shift(each)))
            for each in (old, new)
        )
        gain = float(np.average(before - after, weights=self.weight))
        return gain, self._variance((before - after - gain) / self.weight.sum())

    def calibration(self, log_odds: Array) -> tuple[Value, Value]:
        shift = self._shift(log_odds)
        risk = expit(log_odds + shift)
        intercept = _value(
            shift, self._variance((self.event - risk) / (self.weight @ (risk * (1 - risk))))
        )
        sample = WeightedSample.of_events(self.event, self.weight[None])
        if np.isnan(slope := float(calibration_slope(RiskPrediction(sample, log_odds[None]))[0])):
            return intercept, Value(nan)
        risk = expit(slope * log_odds + self._shift(slope * log_odds))
        information = self.weight * risk * (1 - risk)
        centred = log_odds - np.average(log_odds, weights=information)
        influence = (self.event - risk) * centred / (information @ centred**2)
        return intercept, _value(slope, self._variance(influence))

    def _shift(self, log_odds: Array) -> float:
        return float(intercept_shift(log_odds[None], self.event, self.weight[None])[0])

    def _variance(self, influence: Array) -> float:
        totals = cluster_sums(self.weight * influence, self.unit)
        return float(totals @ totals * len(totals) / max(len(totals) - 1, 1))


def _value(estimate: float, variance: float) -> Value:
    margin = Z_95 * float(np.sqrt(variance))
    return Value(estimate, estimate, estimate - margin, estimate + margin)
