"""What follows from acting on every risk that reaches a threshold."""

from functools import partial

import numpy as np

from predimp_core.arrays import Array
from predimp_core.indices.index import Index
from predimp_core.indices.net_benefit import net_benefit, share_treated
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.weighted_sample import EVENTS, NONEVENTS
from predimp_core.memo import remembered

RATES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
}
SHARES = {
    "treated": "Classed as high risk",
    "true_positives": "Events found",
    "false_positives": "False alarms",
    "net_benefit": "Net benefit",
}


def threshold_indices(threshold: float) -> dict[str, Index]:
    """By the keys of `RATES` and `SHARES`."""
    return {
        key: Index(
            key=f"{key}@{threshold}",
            label=label,
            meaning="",
            measure=partial(_measure, key=key, threshold=threshold),
            measure_bounds=None if key == "net_benefit" else (0, 1),
            counted=True,
            proportion=key in RATES,
        )
        for key, label in (RATES | SHARES).items()
    }


def _measure(prediction: RiskPrediction, key: str, threshold: float) -> Array:
    return threshold_measures(prediction, threshold)[key]


@remembered
def threshold_measures(prediction: RiskPrediction, threshold: float) -> dict[str, Array]:
    sample, above = prediction.sample, share_treated(prediction, threshold)
    # Each side is summed by itself, so that an empty one is exactly zero.
    below = sample.class_means(~prediction.at_least(threshold))
    treated, spared = above * sample.share, below * sample.share
    with np.errstate(invalid="ignore"):
        return {
            "sensitivity": above[..., EVENTS],
            "specificity": below[..., NONEVENTS],
            "ppv": treated[..., EVENTS] / treated.sum(axis=-1),
            "npv": spared[..., NONEVENTS] / spared.sum(axis=-1),
            "treated": treated.sum(axis=-1),
            "true_positives": treated[..., EVENTS],
            "false_positives": treated[..., NONEVENTS],
            "net_benefit": net_benefit(prediction, threshold),
        }
