"""The full data scored again as they might have been, for what no resample of them can show.

A resample holds only what was seen. If no carrier of a rare marker had the event, none has it in
any resample, and the marker seems to have no downside. By the rule of three, as many as three such
patients could have been expected. So each gain is scored with three patients changed, among those
whom the models tell apart, and its move is added to its interval.
"""

from collections.abc import Iterator

import numpy as np

from predimp_core.arrays import Array
from predimp_core.groups import cluster_totals
from predimp_core.indices.prediction import Prediction
from predimp_core.indices.weighted_sample import WeightedSample

CHANGED = 3
_SWITCHINGS = 4

Changed = tuple[Array, Array]
"""A cohort's `member` and `weight`, which are small enough to keep."""


def changed_samples(
    old: Prediction, new: Prediction, patient: Array | None
) -> Iterator[list[Changed]]:
    """With other outcomes, and with more patients. The mean over each list is what is expected.

    A change is as likely as the square of its effect on the log-loss gain. For a common marker the
    changes for and against the new model nearly cancel, and are small beside the interval.
    `patient` says whose each row is, where some have several.
    """
    sample, before, after = old.sample, old.probabilities()[0], new.probabilities()[0]
    with np.errstate(divide="ignore", invalid="ignore"):
        gain = np.nan_to_num(np.log(after) - np.log(before), posinf=0, neginf=0)
    seen = (gain * sample.member).sum(axis=0)
    # An outcome that one model finds nearly impossible, and nobody had, is no fair surprise.
    if switched := list(_switched(sample, gain - seen, np.minimum(before, after), patient)):
        yield switched
    if (pull := sample.weight * seen**2).any():
        added = CHANGED * cluster_totals(sample.weight, patient) * pull / pull.sum()
        yield [(sample.member, sample.weight + added)]


def probing_samples(sample: WeightedSample) -> Iterator[WeightedSample]:
    """Every patient in every class, under arbitrary weights.

    A gain that is zero in them all is no coincidence: the models make the same decisions.
    """
    weight = np.random.default_rng(0).uniform(1, 2, sample.weight.shape)
    for turn in range(sample.classes):
        yield WeightedSample(np.roll(sample.member, turn, axis=0), weight)


def _switched(
    sample: WeightedSample, effect: Array, probability: Array, patient: Array | None
) -> Iterator[Changed]:
    """`effect` and `probability` (M, n) are those of each patient's being in each class."""
    chance = (probability * effect**2 * sample.weight).ravel()
    if not len(cells := np.flatnonzero(chance)):
        return
    # In order of effect, evenly spaced picks are a stratified sample.
    cells = cells[np.argsort(effect.ravel()[cells].round(9), kind="stable")]
    reached, picks = np.cumsum(chance[cells]), CHANGED * _SWITCHINGS
    picked = cells[np.searchsorted(reached, (np.arange(picks) + 0.5) / picks * reached[-1])]
    for some in picked.reshape(CHANGED, _SWITCHINGS).T:
        member = sample.member.copy()
        for own, row in zip(*np.unravel_index(some, effect.shape), strict=True):
            rows = [row] if patient is None else patient == patient[row]
            member[:, rows] = np.arange(sample.classes)[:, None] == own
        if (member & (sample.weight > 0))[sample.class_total[0] > 0].any(axis=1).all():
            yield member, sample.weight
