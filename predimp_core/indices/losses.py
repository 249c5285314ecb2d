"""Strictly proper losses: on average, no model scores better than the true risks."""

import numpy as np

from predimp_core.arrays import Array
from predimp_core.indices.index import Index
from predimp_core.indices.prediction import Prediction, over_classes


def patient_odds_loss(prediction: Prediction) -> Array:
    """The geometric mean of the M probabilities, over q. With two classes, sqrt((1 - q) / q).

    Hayashi and Eguchi's odds loss, which is AdaBoost's exponential loss. It is 1 for a coin toss,
    and infinite where q is 0. For ordered classes it is the mean over the cuts of the scale.
    """
    if cuts := prediction.cuts():
        return np.mean([patient_odds_loss(cut) for cut in cuts], axis=0)
    exponent = over_classes(prediction.log_odds_against()) / prediction.sample.classes
    return np.exp(exponent, out=exponent)


def odds_loss(prediction: Prediction) -> Array:
    return prediction.sample.mean(patient_odds_loss(prediction))


def log_loss(prediction: Prediction) -> Array:
    """The mean of -log q; infinite where q is 0."""
    return -prediction.sample.mean(prediction.log_q())


def brier_score(prediction: Prediction) -> Array:
    """Half the squared error summed over classes. With two classes, the mean of (1 - q)^2."""
    squared = prediction.miss() ** 2
    if prediction.sample.classes > 2:
        squared = (squared + over_classes(prediction.others() ** 2)) / 2
    return prediction.sample.mean(squared)


ODDS_IDI = Index(
    key="odds_idi",
    label="Odds-IDI",
    meaning="How much less the odds stand against what really happened.",
    measure=odds_loss,
    measure_label="Odds loss",
    measure_bounds=(0, np.inf),
    higher_is_better=False,
    of_means=True,
    unbounded=True,
)
LOG_LOSS = Index(
    key="log_loss",
    label="Log-loss gain",
    meaning="How much less the outcomes surprise the model. If stable, it decides the verdict.",
    measure=log_loss,
    measure_label="Log loss",
    of_means=True,
    fragile=True,
    whole_scale=True,
    measure_bounds=(0, np.inf),
    higher_is_better=False,
)
BRIER = Index(
    key="brier",
    label="Brier gain",
    meaning="The fall in the squared gap between predicted risk and outcome.",
    measure=brier_score,
    measure_label="Brier score",
    measure_bounds=(0, 1),
    higher_is_better=False,
    of_means=True,
)
