"""What every fitting method offers to the rest of the package."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

from predimp_core.arrays import Array
from predimp_core.models.basis import Basis


@dataclass(frozen=True)
class Refits:
    """A batch of fits to resamples, and what was unusual about each.

    Attributes
    ----------
    coefficients : ndarray, shape (batch, ..., p), on the model's basis
    dropped_term, separated, unconverged : boolean ndarrays, shape (batch,)
        A term did not vary and got zero; ML did not exist and Firth was used; no maximum was found.
    """

    coefficients: Array
    dropped_term: Array
    separated: Array
    unconverged: Array


class Inference(NamedTuple):
    """For some parameters, in the design's own terms. NaN where a method has no valid value."""

    standard_error: Array
    lower: Array
    upper: Array
    p: Array


class RatioTest(NamedTuple):
    chisq: float
    df: int
    p: float


class Model(Protocol):
    """One design fitted to the full data by one method. It must survive pickling."""

    @property
    def basis(self) -> Basis: ...

    @property
    def coefficients(self) -> Array:
        """Shape (1, p), or (1, M - 1, p) for M classes or levels, on the basis."""

    @property
    def covariance(self) -> Array | None:
        """Of the flattened coefficients, if there is one. It holds for contrasts of slopes."""

    @property
    def penalty(self) -> float | None:
        """The ridge or lasso penalty, as given or as tuned; or a tuned tau."""

    @property
    def separation(self) -> list[tuple[int, ...]]:
        """Sets of terms, by their position in the design, that predict some outcomes perfectly."""

    def refit(self, frequencies: Array) -> Refits:
        """Fit each row of frequency weights, in their precision: see `is_quick`."""

    def infer(self, positions: Array) -> Inference:
        """Intervals and p-values for these positions in the flattened coefficients."""

    def test_against(self, old: Self) -> RatioTest | None:
        """The test of the added terms, if the old model is nested in this one and a test exists."""
