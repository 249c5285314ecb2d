"""What the solver needs from a likelihood, and Firth's penalty on top of any of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from predimp_core.arrays import Array, take_batch
from predimp_core.models.basis import PART_PATIENTS, Basis
from predimp_core.models.solver import Point
from predimp_core.stopping import checkpoint


class Likelihood(NamedTuple):
    """A batch of log-likelihoods at given parameters.

    Only the score is computed before it is asked for. `log_det_gradient` takes the inverse V of the
    information I, and returns tr(V dI/dtheta) for each parameter: the gradient of log det I.
    """

    value: Callable[[], Array]
    score: Array
    information: Callable[[], Array]
    log_det_gradient: Callable[[Array], Array]


@dataclass(frozen=True)
class Family(ABC):
    """A likelihood over one basis.

    Each row of `weight` (batch, n) is one data set: its frequencies of each patient, times the
    patient's `case_weight` if there is one. Rows of one of the `clusters` belong to one patient.
    """

    outcomes: ClassVar[tuple[str, ...]] = ()
    """The fields that hold the patients' outcomes, if the likelihood is a sum over patients."""

    basis: Basis
    weight: Array
    case_weight: Array | None = field(default=None, kw_only=True)
    clusters: Array | None = field(default=None, kw_only=True)

    @abstractmethod
    def evaluate(self, theta: Array) -> Likelihood:
        """Evaluate at `theta` (batch, k), in the precision of the weights."""

    @abstractmethod
    def contrasts(self, matrix: Array) -> Array:
        """Rows A for a design (n, p) such that the data are separated iff some A b >= 0, != 0."""

    def log_det_adjustment(self, theta: Array) -> tuple[Array, Array]:
        """What Firth's penalty adds to log det I, and its gradient."""
        return np.zeros(1), np.zeros(1)

    def parts(self) -> Iterator[Self]:
        """Likelihoods that add up to this one, each of few enough patients for the cache."""
        if not self.outcomes or self.basis.patients < 2 * PART_PATIENTS:
            yield self
            return
        for run, basis in self.basis.parts(self.weight.dtype):
            checkpoint()
            outcomes = {name: getattr(self, name)[..., run] for name in self.outcomes}
            yield replace(self, basis=basis, weight=self.weight[:, run], **outcomes)

    @property
    def cells(self) -> int:
        """About how many values one member holds in each of its largest arrays."""
        part = self.basis.patients if not self.outcomes else min(self.basis.patients, PART_PATIENTS)
        return part * max(1, self.size // self.basis.size)

    def lift(self, matrix: Array) -> Array:
        """Turn a linear map between bases into the same map between this family's parameters."""
        return matrix

    def coefficients(self, theta: Array) -> Array:
        """The coefficients (batch, ..., p) from which the basis predicts."""
        return theta

    def jacobian(self, theta: Array, coefficients: int) -> Array:
        """How each of one fit's flattened coefficients moves with each parameter."""
        return np.eye(coefficients, self.size, self.size - coefficients)

    def parameter_of_coefficient(self, coefficients: int) -> Array:
        """Negative for a coefficient that is no parameter, such as Cox's intercept."""
        return np.arange(self.size - coefficients, self.size)

    def resampled(self, frequencies: Array) -> Self:
        """The likelihood of these frequencies (batch, n) of the patients, in their precision."""
        weight = frequencies if self.case_weight is None else frequencies * self.case_weight
        return replace(self, weight=weight.astype(frequencies.dtype, copy=False))

    def precise(self) -> Self:
        return replace(self, weight=self.weight.astype(float, copy=False))

    def quick(self) -> Self:
        return replace(self, weight=self.weight.astype(np.float32, copy=False))

    def take(self, rows: Array) -> Self:
        return replace(self, basis=self.basis.take(rows), weight=take_batch(self.weight, rows))

    @property
    def term_of_parameter(self) -> Array:
        return self.lift(np.diag(np.arange(self.basis.size))).diagonal().astype(int)

    @property
    def size(self) -> int:
        return len(self.term_of_parameter)


@dataclass(frozen=True)
class Penalised:
    """The objective l + tau log det I - theta' P theta / 2; `tau` = 0 is maximum likelihood.

    Attributes
    ----------
    pinned : ndarray, shape (batch, k, k)
        A P that holds at zero the terms which a resample cannot identify. It is added to I, where
        it fills the null space and so changes log det I by a constant only.
    ridge : ndarray, shape (batch, k, k)
        A P that stays out of log det I.
    valued
        False leaves out the values, which a search that starts near its peak can do without.
    """

    family: Family
    tau: float = 0.0
    pinned: Array | None = None
    ridge: Array | None = None
    valued: bool = True

    @property
    def exact_curvature(self) -> bool:
        return self.tau == 0

    def take(self, rows: Array) -> Self:
        pinned, ridge = (
            None if penalty is None else take_batch(penalty, rows, own_axes=2)
            for penalty in (self.pinned, self.ridge)
        )
        return replace(self, family=self.family.take(rows), pinned=pinned, ridge=ridge)

    def evaluate(self, theta: Array) -> Point:
        precision = self.family.weight.dtype
        # A diagonal at the level of rounding error keeps a singular member from failing its batch.
        floor = 4 * float(np.finfo(precision).eps) * self.family.basis.scale
        information = floor * np.eye(theta.shape[-1])
        value, gradient, log_det_gradients = np.zeros(1), np.zeros(1), []
        for part in self.family.parts():
            likelihood = part.evaluate(theta.astype(precision))
            gradient = gradient + likelihood.score
            if self.valued:
                value = value + likelihood.value()
            information = information + likelihood.information()
            if self.tau:
                log_det_gradients.append(likelihood.log_det_gradient)
        if self.pinned is not None:
            information = information + self.pinned
        curvature = information if self.ridge is None else information + self.ridge
        inverse = np.linalg.inv(curvature)
        if self.tau and self.valued:
            sign, log_det = np.linalg.slogdet(information)
            value = np.where(sign > 0, value + self.tau * log_det, -np.inf)
        if self.tau:
            added, slope = self.family.log_det_adjustment(theta)
            value, gradient = value + self.tau * added, gradient + self.tau * slope
            covariance = inverse if self.ridge is None else np.linalg.inv(information)
            for log_det_gradient in log_det_gradients:
                gradient += self.tau * log_det_gradient(covariance.astype(precision))
        for penalty in (self.pinned, self.ridge):
            if penalty is not None:
                pull = np.matvec(penalty, theta)
                value, gradient = value - np.vecdot(theta, pull) / 2, gradient - pull
        return _point(value if self.valued else None, gradient, inverse, precision)


@dataclass(frozen=True)
class Linearised:
    """An objective with the curvature, and the penalty's gradient, of the full data's peak.

    It needs no information matrix. Where the data fix every patient's log-odds closely, a
    resample has nearly the same maximum under it. A `ridge` is as for `Penalised`.
    """

    family: Family
    inverse: Array
    penalty_gradient: Array
    ridge: Array | None = None
    exact_curvature: bool = False
    valued: bool = True

    def take(self, rows: Array) -> Self:
        ridge = None if self.ridge is None else take_batch(self.ridge, rows, own_axes=2)
        return replace(self, family=self.family.take(rows), ridge=ridge)

    def evaluate(self, theta: Array) -> Point:
        precision = self.family.weight.dtype
        value, gradient = theta @ self.penalty_gradient, self.penalty_gradient
        for part in self.family.parts():
            likelihood = part.evaluate(theta.astype(precision))
            gradient = gradient + likelihood.score
            if self.valued:
                value = value + likelihood.value()
        if self.ridge is not None:
            pull = np.matvec(self.ridge, theta)
            value, gradient = value - np.vecdot(theta, pull) / 2, gradient - pull
        inverse = np.broadcast_to(self.inverse, (len(gradient), *self.inverse.shape))
        found = _point(value if self.valued else None, gradient, inverse, precision)
        return found._replace(borrowed=True)


def _point(value: Array | None, gradient: Array, inverse: Array, precision: np.dtype) -> Point:
    if value is None:
        return Point(np.zeros(len(gradient)), gradient, inverse, np.inf)
    return Point(value, gradient, inverse, 16 * np.finfo(precision).eps)


def pin_unidentified(family: Family) -> tuple[Array, Array]:
    """The parameters that `unidentified` marks, and the `Penalised.pinned` that holds them at 0."""
    dropped = unidentified(family)
    terms = family.lift(family.basis.rotation)
    terms = terms / np.linalg.norm(terms, axis=1, keepdims=True)
    return dropped, family.basis.scale * (terms.T * dropped[:, None, :]) @ terms


def unidentified(family: Family) -> Array:
    """Mark each parameter (batch, k) that the ones before it determine, by Gaussian elimination."""
    information = family.evaluate(np.zeros((1, family.size))).information()
    dropped = np.zeros(information.shape[:2], bool)
    for j in range(family.size):
        pivot = information[:, j, j]
        dropped[:, j] = pivot < 1e-12 * family.basis.scale
        row = information[:, j, j + 1 :]
        factor = row / np.where(dropped[:, j], np.inf, pivot)[:, None]
        information[:, j + 1 :, j + 1 :] -= factor[:, :, None] * row[:, None, :]
    return dropped
