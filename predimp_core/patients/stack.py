"""Imputations stacked as weighted rows, and how a resample imputes again among them.

A complete patient is one row. An incomplete one is a row for each of M imputations, weighing 1/M.
So one shared design holds them all, and every fit, index and curve pools them by its weights.

The imputations were made from the full data, and carry its chance associations. A resample must
make its own, or it would take those associations for real. It refits each imputation equation, and
draws its M values for a patient from that patient's rows, in proportion to how much likelier its
own equations make them than the full data's do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.patients.imputation import (
    Equations,
    Variable,
    inverse_gram,
    residual_precision,
)
from predimp_core.patients.sampling import Sampling

FEWEST_IMPUTATIONS = 5


@dataclass(frozen=True, eq=False)
class Stack:
    """Each patient's rows lie together, in the patients' order. `incomplete` marks patients."""

    incomplete: Array
    imputations: int

    @property
    def rows_each(self) -> Array:
        return np.where(self.incomplete, self.imputations, 1)

    @property
    def patient(self) -> Array:
        """Of each row."""
        return np.repeat(np.arange(len(self.incomplete)), self.rows_each)

    @property
    def weight(self) -> Array:
        return np.repeat(1 / self.rows_each, self.rows_each)

    def rows_of(self, imputation: int) -> Array:
        """One row for each patient: a completed data set."""
        return self.rows_each.cumsum() - self.rows_each + imputation * self.incomplete

    def mean(self, values: Array) -> Array:
        """Each patient's mean (..., n) of the values (..., rows)."""
        return np.add.reduceat(values, self.rows_of(0), axis=-1) / self.rows_each


@dataclass(frozen=True, eq=False)
class _Refit:
    """One variable's equation, refitted to a resample by a Newton step from the full data's fit.

    With predictors u, terms z, and normal residuals of precision P, a change D in the coefficients
    multiplies the density of an imputed z by exp(u' D P z), apart from a constant for each patient.

    Attributes
    ----------
    influence : ndarray, shape (n, p, q)
        What a copy of each patient adds to D P.
    lacking
        Who lacks the variable, as positions among the incomplete patients.
    predictors, deviations : ndarrays, shapes (lacking, p) and (lacking, q, M)
        Their mean u, and each imputation's z less the mean of theirs.
    """

    influence: Array
    lacking: Array
    predictors: Array
    deviations: Array

    @classmethod
    def of(cls, stacked: Equations, variable: Variable, stack: Stack) -> Self:
        u, z = stacked.predictors(variable), stacked.terms[:, variable.terms]
        missing = variable.missing[stack.patient]
        weight = stack.weight * ~missing
        inverse = inverse_gram(u, u * weight[:, None])
        residuals = z - u @ (inverse @ (u.T @ (z * weight[:, None])))
        # Residuals understate the errors, and M draws the spread that they were drawn from.
        recorded, count = weight.sum(), stack.imputations
        scale = recorded / (recorded - u.shape[1]) * count / (count - 1)
        pull = scale * ~missing[:, None] * residuals @ residual_precision(residuals, weight)
        step = (u @ inverse).T
        influence = np.stack([stack.mean(step * each).T for each in pull.T], axis=-1)
        imputed = z[missing].reshape(-1, count, z.shape[1]).mT
        return cls(
            (influence - influence.mean(axis=0)).astype(np.float32),
            np.flatnonzero(variable.missing[stack.incomplete]),
            u[missing].reshape(-1, count, u.shape[1]).mean(axis=1).astype(np.float32),
            (imputed - imputed.mean(axis=-1, keepdims=True)).astype(np.float32),
        )

    def log_ratio(self, frequencies: Array) -> Array:
        """(lacking, resamples, M), from the frequencies (resamples, n) of the patients."""
        change = np.tensordot(frequencies, self.influence, 1)
        return np.tensordot(self.predictors, change, (1, 1)) @ self.deviations


@dataclass(frozen=True, eq=False, kw_only=True)
class Reimputing(Sampling):
    """Draws patients as their own sampling does, and then their imputations."""

    of_patients: Sampling = field(default_factory=Sampling)
    stack: Stack
    refits: Sequence[_Refit]

    @classmethod
    def of(
        cls,
        of_patients: Sampling,
        stack: Stack,
        stacked: Equations,
        progress: Callable[[float], None],
    ) -> Self:
        """`stacked` holds the equations' terms for every row."""
        patient, refits = stack.patient, []
        for done, variable in enumerate(stacked.incomplete, 1):
            refits.append(_Refit.of(stacked, variable, stack))
            progress(done / len(stacked.incomplete))
        return cls(
            stack.weight * of_patients.weigh(np.ones(len(stack.incomplete)))[patient],
            patient if of_patients.clusters is None else of_patients.clusters[patient],
            None if of_patients.strata is None else of_patients.strata[patient],
            of_patients=of_patients,
            stack=stack,
            refits=refits,
        )

    def draw(self, rng: np.random.Generator, resamples: int, patients: int) -> Array:
        stack, count = self.stack, self.stack.imputations
        drawn = self.of_patients.draw(rng, resamples, len(stack.incomplete))
        log_ratio = np.zeros((stack.incomplete.sum(), resamples, count), np.float32)
        for refit in self.refits:
            log_ratio[refit.lacking] += refit.log_ratio(drawn)
        # Systematic sampling gives whole numbers, M for each copy of a patient, with little noise.
        reached = np.exp(log_ratio - log_ratio.max(axis=-1, keepdims=True)).cumsum(axis=-1)
        reached = reached / reached[..., -1:] * (count * drawn.T[stack.incomplete, :, None])
        reached += 0.999 * rng.random((*reached.shape[:2], 1), np.float32)
        chosen = np.diff(np.floor(reached), axis=-1, prepend=np.float32(0))
        frequencies = drawn.repeat(stack.rows_each, axis=1)
        frequencies[:, stack.incomplete[stack.patient]] = chosen.swapaxes(0, 1).reshape(
            resamples, -1
        )
        return frequencies
