"""Who is under observation when, and the product-limit estimates that follow from it."""

import numpy as np

from predimp_core.arrays import Array


class Timeline:
    """The distinct `moments` at which follow-up ends, latest first as the patients must be.

    A patient is at risk after their `entry`, up to and at their `time`. Sums take patients'
    values (..., n) and give one for each moment, in double precision.
    """

    def __init__(self, time: Array, entry: Array | None = None) -> None:
        self.time, self.entry = time, entry
        opens = np.append(True, time[1:] != time[:-1])
        self._first, self.moment_of = np.flatnonzero(opens), np.cumsum(opens) - 1
        self.moments = time[self._first]
        if entry is not None:
            self.last_to_enter = np.argsort(-entry, kind="stable")
            self.yet_to_enter = np.searchsorted(-entry[self.last_to_enter], -self.moments, "right")

    def leaving(self, weight: Array) -> Array:
        return np.add.reduceat(weight, self._first, axis=-1, dtype=float)

    def at_risk(self, weight: Array) -> Array:
        return self.leaving(weight).cumsum(axis=-1) - self._waiting(weight)

    def staying(self, weight: Array, leaves: Array) -> tuple[Array, Array]:
        """The number at risk, and the chance of not having left in this way before each moment.

        Where all at risk leave while others are yet to enter, one more is taken to be at risk.
        Otherwise the chance would fall to zero, and the later patients would count for nothing.
        """
        at_risk, leaving = self.at_risk(weight), self.leaving(weight * leaves)
        if self.entry is not None:
            one = weight.mean(axis=-1, keepdims=True, dtype=float)
            emptied = (at_risk - leaving < 1e-6 * one) & (self._waiting(weight) > 0)
            at_risk = at_risk + emptied * one
        chance = np.ones_like(at_risk)
        np.cumprod(1 - ratio(leaving, at_risk)[..., :0:-1], axis=-1, out=chance[..., 1:])
        return at_risk, chance[..., ::-1]

    def observable(self, weight: Array, ended: Array) -> Array:
        """Proportional to the chance of having entered, and not been censored, before a moment.

        It is the number at risk over the Kaplan-Meier chance that follow-up has not `ended`.
        """
        return ratio(*self.staying(weight, ended))

    def _waiting(self, weight: Array) -> Array:
        if self.entry is None:
            return np.zeros(1)
        return running_total(weight.take(self.last_to_enter, axis=-1))[..., self.yet_to_enter]


def running_total(values: Array) -> Array:
    """The sum of the first 0, 1, ... n values, in double precision."""
    total = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values, axis=-1, dtype=float, out=total[..., 1:])
    return total


def ratio(top: Array, bottom: Array) -> Array:
    """Zero where nobody is left to divide by."""
    shape = np.broadcast_shapes(top.shape, bottom.shape)
    return np.divide(
        top, bottom, where=bottom > 0, out=np.zeros(shape, np.result_type(top, bottom))
    )
