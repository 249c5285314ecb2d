"""Firth's logistic regression with added covariate (Puhr et al., 2017).

Firth's fit equals ML on the data plus, for each patient, a pseudo-patient who is half an event
and weighs 2 tau times their hat value. FLAC gives the pseudo-patients an intercept of their own,
so that the real patients' mean risk equals their event rate.
"""

from typing import Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.models.basis import Basis
from predimp_core.models.family import Penalised
from predimp_core.models.logistic import Logistic, hat_values
from predimp_core.models.model import Inference, RatioTest, Refits
from predimp_core.models.regression import Regression
from predimp_core.models.solver import maximise

_QUICK = 1e-3


class Flac:
    penalty: float | None = None

    def __init__(self, family: Logistic, tau: float) -> None:
        self.family, self.basis = family, family.basis
        self.firth = Regression(family, tau)
        self.separation = self.firth.separation
        event = np.concatenate([family.event, np.full(self.basis.patients, 0.5)])
        weight = self._augment(family.weight, self.firth.coefficients)
        self.augmented = Regression(Logistic(_with_pseudo_patients(self.basis), weight, event), 0.0)
        self.coefficients = self.augmented.coefficients[:, :-1]

    @property
    def covariance(self) -> Array:
        return self.augmented.covariance[:-1, :-1]

    def refit(self, counts: Array) -> Refits:
        firth = self.firth.refit(counts)
        weight = self._augment(counts, firth.coefficients)
        # A resample moves FLAC's fit nearly as it moves Firth's.
        moved = np.pad(firth.coefficients - self.firth.coefficients, ((0, 0), (0, 1)))
        theta, awkward = self.augmented.coefficients + moved, np.ones(len(counts), bool)
        if counts.dtype == np.float32:
            objective = Penalised(self.augmented.family.weighted(weight))
            quick = maximise(objective, theta, _QUICK, iterations=10)
            theta, awkward = quick.theta, firth.dropped_term | (quick.decrement >= _QUICK)
        unconverged = firth.unconverged
        if awkward.any():
            weight = self._augment(counts[awkward].astype(float), firth.coefficients[awkward])
            careful = self.augmented.refit(weight)
            theta[awkward] = careful.coefficients
            unconverged[awkward] |= careful.unconverged | careful.separated
        return Refits(theta[:, :-1], firth.dropped_term, firth.separated, unconverged)

    def infer(self, positions: Array) -> Inference:
        """Profile likelihood limits on the augmented data, as in R's logistf."""
        return self.augmented.infer(positions)

    def test_against(self, old: Self) -> RatioTest | None:
        return self.firth.test_against(old.firth)

    def _augment(self, counts: Array, theta: Array) -> Array:
        hat = hat_values(self.family.weighted(counts), theta)
        return np.hstack([counts, 2 * self.firth.tau * hat])


def _with_pseudo_patients(basis: Basis) -> Basis:
    """Every patient a second time, and a last term that marks the copies."""
    marker = np.repeat([0.0, 1.0], basis.patients)
    rotation = np.pad(basis.rotation, (0, 1))
    rotation[-1, -1] = 1
    columns = np.vstack([np.tile(basis.columns, 2), marker])
    return Basis(columns, np.append(basis.centre, 0), rotation)
