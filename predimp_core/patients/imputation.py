"""Chained equations with predictive mean matching (van Buuren, 2018).

A column is imputed as the terms that it enters the models with: a number with its bends, or a
category's indicators. So one method serves every column, a bent effect survives imputation, and
each imputed value is one that some patient really had.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.stopping import checkpoint

CYCLES = 5
DONORS = 5
_RIDGE = 1e-5


@dataclass(frozen=True)
class Variable:
    """One column, by its `terms` among those of all. It interacts with the `partners` terms."""

    terms: Array
    missing: Array
    partners: Array


@dataclass(frozen=True)
class Equations:
    """`terms` (n, d) are standardised, and hold any value where a variable is missing.

    `outcome` (n, k) is the outcome as a predictor. Without it, imputed values would be unrelated to
    the outcome, and every effect would be diluted.
    """

    terms: Array
    outcome: Array
    incomplete: Sequence[Variable]

    @classmethod
    def of(cls, terms: Array, outcome: Array, incomplete: Sequence[Variable]) -> Self:
        return cls(_standardised(terms), _standardised(outcome), incomplete)

    def predictors(self, variable: Variable) -> Array:
        """The intercept, the outcome, all other terms, and the outcome times each partner."""
        products = self.outcome[:, :, None] * self.terms[:, None, variable.partners]
        others = np.delete(self.terms, variable.terms, axis=1)
        ones = np.ones(len(others))
        return np.column_stack([ones, self.outcome, others, products.reshape(len(others), -1)])

    def completed(self, donors: Array, patients: Array) -> Self:
        """A row for each of `patients`, with the values of its `donors` (variables, rows)."""
        terms = self.terms[patients]
        for variable, own in zip(self.incomplete, donors, strict=True):
            terms[:, variable.terms] = self.terms[:, variable.terms][own]
        return replace(self, terms=terms, outcome=self.outcome[patients])


def inverse_gram(predictors: Array, weighted: Array) -> Array:
    """With a trace of ridge, for terms that repeat each other among the patients at hand."""
    gram = weighted.T @ predictors
    return np.linalg.inv(gram + _RIDGE * gram[0, 0] * np.eye(len(gram)))


def residual_precision(residuals: Array, weight: Array) -> Array:
    covariance = (residuals.T * weight) @ residuals / weight.sum()
    return np.linalg.inv(covariance + _RIDGE * np.eye(len(covariance)))


def draw_donors(equations: Equations, seed: Sequence[int]) -> Array:
    """One imputation: for each variable, whose value each patient gets. Most get their own."""
    rng, everybody = np.random.default_rng(seed), np.arange(len(equations.terms))
    donors = np.tile(everybody, (len(equations.incomplete), 1))
    for variable, own in zip(equations.incomplete, donors, strict=True):
        own[variable.missing] = rng.choice(everybody[~variable.missing], variable.missing.sum())
    current = equations.completed(donors, everybody)
    for _ in range(CYCLES if len(donors) > 1 else 1):
        for variable, own in zip(equations.incomplete, donors, strict=True):
            checkpoint()
            own[variable.missing] = _match(current, variable, rng)
            current.terms[:, variable.terms] = equations.terms[:, variable.terms][own]
    return donors


def _match(equations: Equations, variable: Variable, rng: np.random.Generator) -> Array:
    """For each patient who lacks the variable, one of the nearest in predicted terms.

    The equation and the donors come from a bootstrap sample, so that imputations differ as much as
    the data leave open.
    """
    from scipy.spatial import KDTree

    recorded = np.flatnonzero(~variable.missing)
    sample, predictors = rng.choice(recorded, len(recorded)), equations.predictors(variable)
    x, y = predictors[sample], equations.terms[:, variable.terms][sample]
    predicted = predictors @ (inverse_gram(x, x) @ (x.T @ y))
    precision = residual_precision(y - predicted[sample], np.ones(len(sample)))
    predicted = predicted @ np.linalg.cholesky(precision)
    # Patients with equal predictions must each find their own neighbours.
    donors, wanted = (
        each + 1e-7 * rng.standard_normal(each.shape)
        for each in (predicted[sample], predicted[variable.missing])
    )
    nearest = KDTree(donors).query(wanted, DONORS)[1]
    return sample[nearest[np.arange(len(wanted)), rng.integers(DONORS, size=len(wanted))]]


def _standardised(values: Array) -> Array:
    centred = values - values.mean(axis=0)
    spread = centred.std(axis=0)
    return centred / np.where(spread > 0, spread, 1)
