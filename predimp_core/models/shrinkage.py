"""Ridge and lasso: the fits that exist with collinear terms, or more terms than patients.

The penalty is glmnet's lambda. With n patients, p slopes of which m are penalised, and b the
penalised slopes per standard deviation (divisor n), the objective is

    ridge:  l / n - lambda (p / m) sum(b^2) / 2
    lasso:  l / n - lambda (p / m) sum(|b|)

With Firth's penalty as well, l gains tau sum(h log(risk (1 - risk))), where h are the hat values in
Firth's fit of the unpenalised terms. These are the pseudo-patients that turn ML into Firth's fit of
those terms. The definition is our own: it is concave, and needs no determinant of the added terms.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from predimp_core.arrays import Array, chunks
from predimp_core.design.collinearity import first_dependency
from predimp_core.errors import PredimpError
from predimp_core.groups import Groups, cluster_totals
from predimp_core.limits import MAX_TERMS
from predimp_core.models.approximate_loo import LeaveOneOut
from predimp_core.models.basis import Basis
from predimp_core.models.family import unidentified
from predimp_core.models.lasso import FEW_TERMS, LassoPath
from predimp_core.models.logistic import Logistic, hat_values
from predimp_core.models.model import Inference, RatioTest, Refits
from predimp_core.models.regression import Regression
from predimp_core.models.ridge import RidgePath, RowSpace, diagonal, outer
from predimp_core.models.single_index import SingleIndex
from predimp_core.models.standardised import Standardised
from predimp_core.models.tuning import Path, solve_path

_PRIVATE_CELLS = (
    2**22
)  # bounds the designs and matrices that members hold for themselves at one time


class WithoutInference:
    """Shrunken coefficients are biased on purpose, so no interval or test on them is valid."""

    covariance: Array | None = None

    def infer(self, positions: Array) -> Inference:
        return Inference(*np.full((4, len(positions)), np.nan))

    def test_against(self, old: Self) -> RatioTest | None:
        return None


def require_convergence(unconverged: Array) -> None:
    if unconverged.any():
        raise PredimpError(
            "The penalised fit did not converge. Give a larger penalty or let it be tuned, and "
            "look for a covariate with an extreme value."
        )


class _Batch(NamedTuple):
    """`start` fits the parameters that are not `penalised`; a `strength` of None is to be tuned.

    `family` is the `judge`'s patients with any pseudo-patients added. `mean` and `variance` are
    by term. For the `anchor`, see `_anchor`.
    """

    judge: LeaveOneOut
    family: SingleIndex
    start: Array
    penalised: Array
    anchor: Array
    mean: Array
    variance: Array
    strength: Array | None
    precision: np.dtype

    def solve(self, path: Path, start: Array) -> tuple[Array, Array, Array]:
        return solve_path(path, self.judge, start, self.strength, self.precision)

    def squared_scale(self) -> Array:
        """The variance (batch, k) of each penalised parameter's term, and 0 for the others."""
        variance = self.variance[:, self.family.term_of_parameter]
        return self.penalised * np.where(variance > 0, variance, 1)


