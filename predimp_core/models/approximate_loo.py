"""Approximate leave-one-patient-out loss of a penalised fit (Rad and Maleki, 2020)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from predimp_core.arrays import Array, chunks
from predimp_core.groups import Groups, cluster_totals
from predimp_core.models.basis import Basis
from predimp_core.models.family import Penalised
from predimp_core.models.logistic import Logistic, hat_values
from predimp_core.models.single_index import SingleIndex

_LONE = 0.5  # the share of the information about a patient's predictor that the others hold
_LEAST_SHARE = 1e-9
_CELLS = 2**19

_Steps = tuple[Array, Array, Callable[[Array, Array], Array]]
"""How far each row's predictor falls; the others' share of the information; and, for given members
and rows, the score that leaves with the patient, over that share."""


@dataclass(frozen=True)
class LeaveOneOut:
    """`patients` are free of any pseudo-patients. `visits` groups rows that are not alike.

    Without `visits`, the rows of a cluster are imputations of one patient, and so taken to be
    like the one that is scored.
    """

    patients: SingleIndex
    visits: Groups | None = None

    @property
    def leaving(self) -> Array:
        """The weight (batch, n) that leaves with each row's patient."""
        return cluster_totals(self.patients.weight, self.patients.clusters)

    def take(self, rows: Array) -> Self:
        return replace(self, patients=self.patients.take(rows))

    def quick(self) -> Self:
        return replace(self, patients=self.patients.quick())

    def loss(self, objective: Penalised, theta: Array, kinked: Array | None = None) -> Array:
        """Minus the log-likelihood, with each patient's predictor from the fit without them.

        That fit is one Newton step away, with the baseline hazard's shape or the gaps between cuts
        held. All the copies of a patient leave together, with their share of Firth's penalty.
        With count w, residual r, curvature c and q = x'Vx, the fall is w r q / (1 - w c q).
        `kinked` (batch, k) marks the parameters whose penalty holds them once they reach zero.
        """
        patients, family = self.patients, objective.family
        assert isinstance(family, SingleIndex)
        basis, precision = family.basis, patients.weight.dtype
        linear = basis.predict(family.by_term(theta).astype(precision))
        residual, curvature = patients.derivatives(linear, theta)
        firth: Array | float = 0.0
        if objective.tau:
            assert isinstance(patients, Logistic)
            risk = patients.event - residual
            firth = objective.tau * hat_values(patients, theta) * (1 - 2 * risk)
        inverse = _inverse_curvature(objective, family, curvature).astype(precision)
        steps = self._of_like_rows if self.visits is None else self._of_visits
        fall, others, leaving_score = steps(basis, inverse, residual, curvature, firth)
        if kinked is not None:
            member, row = np.nonzero(others < _LONE)
            step = np.matvec(inverse[member], leaving_score(member, row))
            slopes = family.by_term(theta * kinked)[member]
            fall[member, row] *= _share_before_kink(_rows(basis, member, row), slopes, step)
        return patients.loss(linear - fall, theta).astype(float)

    def score_covariance(self, residual: Array) -> Array:
        """The sum (batch, p, p) of each patient's score times itself."""
        patients = self.patients
        if self.visits is None:
            return patients.basis.gram(patients.weight * self.leaving * residual**2)
        scores = _patient_scores(patients.basis, self.visits, patients.weight * residual)
        return scores @ scores.mT

    def _of_like_rows(
        self, basis: Basis, inverse: Array, residual: Array, curvature: Array, firth: Array | float
    ) -> _Steps:
        leaving, variance = self.leaving, basis.quadratic(inverse)
        others = np.maximum(1 - leaving * curvature * variance, _LEAST_SHARE)
        pull = (leaving * residual + firth) / others
        return pull * variance, others, lambda at, row: _rows(basis, at, row) * pull[at, row, None]

    def _of_visits(
        self, basis: Basis, inverse: Array, residual: Array, curvature: Array, firth: Array | float
    ) -> _Steps:
        """The step takes its direction from the patient's score, and its length along that."""
        visits, weight = self.visits, self.patients.weight
        assert visits is not None
        pull, fall = weight * residual + firth, np.empty_like(weight)
        scores = _patient_scores(basis, visits, pull)
        for part, columns in _own_columns(basis, weight):
            steps = visits.spread(inverse[part] @ scores[part])
            fall[part] = np.einsum("bjn,bjn->bn", columns, steps)
        own, whole = visits.sum(weight * curvature * fall**2), visits.sum(pull * fall)
        others = visits.spread(np.maximum(1 - own / np.maximum(whole, 1e-30), _LEAST_SHARE))
        return (
            fall / others,
            others,
            lambda at, row: scores[at, :, visits.code[row]] / others[at, row, None],
        )


def working_information(family: SingleIndex, curvature: Array) -> Array:
    """X'WX (batch, p, p), with a diagonal at the level of rounding error that keeps it regular."""
    basis = family.basis
    floor = 4 * float(np.finfo(curvature.dtype).eps) * basis.scale
    return basis.gram(family.weight * curvature) + floor * np.eye(basis.size)


def _own_columns(basis: Basis, weight: Array) -> Iterator[tuple[slice, Array]]:
    """A few members at a time, and the columns (members, p, n) of each."""
    columns = np.broadcast_to(basis.cast(weight.dtype), (len(weight), basis.size, basis.patients))
    return ((part, columns[part]) for part in chunks(len(weight), _CELLS // columns[0].size))


def _patient_scores(basis: Basis, visits: Groups, pull: Array) -> Array:
    """The sums (batch, p, patients) of the columns times the `pull` (batch, n) of each visit."""
    scores = np.empty((len(pull), basis.size, len(visits)), pull.dtype)
    for part, columns in _own_columns(basis, pull):
        rows = (columns * pull[part, None]).reshape(-1, basis.patients)
        scores[part] = visits.sum(rows).reshape(scores[part].shape)
    return scores


def _inverse_curvature(objective: Penalised, family: SingleIndex, curvature: Array) -> Array:
    """V (batch, p, p), on the terms of the basis."""
    total, slopes = working_information(family, curvature), family.slopes
    for penalty in (objective.pinned, objective.ridge):
        if penalty is not None:
            total[:, 1:, 1:] += penalty[..., slopes, slopes]
    return np.linalg.inv(total)


def _rows(basis: Basis, member: Array, row: Array) -> Array:
    return basis.columns[:, row].T if basis.columns.ndim == 2 else basis.columns[member, :, row]


def _share_before_kink(x: Array, slopes: Array, step: Array) -> Array:
    """How much of the Newton step stands, for patients who all but alone decide one term.

    An extreme value of a skewed marker does that. The step would carry the term through zero and
    give the patient an absurd risk, where the lasso would only drop it.
    """
    effect, each = np.abs(x * step), np.arange(len(x))
    term = effect.argmax(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = slopes[each, term] / step[each, term]
    decides = effect[each, term] > 0.5 * effect.sum(axis=1)
    return np.where(decides & (share > 0) & (share < 1), share, 1)
