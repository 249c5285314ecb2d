"""Must everyone be tested? The gain from measuring the marker only where it may change a decision.

A patient whose old risk lies in a band gets the new model's risk, and everybody else keeps the old
one. That strategy is scored on all the patients, which is what a hospital would get: the gain
within the band alone is far larger. Each resample's own old model decides who is tested in it.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, floor, log10
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from predimp_core.analysis.clinical import usual_threshold
from predimp_core.arrays import Array
from predimp_core.comparison.cuts import at_its_cut
from predimp_core.comparison.estimates import IndexValue, at_thresholds, index_values
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import best, risk_predictions
from predimp_core.indices.index import Index, evaluate
from predimp_core.indices.net_benefit import net_benefit, net_benefit_at
from predimp_core.indices.prediction import Prediction, RiskPrediction
from predimp_core.memo import remembered
from predimp_core.resampling.intervals import Behaviour, Estimate
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import sentences
from predimp_core.text.rounding import fixed, percent

Band = tuple[float, float]

AFTER_TESTING = "after_testing"
SUGGESTED_SHARE = 0.9
_SHARES_TESTED = np.array([0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1])
_TOOL = "Testing in two stages"


@dataclass(frozen=True)
class TwoStage:
    """The strategy of testing those whose old risk lies `between` two values, ends included.

    Attributes
    ----------
    tested
        Their share of the patients.
    indices
        The strategy against the old model, as in `Result.indices`. With `tests_per_event`,
        "after_testing" is the gain in net benefit less the harm of the tests.
    gain, everyone
        The gain in net benefit at the `threshold`: the strategy's, and that of testing everyone.
    kept
        The first over the second; None unless testing everyone gains something.
    """

    between: Band
    threshold: float
    tests_per_event: float | None
    tested: float
    indices: Mapping[str, IndexValue]
    gain: IndexValue
    everyone: IndexValue
    kept: float | None
    sentence: str

    def to_dict(self) -> dict[str, Any]:
        names = ("between", "threshold", "tests_per_event", "tested", "kept", "sentence")
        parts = ("apparent", "estimate", "lower", "upper")
        indices = {key: {x: getattr(each, x) for x in parts} for key, each in self.indices.items()}
        return json_values({name: getattr(self, name) for name in names} | {"indices": indices})


class TestingCurve(NamedTuple):
    """The `gain` in net benefit from testing each share of patients nearest to the threshold."""

    tested: Array
    gain: Estimate


@at_its_cut
def two_stage(
    result: Result,
    between: Sequence[float] | None = None,
    *,
    threshold: float | None = None,
    tests_per_event: float | None = None,
) -> TwoStage:
    """Score testing only the patients whose old risk lies `between` two values.

    `threshold` is the risk from which you would act, and `tests_per_event` how many tests one more
    event found is worth. Each defaults to the result's settings, and the band to `suggested_band`.
    """
    result.require_risks(_TOOL)
    risk_predictions(result, _TOOL)
    given = {"test_between": between, "thresholds": threshold, "tests_per_event": tests_per_event}
    settings = result.settings.changed(**{k: v for k, v in given.items() if v is not None})
    acting = _threshold(result, settings.thresholds, settings.test_between)
    band = settings.test_between or suggested_band(result, acting)
    listed = result.settings.thresholds, result.settings.cutoffs, result.settings.betas
    return _two_stage(result, band, acting, settings.tests_per_event, listed)


def suggested_band(result: Result, threshold: float) -> Band:
    """The old risks nearest to the threshold that hold 90% of those whose decision would change.

    It reads both models' risks, and never who had the event.
    """
    old, new = risk_predictions(result, _TOOL)
    changed = (old.at_least(threshold) != new.at_least(threshold))[0]
    reach = _reaching(result, threshold, changed, SUGGESTED_SHARE) if changed.any() else 0.5
    low, high = expit(logit(threshold) + np.array([-1, 1]) * min(reach, 20)).tolist()
    # Rounded outwards, to two digits.
    below, above = (10.0 ** (floor(log10(each)) - 1) for each in (low, high))
    return round(floor(low / below) * below, 12), round(ceil(high / above) * above, 12)


@at_its_cut
@remembered
def testing_curve(result: Result, threshold: float) -> TestingCurve:
    everybody = np.ones(len(result.experiment.outcome), bool)
    reaches = np.array([_reaching(result, threshold, everybody, x) for x in _SHARES_TESTED])
    reaches[-1] = np.inf
    distance, weight = _distance(result.predictions()[0], threshold), _patient_weights(result)
    tested = (distance <= reaches[:, None]) @ weight / weight.sum()
    measure = partial(_gain_by_reach, threshold, reaches)
    return TestingCurve(tested, result.experiment.estimate(measure, Behaviour.COUNTED)["gain"])


def _threshold(result: Result, chosen: Sequence[float], band: Band | None) -> float:
    """The first that lies in the band. With none chosen, the average risk or the band's middle."""
    low, high = band or (0, 1)
    offered = [*chosen] or [usual_threshold(result), float(f"{(low + high) / 2:.2g}")]
    return next((each for each in offered if low <= each <= high), offered[0])


