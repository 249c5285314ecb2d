"""Imputations stacked as weighted rows, and how a resample reweights them.

A complete patient is one row. An incomplete one is a row for each of M imputations, weighing 1/M.
So one shared design holds them all, and every fit, index and curve pools them by its weights.

The imputations were made from the full data, and carry its chance associations, which a resample
would take for real. So it refits each imputation equation, and draws its M values for a patient
from that patient's rows, in proportion to how much likelier its own equations make them than the
full data's do. That stands in for imputing afresh.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from math import ceil
from typing import Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.groups import Groups, cluster_totals
from predimp_core.imputation.equations import Equation, Equations, residual_precision
from predimp_core.patients.sampling import Sampling
from predimp_core.patients.selection import Patients

FEWEST_IMPUTATIONS, _USUAL_IMPUTATIONS = 5, 20
_ADDED_VARIANCE = 0.03
_CHEAP_ROWS, _MOST_ROWS = 16_000, 400_000


def imputations_for(patients: Patients) -> int:
    """Enough that their own luck adds 3% to an estimate's variance, and more where they are cheap.

    That addition is the fraction of missing information over their number. The largest share of
    any column that is missing stands for the fraction.
    """
    if not (incomplete := int(patients.incomplete.sum())):
        return 0
    needed = ceil(max(missing.mean() for missing in patients.gaps.values()) / _ADDED_VARIANCE)
    cheap = min(_CHEAP_ROWS // incomplete, _USUAL_IMPUTATIONS)
    return max(min(needed, _MOST_ROWS // incomplete), cheap, FEWEST_IMPUTATIONS)


@dataclass(frozen=True, eq=False)
class Stack:
    """Each patient's rows lie together, in the patients' order. `incomplete` marks patients.

    The members of one of the matched `sets` are compared with each other, and so all count as
    incomplete if one is, and draw the same imputations.
    """

    incomplete: Array
    imputations: int
    sets: Array | None = None

    @classmethod
    def of(cls, patients: Patients, imputations: int, sets: Array | None) -> Self:
        return cls(cluster_totals(patients.incomplete, sets) > 0, imputations, sets)

    @property
    def rows_each(self) -> Array:
        return np.where(self.incomplete, self.imputations, 1)

    @property
    def patient(self) -> Array:
        """Of each row."""
        return np.repeat(np.arange(len(self.incomplete)), self.rows_each)

    def rows_of(self, imputation: int) -> Array:
        """One row for each patient: a completed data set."""
        return self.rows_each.cumsum() - self.rows_each + imputation * self.incomplete

    def mean(self, values: Array) -> Array:
        """Each patient's mean (..., n) of the values (..., rows)."""
        means = Groups(self.patient).mean(values.reshape(-1, values.shape[-1]))
        return means.reshape(*values.shape[:-1], -1)

    def sampling(self, of_patients: Sampling) -> Sampling:
        """A patient's rows share their weight, and are drawn together."""
        patient = self.patient
        return Sampling(
            of_patients.weigh(1 / self.rows_each)[patient],
            patient if of_patients.clusters is None else of_patients.clusters[patient],
            None if of_patients.strata is None else of_patients.strata[patient],
        )


@dataclass(frozen=True, eq=False)
class _Refit:
    """One equation, refitted to a resample by a Newton step from the full data's fit.

    With predictors u, terms z, and normal residuals of precision P, a change D in the coefficients
    multiplies the density of an imputed z by exp(u' D P z), apart from a constant for each patient.

    Attributes
    ----------
    influence : ndarray, shape (n, p, q)
        What a copy of each patient adds to D P.
    lacking
        Who it imputes, as positions among the incomplete patients.
    predictors, deviations : ndarrays, shapes (lacking, p) and (q, M, lacking, 1)
        Their mean u, and each imputation's z less the mean of theirs.
    """

    influence: Array
    lacking: Array
    predictors: Array
    deviations: Array

    @classmethod
    def of(cls, completed: Iterable[Equation], stack: Stack) -> Self:
        """From the equation as it stands in each imputation."""
        count, imputed = stack.imputations, []
        influence = predictors = np.zeros(1)
        for equation in completed:
            u, weight = equation.predictors, equation.donors.astype(float)
            residuals = equation.response - equation.predicted(weight)
            # Residuals understate the errors, and M draws the spread that they were drawn from.
            scale = weight.sum() / max(weight.sum() - u.shape[1], 1) * count / (count - 1)
            pull = scale * weight[:, None] * residuals @ residual_precision(residuals, weight)
            influence = influence + (u @ equation.inverse_gram(weight))[:, :, None] * pull[:, None]
            predictors = predictors + u[equation.recipients]
            imputed.append(equation.response[equation.recipients])
        values = np.stack([each.T for each in imputed], axis=1)[..., None]
        return cls(
            ((influence - influence.mean(axis=0)) / count).astype(np.float32),
            np.flatnonzero(equation.recipients[stack.incomplete]),
            (predictors / count).astype(np.float32),
            (values - values.mean(axis=1, keepdims=True)).astype(np.float32),
        )

    def log_ratio(self, change: Array) -> Array:
        """(M, lacking, resamples), from each resample's D P."""
        return reduce(np.add, map(np.multiply, self.deviations, self.predictors @ change.T.copy()))


@dataclass(frozen=True, eq=False)
class Reweighting:
    """Frequencies are those of the stack's rows, (resamples, rows)."""

    stack: Stack
    refits: Sequence[_Refit]

    @classmethod
    def of(
        cls,
        stack: Stack,
        equations: Equations,
        needed: Sequence[int],
        imputed: Sequence[Array],
        progress: Callable[[float], None],
    ) -> Self:
        """For the targets that the models need, by position, from each imputation's values."""
        refits = []
        for done, target in enumerate((equations.targets[at] for at in needed), 1):
            each = (equations.completed(values).equations(target) for values in imputed)
            for same in zip(*each, strict=True):
                if same[0].recipients.any() and same[0].donors.any():
                    refits.append(_Refit.of(same, stack))
            progress(done / len(needed))
        return cls(stack, refits)

    def refit(self, frequencies: Array) -> list[Array]:
        drawn = frequencies.take(self.stack.rows_of(0), axis=1)
        return [np.tensordot(drawn, refit.influence, 1) for refit in self.refits]

    def draw(self, frequencies: Array, changes: Sequence[Array], rng: np.random.Generator) -> Array:
        """Each patient's copies shared out among their imputations, given what `refit` found."""
        stack, count, resamples = self.stack, self.stack.imputations, len(frequencies)
        log_ratio = np.zeros((count, stack.incomplete.sum(), resamples), np.float32)
        for refit, change in zip(self.refits, changes, strict=True):
            log_ratio[:, refit.lacking] += refit.log_ratio(change)
        offset = 0.999 * rng.random(log_ratio.shape[1:], np.float32)
        if stack.sets is not None:
            sets = Groups(stack.sets[stack.incomplete])
            log_ratio = np.array([sets.spread(sets.sum(each.T)).T for each in log_ratio])
            offset = offset[sets.spread(sets.first)]
        # Systematic sampling gives whole numbers, M for each copy of a patient, with little noise.
        first = stack.rows_of(0)[stack.incomplete]
        reached = list(accumulate(np.exp(log_ratio - log_ratio.max(axis=0))))
        shared = frequencies.T.copy()
        drawn, before = count * shared[first], np.float32(0)
        for number, each in enumerate(reached):
            so_far = np.floor(each / reached[-1] * drawn + offset)
            shared[first + number], before = so_far - before, so_far
        return shared.T.copy()
