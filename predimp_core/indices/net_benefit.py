"""Net benefit (Vickers and Elkin, 2006)."""

from functools import partial

from predimp_core.arrays import Array
from predimp_core.indices.index import Index
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.weighted_sample import EVENTS, NONEVENTS
from predimp_core.memo import remembered


def benefit_of_treating(treated: Array, threshold: float | Array) -> Array:
    """True positives - false positives x the threshold's odds.

    `treated` (..., 2) holds the treated non-events and events as shares of all patients.
    """
    return treated[..., EVENTS] - treated[..., NONEVENTS] * threshold / (1 - threshold)


@remembered
def share_treated(prediction: RiskPrediction, threshold: float) -> Array:
    """The share (..., 2) of each class whose risk is at least the threshold."""
    return prediction.sample.class_means(prediction.at_least(threshold))


def net_benefit(prediction: RiskPrediction, threshold: float) -> Array:
    """The benefit of treating everyone whose risk is at least the threshold."""
    treated = share_treated(prediction, threshold) * prediction.sample.share
    return benefit_of_treating(treated, threshold)


def net_benefit_at(threshold: float) -> Index:
    return Index(
        key=f"net_benefit_{threshold:.12g}",
        label=f"Net benefit gain at {100 * threshold:g}%",
        meaning="Extra events treated per patient, after allowing for needless treatment.",
        measure=partial(net_benefit, threshold=threshold),
        measure_label=f"Net benefit at {100 * threshold:g}%",
        measure_bounds=(-threshold / (1 - threshold), 1),
        two_classes_only=True,
        of_means=True,
        counted=True,
    )
