"""Firth's penalty and a ridge penalty together (Shen and Gao, 2008).

With n patients and b all the slopes per standard deviation (divisor n), the objective is

    l + tau log det I - n lambda sum(b^2) / 2
"""

from dataclasses import replace

import numpy as np

from predimp_core.arrays import Array
from predimp_core.models.family import pin_unidentified
from predimp_core.models.logistic import Logistic
from predimp_core.models.model import Refits
from predimp_core.models.regression import Regression
from predimp_core.models.ridge import RidgePath
from predimp_core.models.shrinkage import WithoutInference, require_convergence
from predimp_core.models.standardised import Standardised
from predimp_core.models.tuning import intercept_only, solve_path, tune


class FirthRidge(WithoutInference):
    def __init__(self, family: Logistic, matrix: Array, tau: float, penalty: float | None) -> None:
        self.family, self.basis, self.given = family, family.basis, penalty
        self.firth, self.standardised = Regression(family, tau), Standardised.of_design(matrix)
        self.separation, self.coefficients = self.firth.separation, self.firth.coefficients
        self.penalty: float | None = None
        if self.basis.size == 1:
            return
        patients = self.basis.patients
        path = self._path(np.ones((2, patients)))[0]
        # As Firth's own, this objective can have one maximum near zero and one near Firth's fit.
        starts = np.vstack([intercept_only(family), self.firth.coefficients])
        if penalty is None:
            single = self._path(np.ones((1, patients)))[0]
            starts[:1], tuned, _ = solve_path(single, family, starts[:1], None, starts.dtype)
            penalty = float(tuned[0]) / patients
        strength = np.full(2, penalty * patients)
        theta, _, unconverged = solve_path(path, path.family, starts, strength, starts.dtype)
        value = path.objective(strength).evaluate(theta).value
        best = [np.argmax(np.where(unconverged, -np.inf, value))]
        require_convergence(unconverged[best])
        self.coefficients, self.penalty = theta[best], penalty

    def refit(self, frequencies: Array) -> Refits:
        if self.basis.size == 1:
            return self.firth.refit(frequencies)
        path, dropped = self._path(frequencies.astype(float))
        start = intercept_only(path.family)
        if self.given is None:
            # The search is nearly all of the work, and needs less precision than the last fit.
            rough = path.family.resampled(frequencies)
            strength, start = tune(replace(path, family=rough), rough, start)
        else:
            start[:], strength = self.coefficients, self.given * path.family.weight.sum(axis=1)
        theta, _, unconverged = solve_path(path, path.family, start, strength, frequencies.dtype)
        return Refits(theta, dropped, np.zeros_like(dropped), unconverged)

    def _path(self, frequencies: Array) -> tuple[RidgePath, Array]:
        """The fits to these frequencies, and which of them lack a term."""
        family = self.family.resampled(frequencies)
        dropped, pinned = pin_unidentified(family)
        to_slopes = self.basis.rotation / self.standardised.rotation[:, None]
        variance = self.standardised.moments(family.weight)[1]
        shape = (to_slopes.T * variance[:, None, :]) @ to_slopes
        terms = np.full(len(frequencies), self.basis.size - 1)
        return RidgePath(family, shape, terms, self.firth.tau, pinned), np.any(dropped, axis=1)
