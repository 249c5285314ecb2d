"""A design matrix in the form that makes a batch of fits a few matrix products."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self

import numpy as np

from predimp_core.arrays import Array, chunks, take_batch, triangular_factor
from predimp_core.memo import Memo, remembered
from predimp_core.stopping import checkpoint

_BLOCK_CELLS = 2**18  # a block of column products stays in the processor's cache
_KEPT_CELLS = 2**24  # beyond this the products are rebuilt block by block instead of kept
PART_PATIENTS = 2**14


@dataclass(frozen=True)
class Basis:
    """Columns that span a design, and the map from their coefficients back to its terms.

    Attributes
    ----------
    columns : ndarray, shape (p, n), or (batch, p, n) if each member has its own design
    centre : ndarray, shape (p,)
        What was subtracted from each term; zero for the intercept.
    rotation : ndarray, shape (p, p)
        Upper triangular: ``columns.T == (matrix - centre) @ rotation``.
    part_of
        The number of patients in the basis that this is one of the `parts` of, or stands for.
    """

    columns: Array
    centre: Array
    rotation: Array
    part_of: int = 0
    memo: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)

    @classmethod
    def orthonormal(cls, matrix: Array) -> Self:
        """Uncorrelated columns of mean square one, from a full-rank design led by its intercept.

        Fits on them do not depend on the covariates' units or offsets.
        """
        centre = matrix.mean(axis=0)
        centre[0] = 0
        centred = matrix - centre
        triangle = triangular_factor(len(matrix), centred.__getitem__) / np.sqrt(len(matrix))
        triangle *= np.sign(triangle.diagonal())[:, None]
        spread = np.linalg.norm(triangle, axis=0)
        rotation = np.triu(np.linalg.inv(triangle / spread)) / spread[:, None]
        return cls(rotation.T @ centred.T, centre, rotation)

    @classmethod
    def of_columns(cls, columns: Array) -> Self:
        """Columns that are well scaled already, taken as they are."""
        terms = columns.shape[-2]
        return cls(columns, np.zeros(terms), np.eye(terms))

    @property
    def size(self) -> int:
        return self.columns.shape[-2]

    @property
    def patients(self) -> int:
        return self.columns.shape[-1]

    @property
    def scale(self) -> int:
        """The number of patients that an information matrix on it sums over."""
        return max(self.patients, self.part_of)

    @property
    def to_terms(self) -> Array:
        """The matrix that turns coefficients on this basis into those of the design's terms."""
        to_terms = self.rotation.copy()
        to_terms[0] -= self.centre @ self.rotation
        return to_terms

    def standardised_terms(self) -> Array:
        """The design (n, p) with each term but the intercept at mean 0 and variance 1."""
        terms = self.columns.T @ np.linalg.inv(self.rotation)
        return terms / np.sqrt(np.mean(terms**2, axis=0))

    def in_terms(self, coefficients: Array) -> Array:
        """Coefficients (..., p) on this basis as those of the design's terms."""
        return coefficients @ self.to_terms.T

    def added_to(self, old: Self) -> Array:
        """Orthonormal contrasts (k, p) of the coefficients that are zero in a nested model."""
        overlap = self.project(old.columns)
        return np.linalg.svd(overlap)[2][old.size :]

    def for_patients(self, matrix: Array) -> Self:
        """The same coordinates for the rows of another design with the same terms."""
        return replace(self, columns=self.rotation.T @ (matrix - self.centre).T)

    def take(self, rows: Array) -> Self:
        columns = take_batch(self.columns, rows, own_axes=2)
        return self if columns is self.columns else replace(self, columns=columns)

    @remembered
    def parts(self, dtype: np.dtype) -> list[tuple[slice, Self]]:
        """Runs of patients whose arrays stay in the processor's cache, and the basis of each."""
        return [
            (run, replace(self, columns=columns, part_of=self.patients))
            for run in chunks(self.patients, PART_PATIENTS)
            for columns in [self.columns[..., run].astype(dtype, copy=False)]
        ]

    def predict(self, coefficients: Array) -> Array:
        """Linear predictors: (..., p) -> (..., n)."""
        columns = self.cast(coefficients.dtype)
        return coefficients @ columns if columns.ndim == 2 else np.vecmat(coefficients, columns)

    def project(self, values: Array) -> Array:
        """X'v for each member: (..., n) -> (..., p)."""
        columns = self.cast(values.dtype)
        if columns.ndim > 2:
            return np.matvec(columns, values)
        # Unlike `@`, `dot` lets other threads work however small its result; but it copies a slice.
        product = np.dot if columns.flags.c_contiguous else np.matmul
        return product(values.reshape(-1, self.patients), columns.T).reshape(*values.shape[:-1], -1)

    def gram(self, weight: Array) -> Array:
        """X'WX for each member: (batch, n) -> (batch, p, p)."""
        if self._shares_products(len(weight)):
            packed = sum(weight[:, part] @ pairs.T for part, pairs in self._products(weight.dtype))
            return np.take(packed, _packing(self.size)[2], axis=1)
        total = np.zeros((len(weight), self.size, self.size), weight.dtype)
        for part, columns in self._blocks(weight.dtype, len(weight) * self.size):
            total += (columns * weight[:, None, part]) @ columns.mT
        return total

    def quadratic(self, matrices: Array) -> Array:
        """x'Vx for each patient and each symmetric V: (batch, p, p) -> (batch, n)."""
        out = np.empty((len(matrices), self.patients), matrices.dtype)
        if self._shares_products(len(matrices)):
            first, second, _ = _packing(self.size)
            packed = matrices[:, first, second]
            packed[:, first != second] *= 2
            for part, pairs in self._products(matrices.dtype):
                np.matmul(packed, pairs, out=out[:, part])
        else:
            for part, columns in self._blocks(matrices.dtype, len(matrices) * self.size):
                out[:, part] = np.einsum("...jn,...jn->...n", matrices @ columns, columns)
        return out

    @remembered
    def cast(self, dtype: np.dtype) -> Array:
        """The columns in the given precision."""
        return self.columns.astype(dtype, copy=False)

    def _shares_products(self, batch: int) -> bool:
        """Products of column pairs pay off only if enough members share one design."""
        return self.columns.ndim == 2 and batch >= max(3, self.size // 8)

    def _blocks(self, dtype: np.dtype, cells_per_patient: int) -> Iterator[tuple[slice, Array]]:
        for part in chunks(self.patients, max(256, _BLOCK_CELLS // cells_per_patient)):
            checkpoint()
            yield part, self.cast(dtype)[..., part]

    def _products(self, dtype: np.dtype) -> Iterable[tuple[slice, Array]]:
        """The product of each pair of columns, in blocks of patients."""
        too_many = self._pairs * self.scale > _KEPT_CELLS
        return self._fresh_products(dtype) if too_many else self._kept_products(dtype)

    @property
    def _pairs(self) -> int:
        return self.size * (self.size + 1) // 2

    def _fresh_products(self, dtype: np.dtype) -> Iterator[tuple[slice, Array]]:
        return ((part, _pair_products(block)) for part, block in self._blocks(dtype, self._pairs))

    @remembered
    def _kept_products(self, dtype: np.dtype) -> list[tuple[slice, Array]]:
        """In longer blocks, since they are not built while they are used."""
        blocks = self._blocks(dtype, 1 + self._pairs // 8)
        return [(part, _pair_products(block)) for part, block in blocks]


def _pair_products(columns: Array) -> Array:
    first, _, position = _packing(len(columns))
    products = np.empty((len(first), columns.shape[1]), columns.dtype)
    for j, start in enumerate(position.diagonal()):
        np.multiply(columns[j], columns[j:], out=products[start : start + len(columns) - j])
    return products


@cache
def _packing(size: int) -> tuple[Array, Array, Array]:
    """The pairs j <= k, and where each cell of a symmetric matrix lies among them."""
    first, second = np.triu_indices(size)
    position = np.empty((size, size), int)
    position[first, second] = position[second, first] = np.arange(len(first))
    return first, second, position
