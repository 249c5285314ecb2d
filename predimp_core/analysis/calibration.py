"""Each model's calibration, as it is and as it would be in new patients."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from predimp_core.arrays import Array, chunks
from predimp_core.comparison.cuts import at_its_cut
from predimp_core.comparison.estimates import Value
from predimp_core.comparison.fitting import ROLES
from predimp_core.comparison.result import Result
from predimp_core.curves.calibration import (
    Smoother,
    binned,
    calibration_groups,
    calibration_intercept,
    calibration_slope,
    observed_over_expected,
    of_bins,
)
from predimp_core.curves.predictions import by_class
from predimp_core.indices.prediction import Prediction, RiskPrediction
from predimp_core.memo import remembered
from predimp_core.resampling.intervals import Behaviour, Estimate, percentile
from predimp_core.resampling.plans import CrossValidation, Plan
from predimp_core.resampling.tasks import run_tasks

MOST_RESAMPLES = 4000
"""Each resample's bins are held in memory, and more than this would not show."""

_FITS_AT_ONCE = 250

_Model = tuple[str, str | None, RiskPrediction, list[Array]]
"""Its role, the class, its prediction, and the bins of its resamples."""


@dataclass(frozen=True)
class Calibration:
    """One model's calibration; with several classes, for `outcome_class` against the rest.

    Attributes
    ----------
    intercept, slope, observed_expected
        Ideally 0, 1 and 1. The intercept is fitted with the slope held at 1.
    predicted, observed
        The smooth curve. Empty with under five distinct risks, or if any is exactly 0 or 1.
    groups
        The apparent mean predicted and observed risk in groups of similar patients.
    """

    model: str
    outcome_class: str | None
    intercept: Value
    slope: Value
    observed_expected: Value
    predicted: Array
    observed: Estimate
    groups: tuple[Array, Array]


@at_its_cut
@remembered
def calibration(result: Result) -> tuple[Calibration, ...]:
    """The old model's and then the new model's, class by class. Nothing is refitted."""
    result.require_risks("Calibration")
    plan = result.experiment.plan
    whole_batches = -(-MOST_RESAMPLES // plan.batch_size) * plan.batch_size
    plan = replace(plan, resamples=min(plan.resamples, whole_batches))
    _, bins = replace(result.experiment, plan=plan).run(_bins)
    old, new = map(by_class, result.predictions())
    models = [
        (role, result.outcome.curve_labels[own] or None, predictions[own], _own(bins, role, own))
        for own in old
        for role, predictions in zip(ROLES, (old, new), strict=True)
    ]
    return tuple(run_tasks(_calibration, plan, models))


def _calibration(plan: Plan, model: _Model) -> Calibration:
    role, label, prediction, bins = model
    smoother = Smoother.of(prediction)
    (apparent,) = _measures(smoother, prediction)
    estimate = np.array(_estimate(plan, smoother, apparent, bins))
    intercept, slope, ratio = (Estimate(*each) for each in estimate.T[:3])
    values = Value.of(intercept), Value.of(slope), Value.of(ratio, (0, np.inf))
    if isinstance(plan, CrossValidation) and len(smoother.predicted):
        # Risks that separate their own patients still have a slope in held-out ones.
        values = values[0], Value(*map(float, slope)), values[2]
    curve = Estimate(*estimate[:, 3:].clip(0, 1))
    return Calibration(
        role, label, *values, smoother.predicted, curve, calibration_groups(prediction)
    )


def _own(bins: Mapping[str, Array], role: str, own: int) -> list[Array]:
    return [bins[key] for key in _keys(role, own)] if bins else []


def _keys(role: str, own: int) -> tuple[str, str]:
    return f"{role}/{own}/log_odds", f"{role}/{own}/weight"


def _bins(*predictions: Prediction) -> Mapping[str, Array]:
    return {
        key: values
        for role, prediction in zip(ROLES, predictions, strict=True)
        for own, risks in by_class(prediction).items()
        for key, values in zip(_keys(role, own), binned(risks), strict=True)
    }


def _measures(smoother: Smoother, prediction: RiskPrediction) -> Array:
    """(batch, 3 + points): the intercept, the slope, observed over expected, and the curve."""
    numbers = (calibration_intercept, calibration_slope, observed_over_expected)
    return np.column_stack([*(each(prediction) for each in numbers), smoother.observed(prediction)])


def _estimate(plan: Plan, smoother: Smoother, apparent: Array, bins: list[Array]) -> Estimate:
    bare = Estimate.without_resamples(apparent, plan.refits)
    if not bins:
        return bare
    if isinstance(plan, CrossValidation):
        # One fold has too few patients for a slope, so the folds of each repeat are pooled.
        by_repeat = (each.reshape(-1, plan.folds, *each.shape[2:]).swapaxes(1, 2) for each in bins)
        bins = [each.reshape(1, len(each), 2, -1) for each in by_repeat]
    rows = [each.reshape(-1, *each.shape[2:]) for each in bins]
    parts = chunks(len(rows[0]), _FITS_AT_ONCE)
    fitted = [_measures(smoother, of_bins(*(each[part] for each in rows))) for part in parts]
    values = np.vstack(fitted).reshape(*bins[0].shape[:2], -1)
    with np.errstate(invalid="ignore", divide="ignore"):
        if isinstance(plan, CrossValidation):
            return bare._replace(estimate=values[0].mean(axis=0))
        # A nearly separated resample can give a slope of any size.
        estimate = plan.summarise(apparent, values, Behaviour.UNBOUNDED)
        if not plan.refits:
            return estimate
        # A model is calibrated on its own resample by construction, so the spread of those values
        # says nothing. That of the optimism does.
        limits = percentile(estimate.estimate, apparent - (values[0] - values[1]), plan.normal)
    return estimate._replace(lower=limits.lower, upper=limits.upper)
