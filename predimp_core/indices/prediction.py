"""One model's predictions for a cohort, in the terms that the indices are written in.

Throughout, q is the probability that the model gave to the patient's observed class. Everything
is derived from logarithms, because a fitted risk can round to exactly 1.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import reduce
from typing import Self

import numpy as np
from scipy.special import expit, logit

from predimp_core.arrays import Array, Odds
from predimp_core.indices.weighted_sample import EVENTS, WeightedSample
from predimp_core.memo import Memo, remembered
from predimp_core.models.multinomial import log_probabilities


def over_classes(values: Array) -> Array:
    """The sum (..., n) of values (..., classes, n). A lone class is not copied."""
    return reduce(np.add, np.moveaxis(values, -2, 0))


class Prediction(ABC):
    """Leading axes of `log_odds` broadcast against those of the cohort's weights."""

    def __init__(self, sample: WeightedSample, log_odds: Array) -> None:
        self.sample, self.log_odds = sample, log_odds
        self.memo = Memo()

    @property
    def resolution(self) -> float:
        """Log-odds this close are equal: only rounding can have told them apart."""
        return 1e-9 if self.log_odds.dtype == np.float64 else 1e-5

    @abstractmethod
    def log_q(self) -> Array: ...

    @abstractmethod
    def others(self) -> Array:
        """The probabilities of the other classes: (..., M - 1, n)."""

    @abstractmethod
    def log_odds_against(self) -> Array:
        """The logarithms of those over q."""

    @abstractmethod
    def probabilities(self) -> Array:
        """Every class's probability: (..., M, n)."""

    @abstractmethod
    def with_probabilities(self, probabilities: Array) -> Self: ...

    @abstractmethod
    def against_rest(self) -> dict[int, Array]:
        """The log-odds of each class against all others; with two classes, of the event alone."""

    def cuts(self) -> Sequence["RiskPrediction"]:
        """For ordered classes, the yes/no prediction at each cut of the scale; otherwise none."""
        return ()

    def q(self) -> Array:
        return np.exp(self.log_q())

    @remembered
    def miss(self) -> Array:
        """1 - q, which keeps its precision where q rounds to 1."""
        return over_classes(self.others())


class RiskPrediction(Prediction):
    """Two classes. `log_odds` (..., n) are those of the event, and may be infinite."""

    @remembered
    def log_odds_against(self) -> Array:
        side = self.sample.side().astype(self.log_odds.dtype, copy=False)
        return (self.log_odds * side)[..., None, :]

    def log_q(self) -> Array:
        return -self._against().log_total()

    def others(self) -> Array:
        return self._against().risk[..., None, :]

    @remembered
    def _against(self) -> Odds:
        return Odds(self.log_odds_against()[..., 0, :])

    @remembered
    def risk(self) -> Array:
        return expit(self.log_odds)

    def at_least(self, risk: float | Array) -> Array:
        """Whether each patient's risk reaches a threshold: one, or one for each leading index."""
        return self.log_odds >= self.edge(risk)[..., None]

    def edge(self, risk: float | Array) -> Array:
        """The least log-odds that count as reaching this risk."""
        return np.asarray(logit(risk) - self.resolution, self.log_odds.dtype)

    def probabilities(self) -> Array:
        return np.stack([expit(-self.log_odds), self.risk()], axis=-2)

    def with_probabilities(self, probabilities: Array) -> Self:
        return type(self)(self.sample, logit(probabilities[..., EVENTS, :]))

    def against_rest(self) -> dict[int, Array]:
        return {EVENTS: self.log_odds}


class ClassPrediction(Prediction):
    """M classes. `log_odds` (..., M - 1, n) set each later class against the first."""

    @remembered
    def _log_probabilities(self) -> Array:
        return log_probabilities(self.log_odds)

    @remembered
    def _log_chances(self) -> tuple[Array, Array]:
        """log q, and the log-probabilities of the other classes."""
        observed_first = np.argsort(~self.sample.member, axis=0, kind="stable")
        ordered = self._log_probabilities()[..., observed_first, np.arange(observed_first.shape[1])]
        ordered = np.ascontiguousarray(ordered)
        return ordered[..., 0, :], ordered[..., 1:, :]

    def log_q(self) -> Array:
        return self._log_chances()[0]

    @remembered
    def others(self) -> Array:
        return np.exp(self._log_chances()[1])

    def log_odds_against(self) -> Array:
        log_q, log_others = self._log_chances()
        return log_others - log_q[..., None, :]

    def probabilities(self) -> Array:
        return np.exp(self._log_probabilities())

    def with_probabilities(self, probabilities: Array) -> Self:
        ratios = probabilities[..., 1:, :] / probabilities[..., :1, :]
        return type(self)(self.sample, np.log(ratios))

    def against_rest(self) -> dict[int, Array]:
        logs, found = self._log_probabilities(), {}
        for k in range(self.sample.classes):
            rest = np.delete(logs, k, axis=-2)
            top = rest.max(axis=-2)
            found[k] = logs[..., k, :] - top - np.log(np.exp(rest - top[..., None, :]).sum(axis=-2))
        return found
