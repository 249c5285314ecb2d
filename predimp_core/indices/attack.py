"""The Hilden-Gerds attack: a "new model" made from the old one's risks and nothing else."""

from typing import TypeVar

import numpy as np

from predimp_core.arrays import Array
from predimp_core.indices.prediction import Prediction

CLIP = 1e-4
"""Fake risks stay this far from 0 and 1, where the losses would be infinite."""

AnyPrediction = TypeVar("AnyPrediction", bound=Prediction)


def pushed(old: AnyPrediction, epsilon: float) -> AnyPrediction:
    """Move each risk away from the mean risk by `epsilon`; 1 makes every risk 0 or 1.

    With M classes, the class that stands highest against its own mean gains `epsilon`, and the
    others give it up in proportion. With ordered classes, the risk is moved at each cut.
    """
    if cuts := old.cuts():
        risks = np.sort(np.stack([pushed(cut, epsilon).risk() for cut in cuts], axis=-2), axis=-2)
        fake = np.flip(np.diff(risks, axis=-2, prepend=0, append=1), axis=-2)
    else:
        fake = _favouring_one(old.probabilities(), epsilon)
    fake = fake.clip(CLIP, 1 - CLIP)
    return old.with_probabilities(fake / fake.sum(axis=-2, keepdims=True))


def _favouring_one(chances: Array, epsilon: float) -> Array:
    standing = chances / chances.mean(axis=-1, keepdims=True)
    order = np.arange(chances.shape[-2])[:, None]
    # Rounding must not choose: a risk that equals the mean goes up.
    favoured = order == (standing + 1e-12 * order).argmax(axis=-2, keepdims=True)
    rest = (chances * ~favoured).sum(axis=-2, keepdims=True)
    left = np.maximum(rest - epsilon, 0)
    return np.where(favoured, 1 - left, chances * left / np.maximum(rest, 1e-300))


def overconfident(old: AnyPrediction, factor: float) -> AnyPrediction:
    """Multiply each log-odds' distance from those of the mean risk by `factor`.

    Finite log-odds stay finite, so nothing is clipped.
    """
    centre = old.with_probabilities(old.probabilities().mean(axis=-1, keepdims=True)).log_odds
    return type(old)(old.sample, centre + factor * (old.log_odds - centre))
