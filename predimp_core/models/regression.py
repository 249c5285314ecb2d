"""Maximum likelihood and Firth's penalised likelihood, for any family."""

from dataclasses import replace
from typing import Self

import numpy as np
from scipy.special import chdtrc

from predimp_core.arrays import Array, chunks, is_quick
from predimp_core.groups import cluster_totals
from predimp_core.memo import Memo, remembered
from predimp_core.models.basis import Basis
from predimp_core.models.family import (
    Family,
    Linearised,
    Penalised,
    pin_unidentified,
)
from predimp_core.models.large_profile import Parabolic, is_costly, large_inference
from predimp_core.models.left_out import firth_left_out
from predimp_core.models.logistic import Logistic
from predimp_core.models.mixed_precision import (
    CAREFUL,
    FIRTH,
    fit_carefully,
    quick_then_careful,
    runs_away,
)
from predimp_core.models.model import Inference, RatioTest, Refits
from predimp_core.models.multistart import has_outlier, largest_variance, multistart
from predimp_core.models.patterns import Patterns
from predimp_core.models.profile import profile_inference, restricted_ratio
from predimp_core.models.separation import separating_terms
from predimp_core.models.solver import Maximum, maximise
from predimp_core.patients.sampling import Sampling

# Tolerances are squared steps in standard errors. The step that meets one is still taken.
_FROM_NEAR = 1e-12
_QUICK_FIRTH = 1e-3
_QUICK_ML = 1e-5  # tighter, so that a separated resample has time to show its growing variance
_QUICK_LINEARISED = 1e-3
_ENOUGH_PATIENTS, _MANY_PATIENTS = 500, 1000
_SURE_VARIANCE = 0.05  # of any patient's log-odds; `Linearised` then errs by under 0.01 SE
_TRIALS, _SLIGHT_ERROR = 8, 0.025
_PROFILED_CELLS = 2**21
_OUT_OF_REACH = 30  # in log-likelihood; a resample would have to stray by 4 standard deviations


