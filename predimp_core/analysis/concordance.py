"""Harrell's and Uno's C: how often the patient who has the event first had the higher risk."""

from dataclasses import replace
from functools import partial

import numpy as np

from predimp_core.analysis.follow_up import follow_up_of
from predimp_core.arrays import Array
from predimp_core.comparison.estimates import IndexValue, further_values
from predimp_core.comparison.result import Result
from predimp_core.indices.index import Index
from predimp_core.indices.pairs import dense_ranks, pair_weights
from predimp_core.indices.prediction import Prediction
from predimp_core.memo import remembered
from predimp_core.models.timeline import ratio
from predimp_core.outcomes.binary import Binary
from predimp_core.outcomes.survival_data import SurvivalData

_NAMES = {"harrell_c": "Harrell's C", "uno_c": "Uno's C"}


@remembered
def concordance(result: Result) -> dict[str, IndexValue]:
    """The rise in "harrell_c" and "uno_c", with each model's own, from the same resamples."""
    outcome = follow_up_of(result.experiment.outcome, "Concordance")
    indices = [
        Index(
            key=key,
            label=f"Rise in {name}",
            meaning="The rise in the chance that the earlier event had the higher risk.",
            measure=partial(_one, outcome.survival, outcome.horizon, key),
            measure_label=name,
            measure_bounds=(0, 1),
            proportion=True,
        )
        for key, name in _NAMES.items()
    ]
    # Pairs bring their own weights for censoring, so patients count as in a yes/no study.
    plain = Binary(outcome.labels, outcome.observed, sampling=outcome.sampling)
    return further_values(replace(result.experiment, outcome=plain), indices)


def _one(survival: SurvivalData, horizon: float, key: str, prediction: Prediction) -> Array:
    return _both(prediction, survival, horizon)[key]


@remembered
def _both(prediction: Prediction, survival: SurvivalData, horizon: float) -> dict[str, Array]:
    """Each event is set against all who were then at risk, and equal risks count a half.

    Harrell's C takes every event. Uno's takes those by the horizon, and weighs a pair by the
    inverse Kaplan-Meier chance that both were observed. A patient who has had a competing event
    stays among those compared (Wolbers et al., 2009 and 2014).
    """
    weight, timeline = prediction.sample.weight, survival.timeline
    ranks = dense_ranks(prediction.log_odds, prediction.resolution)
    events, everybody = np.flatnonzero(survival.event), np.arange(len(survival.time))
    times, first, tie = np.unique(-survival.time[events], return_index=True, return_inverse=True)
    place = np.searchsorted(events[first], everybody, "right")
    pairs = np.array(pair_weights(ranks, events, tie + 1, everybody, place, weight))
    if survival.entry is not None:
        entered = np.searchsorted(times, -survival.entry)
        pairs -= pair_weights(ranks, events, tie + 1, everybody, entered, weight)
    observable = timeline.observable(weight, survival.ended)[..., timeline.moment_of]
    inverse = ratio(np.ones(1), observable)
    harrell, uno = pairs, pairs * inverse[..., events]
    if len(gone := np.flatnonzero(survival.competing)):
        both = np.stack([weight[..., gone], (weight * inverse)[..., gone]])
        earlier = pair_weights(
            ranks, events, len(times) - tie, gone, len(times) - place[gone], both
        )
        harrell, uno = (x + y for x, y in zip((harrell, uno), np.stack(earlier, 1), strict=True))
    by_horizon = (weight * inverse * (survival.time <= horizon))[..., events]
    sums = np.vecdot(harrell, weight[..., events]), np.vecdot(uno, by_horizon)
    return {key: agreeing / total for key, (agreeing, total) in zip(_NAMES, sums, strict=True)}
