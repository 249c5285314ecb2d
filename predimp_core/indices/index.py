"""The record that describes an index. Tables, figures, reports and the command all read it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from predimp_core.arrays import Array, chunks
from predimp_core.indices.ordered import OrderedPrediction, stacked_cuts
from predimp_core.indices.prediction import Prediction

_CACHED_PATIENTS = 2**17


@dataclass(frozen=True, kw_only=True)
class Index:
    """A number that is positive when the new model is the better one.

    Give either `measure`, which scores one model and is differenced, or `contrast`, which
    compares the old model with the new one directly.

    Attributes
    ----------
    measure_bounds, contrast_bounds
        The values that are possible. Estimates and limits are kept within them.
    gameable
        Whether distorting the old model's risks can raise it with no new information.
    part_of
        The key of the index that this is the event or non-event part of.
    of_means
        It is a linear function of means over patients, so a large cohort is scored in parts.
    unbounded
        One patient's loss grows exponentially, so means over resamples are winsorised.
    counted
        It counts the patients on one side of a threshold.
    proportion
        Each model's own measure is a share of patients, or of pairs of them.
    fragile
        One patient's loss can be large enough to rule the optimism, which is checked.
    whole_scale
        It scores an ordered outcome's own level. Any other index is the mean over the scale's cuts.
    """

    key: str
    label: str
    meaning: str
    measure: Callable[[Any], Array] | None = None
    measure_label: str = ""
    measure_bounds: tuple[float, float] | None = None
    higher_is_better: bool = True
    contrast: Callable[[Any, Any], Array] | None = None
    contrast_bounds: tuple[float, float] | None = None
    gameable: bool = False
    caveat: str = ""
    part_of: str | None = None
    two_classes_only: bool = False
    of_means: bool = False
    unbounded: bool = False
    counted: bool = False
    proportion: bool = False
    fragile: bool = False
    whole_scale: bool = False

    @property
    def gaming(self) -> str:
        """The answer to "can it be gamed?" in words."""
        return "Yes" if self.gameable else f"No, {self.caveat}" if self.caveat else "No"


def evaluate(indices: Sequence[Index], old: Prediction, new: Prediction) -> dict[str, Array]:
    """Each index by its key; each model's own measure as "key/old" and "key/new"."""
    if not isinstance(old, OrderedPrediction):
        return _in_parts(indices, old, new)
    whole = _in_parts([index for index in indices if index.whole_scale], old, new)
    if not (by_cut := [index for index in indices if not index.whole_scale]):
        return whole
    found = [_in_parts(by_cut, *pair) for pair in stacked_cuts(old, new)]
    with np.errstate(invalid="ignore"):
        return whole | {
            key: np.concatenate([cuts[key] for cuts in found], axis=-1).mean(axis=-1)
            for key in found[0]
        }


def _in_parts(indices: Sequence[Index], old: Prediction, new: Prediction) -> dict[str, Array]:
    runs = chunks(old.log_odds.shape[-1], _CACHED_PATIENTS)
    if len(runs) == 1:
        return _evaluate(indices, old, new)
    of_means, found = [index for index in indices if index.of_means], []
    for run in runs:
        sample = old.sample.part(run, len(runs))
        before, after = (type(each)(sample, each.log_odds[..., run]) for each in (old, new))
        found.append(_evaluate(of_means, before, after))
    with np.errstate(invalid="ignore"):
        values = {key: np.mean([part[key] for part in found], axis=0) for key in found[0]}
    return values | _evaluate([index for index in indices if not index.of_means], old, new)


def _evaluate(indices: Sequence[Index], old: Prediction, new: Prediction) -> dict[str, Array]:
    values = {}
    # Overflow is a loss that is truly enormous, and two infinite losses have no difference.
    with np.errstate(over="ignore", invalid="ignore"):
        for index in indices:
            if index.measure is not None:
                before = values[f"{index.key}/old"] = index.measure(old)
                after = values[f"{index.key}/new"] = index.measure(new)
                values[index.key] = after - before if index.higher_is_better else before - after
            elif index.contrast is not None:
                values[index.key] = index.contrast(old, new)
    return values
