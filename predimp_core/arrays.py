"""The array type used throughout. Patients lie on the last axis; leading axes index resamples.

NumPy's `log1p` and `expm1` take ten times as long on a processor without AVX-512, as most laptops
are. The costly loops use the stand-ins here, which overwrite their argument.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_RUN = 512


def precision(quick: bool) -> np.dtype:
    """Single precision is twice as fast, and close enough for a resample."""
    return np.dtype(np.float32 if quick else np.float64)


def chunks(length: int, size: int) -> list[slice]:
    """Consecutive slices that cover `length`, each of `size` or of at least one."""
    size = max(size, 1)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def take_batch(array: Array, rows: Array, own_axes: int = 1) -> Array:
    """Some members of a batch. An array that the whole batch shares is returned as it is."""
    return array if array.ndim == own_axes or len(array) == 1 else array[rows]


def weighted_sum(values: Array, weight: Array) -> Array:
    """`np.vecdot` over the patients, in runs.

    NumPy lets other threads work only if a call has over 500 results. Short runs also lose less
    to rounding.
    """
    runs, rest = divmod(values.shape[-1], _RUN)
    if runs < 2:
        return np.vecdot(values, weight)
    whole = (
        each[..., : runs * _RUN].reshape(*each.shape[:-1], runs, _RUN) for each in (values, weight)
    )
    total = np.vecdot(*whole).sum(axis=-1)
    return total + np.vecdot(values[..., -rest:], weight[..., -rest:]) if rest else total


def log_one_plus_exp(negative: Array) -> Array:
    """log(1 + exp(x)) for x <= 0."""
    np.exp(negative, out=negative)
    negative += 1
    return np.log(negative, out=negative)


def one_minus_exp(negative: Array) -> Array:
    """1 - exp(x) for x <= 0, to full relative precision: 2t / (1 + t), where t = tanh(-x / 2)."""
    negative *= -0.5
    t = np.tanh(negative, out=negative)
    t /= 1 + t
    t *= 2
    return t
