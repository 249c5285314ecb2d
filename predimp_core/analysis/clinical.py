"""What would happen to patients if either model decided who is treated. Nothing is refitted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from math import isfinite
from typing import Any

import numpy as np

from predimp_core.arrays import Array
from predimp_core.comparison.cuts import at_cut, at_its_cut
from predimp_core.comparison.estimates import IndexValue, index_measure, index_values
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import best, is_corrected, is_nil, risk_forecasts
from predimp_core.curves.decision import decision_curve, default_thresholds
from predimp_core.curves.forecasts import tally
from predimp_core.errors import PredimpError
from predimp_core.indices.cohort import EVENTS, NONEVENTS
from predimp_core.indices.forecast import RiskForecast
from predimp_core.indices.index import Index
from predimp_core.indices.net_benefit import benefit_of_treating
from predimp_core.indices.nri import risk_category
from predimp_core.memo import remembered
from predimp_core.resampling.intervals import Estimate
from predimp_core.text.phrases import sentences
from predimp_core.text.rounding import fixed

RATES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
}
SHARES = {
    "treated": "Classed as high risk",
    "true_positives": "Events found",
    "false_positives": "False alarms",
    "net_benefit": "Net benefit",
}
COUNTED = ("treated", "true_positives", "false_positives")
_CURVE_BETAS = (0.05, 0.2, 0.3, 0.4, 0.6, 0.8, 0.95)


@dataclass(frozen=True)
class DecisionCurves:
    """Net benefit at each threshold. `gain` is the new model's less the old model's."""

    thresholds: Array
    old: Estimate
    new: Estimate
    gain: Estimate


@dataclass(frozen=True)
class Classification:
    """The result of acting on every risk of at least `threshold`.

    `measures` holds `RATES`, and `SHARES` of all patients, by key. Each is new minus old, with
    each model's own value beside it. `counts` holds the old and the new model's number of the
    scored patients for each of `COUNTED`, uncorrected; with weights they are not whole.
    """

    threshold: float
    measures: Mapping[str, IndexValue]
    sentence: str
    counts: Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Reclassification:
    """Apparent counts, with the old category in rows and the new in columns.

    With censoring they are weighted, and so are not whole numbers.
    """

    cutoffs: tuple[float, ...]
    events: Array
    nonevents: Array

    @property
    def categories(self) -> list[str]:
        bounds = [f"{100 * cutoff:g}%" for cutoff in self.cutoffs]
        between = [f"{low} to < {high}" for low, high in pairwise(bounds)]
        return [f"< {bounds[0]}", *between, f"≥ {bounds[-1]}"]


@at_its_cut
@remembered
def decision_curves(result: Result) -> DecisionCurves:
    result.require_risks("A decision curve")
    thresholds = default_thresholds(risk_forecasts(result, "A decision curve"))
    found = result.experiment.estimate(partial(_net_benefits, thresholds))
    return DecisionCurves(thresholds, **found)


@at_its_cut
def classification(
    result: Result, thresholds: Sequence[float] | None = None
) -> tuple[Classification, ...]:
    """At each of the given thresholds, or else of the result's."""
    result.require_risks("A risk threshold")
    risk_forecasts(result, "A risk threshold")
    settings = result.settings
    if thresholds is not None:
        settings = settings.changed(thresholds=thresholds)
    if not settings.thresholds:
        raise PredimpError('Give "thresholds": the risks from which you would act, such as 0.2.')
    return _classifications(result, settings.thresholds)


@at_its_cut
def reclassification(result: Result, cutoffs: Sequence[float] | None = None) -> Reclassification:
    """Across the given cut-offs, or else the result's, or else its thresholds."""
    result.require_risks("A reclassification table")
    old, new = risk_forecasts(result, "A reclassification table")
    own = result.settings.cutoffs or result.settings.thresholds
    bounds = result.settings.changed(cutoffs=own if cutoffs is None else cutoffs).cutoffs
    if not bounds:
        raise PredimpError('A reclassification table needs "cutoffs", such as 0.1 and 0.2.')
    size = len(bounds) + 1
    cell = risk_category(old, bounds).astype(int) * size + risk_category(new, bounds)
    counts = tally(old.cohort.event, cell, size**2, old.cohort.weight)[0].reshape(2, size, size)
    if result.settings.robust:
        counts = counts * (result.n / counts.sum())
    return Reclassification(bounds, counts[EVENTS], counts[NONEVENTS])


def power_curve(result: Result) -> dict[float, IndexValue]:
    """Power-IDI at a grid of beta and at the result's own betas, in increasing order."""
    risk_forecasts(at_cut(result), "Power-IDI")
    return dict(sorted((_power_grid(result) | _by_beta(result)).items()))


