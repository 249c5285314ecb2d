"""Approximate leave-one-patient-out loss of a penalised fit (Rad and Maleki, 2020)."""

from collections.abc import Callable
from dataclasses import dataclass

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

    def _of_like_rows(
        self, basis: Basis, inverse: Array, residual: Array, curvature: Array, firth: Array | float
    ) -> _Steps:
        leaving = cluster_totals(self.patients.weight, self.patients.clusters)
        variance = basis.quadratic(inverse)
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
        scores = np.empty((len(weight), basis.size, len(visits)), weight.dtype)
        columns = np.broadcast_to(basis.cast(weight.dtype), (*scores.shape[:2], basis.patients))
        for part in chunks(len(weight), _CELLS // columns[0].size):
            rows = (columns[part] * pull[part, None]).reshape(-1, basis.patients)
            scores[part] = visits.sum(rows).reshape(scores[part].shape)
            steps = visits.spread(inverse[part] @ scores[part])
            fall[part] = np.einsum("bjn,bjn->bn", columns[part], steps)
        own, whole = visits.sum(weight * curvature * fall**2), visits.sum(pull * fall)
        others = visits.spread(np.maximum(1 - own / np.maximum(whole, 1e-30), _LEAST_SHARE))
        return (
            fall / others,
            others,
            lambda at, row: scores[at, :, visits.code[row]] / others[at, row, None],
        )


def _inverse_curvature(objective: Penalised, family: SingleIndex, curvature: Array) -> Array:
    """V (batch, p, p), on the terms of the basis."""
    basis, slopes = family.basis, family.slopes
    floor = 4 * float(np.finfo(curvature.dtype).eps) * basis.scale
    total = basis.gram(family.weight * curvature) + floor * np.eye(basis.size)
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
