"""Each index with its estimate and interval, as plain numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import isfinite, nan
from typing import Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.indices.index import Index, evaluate
from predimp_core.indices.net_benefit import net_benefit_at
from predimp_core.indices.threshold import threshold_indices
from predimp_core.memo import remembered
from predimp_core.resampling.experiment import Experiment, Measure
from predimp_core.resampling.intervals import Behaviour, Estimate, as_proportion
from predimp_core.resampling.plans import Bootstrap

_SIDES = ("/old", "/new")


@dataclass(frozen=True)
class Value:
    """`apparent` is the value on the scored patients; the rest concern new patients.

    NaN marks what is undefined or was not estimated.
    """

    apparent: float
    estimate: float = nan
    lower: float = nan
    upper: float = nan

    @classmethod
    def of(cls, found: Estimate, bounds: tuple[float, float] | None = None) -> Self:
        apparent, *rest = (float(value) if isfinite(value) else nan for value in found)
        if bounds is not None:
            rest = [min(max(value, bounds[0]), bounds[1]) for value in rest]
        return cls(apparent, *rest) if isfinite(apparent) else cls(nan)


@dataclass(frozen=True, kw_only=True)
class IndexValue(Value):
    """The gain, and each model's own measure where the index is a difference of two."""

    index: Index
    old: Value | None = None
    new: Value | None = None
    unstable: bool = False

    def as_unstable(self) -> Self:
        old, new = (value and Value(value.apparent) for value in (self.old, self.new))
        return replace(self, estimate=nan, lower=nan, upper=nan, old=old, new=new, unstable=True)


def index_measure(indices: Sequence[Index]) -> Measure:
    return partial(evaluate, indices)


def index_values(
    experiment: Experiment,
    indices: Sequence[Index],
    resampled: Mapping[str, Array],
    measure: Measure | None = None,
) -> dict[str, IndexValue]:
    """Summarise what `experiment.run` gave. `measure` is the one that it ran, if not the usual."""
    behaviours = {x.key + side: _behaviour(x) for x in indices for side in ("", *_SIDES)}
    found = experiment.summarise(
        measure or index_measure(indices), resampled, behaviours.__getitem__
    )

    def ruled(index: Index, key: str) -> bool:
        checked = index.fragile and key in resampled and isfinite(found[key].estimate)
        return checked and experiment.plan.is_ruled_by_a_few(resampled[key])

    def own(index: Index, key: str, estimate: Estimate) -> Value:
        if index.proportion and experiment.plan.kind == Bootstrap.kind:
            estimate = as_proportion(
                estimate, np.inf if index.counted else experiment.plan.fewest()
            )
        value = Value.of(estimate, index.measure_bounds)
        return Value(value.apparent) if ruled(index, key) else value

    values = {}
    for index in indices:
        keys = [index.key + side for side in _SIDES if index.measure]
        possible = _possible_gains(index, *(own(index, key, found[key]) for key in keys))
        old, new = [own(index, key, found[key].unless_pointlike()) for key in keys] or (None, None)
        gain = Value.of(found[index.key], possible)
        value = IndexValue(**vars(gain), index=index, old=old, new=new)
        values[index.key] = value.as_unstable() if ruled(index, index.key) else value
    return values


def further_values(experiment: Experiment, indices: Sequence[Index]) -> dict[str, IndexValue]:
    """From the same resamples and fits."""
    if not indices:
        return {}
    return index_values(experiment, indices, experiment.run(index_measure(indices))[1])


def at_thresholds(experiment: Experiment, thresholds: Sequence[float]) -> Mapping[str, IndexValue]:
    """Net benefit and the `threshold_indices`, which are wanted together and so share one pass."""
    known = _at_earlier_thresholds(experiment)
    wanted = [x for at in thresholds for x in (net_benefit_at(at), *threshold_indices(at).values())]
    known |= further_values(experiment, [index for index in wanted if index.key not in known])
    return {index.key: known[index.key] for index in wanted}


@remembered
def _at_earlier_thresholds(experiment: Experiment) -> dict[str, IndexValue]:
    return {}


@remembered
def scored_in_resamples(experiment: Experiment) -> dict[str, Array]:
    """What `compare` found in each resample, kept so that it need not be scored again."""
    return {}


def _behaviour(index: Index) -> Behaviour:
    if index.unbounded:
        return Behaviour.UNBOUNDED
    return Behaviour.COUNTED if index.counted else Behaviour.SMOOTH


def _possible_gains(
    index: Index, old: Value | None = None, new: Value | None = None
) -> tuple[float, float] | None:
    """No gain can carry either model's own measure out of its range, from anywhere it may lie."""
    if index.measure_bounds is None or old is None or new is None:
        return index.contrast_bounds
    low, high = index.measure_bounds
    start, end = (old, new) if index.higher_is_better else (new, old)
    start_low, end_low = np.fmax([start.lower, end.lower], low).tolist()
    start_high, end_high = np.fmin([start.upper, end.upper], high).tolist()
    return max(low - start_high, end_low - high), min(high - start_low, end_high - low)