@remembered
def _power_grid(result: Result) -> dict[float, IndexValue]:
    return _by_beta(result.rescored(betas=_CURVE_BETAS))


def _by_beta(result: Result) -> dict[float, IndexValue]:
    values = [value for key, value in result.indices.items() if key.startswith("power_idi")]
    return dict(zip(result.settings.betas, values, strict=True))


def _net_benefits(thresholds: Array, old: RiskForecast, new: RiskForecast) -> dict[str, Array]:
    before, after = decision_curve(old, thresholds), decision_curve(new, thresholds)
    return {"old": before, "new": after, "gain": after - before}


@remembered
def _classifications(result: Result, thresholds: tuple[float, ...]) -> tuple[Classification, ...]:
    indices = [
        Index(
            key=f"{key}@{threshold}",
            label=label,
            meaning="",
            measure=partial(_measure, key=key, threshold=threshold),
            measure_bounds=None if key == "net_benefit" else (0, 1),
        )
        for threshold in thresholds
        for key, label in (RATES | SHARES).items()
    ]
    _, resampled = result.experiment.run(index_measure(indices))
    values, found = index_values(result.experiment, indices, resampled), []
    for threshold in thresholds:
        measures = {key: values[f"{key}@{threshold}"] for key in RATES | SHARES}
        old, new = (_measures(each, threshold) for each in risk_forecasts(result, "A threshold"))
        counts = {key: (_count(old[key], result), _count(new[key], result)) for key in COUNTED}
        sentence = sentences(_as_counted(result, threshold, counts), _as_expected(result, measures))
        found.append(Classification(threshold, measures, sentence, counts))
    return tuple(found)


def _measure(forecast: RiskForecast, key: str, threshold: float) -> Array:
    return _measures(forecast, threshold)[key]


@remembered
def _measures(forecast: RiskForecast, threshold: float) -> dict[str, Any]:
    cohort, high = forecast.cohort, forecast.at_least(threshold)
    # Each side is summed by itself, so that an empty one is exactly zero.
    above, below = cohort.class_means(high), cohort.class_means(~high)
    treated, spared = above * cohort.share, below * cohort.share
    with np.errstate(invalid="ignore"):
        return {
            "sensitivity": above[..., EVENTS],
            "specificity": below[..., NONEVENTS],
            "ppv": treated[..., EVENTS] / treated.sum(axis=-1),
            "npv": spared[..., NONEVENTS] / spared.sum(axis=-1),
            "treated": treated.sum(axis=-1),
            "true_positives": treated[..., EVENTS],
            "false_positives": treated[..., NONEVENTS],
            "net_benefit": benefit_of_treating(treated, threshold),
        }


def _count(share: Array, result: Result) -> float:
    return round(result.n * share.item(), 6)


def count_text(count: float, signed: bool = False) -> str:
    return fixed(count, 0 if count.is_integer() else 1, signed)


def _as_counted(result: Result, threshold: float, counts: Mapping[str, tuple[float, float]]) -> str:
    found, alarms = (
        [count_text(count) for count in counts[key]]
        for key in ("true_positives", "false_positives")
    )
    whole = all(count.is_integer() for pair in counts.values() for count in pair)
    return (
        f"Acting on risks of {100 * threshold:g}% or more in these {result.n:,} patients"
        f"{'' if whole else ' (with weighted counts)'}, the old model finds {found[0]} of the "
        f"events and the new model {found[1]}; their false alarms number {alarms[0]} and "
        f"{alarms[1]}."
    )


def _as_expected(result: Result, measures: Mapping[str, IndexValue]) -> str:
    events = 1000 * result.forecasts()[0].cohort.event_rate.item()
    places = int(events < 50)

    def change(key: str, noun: str) -> str:
        count = round(1000 * best(measures[key], result), places)
        if not count:
            return f"as many {noun}s"
        size = fixed(abs(count), places)
        return f"{size} {'more' if count > 0 else 'fewer'} {noun}{'' if size == '1' else 's'}"

    gain = measures["net_benefit"]
    net, lower, upper = (
        fixed(1000 * value, 1, signed=True)
        for value in (best(gain, result), gain.lower, gain.upper)
    )
    uncertain = isfinite(gain.lower + gain.upper) and not is_nil(gain)
    whom, finds, raises = "patients like these", "finds", "raises"
    if is_corrected(result):
        whom, finds, raises = "new patients", "is expected to find", "to raise"
    return (
        f"Among 1,000 {whom}, of whom {fixed(events, places)} have the event, the new model "
        f"{finds} {change('true_positives', 'event')} "
        f"and {raises} {change('false_positives', 'false alarm')}, compared with the old. "
        f"Weighing one against the other, the net benefit changes by {net} events"
        + (f" (95% interval {lower} to {upper})." if uncertain else ".")
    )
