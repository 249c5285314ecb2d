"""A verdict must not hang on the seed: resample further while a limit could yet cross zero."""

from collections.abc import Mapping
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from predimp_core.arrays import Array
from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.estimates import IndexValue, index_measure, index_values
from predimp_core.comparison.imputing import Stacked
from predimp_core.indices.index import evaluate
from predimp_core.resampling.experiment import Experiment
from predimp_core.resampling.intervals import Behaviour
from predimp_core.resampling.tasks import Progress, stage

ERRORS = 3.0
"""A limit is safely on one side of zero at this many of its Monte Carlo standard errors."""

_TOTALS = (3000, 10_000)
_MOST_CELLS = 10**8  # patients times resamples, beyond the first further round
_REDRAWS = 60
_IMPUTATION_ERRORS = 2.0


class Call(NamedTuple):
    """The deciding gain, how many further resamples it took, and whether it is still close."""

    gain: IndexValue
    further: int
    close: bool


def settle(
    experiment: Experiment,
    gain: IndexValue,
    resampled: Mapping[str, Array],
    executor: Executor | None,
    progress: Progress,
) -> Call:
    """Only the deciding index is scored again, which keeps this and every later table quick."""
    key, plan, indices = gain.index.key, experiment.plan, [gain.index]
    if not gain.upper > gain.lower:
        return Call(gain, 0, False)
    values = {name: each for name, each in resampled.items() if name.partition("/")[0] == key}
    first, drawn = values[key].shape[1], plan.resamples
    close = _is_close(experiment, gain, values[key])
    for stream, total in enumerate(_TOTALS, 1):
        affordable = stream == 1 or total * len(plan.outcome) <= _MOST_CELLS
        if close and plan.adaptive and affordable:
            report = stage(progress, drawn / _TOTALS[-1], total / _TOTALS[-1])
            more = experiment.continued(total - drawn, stream)
            found = more.run(index_measure(indices), executor, report)[1]
            pooled = {name: np.hstack([each, found[name]]) for name, each in values.items()}
            again = index_values(experiment, indices, pooled)[key]
            if again.unstable:
                break
            gain, values, drawn = again, pooled, total
            close = _is_close(experiment, gain, values[key])
    return Call(gain, values[key].shape[1] - first, close)


def _is_close(experiment: Experiment, gain: IndexValue, values: Array) -> bool:
    """Each limit's Monte Carlo error comes from resampling the resamples."""
    count = values.shape[1]
    redrawn = values[:, np.random.default_rng(0).integers(count, size=(count, _REDRAWS))]
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        apparent = np.full(_REDRAWS, gain.apparent)
        found = experiment.plan.summarise(apparent, redrawn, Behaviour.SMOOTH)
        errors = np.std([found.lower, found.upper], axis=1)
    return bool((np.abs([gain.lower, gain.upper]) < ERRORS * errors).any())


def hangs_on_imputations(gain: IndexValue, experiment: Experiment, dataset: Dataset) -> bool:
    """Whether other imputations could move a limit across zero, which more resamples cannot mend.

    Each imputation's own gain gives the Monte Carlo error of their mean.
    """
    if not isinstance(dataset, Stacked):
        return False
    stack, (old, new) = dataset.stack, experiment.apparent()
    rows = np.array([stack.rows_of(number) for number in range(stack.imputations)])
    weight = np.zeros((len(rows), len(stack.patient)))
    np.put_along_axis(weight, rows, old.sample.weight[0, rows] * stack.rows_each, axis=1)
    each = evaluate([gain.index], *dataset.outcome.predictions(weight, old.log_odds, new.log_odds))
    error = each[gain.index.key].std(ddof=1) / np.sqrt(len(rows))
    return bool(min(abs(gain.lower), abs(gain.upper)) < _IMPUTATION_ERRORS * error)
