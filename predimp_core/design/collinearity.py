"""Columns that repeat what others say, exactly or nearly, whatever their units and offsets."""

from collections.abc import Sequence

import numpy as np

from predimp_core.arrays import triangular_factor

_EXACT = 1e-7


def _standardised_factor(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """R in the QR factorisation of the centred, unit-length columns, and their rounding noise."""
    size, mean = len(matrix), matrix.mean(axis=0)

    def block(rows: slice) -> np.ndarray:
        # The column of ones absorbs the rounding error of the means.
        return np.column_stack([np.ones(rows.stop - rows.start), matrix[rows] - mean])

    factor = triangular_factor(size, block)[1:, 1:]
    length = np.linalg.norm(factor, axis=0)
    length[length == 0] = np.inf
    return factor / length, np.finfo(float).eps * np.abs(mean) * np.sqrt(size) / length


def first_dependency(matrix: np.ndarray, tolerance: float = _EXACT) -> tuple[int, list[int]] | None:
    """The first column that a constant and earlier columns reproduce, and those that it needs.

    `tolerance` is the share of a column's standard deviation that may be left unexplained.
    """
    factor, noise = _standardised_factor(matrix)
    left = np.abs(np.diag(factor))
    dependent = np.flatnonzero(left < tolerance + 4 * np.maximum.accumulate(noise)[: len(left)])
    if len(dependent) == 0:
        return None
    column = int(dependent[0])
    weights = np.abs(np.linalg.solve(factor[:column, :column], factor[:column, column]))
    needed = weights > max(min(2 * tolerance, 0.1), 1e-3 * weights.max(initial=0))
    return column, np.flatnonzero(needed).tolist()


def spanning_columns(matrices: Sequence[np.ndarray], *, standardise: bool = True) -> np.ndarray:
    """Uncorrelated columns (k, n) of variance one that span all that varies in these (n, p).

    Without `standardise`, a column counts only as far as it varies beside a variance of one.
    """
    terms = np.hstack(matrices).T
    terms = terms[np.ptp(terms, axis=1) > 0]
    terms = terms - terms.mean(axis=1, keepdims=True)
    if standardise:
        terms /= terms.std(axis=1, keepdims=True)
    variance, directions = np.linalg.eigh(terms @ terms.T / terms.shape[1])
    kept = variance > 1e-9
    return (directions[:, kept] / np.sqrt(variance[kept])).T @ terms
