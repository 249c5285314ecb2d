"""The gain at other horizons, from the same fits and the same resamples."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from predimp_core.analysis.follow_up import follow_up_of, rescored
from predimp_core.analysis.prediction import fitted_model
from predimp_core.arrays import Array
from predimp_core.comparison.estimates import IndexValue
from predimp_core.comparison.fitting import ROLES
from predimp_core.comparison.result import Result
from predimp_core.data.options import Names
from predimp_core.indices.index import evaluate
from predimp_core.memo import remembered
from predimp_core.outcomes.horizon_checks import FEW
from predimp_core.resampling.procedures import Fixed
from predimp_core.resampling.tasks import single_threaded_blas

KEYS = ("log_loss", "brier", "odds_idi", "delta_auc")
_MOST_HORIZONS = 8
_TOOL = "The gain over time"


class GainAtHorizon(NamedTuple):
    """`horizon` is in the unit of the setting `horizon`."""

    horizon: float
    indices: Mapping[str, IndexValue]


@remembered
def gain_over_time(result: Result) -> tuple[GainAtHorizon, ...]:
    """At the chosen horizon, and at round ones that have enough events and enough follow-up.

    Each is what `compare` gives at that horizon with the same terms, short of a close call's
    further resamples. Only the baseline hazard and the weights change. A centre's multiple of
    that hazard stays the one at the chosen horizon, where `compare` would estimate it afresh.
    """
    outcome = follow_up_of(result.experiment.outcome, _TOOL)
    fits = [fitted_model(result, role, _TOOL) for role in ROLES]
    fitted = follow_up_of(result.study.fitted.outcome, _TOOL) if result.validated else outcome
    times = np.array([outcome.horizon, *_other_horizons(result, float(fitted.time.max()))])
    family = fitted.likelihood(fits[0].model.basis)
    indices, plan = [result.indices[key].index for key in KEYS], result.experiment.plan
    plans = [replace(plan, outcome=replace(outcome, horizon=time)) for time in times[1:].tolist()]

    def shifts(frequencies: Array, linear: Array) -> Array:
        """From the log cumulative hazard at the chosen horizon to that at each other one."""
        baseline = family.resampled(frequencies.astype(float)).log_baseline(
            linear.astype(float), times
        )
        return np.nan_to_num(baseline[:, 1:] - baseline[:, :1], neginf=0).T[..., None]

    def at_other_horizons(linear: list[Array], moves: list[Array]) -> Iterator[list[Array]]:
        """Both models' log-odds."""
        for moved in zip(*moves, strict=True):
            pairs = zip(linear, moved, strict=True)
            yield [outcome.log_odds(each + by.astype(each.dtype)) for each, by in pairs]

    def in_resamples(frequencies: Array, *log_odds: Array) -> list[dict[str, Array]]:
        linear = [outcome.log_hazard(each) for each in log_odds]
        moves = [shifts(frequencies, each) for each in linear] if plan.refits else fixed
        scorers = (
            partial(other.outcome.prediction, other.scorings(frequencies)) for other in plans
        )
        return [
            evaluate(indices, *map(prediction, both))
            for prediction, both in zip(scorers, at_other_horizons(linear, moves), strict=True)
        ]

    with single_threaded_blas():
        linear = [outcome.log_hazard(each.log_odds) for each in result.predictions()]
        scores = [x.linear_predictor(x.design.matrix) for x in fits] if result.validated else linear
        fixed = [shifts(fitted.all_patients, each) for each in scores]
        variants = [
            replace(result.experiment, plan=other, procedures=(Fixed(old), Fixed(new)))
            for other, (old, new) in zip(plans, at_other_horizons(linear, fixed), strict=True)
        ]
        gains = [{key: result.indices[key] for key in KEYS}]
        gains += rescored(result, indices, variants, in_resamples)
    if result.indices["odds_idi"].unstable:
        gains = [each | {"odds_idi": each["odds_idi"].as_unstable()} for each in gains]
    return tuple(
        GainAtHorizon(outcome.time_units.spoken(times[at]), gains[at]) for at in times.argsort()
    )


def _other_horizons(result: Result, last_fitted: float) -> list[float]:
    """None lies beyond the last event, or would be given no verdict."""
    outcome = follow_up_of(result.outcome, _TOOL)
    time_units, events = outcome.time_units, np.sort(outcome.time[outcome.survival.event])
    if len(events) < FEW:
        return []
    last = min(events[-1], outcome.time[FEW - 1], last_fitted) / time_units.scale
    steps = np.multiply.outer(10.0 ** np.arange(-9, 13), (1, 2, 5)).ravel()
    if time_units.spoken_unit == "months" and last > _MOST_HORIZONS:
        steps = np.r_[2, 3, 6, 12 * steps[steps >= 1]]
    step = steps[np.searchsorted(steps, last / (_MOST_HORIZONS + 1), "right")]
    times = [time_units.recorded(float(f"{step * k:.6g}")) for k in range(1, int(last / step) + 1)]
    columns = result.scored.patients.columns
    covariates = [columns[name] for name in result.settings.columns(Names.COVARIATES)]
    return [
        time
        for time in times
        if time >= events[FEW - 1]
        and not np.isclose(time, outcome.horizon, atol=0)
        and not any(replace(outcome, horizon=time).scoring_cautions(covariates, result.settings))
    ]
