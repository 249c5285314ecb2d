"""Firth's logistic regression with added covariate (Puhr et al., 2017).

Firth's fit equals ML on the data plus, for each patient, a pseudo-patient who is half an event
and weighs 2 tau times their hat value. FLAC gives the pseudo-patients an intercept of their own,
so that the real patients' mean risk equals their event rate.
"""

from dataclasses import replace
from typing import Self

import numpy as np

from predimp_core.arrays import Array, is_quick
from predimp_core.models.basis import Basis
from predimp_core.models.family import Penalised
from predimp_core.models.left_out import left_out_log_odds, unit_hat_values
from predimp_core.models.logistic import Logistic, hat_values
from predimp_core.models.mixed_precision import quick_then_careful
from predimp_core.models.model import Inference, RatioTest, Refits
from predimp_core.models.regression import Regression

_QUICK = 1e-3


class Flac:
    penalty: float | None = None

    def __init__(self, family: Logistic, tau: float, near: Regression | None = None) -> None:
        self.family, self.basis = family, family.basis
        self.firth = Regression(family, tau, near)
        self.separation = self.firth.separation
        event = np.concatenate([family.event, np.full(self.basis.patients, 0.5)])
        weight = self._augment(family, self.firth.coefficients)
        self._both = Logistic(_with_pseudo_patients(self.basis), weight, event)
        self.augmented = Regression(self._both, 0.0)
        self.coefficients = self.augmented.coefficients[:, :-1]

    @property
    def covariance(self) -> Array:
        return self.augmented.covariance[:-1, :-1]

    def refit(self, frequencies: Array) -> Refits:
        fits = self._refit(frequencies)[0]
        return replace(fits, coefficients=fits.coefficients[:, :-1])

    def leaving_out(self, frequencies: Array, leaving: Array) -> tuple[Refits, Array]:
        """The pseudo-patients stay as they are."""
        fits, both = self._refit(frequencies)
        hat = unit_hat_values(both, fits.coefficients)[:, : self.basis.patients]
        fits = replace(fits, coefficients=fits.coefficients[:, :-1])
        log_odds = self.basis.predict(fits.coefficients.astype(hat.dtype))
        return fits, left_out_log_odds(log_odds, self.family.event, leaving, hat, self.firth.tau)

    def _refit(self, frequencies: Array) -> tuple[Refits, Logistic]:
        """The fits with the pseudo-patients' own intercept last, and the augmented data."""
        firth = self.firth.refit(frequencies)

        def augmented(rows: Array | slice, dtype: np.dtype) -> Logistic:
            patients = self.family.resampled(frequencies[rows].astype(dtype, copy=False))
            return replace(self._both, weight=self._augment(patients, firth.coefficients[rows]))

        def careful(rows: Array) -> Refits:
            return self.augmented.fit_carefully(augmented(rows, np.dtype(float)))

        both = augmented(slice(None), frequencies.dtype)
        if is_quick(frequencies):
            # A resample moves FLAC's fit nearly as it moves Firth's.
            moved = np.pad(firth.coefficients - self.firth.coefficients, ((0, 0), (0, 1)))
            start = self.augmented.coefficients + moved
            fits = quick_then_careful(
                Penalised(both), start, _QUICK, lambda _: ~firth.dropped_term, careful
            )
        else:
            fits = self.augmented.fit_carefully(both)
        unconverged = firth.unconverged | fits.unconverged | fits.separated
        return replace(firth, coefficients=fits.coefficients, unconverged=unconverged), both

    def infer(self, positions: Array) -> Inference:
        """Profile likelihood limits on the augmented data, as in R's logistf."""
        return self.augmented.infer(positions)

    def test_against(self, old: Self) -> RatioTest | None:
        return self.firth.test_against(old.firth)

    def _augment(self, patients: Logistic, theta: Array) -> Array:
        return np.hstack([patients.weight, 2 * self.firth.tau * hat_values(patients, theta)])


def _with_pseudo_patients(basis: Basis) -> Basis:
    """Every patient a second time, and a last term that marks the copies."""
    marker = np.repeat([0.0, 1.0], basis.patients)
    rotation = np.pad(basis.rotation, (0, 1))
    rotation[-1, -1] = 1
    columns = np.vstack([np.tile(basis.columns, 2), marker])
    return Basis(columns, np.append(basis.centre, 0), rotation)