class Regression:
    """A fit to the full data, with `tau` x log det of the information as its penalty.

    `separation` lists the sets of terms that leave the likelihood without a maximum. With
    `tau` = 0 the caller must check that it is empty. For `local_maxima`, see `multistart`.
    A `near` fit, of the same terms to much the same data, may spare it the search for either.
    """

    penalty: float | None = None

    def __init__(self, family: Family, tau: float, near: "Regression | None" = None) -> None:
        self.family, self.tau = family, tau
        self.separation: list[tuple[int, ...]] = []
        self.local_maxima: Array | None = None
        self.maximum = (near and self._from_near(near)) or self._from_zero()
        self.coefficients = self._finish(family, self.maximum.theta)
        self.memo = Memo()

    def _from_zero(self) -> Maximum:
        family = self.family
        found = maximise(Penalised(family), np.zeros((1, family.size)), CAREFUL, iterations=60)
        self.separation = self._find_separation() if runs_away(found, family)[0] else []
        if self.tau or not self.separation:
            found, self.local_maxima = multistart(self.objective, found)
        return found

    def _from_near(self, near: "Regression") -> Maximum | None:
        """Separation and other maxima both come with a patient whose log-odds are loosely fixed."""
        if near.separation or near.local_maxima is not None or self.tau > FIRTH:
            return None
        here, there = (self.family.lift(each.basis.to_terms) for each in (self, near))
        start = np.linalg.solve(here, there @ near.maximum.theta[0])[None]
        found = maximise(self.objective, start, _FROM_NEAR, iterations=30)
        sound = found.decrement[0] < _FROM_NEAR and not has_outlier(self.objective, found)
        return found if sound else None

    @property
    def basis(self) -> Basis:
        return self.family.basis

    @property
    def covariance(self) -> Array:
        """From the inverse information. It is zero for Cox's intercept, which is no parameter."""
        jacobian = self.family.jacobian(self.maximum.theta, self.coefficients.size)
        return jacobian @ self.maximum.inverse[0] @ jacobian.T

    @property
    def objective(self) -> Penalised:
        return Penalised(self.family, self.tau)

    def refit(self, frequencies: Array) -> Refits:
        family = self.family.resampled(frequencies)
        if not is_quick(frequencies) and (patterns := self._patterns()):
            family = patterns.merged(family)
        fits = self.maxima(family)
        return replace(fits, coefficients=self._finish(family, fits.coefficients))

    def leaving_out(self, frequencies: Array, leaving: Array) -> tuple[Refits, Array]:
        """For a logistic model, as `Tunable` has it."""
        family = self.family.resampled(frequencies)
        assert isinstance(family, Logistic)
        fits = self.maxima(family)
        return fits, firth_left_out(family, fits.coefficients, leaving, self.tau)

    def maxima(self, family: Family) -> Refits:
        """For other weights. They are parameters, from which `refit` makes coefficients."""
        if not is_quick(family.weight) or self._contenders():
            return self.fit_carefully(family.precise())
        objective, tolerance = self._quick_objective(family)
        return quick_then_careful(
            objective,
            self.maximum.theta,
            tolerance,
            self._is_plausible,
            lambda rows: self.fit_carefully(family.take(rows).precise()),
            foreseen=self._converges_evenly() and not self._is_closely_fixed(),
            penalty_gradient=self._linearised().penalty_gradient,
        )

    def fit_carefully(self, family: Family) -> Refits:
        """The maxima for other weights, with zero for each term that they cannot identify."""
        absent, pinned = pin_unidentified(family)
        objective = Penalised(family, self.tau, pinned)
        fits = fit_carefully(objective, self.maximum.theta, self._contenders())
        return replace(fits, dropped_term=np.any(absent, axis=1))

    def infer(self, positions: Array) -> Inference:
        """Profile likelihood limits and likelihood-ratio p-values, penalised if the fit is."""
        parameter = self.family.parameter_of_coefficient(self.coefficients.size)[positions]
        directions = self.family.lift(self.basis.to_terms)
        found, wanted = np.full((4, len(positions)), np.nan), parameter >= 0
        if wanted.any() and (parabolic := self.parabolic()):
            found[:, wanted] = large_inference(parabolic, directions[parameter[wanted]])
            wanted &= np.isnan(found).any(axis=0)
        # Each member of an exact search holds several matrices.
        for part in chunks(wanted.sum(), _PROFILED_CELLS // max(self.family.size, 1) ** 2):
            rows = np.flatnonzero(wanted)[part]
            found[:, rows] = profile_inference(
                self.objective, self.maximum, directions[parameter[rows]], self.local_maxima
            )
        return Inference(*found)

    def test_against(self, old: Self) -> RatioTest | None:
        """The likelihood-ratio test of a nested model, with this model's penalty in both fits."""
        if not is_nested(old.basis, self.basis):
            return None
        overlap = self.basis.project(old.basis.columns).T / self.basis.patients
        embedding = self.family.lift(overlap)
        added = np.linalg.svd(embedding)[0][:, embedding.shape[1] :].T
        starts = old.maximum.theta @ embedding.T
        if self.local_maxima is not None or old.local_maxima is not None:
            others = np.vstack([0 * self.maximum.theta, self.maximum.theta])
            starts = np.vstack([starts, others - others @ added.T @ added])
        held = np.broadcast_to(added, (len(starts), *added.shape))
        chisq = restricted_ratio(self.objective, self.maximum, starts, held).min()
        return RatioTest(float(chisq), len(added), float(chdtrc(len(added), chisq)))

    def _is_plausible(self, maximum: Maximum) -> Array:
        """Variances far above the full data's betray separation or a term that does not vary."""
        inflation = np.tensordot(maximum.inverse, np.linalg.inv(self.maximum.inverse[0]))
        return np.abs(inflation) < 50 + 10 * self.family.size

    @remembered
    def parabolic(self) -> Parabolic | None:
        """What stands in for the objective in the profiles of a large model with one peak."""
        if not is_costly(self.family) or (self.local_maxima is not None and len(self.local_maxima)):
            return None
        found = Parabolic.of(self.objective, self.maximum, self._linearised())
        return found if found.suffices else None

    @remembered
    def _contenders(self) -> list[Array]:
        """The other maxima that are high enough to be the highest in some resamples."""
        local_maxima = () if self.local_maxima is None else self.local_maxima[:, None]
        lowest = self.maximum.value[0] - _OUT_OF_REACH
        return [
            local_maximum
            for local_maximum in local_maxima
            if self.objective.evaluate(local_maximum).value[0] > lowest
        ]

    @remembered
    def _patterns(self) -> Patterns | None:
        return Patterns.of(self.family)

    @remembered
    def _linearised(self) -> Linearised:
        # At the peak, the penalty's gradient cancels the score.
        score = self.family.evaluate(self.maximum.theta).score[0]
        return Linearised(self.family, self.maximum.inverse[0], -score)

    @remembered
    def _is_closely_fixed(self) -> bool:
        """Whether `Linearised` may stand in for the objective in resamples.

        Not with an intercept alone, where the penalty decides if risks reach the event rate. Nor
        where a resample of an ML fit could be separated, which it would not show.
        """
        sampling = Sampling(clusters=self.family.clusters)
        patients = sampling.units(self.basis.patients)
        if patients < _MANY_PATIENTS or self.basis.size == 1 or self.tau > FIRTH:
            return False
        if self.separation or self.local_maxima is not None:
            return False
        # A heavy patient is drawn or missed as one, and so fixes their log-odds that much less.
        leaving = cluster_totals(self.family.weight, self.family.clusters).clip(1)
        variance = largest_variance(self.family, self.maximum, leaving)
        if variance < _SURE_VARIANCE:
            return True
        return self.tau > 0 and variance < 1 and self._linearising_error(sampling) < _SLIGHT_ERROR

    def _linearising_error(self, sampling: Sampling) -> float:
        """In a few trial resamples: its root mean square in the worst direction, in SE."""
        rng = np.random.default_rng(0)
        trials = self.family.resampled(sampling.draw(rng, _TRIALS, self.basis.patients))
        linearised = replace(self._linearised(), family=trials, valued=False)
        theta = maximise(linearised, self.maximum.theta, _QUICK_LINEARISED, iterations=15).theta
        with np.errstate(all="ignore"):
            left = Penalised(trials, self.tau, valued=False).evaluate(theta).gradient
        if not np.isfinite(left).all():
            return np.inf
        errors = left @ np.linalg.cholesky(linearised.inverse)
        return float(np.linalg.norm(errors, 2) / np.sqrt(_TRIALS))

    def _converges_evenly(self) -> bool:
        """A term that rests on a few patients lags, and in a small study the NRI would notice."""
        return (
            self.tau > 0 and self.local_maxima is None and self.basis.patients >= _ENOUGH_PATIENTS
        )

    def _quick_objective(self, family: Family) -> tuple[Penalised | Linearised, float]:
        if not self._is_closely_fixed():
            return Penalised(family, self.tau), _QUICK_FIRTH if self.tau else _QUICK_ML
        return replace(self._linearised(), family=family), _QUICK_LINEARISED

    def _finish(self, family: Family, theta: Array) -> Array:
        """From the maximum to the coefficients that predict. Variants of Firth adjust them here."""
        return family.coefficients(theta)

    def _find_separation(self) -> list[tuple[int, ...]]:
        contrasts = self.family.contrasts(self.basis.standardised_terms())
        return separating_terms(contrasts, self.family.term_of_parameter)


def is_nested(old: Basis, new: Basis) -> bool:
    """Whether one orthonormal basis spans nothing outside another."""
    overlap = new.project(old.columns) / new.patients
    return bool(np.abs(1 - np.vecdot(overlap, overlap)).max() < 1e-9)
