"""The area under the ROC curve, and DeLong's test of a difference in it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtr

from predimp_core.arrays import Array
from predimp_core.indices.index import Index
from predimp_core.indices.prediction import Prediction, RiskPrediction
from predimp_core.indices.ranking import Ranking, Standings
from predimp_core.indices.weighted_sample import EVENTS, NONEVENTS, WeightedSample


def auc(prediction: Prediction) -> Array:
    """The chance that an event outranks a non-event. Ties count a half, and it is never flipped.

    With M classes it is the mean over ordered pairs of classes (Hand and Till, 2001).
    """
    sample, areas = prediction.sample, []
    for own, score in prediction.against_rest().items():
        standings = Standings(Ranking(score, prediction.resolution), sample.member[..., own, :])
        with np.errstate(divide="ignore", invalid="ignore"):
            areas.append(sample.each(partial(_area, standings)))
    return np.where(sample.has_every_class, sum(areas) / len(areas), np.nan)


def _area(standings: Standings, sample: WeightedSample) -> Array:
    """One class against the others, which count equally."""
    return standings.outscoring(sample.weight if sample.classes == 2 else sample.share_of_class())


@dataclass(frozen=True)
class DeLongTest:
    """Standard errors of each AUC and of their difference, and its two-sided p-value."""

    se_old: float
    se_new: float
    se_delta: float
    p: float


def delong_test(old: RiskPrediction, new: RiskPrediction) -> DeLongTest:
    """DeLong et al. (1988), for one unweighted cohort and risks that were not fitted to it."""
    member = old.sample.member
    placements = np.empty((2, member.shape[-1]))
    for placed, prediction in zip(placements, (old, new), strict=True):
        ranking = Ranking(prediction.log_odds, prediction.resolution)
        for own, other in ((EVENTS, NONEVENTS), (NONEVENTS, EVENTS)):
            standings = Standings(ranking, member[own])
            placed[standings.patients] = standings.weight_below(member[other] / member[other].sum())
    columns = np.vstack([placements, placements[1] - placements[0]])
    variance = sum(columns[:, rows].var(axis=1, ddof=1) / rows.sum() for rows in member)
    se_old, se_new, se_delta = np.sqrt(variance).tolist()
    delta = columns[2, member[EVENTS]].mean()
    p = float(2 * ndtr(-abs(delta) / se_delta)) if se_delta > 1e-12 else np.nan
    return DeLongTest(se_old, se_new, se_delta, p)


DELTA_AUC = Index(
    key="delta_auc",
    label="ΔAUC",
    meaning="The rise in the chance of ranking two patients with different outcomes correctly.",
    measure=auc,
    measure_label="AUC",
    measure_bounds=(0, 1),
    proportion=True,
    caveat="but blind to calibration",
)
