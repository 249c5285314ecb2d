"""The gain at other horizons, each with fits of its own."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from predimp_core.analysis.follow_up import follow_up_of
from predimp_core.analysis.prediction import fitted_model
from predimp_core.analysis.robustness import check_resamples
from predimp_core.comparison.estimates import IndexValue, further_values
from predimp_core.comparison.pipeline import build_pipeline
from predimp_core.comparison.result import Result
from predimp_core.comparison.study import prepare_study
from predimp_core.data.options import Names
from predimp_core.errors import PredimpError
from predimp_core.memo import remembered
from predimp_core.outcomes.horizon_checks import FEW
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

    Each is what `compare` gives at that horizon, with as many resamples as a check has.
    """
    outcome = follow_up_of(result.outcome, _TOOL)
    fitted_model(result, "new", _TOOL)
    last_fitted = float(follow_up_of(result.development.outcome, _TOOL).time.max())
    gains = {outcome.horizon: {key: result.indices[key] for key in KEYS}}
    for time in _other_horizons(result, last_fitted):
        # An earlier horizon may have too few events for these models, or separate them.
        with suppress(PredimpError), single_threaded_blas():
            gains[time] = _gains_at(result, outcome.time_units.spoken(time))
    return tuple(GainAtHorizon(outcome.time_units.spoken(x), gains[x]) for x in sorted(gains))


def _gains_at(result: Result, horizon: float) -> dict[str, IndexValue]:
    settings = result.settings.changed(horizon=horizon, resamples=check_resamples(result))
    study = prepare_study(result.development.table, settings, result.validation_table)
    experiment = build_pipeline(study, settings, None, lambda _: None).experiment
    indices = [result.indices[key].index for key in KEYS]
    gains = further_values(experiment, indices)
    if result.indices["odds_idi"].unstable:
        gains["odds_idi"] = gains["odds_idi"].as_unstable()
    return gains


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
