"""Firth's penalty and a ridge penalty together (Shen and Gao, 2008).

With n patients and b all the slopes per standard deviation (divisor n), the objective is

    l + tau log det I - n lambda sum(b^2) / 2
"""

import numpy as np

from predimp_core.arrays import Array
from predimp_core.models.approximate_loo import LeaveOneOut
from predimp_core.models.family import pin_unidentified
from predimp_core.models.logistic import Logistic
from predimp_core.models.model import Refits
from predimp_core.models.regression import Regression
from predimp_core.models.ridge import RidgePath
from predimp_core.models.shrinkage import WithoutInference, require_convergence
from predimp_core.models.standardised import Standardised
from predimp_core.models.tuning import solve_path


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
        starts = np.vstack([family.intercept_only(), self.firth.coefficients])
        if penalty is None:
            single = self._path(np.ones((1, patients)))[0]
            starts[:1], tuned, _ = _solve(single, starts[:1], None, starts.dtype)
            penalty = float(tuned[0]) / patients
        strength = np.full(2, penalty * patients)
        theta, _, unconverged = _solve(path, starts, strength, starts.dtype)
        value = path.objective(strength).evaluate(theta).value
        best = [np.argmax(np.where(unconverged, -np.inf, value))]
        require_convergence(unconverged[best])
        self.coefficients, self.penalty = theta[best], penalty

    def refit(self, frequencies: Array) -> Refits:
        if self.basis.size == 1:
            return self.firth.refit(frequencies)
        path, dropped = self._path(frequencies.astype(float))
        start, strength = self.family.resampled(frequencies.astype(float)).intercept_only(), None
        if self.given is not None:
            start[:], strength = self.coefficients, self.given * path.family.weight.sum(axis=1)
        theta, _, unconverged = _solve(path, start, strength, frequencies.dtype)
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


def _solve(
    path: RidgePath, start: Array, strength: Array | None, precision: np.dtype
) -> tuple[Array, Array, Array]:
    return solve_path(path, LeaveOneOut(path.family), start, strength, precision)