class Shrinkage(WithoutInference, ABC):
    """Penalises the `added` terms, and the others if maximum likelihood cannot fit them.

    Each resample is standardised and tuned afresh. With a `tau`, which needs a logistic family, it
    gains the pseudo-patients that turn the unpenalised terms' ML fit into Firth's. If `repeated`,
    the family's clusters hold different rows of one patient.

    Attributes
    ----------
    penalised : boolean ndarray, shape (p,)
    penalty
        As given or as tuned on the full data; None if no term is penalised.
    """

    def __init__(
        self,
        family: SingleIndex,
        matrix: Array,
        added: Array,
        penalty: float | None,
        tau: float,
        repeated: bool,
    ) -> None:
        assert isinstance(family.basis, Standardised)
        self.family, self.basis, self.given, self.tau = family, family.basis, penalty, tau
        self.visits = Groups(family.clusters) if repeated and family.clusters is not None else None
        self.separation: list[tuple[int, ...]] = []
        slopes = np.arange(self.basis.size) > 0
        self.penalised = added & slopes
        if (free := self._fit_free_terms(matrix)) is None:
            self.penalised, free = slopes, self._unpenalised(matrix[:, :1])
        self.free = free
        fit, penalties = self._fit(np.ones((1, len(matrix))))
        require_convergence(fit.unconverged)
        self.coefficients = fit.coefficients
        self.penalty: float | None = None
        if self.penalised.any():
            self.penalty = float(penalties[0]) if penalty is None else penalty

    def refit(self, frequencies: Array) -> Refits:
        return self._fit(frequencies)[0]

    @property
    @abstractmethod
    def _shares_design(self) -> bool:
        """False if each member works on columns of its own."""

    @abstractmethod
    def _solve(self, batch: _Batch) -> tuple[Array, Array, Array]:
        """Parameters, strengths, and who did not converge."""

    def _unpenalised(self, matrix: Array) -> Regression:
        return Regression(replace(self.family, basis=Basis.orthonormal(matrix)), self.tau)

    def _fit_free_terms(self, matrix: Array) -> Regression | None:
        terms = np.flatnonzero(~self.penalised)
        share = 1 / cluster_totals(np.ones((1, len(matrix))), self.family.clusters)[0]
        most = min(self.family.limiting_count(share) + 1e-9, MAX_TERMS + 1)
        if not 1 < len(terms) <= most or first_dependency(matrix[:, terms[1:]]) is not None:
            return None
        try:
            free = self._unpenalised(matrix[:, terms])
        except PredimpError:
            return None
        self.separation = [tuple(terms[list(group)].tolist()) for group in free.separation]
        return None if free.separation and not self.tau else free

    def _fit(self, frequencies: Array) -> tuple[Refits, Array]:
        """The fits, and each one's penalty."""
        patients = family = self.family.resampled(frequencies.astype(float))
        free = self.free.maxima(self.free.family.resampled(frequencies))
        dropped, unconverged = free.dropped_term, free.unconverged
        own = ~self.penalised[family.term_of_parameter]
        theta, penalised = np.zeros((len(frequencies), len(own))), np.tile(~own, (len(dropped), 1))
        rotation = self.free.basis.rotation / self.basis.rotation[~self.penalised, None]
        theta[:, own] = free.coefficients @ family.lift(rotation).T
        free_terms = replace(patients, basis=self.free.basis)
        if dropped.any():
            # Under any penalty at all, a term that free ones determine stays at zero.
            penalised[np.ix_(dropped, own)] = unidentified(free_terms.take(np.flatnonzero(dropped)))
        if self.tau and self.penalised.any():
            assert isinstance(patients, Logistic) and isinstance(free_terms, Logistic)
            pseudo = self.tau * hat_values(free_terms, free.coefficients)
            family = _with_pseudo_patients(patients, pseudo)
        anchor = _anchor(family, theta, free.separated) * ~penalised
        penalties = np.full(len(frequencies), np.nan)
        for part in self._parts(len(frequencies)) if self.penalised.any() else ():
            members = patients.take(part)
            # glmnet rescales its penalty factors to sum to the number of slopes.
            per_lambda = members.weight.sum(axis=1) * (self.basis.size - 1) / self.penalised.sum()
            given = None if self.given is None else self.given * per_lambda
            mean, variance = self.basis.moments(members.weight)
            judge = LeaveOneOut(members, self.visits)
            fitted = (family.take(part), theta[part], penalised[part], anchor[part])
            theta[part], strength, unconverged[part] = self._solve(
                _Batch(judge, *fitted, mean, variance, given, frequencies.dtype)
            )
            penalties[part] = strength / per_lambda
            dropped[part] |= (variance[:, 1:] == 0).any(axis=1)
        return Refits(patients.coefficients(theta), dropped, free.separated, unconverged), penalties

    def _parts(self, members: int) -> list[Array]:
        terms, patients = self.basis.columns.shape
        cells = terms**2 if self._shares_design else patients * min(terms, patients)
        return [np.arange(members)[part] for part in chunks(members, _PRIVATE_CELLS // cells)]


def _anchor(family: SingleIndex, firth: Array, separated: Array) -> Array:
    """The u (batch, k) whose penalty (u . theta)^2 / 2 holds separated members at Firth's fit.

    There the penalty's gradient cancels the score. Every direction of separation raises the
    likelihood, and so leans along that score and is penalised. Other members get zero.
    """
    anchor = np.zeros_like(firth)
    if len(rows := np.flatnonzero(separated)):
        score = family.take(rows).evaluate(firth[rows]).score
        anchor[rows] = score / np.sqrt(np.abs(np.vecdot(score, firth[rows])) + 1e-12)[:, None]
    return anchor


def _with_pseudo_patients(patients: Logistic, pseudo: Array) -> Logistic:
    """Each patient gains an event and a non-event of this weight (batch, n)."""
    weight, events = patients.weight + 2 * pseudo, patients.weight * patients.event + pseudo
    return Logistic(patients.basis, weight, events / np.where(weight > 0, weight, 1))


def is_regular(matrix: Array) -> bool:
    """Whether a design can be fitted with no ridge or lasso: narrow enough, and of full rank."""
    patients, terms = matrix.shape
    if terms >= patients or terms > MAX_TERMS + 1:
        return False
    return terms < 3 or first_dependency(matrix[:, 1:]) is None


class Ridge(Shrinkage):
    @property
    def _shares_design(self) -> bool:
        return self.penalised.sum() <= self.basis.patients

    def _solve(self, batch: _Batch) -> tuple[Array, Array, Array]:
        factor, terms = batch.squared_scale(), batch.penalised.sum(axis=1)

        def path(family: SingleIndex, factor: Array, anchor: Array) -> RidgePath:
            pinned = outer(anchor) if anchor.any() else None
            return RidgePath(family, diagonal(factor), terms, pinned=pinned)

        if self._shares_design:
            return batch.solve(path(batch.family, factor, batch.anchor), batch.start)
        scale = (batch.variance > 0) / np.sqrt(np.where(batch.variance > 0, batch.variance, 1))
        space = RowSpace(batch.family, self.penalised, batch.mean, scale)
        shortened = path(space.family, space.shorten(factor, 1), space.shorten(batch.anchor, 0))
        theta, strength, unconverged = batch.solve(shortened, space.shorten(batch.start, 0))
        return space.restore(theta), strength, unconverged


class Lasso(Shrinkage):
    @property
    def _shares_design(self) -> bool:
        return self.penalised.sum() <= FEW_TERMS

    def _solve(self, batch: _Batch) -> tuple[Array, Array, Array]:
        factor = np.sqrt(batch.squared_scale())
        path = LassoPath(batch.family, factor, batch.anchor, self._shares_design)
        theta, strength, unconverged = batch.solve(path, batch.start)
        # With no term selected this is the old model, and must not differ from it by rounding.
        selected = (theta * batch.penalised).any(axis=1, keepdims=True)
        return np.where(selected, theta, batch.start), strength, unconverged
