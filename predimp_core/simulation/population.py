"""An imaginary population whose true risks are known, and data sets drawn from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from predimp_core.arrays import Array
from predimp_core.indices.weighted_sample import WeightedSample
from predimp_core.models.basis import Basis
from predimp_core.models.logistic import Logistic, intercept_shift


def normal_grid(points: int) -> tuple[Array, Array]:
    """Evenly spaced values and their weights, over which a standard normal mean is a sum."""
    values = np.linspace(-6, 6, points)
    weight = np.exp(-(values**2) / 2)
    return values, weight / weight.sum()


def exact_sample(true_log_odds: Array, weight: Array) -> WeightedSample:
    """A whole population: each kind of patient (..., n) as a non-event, then again as an event.

    Score on it the log-odds that `for_both_outcomes` returns.
    """
    shares = np.concatenate([weight * expit(-true_log_odds), weight * expit(true_log_odds)], -1)
    return WeightedSample.of_events(np.repeat([False, True], len(weight)), shares)


def for_both_outcomes(log_odds: Array) -> Array:
    return np.tile(log_odds, 2)


@dataclass(frozen=True)
class DataSets:
    """A batch of data sets, each with patients of its own.

    Attributes
    ----------
    columns : ndarray, shape (batch, p, n)
        The intercept, then the covariates.
    event : boolean ndarray, shape (batch, n)
    """

    columns: Array
    event: Array

    def __len__(self) -> int:
        return len(self.event)

    def take(self, rows: Array) -> Self:
        return type(self)(self.columns[rows], self.event[rows])

    def precise(self) -> Self:
        return type(self)(self.columns.astype(float, copy=False), self.event)

    def with_both_outcomes(self) -> Self:
        usable = self.event.any(axis=1) & ~self.event.all(axis=1)
        return self if usable.all() else self.take(np.flatnonzero(usable))

    def family(self, terms: int) -> Logistic:
        """The likelihood of the model that has the first `terms` columns."""
        weight = np.ones(self.event.shape, self.columns.dtype)
        return Logistic(Basis.of_columns(self.columns[:, :terms]), weight, self.event)

    def log_odds(self, coefficients: Array) -> Array:
        """Of the model whose coefficients (..., terms) belong to the first columns."""
        return Basis.of_columns(self.columns[:, : coefficients.shape[-1]]).predict(coefficients)


@dataclass(frozen=True)
class Population:
    """Independent standard normal covariates, and a logistic model of the true risk.

    `coefficients` holds the intercept, then the log odds ratios per standard deviation.
    """

    coefficients: Array

    @classmethod
    def of(cls, slopes: Array | list[float], event_rate: float) -> Self:
        """With the intercept that gives this event rate."""
        values, weight = normal_grid(401)
        signal = np.linalg.norm(slopes) * values
        intercept = intercept_shift(signal, np.full(len(values), event_rate), weight)
        return cls(np.append(intercept, slopes))

    def draw(self, datasets: int, patients: int, rng: np.random.Generator) -> DataSets:
        """The covariates are in single precision."""
        columns = np.ones((datasets, len(self.coefficients), patients), np.float32)
        columns[:, 1:] = rng.standard_normal(columns[:, 1:].shape, np.float32)
        risk = expit(self.coefficients.astype(np.float32) @ columns)
        return DataSets(columns, rng.random(risk.shape, np.float32) < risk)
