"""With very many events and a clear gain, fewer resamples give limits as precise as the usual."""

from dataclasses import replace

import numpy as np

from predimp_core.arrays import Array
from predimp_core.groups import cluster_sums
from predimp_core.indices.losses import patient_odds_loss
from predimp_core.patients.sampling import VERY_MANY
from predimp_core.resampling.experiment import Experiment
from predimp_core.resampling.plans import CrossValidation

USUAL_RESAMPLES = 1000
FEWER_RESAMPLES = 320
_IN_EACH_CLASS = 5000
_STANDARD_ERRORS = 12  # a refitted gain's skewness is about 1.5 over this
_SKEWNESS = 0.05
_KURTOSIS = 0.01


def with_adaptive_resamples(experiment: Experiment) -> Experiment:
    """With fewer resamples and normal limits, unless the marker is weak or a few patients count."""
    plan, outcome = experiment.plan, experiment.outcome
    adaptive = plan.adaptive and not isinstance(plan, CrossValidation)
    if not adaptive or outcome.sampling.units(len(outcome)) < VERY_MANY:
        return experiment
    old, new = experiment.apparent()
    weight = old.sample.weight[0]
    patient = outcome.sampling.clusters
    if outcome.sampling.fewest_units(old.sample.member & (weight > 0)) < _IN_EACH_CLASS:
        return experiment
    with np.errstate(all="ignore"):
        gains = new.log_q() - old.log_q(), patient_odds_loss(old) - patient_odds_loss(new)
        normal = all(_has_a_normal_mean(x[0], weight, patient) for x in gains)
    if not normal:
        return experiment
    return replace(experiment, plan=replace(plan, resamples=FEWER_RESAMPLES, normal=True))


def _has_a_normal_mean(gain: Array, weight: Array, clusters: Array | None) -> bool:
    gain = np.where(weight > 0, gain, 0)
    total = gain @ weight
    pull = cluster_sums(weight * (gain - total / weight.sum()), clusters)
    error = np.sqrt(pull @ pull)
    square = (pull / error) ** 2
    even = abs(square @ pull / error) < _SKEWNESS and square @ square < _KURTOSIS
    return bool(even and abs(total) > _STANDARD_ERRORS * error)
