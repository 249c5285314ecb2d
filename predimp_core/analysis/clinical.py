"""What would happen to patients if either model decided who is treated. Nothing is refitted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from math import isfinite

from predimp_core.analysis.patient_risks import scoring_weights
from predimp_core.arrays import Array
from predimp_core.comparison.cuts import at_cut, at_its_cut
from predimp_core.comparison.estimates import (
    IndexValue,
    at_thresholds,
    further_values,
)
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import best, is_corrected, is_nil, risk_predictions
from predimp_core.curves.decision import decision_curve, default_thresholds
from predimp_core.curves.predictions import tally
from predimp_core.errors import PredimpError
from predimp_core.indices.nri import risk_category
from predimp_core.indices.power import power_idi
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.threshold import threshold_indices
from predimp_core.indices.weighted_sample import EVENTS, NONEVENTS
from predimp_core.memo import remembered
from predimp_core.resampling.experiment import Experiment
from predimp_core.resampling.intervals import Behaviour, Estimate
from predimp_core.text.phrases import sentences
from predimp_core.text.rounding import fixed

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
    scored patients for each of `COUNTED`, with no weight or correction. A patient whose outcome
    is unknown is neither an event found nor a false alarm. `counted` says so in words, and
    `expected` gives the change for 1,000 patients.
    """

    threshold: float
    measures: Mapping[str, IndexValue]
    counts: Mapping[str, tuple[int, int]]
    counted: str
    expected: str

    @property
    def sentence(self) -> str:
        return sentences(self.counted, self.expected)


@dataclass(frozen=True)
class Reclassification:
    """Apparent counts, with the old category in rows and the new in columns.

    With censoring or sampling weights they are sums of `scoring_weights`, and are not whole.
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
    thresholds = default_thresholds(risk_predictions(result, "A decision curve"))
    found = result.experiment.estimate(partial(_net_benefits, thresholds), Behaviour.COUNTED)
    return DecisionCurves(thresholds, **found)


@at_its_cut
def classification(
    result: Result, thresholds: Sequence[float] | None = None
) -> tuple[Classification, ...]:
    """At each of the given thresholds, or else of the result's."""
    result.require_risks("A risk threshold")
    risk_predictions(result, "A risk threshold")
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
    risk_predictions(result, "A reclassification table")
    old, new = _by_patient(result)
    own = result.settings.cutoffs or result.settings.thresholds
    bounds = result.settings.changed(cutoffs=own if cutoffs is None else cutoffs).cutoffs
    if not bounds:
        raise PredimpError('A reclassification table needs "cutoffs", such as 0.1 and 0.2.')
    size = len(bounds) + 1
    cell = risk_category(old, bounds).astype(int) * size + risk_category(new, bounds)
    counts = tally(old.sample, cell, size**2)[0].reshape(2, size, size)
    counts = counts * (scoring_weights(result).sum() / counts.sum())
    return Reclassification(bounds, counts[EVENTS], counts[NONEVENTS])


def power_curve(result: Result) -> dict[float, IndexValue]:
    """Power-IDI at a grid of beta and at the result's own betas, in increasing order."""
    risk_predictions(at_cut(result), "Power-IDI")
    own = {beta: result.indices[power_idi(beta).key] for beta in result.settings.betas}
    others = tuple(beta for beta in _CURVE_BETAS if beta not in own)
    return dict(sorted((own | _power_at(result.experiment, others)).items()))


@remembered
def _power_at(experiment: Experiment, betas: tuple[float, ...]) -> dict[float, IndexValue]:
    indices = [power_idi(beta, [(each,) for each in betas]) for beta in betas]
    return dict(zip(betas, further_values(experiment, indices).values(), strict=True))


def _net_benefits(thresholds: Array, old: RiskPrediction, new: RiskPrediction) -> dict[str, Array]:
    before, after = decision_curve(old, thresholds), decision_curve(new, thresholds)
    return {"old": before, "new": after, "gain": after - before}


@remembered
def _classifications(result: Result, thresholds: tuple[float, ...]) -> tuple[Classification, ...]:
    values, found = at_thresholds(result.experiment, thresholds), []
    for threshold in thresholds:
        measures = {key: values[index.key] for key, index in threshold_indices(threshold).items()}
        counts = _counts(result, threshold)
        words = _as_counted(result, threshold, counts), _as_expected(result, threshold, measures)
        found.append(Classification(threshold, measures, counts, *words))
    return tuple(found)


def _by_patient(result: Result) -> tuple[RiskPrediction, RiskPrediction]:
    old, new = result.patient_predictions()
    assert isinstance(old, RiskPrediction) and isinstance(new, RiskPrediction)
    return old, new


def _counts(result: Result, threshold: float) -> dict[str, tuple[int, int]]:
    both = _by_patient(result)
    old, new = (each.at_least(threshold)[0] for each in both)
    observed = both[0].sample.member & result.outcome.known
    among = zip(COUNTED, (True, observed[EVENTS], observed[NONEVENTS]), strict=True)
    return {key: (int((old & who).sum()), int((new & who).sum())) for key, who in among}


def _as_counted(result: Result, threshold: float, counts: Mapping[str, tuple[int, int]]) -> str:
    found, alarms = counts["true_positives"], counts["false_positives"]
    unknown = int((~result.outcome.known).sum())
    return sentences(
        f"Acting on risks of {100 * threshold:g}% or more in these {result.size}, the old model "
        f"finds {found[0]:,} of the events and the new model {found[1]:,}; their false alarms "
        f"number {alarms[0]:,} and {alarms[1]:,}.",
        f"These counts leave out the {unknown:,} censored before the horizon." if unknown else "",
    )


def per_thousand(result: Result, value: IndexValue, noun: str) -> str:
    """A change among 1,000 patients, such as "12 fewer events". Rare events get a decimal."""
    places = int(event_rate(result) < 0.05)
    if not (count := round(1000 * best(value, result), places)):
        return f"as many {noun}s"
    size = fixed(abs(count), places)
    return f"{size} {'more' if count > 0 else 'fewer'} {noun}{'' if size == '1' else 's'}"


def usual_threshold(result: Result) -> float:
    """The patients' average risk, rounded: the threshold to show until one is chosen."""
    rate = event_rate(result)
    return float(f"{rate:.2g}") if rate < 0.99 else 0.99


@at_its_cut
def event_rate(result: Result) -> float:
    return result.predictions()[0].sample.event_rate.item()


def _as_expected(result: Result, threshold: float, measures: Mapping[str, IndexValue]) -> str:
    found = per_thousand(result, measures["true_positives"], "event")
    alarms = per_thousand(result, measures["false_positives"], "false alarm")
    events = 1000 * event_rate(result)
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
        f"At a threshold of {100 * threshold:g}%, among 1,000 {whom}, of whom "
        f"{fixed(events, int(events < 50))} have the event, the new model {finds} "
        f"{found} and {raises} {alarms}, compared with the old. "
        f"Weighing one against the other, the net benefit changes by {net} events"
        + (f" (95% interval {lower} to {upper})." if uncertain else ".")
    )
