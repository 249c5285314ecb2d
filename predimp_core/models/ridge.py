"""Fits under a quadratic penalty, with or without Firth's."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.models.basis import Basis
from predimp_core.models.family import Penalised
from predimp_core.models.quadratic_loo import Quadratic
from predimp_core.models.single_index import SingleIndex
from predimp_core.models.solver import maximise
from predimp_core.stopping import checkpoint

_STEPS = 15
_WEAKEST = 0.01  # a normal prior with a standard deviation of 10 on each standardised slope


@dataclass(frozen=True)
class RidgePath:
    """The objective l + tau log det I - strength theta' S theta / 2, S being `shape` (batch, k, k).

    `terms` (batch,) counts the standardised slopes that S penalises.
    """

    smooth: ClassVar[bool] = True

    family: SingleIndex
    shape: Array
    terms: Array
    tau: float = 0.0
    pinned: Array | None = None

    @property
    def penalised(self) -> Array:
        return self.shape.diagonal(axis1=1, axis2=2) > 0

    @property
    def held(self) -> Array:
        if self.pinned is None:
            return np.zeros(len(self.shape), bool)
        return np.any(self.pinned, axis=(1, 2))

    def take(self, rows: Array) -> Self:
        pinned = None if self.pinned is None else self.pinned[rows]
        return type(self)(
            self.family.take(rows), self.shape[rows], self.terms[rows], self.tau, pinned
        )

    def objective(self, strength: Array) -> Penalised:
        return Penalised(self.family, self.tau, self.pinned, strength[:, None, None] * self.shape)

    def strengths(self, start: Array) -> Array:
        """The strongest leaves all the slopes together a twentieth of a degree of freedom."""
        return np.geomspace(20 * self.terms * self.family.null_information(), _WEAKEST, _STEPS)

    def fit(self, strength: Array, start: Array, tolerance: float) -> tuple[Array, Array]:
        peak = maximise(self.objective(strength), start, tolerance)
        return peak.theta, peak.decrement

    def near(self, strength: Array, theta: Array) -> tuple[Penalised, Array, None]:
        return self.objective(strength), theta, None

    def fit_quadratic(self, loss: Quadratic, strength: Array, start: Array) -> tuple[Array, Array]:
        shape = self.shape[:, loss.positions[:, None], loss.positions]
        inverse = np.linalg.inv(loss.information + strength[:, None, None] * shape)
        return np.matvec(inverse, np.matvec(loss.information, loss.unshrunk)), inverse


class RowSpace:
    """More penalised columns than patients, exchanged for one column for each patient.

    A ridge fit lies in the span of the patients' rows. With Z the standardised columns and
    Z'Z = L L', coefficients g on L give the same log-odds and penalty as Z L'^-1 g on Z.

    Parameters
    ----------
    exchanged : boolean ndarray, shape (p,)
        By term.
    mean, scale : ndarrays, shape (batch, p)
        Each member standardises a column as (column - mean) x scale.
    """

    def __init__(self, family: SingleIndex, exchanged: Array, mean: Array, scale: Array) -> None:
        self.exchanged, self.kept = exchanged[family.term_of_parameter], int((~exchanged).sum())
        self.columns, self.drawn = family.basis.columns[exchanged], family.weight > 0
        self.mean, self.scale = mean[:, exchanged], scale[:, exchanged]
        batch, patients = family.weight.shape
        columns = np.empty((batch, self.kept + patients, patients))
        columns[:, : self.kept] = family.basis.columns[~exchanged]
        for member in range(batch):
            checkpoint()
            standardised = self._standardised(member)
            kernel = standardised.T @ standardised
            kernel[np.diag_indices(patients)] += 1e-13 * (kernel.trace() + 1)
            columns[member, self.kept :] = np.linalg.cholesky(kernel).T
        self.family = replace(family, basis=Basis.of_columns(columns))

    @property
    def _added(self) -> slice:
        """Where the patients' columns lie among the parameters."""
        end = self.family.slopes.stop
        return slice(end - self.drawn.shape[1], end)

    def shorten(self, values: Array, fill: float) -> Array:
        """The values (batch, k) of the parameters that were kept, and `fill` for the new ones."""
        where = np.full(self.drawn.shape[1], self._added.start)
        return np.insert(values[:, ~self.exchanged], where, fill, axis=1)

    def restore(self, theta: Array) -> Array:
        """The parameters on the original columns."""
        factor = self.family.basis.columns[:, self.kept :]
        per_patient = np.linalg.solve(factor, theta[:, self._added, None])[..., 0] * self.drawn
        slopes = per_patient @ self.columns.T - per_patient.sum(axis=1)[:, None] * self.mean
        slopes *= self.scale**2
        restored = np.empty((len(theta), len(self.exchanged)))
        restored[:, ~self.exchanged] = np.delete(theta, self._added, axis=1)
        restored[:, self.exchanged] = slopes
        restored[:, : self.family.intercepts] -= np.vecdot(slopes, self.mean)[:, None]
        return restored

    def _standardised(self, member: int) -> Array:
        columns = self.columns - self.mean[member, :, None]
        columns *= self.scale[member, :, None]
        columns *= self.drawn[member]
        return columns


def diagonal(values: Array) -> Array:
    """(batch, k) -> (batch, k, k)."""
    return values[:, :, None] * np.eye(values.shape[1])


def outer(values: Array) -> Array:
    """(batch, k) -> (batch, k, k)."""
    return values[:, :, None] * values[:, None, :]
