"""Predictions of an ordered outcome, which are yes/no predictions at each cut of its scale."""

from collections.abc import Iterator
from functools import partial
from typing import Self

import numpy as np

from predimp_core.arrays import Array, chunks, log_one_plus_exp, one_minus_exp
from predimp_core.indices.prediction import ClassPrediction, Prediction, RiskPrediction
from predimp_core.indices.weighted_sample import WeightedSample
from predimp_core.memo import remembered

_CACHED_CELLS = 2**16


class OrderedPrediction(ClassPrediction):
    """M levels. `log_odds` (..., M - 1, n) are those of reaching each level after the first."""

    def cuts(self) -> list[RiskPrediction]:
        return [cut for (cut,) in paired_cuts(self)]

    @remembered
    def _log_probabilities(self) -> Array:
        return log_level_probabilities(self.log_odds)

    def log_q(self) -> Array:
        level, top = self.sample.member.argmax(axis=0), self.sample.classes - 1
        flat = self.log_odds.reshape(*self.log_odds.shape[:-2], -1)
        place = np.arange(len(level)) + level * len(level)
        below = flat.take(place - len(level), axis=-1, mode="clip")
        above = flat.take(place, axis=-1, mode="clip")
        below[..., level == 0], above[..., level == top] = np.inf, -np.inf
        return _log_between(below, above)

    def with_probabilities(self, probabilities: Array) -> Self:
        under = probabilities.cumsum(axis=-2)[..., :-1, :]
        reached = np.flip(np.flip(probabilities, axis=-2).cumsum(axis=-2), axis=-2)[..., 1:, :]
        return type(self)(self.sample, np.log(reached / under))


def paired_cuts(*predictions: Prediction) -> Iterator[tuple[RiskPrediction, ...]]:
    """One cut at a time, so that what was worked out for the last can be let go."""
    whole = predictions[0].sample
    for level in range(1, whole.classes):
        sample = whole.with_events(whole.member[level:].sum(axis=0))
        yield tuple(
            RiskPrediction(sample, each.log_odds[..., level - 1, :]) for each in predictions
        )


def stacked_cuts(*predictions: Prediction) -> Iterator[tuple[RiskPrediction, ...]]:
    """As many cuts at a time as stay in the processor's cache, on a last leading axis."""
    whole = predictions[0].sample
    reached = whole.member.argmax(axis=0) > np.arange(whole.classes - 1)[:, None]
    cells = whole.class_total[..., 0].size * reached.shape[-1]
    for cuts in chunks(len(reached), _CACHED_CELLS // cells):
        sample = whole.changed(partial(_at_cuts, reached[cuts]))
        yield tuple(RiskPrediction(sample, each.log_odds[..., cuts, :]) for each in predictions)


def _at_cuts(reached: Array, sample: WeightedSample) -> WeightedSample:
    return WeightedSample.of_events(reached, sample.weight[..., None, :])


def log_level_probabilities(log_odds: Array) -> Array:
    """From the log-odds at the cuts (..., M - 1, n) to all M log-probabilities."""
    certain = np.full_like(log_odds[..., :1, :], np.inf)
    bounds = np.concatenate([certain, log_odds, -certain], axis=-2)
    return _log_between(bounds[..., :-1, :], bounds[..., 1:, :])


def _log_between(below: Array, above: Array) -> Array:
    """log(expit(below) - expit(above)), which keeps its precision where both are near 0 or 1."""
    with np.errstate(divide="ignore"):
        total = np.log(one_minus_exp(np.minimum(above - below, 0)))
    for margin in (below, -above):
        total += np.minimum(margin, 0) - log_one_plus_exp(-np.abs(margin))
    return total
