"""One regression refitted to a batch in which each member adds terms of its own."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.linalg import block_diag

from predimp_core.arrays import Array, is_quick
from predimp_core.memo import remembered
from predimp_core.models.basis import Basis
from predimp_core.models.cox import Cox
from predimp_core.models.family import Penalised, pin_unidentified
from predimp_core.models.flic import Flic
from predimp_core.models.logistic import Logistic
from predimp_core.models.mixed_precision import fit_carefully, quick_then_careful
from predimp_core.models.model import Model, Refits
from predimp_core.models.multinomial import Multinomial
from predimp_core.models.pooled import Pooled
from predimp_core.models.regression import Regression
from predimp_core.models.robust import Robust
from predimp_core.models.solver import Maximum

_QUICK_FIRTH, _QUICK_ML = 1e-3, 1e-5  # as for a resample's usual fit


@dataclass(frozen=True)
class Extended(Basis):
    """A `shared` basis, followed by each member's `own` columns (batch, q, n).

    Those are measured from the first patient's values. `columns` holds zeros in their place, and so
    is right for that patient, at whom Cox's model anchors its baseline.
    """

    shared: Basis = field(kw_only=True)
    own: Array = field(kw_only=True)

    @classmethod
    def of(cls, shared: Basis, own: Array) -> Self:
        added = own.shape[1]
        return cls(
            np.pad(shared.columns, ((0, added), (0, 0))),
            np.pad(shared.centre, (0, added)),
            block_diag(shared.rotation, np.eye(added)),
            shared.part_of,
            shared=shared,
            own=own,
        )

    def take(self, rows: Array) -> Self:
        return replace(self, own=self.own[rows])

    def parts(self, dtype: np.dtype) -> list[tuple[slice, Self]]:
        return [(run, self.of(x, self.own[..., run])) for run, x in self.shared.parts(dtype)]

    @remembered
    def cast(self, dtype: np.dtype) -> Array:
        """Every member's columns in full (batch, p, n), which the sums below do without."""
        shared = np.broadcast_to(
            self.shared.cast(dtype), (len(self.own), *self.shared.columns.shape)
        )
        return np.concatenate([shared, self._own(dtype)], axis=1)

    def predict(self, coefficients: Array) -> Array:
        shared, own = np.split(coefficients, [self.shared.size], axis=-1)
        return self.shared.predict(shared) + own_part(own, self._own(own.dtype))

    def project(self, values: Array) -> Array:
        own = np.einsum("b...n,bqn->b...q", values, self._own(values.dtype))
        return np.concatenate([self.shared.project(values), own], axis=-1)

    def gram(self, weight: Array) -> Array:
        own = self._own(weight.dtype)
        weighted = own * weight[:, None]
        mixed = self.shared.project(weighted)
        return np.block([[self.shared.gram(weight), mixed.mT], [mixed, weighted @ own.mT]])

    def quadratic(self, matrices: Array) -> Array:
        size, own = self.shared.size, self._own(matrices.dtype)
        pulled = self.shared.predict(2 * matrices[:, size:, :size])
        pulled += own_part(matrices[:, size:, size:], own)
        return self.shared.quadratic(matrices[:, :size, :size]) + (pulled * own).sum(axis=1)

    def _own(self, dtype: np.dtype) -> Array:
        return self.own.astype(dtype, copy=False)


def own_part(coefficients: Array, columns: Array) -> Array:
    """Each member's coefficients (batch, ..., q) times its own columns (batch, q, n)."""
    return np.einsum("b...q,bqn->b...n", coefficients, columns)


def extensible(model: Model) -> Regression | None:
    """The regression that the model refits, if `refit_extended` can take it."""
    inner = model.stacked if isinstance(model, Pooled) else model
    inner = inner.fit if isinstance(inner, Robust) else inner
    if not (isinstance(inner, Regression) and type(inner) in (Regression, Flic)):
        return None
    return inner if isinstance(inner.family, Logistic | Cox | Multinomial) else None


def refit_extended(old: Regression, own: Array, frequencies: Array) -> Refits:
    """With coefficients on the old basis, and then on each member's `own` columns."""
    basis = Extended.of(old.basis, own.astype(frequencies.dtype, copy=False))
    family = replace(old.family, basis=basis).resampled(frequencies)
    start = np.tile(old.maximum.theta, (len(own), 1))
    start = start @ family.lift(np.eye(basis.size, old.basis.size)).T
    usual_variance = np.trace(old.maximum.inverse[0]) + 20 * family.size / basis.patients

    def careful(rows: Array) -> Refits:
        members = family.take(rows).precise()
        absent, pinned = pin_unidentified(members)
        fits = fit_carefully(Penalised(members, old.tau, pinned), start[:1])
        return replace(fits, dropped_term=np.any(absent, axis=1))

    def plausible(maximum: Maximum) -> Array:
        return np.abs(np.trace(maximum.inverse, axis1=1, axis2=2)) < 50 * usual_variance

    if is_quick(frequencies):
        tolerance = _QUICK_FIRTH if old.tau else _QUICK_ML
        fits = quick_then_careful(Penalised(family, old.tau), start, tolerance, plausible, careful)
    else:
        fits = careful(np.arange(len(own)))
    return replace(fits, coefficients=old._finish(family, fits.coefficients))