@remembered
def _two_stage(
    result: Result, band: Band, threshold: float, worth: float | None, _listed: Hashable
) -> TwoStage:
    """`_listed` tells apart results that share their fits and differ in their indices."""
    benefit, experiment = net_benefit_at(threshold), result.experiment
    indices = [*{index.key: index for index in (*result.settings.indices, benefit)}.values()]
    indices += [] if worth is None else [_after_testing(band, threshold, worth)]
    measure = partial(_as_strategy, indices, band)
    values = index_values(experiment, indices, experiment.run(measure)[1], measure)
    if result.indices["odds_idi"].unstable:
        values["odds_idi"] = values["odds_idi"].as_unstable()
    weight = _patient_weights(result)
    tested = float(_in_band(risk_predictions(result, _TOOL)[0], band)[0] @ weight / weight.sum())
    gain, everyone = values[benefit.key], at_thresholds(experiment, [threshold])[benefit.key]
    whole = best(everyone, result)
    kept = best(gain, result) / whole if whole > 0 else None
    sentence = sentences(
        _what_is_kept(band, threshold, tested, kept, everyone),
        "" if worth is None else _what_is_left(result, values[AFTER_TESTING], whole, worth),
    )
    return TwoStage(band, threshold, worth, tested, values, gain, everyone, kept, sentence)


def _in_band(old: RiskPrediction, band: Band) -> Array:
    return old.at_least(band[0]) & (old.log_odds <= logit(band[1]) + old.resolution)


def _as_strategy(
    indices: Sequence[Index], band: Band, old: RiskPrediction, new: RiskPrediction
) -> dict[str, Array]:
    log_odds = np.where(_in_band(old, band), new.log_odds, old.log_odds)
    return evaluate(indices, old, RiskPrediction(old.sample, log_odds))


def _after_testing(band: Band, threshold: float, worth: float) -> Index:
    def contrast(old: RiskPrediction, staged: RiskPrediction) -> Array:
        gain = net_benefit(staged, threshold) - net_benefit(old, threshold)
        return gain - old.sample.mean(_in_band(old, band)) / worth

    label, meaning = "Net benefit gain after testing", "The same, less the harm of the tests."
    return Index(key=AFTER_TESTING, label=label, meaning=meaning, contrast=contrast, counted=True)


def _gain_by_reach(
    threshold: float, reaches: Array, old: RiskPrediction, new: RiskPrediction
) -> dict[str, Array]:
    treating = np.where(old.sample.event, 1, -threshold / (1 - threshold)).astype(old.sample.dtype)
    gain = treating * (new.at_least(threshold).astype(np.int8) - old.at_least(threshold))
    distance = np.abs(old.log_odds - float(logit(threshold)))
    return {"gain": np.stack([old.sample.mean(gain * (distance <= x)) for x in reaches], axis=-1)}


def _distance(old: Prediction, threshold: float) -> Array:
    return np.abs(old.log_odds[0] - logit(threshold))


def _patient_weights(result: Result) -> Array:
    """Everybody counts towards the share tested, whether or not their outcome came to be known."""
    return result.experiment.outcome.row_weights


def _reaching(result: Result, threshold: float, among: Array, share: float) -> float:
    """How far from the threshold, in old log-odds, this share of those patients lie."""
    distance, weight = _distance(result.predictions()[0], threshold), _patient_weights(result)
    return float(np.quantile(distance[among], share, weights=weight[among], method="inverted_cdf"))


def _what_is_kept(
    band: Band, threshold: float, tested: float, kept: float | None, everyone: IndexValue
) -> str:
    testing = f"Testing {percent(tested, 0)} of patients"
    whom = f"those with an old risk of {100 * band[0]:g}% to {100 * band[1]:g}%"
    gain = f"gain in net benefit at a threshold of {100 * threshold:g}%"
    if kept is None:
        return f"Even testing everyone brings no {gain}. {testing} means {whom}."
    share = "none" if kept <= 0 else "all" if kept >= 0.995 else percent(kept, 0)
    return sentences(
        f"{testing} keeps {share} of the {gain}. They are {whom}.",
        "That share is rough, as the whole gain may be zero." if everyone.lower <= 0 else "",
    )


def _what_is_left(result: Result, after: IndexValue, everyone: float, worth: float) -> str:
    own, whole = (fixed(1000 * x, 1, True) for x in (best(after, result), everyone - 1 / worth))
    return (
        f"If one more event found is worth {worth:,g} tests, the net benefit for 1,000 patients "
        f"changes by {own} events, against {whole} for testing everyone."
    )


def has_a_band(result: Result) -> bool:
    return result.has_risks and result.settings.test_between is not None
