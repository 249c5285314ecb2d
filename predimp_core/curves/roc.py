"""The receiver operating characteristic curve."""

from typing import NamedTuple

import numpy as np

from predimp_core.arrays import Array
from predimp_core.curves.predictions import scored_patients
from predimp_core.curves.thinning import path_points
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.ranking import Ranking


class RocCurve(NamedTuple):
    """A patient is positive if their risk is at least the threshold. At first nobody is."""

    threshold: Array
    false_positive_rate: Array
    sensitivity: Array

    def thinned(self) -> "RocCurve":
        kept = path_points(self.false_positive_rate + self.sensitivity)
        return RocCurve(*(values[kept] for values in self))


def roc_curve(prediction: RiskPrediction) -> RocCurve:
    """A point for each distinct risk. Ties make a slanted stretch, so the area is the AUC."""
    prediction = scored_patients(prediction)
    ranking = Ranking(prediction.log_odds, prediction.resolution)
    starts = ranking.tie_start[:-1]
    tied = np.add.reduceat(prediction.sample.class_weight()[:, ranking.order], starts, axis=1)
    positive = np.pad(tied[:, ::-1].cumsum(axis=1), ((0, 0), (1, 0)))
    threshold = np.r_[np.nan, prediction.risk()[ranking.order[starts]][::-1]]
    return RocCurve(threshold, *positive / positive[:, -1:])
