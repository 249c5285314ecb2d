"""Indices along one control of a lesson."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from predimp_core.arrays import Array
from predimp_core.indices.index import Index
from predimp_core.text.rounding import significant

NO_CHANGE = 1e-9
"""A gain this small is rounding error."""


@dataclass(frozen=True)
class Sweep:
    """`values` holds each index at every one of `positions`, by its key."""

    indices: Sequence[Index]
    positions: Array
    values: Mapping[str, Array]


def gain_text(gain: float, digits: int = 2) -> str:
    """With its sign, such as "+0.038"."""
    if abs(gain) < NO_CHANGE:
        return "0"
    return ("+" if gain > 0 else "") + significant(float(gain), digits)
