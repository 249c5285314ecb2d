"""The array type used throughout. Patients lie on the last axis; leading axes index resamples.

NumPy's `log1p` and `expm1` take ten times as long on a processor without AVX-512, as most laptops
are. The costly loops use `Odds`, or the stand-ins after it, which overwrite their argument.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from predimp_core.stopping import checkpoint

Array = NDArray[Any]

_QR_ROWS = 8192
_RUN = 512
_UNSPLIT = 8192
_SURE = 60  # log-odds whose risk rounds to 1 in any precision, and whose odds overflow in none


def precision(quick: bool) -> np.dtype:
    """Single precision is twice as fast, and close enough for a resample."""
    return np.dtype(np.float32 if quick else np.float64)


def is_quick(weight: Array) -> bool:
    """Weights in single precision ask for a fit that stops well within its standard error."""
    return bool(weight.dtype == np.float32)


def chunks(length: int, size: int) -> list[slice]:
    """Consecutive slices that cover `length`, each of `size` or of at least one."""
    size = max(size, 1)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def take_batch(array: Array, rows: Array, own_axes: int = 1) -> Array:
    """Some members of a batch. An array that the whole batch shares is returned as it is."""
    return array if array.ndim == own_axes or len(array) == 1 else array[rows]


def triangular_factor(rows: int, block: Callable[[slice], Array]) -> Array:
    """R in the QR factorisation of a tall matrix, from blocks of rows that stay in the cache."""
    first, *others = chunks(rows, _QR_ROWS)
    factor = np.linalg.qr(block(first), mode="r")
    for part in others:
        checkpoint()
        factor = np.linalg.qr(np.vstack([factor, block(part)]), mode="r")
    return np.asarray(factor)


def weighted_sum(values: Array, weight: Array) -> Array:
    """`np.vecdot` over the patients, in runs, which lose less to rounding."""
    if values.shape[-1] < _UNSPLIT:
        return np.vecdot(values, weight)
    (values, last_values), (weight, last_weight) = _runs(values, _RUN), _runs(weight, _RUN)
    return np.vecdot(values, weight).sum(axis=-1) + np.vecdot(last_values, last_weight)


def weighted_sums(rows: Array, weight: Array) -> Array:
    """The same for a contiguous row of values for each patient: (..., n, k) -> (..., k)."""
    size = rows.shape[-1]
    values, last_values = _runs(rows.reshape(*rows.shape[:-2], -1), _RUN * size)
    weight, last_weight = _runs(weight, _RUN)
    whole = np.vecmat(weight, values.reshape(*values.shape[:-1], _RUN, size))
    last = np.vecmat(last_weight, last_values.reshape(*rows.shape[:-2], -1, size))
    return whole.sum(axis=-2) + last


def _runs(values: Array, length: int) -> tuple[Array, Array]:
    """The whole runs (..., runs, length) of the last axis, and what is left of it."""
    runs = values.shape[-1] // length
    whole, rest = values[..., : runs * length], values[..., runs * length :]
    return whole.reshape(*values.shape[:-1], runs, length), rest


class Odds:
    """What follows from log-odds, which may be infinite, by one exponential.

    `risk` is p. `total` is 1 + odds, or 1 / (1 - p), which keeps its precision where p rounds to 1.
    """

    def __init__(self, log_odds: Array) -> None:
        odds = log_odds.clip(-np.inf, _SURE)
        np.exp(odds, out=odds)
        self.log_odds, self.total = log_odds, 1 + odds
        self.risk = np.divide(odds, self.total, out=odds)

    def log_total(self) -> Array:
        """-log(1 - p)."""
        found = np.log(self.total)
        return np.maximum(found, self.log_odds, out=found)

    def variance(self) -> Array:
        """p (1 - p)."""
        return self.risk / self.total

    def log_chance(self, event: Array) -> Array:
        """y log p + (1 - y) log(1 - p), for finite log-odds."""
        found = self.log_total()
        return np.subtract(event * self.log_odds, found, out=found)


def log_one_plus_exp(negative: Array) -> Array:
    """log(1 + exp(x)) for x <= 0."""
    np.exp(negative, out=negative)
    negative += 1
    return np.log(negative, out=negative)


def one_minus_exp(negative: Array) -> Array:
    """1 - exp(x) for x <= 0, to full relative precision: 2t / (1 + t), where t = tanh(-x / 2)."""
    if negative.dtype == np.float64:  # where tanh is the slower
        return np.negative(np.expm1(negative, out=negative), out=negative)
    negative *= -0.5
    t = np.tanh(negative, out=negative)
    t /= 1 + t
    t *= 2
    return t
