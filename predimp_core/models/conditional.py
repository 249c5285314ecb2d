"""The conditional logistic likelihood of matched sets that have one case each."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from predimp_core.arrays import Array
from predimp_core.groups import Groups
from predimp_core.models.family import Family, Likelihood


def chances_in_set(linear: Array, sets: Groups) -> tuple[Array, Array]:
    """Each patient's chance of being the case in their set, and its logarithm."""
    shifted = linear - sets.spread(sets.max(linear))
    odds = np.exp(shifted)
    total = sets.sum(odds)
    return odds / sets.spread(total), shifted - sets.spread(np.log(total))


@dataclass(frozen=True)
class Conditional(Family):
    """The parameters are the slopes. A set's rows have the same weight."""

    sets: Groups
    event: Array

    def lift(self, matrix: Array) -> Array:
        return matrix[1:, 1:]

    def coefficients(self, theta: Array) -> Array:
        return np.pad(theta, ((0, 0), (1, 0)))

    def evaluate(self, theta: Array) -> Likelihood:
        basis, sets, weight = self.basis, self.sets, self.weight
        columns = basis.cast(theta.dtype)[1:]
        chance, log_chance = chances_in_set(basis.predict(self.coefficients(theta)), sets)
        expected, observed = weight * chance, weight * self.event
        means = cache(lambda: sets.weighted_sums(chance, columns))

        def information() -> Array:
            weighted = means() * weight[:, None, sets.first]
            return basis.gram(expected)[:, 1:, 1:] - weighted @ means().mT

        def log_det_gradient(inverse: Array) -> Array:
            # The sum over sets of E[(x - m) (x - m)'V(x - m)], m being the set's mean.
            length, pulled = (
                basis.quadratic(np.pad(inverse, ((0, 0), (1, 0), (1, 0)))),
                2 * inverse @ means(),
            )
            for j, column in enumerate(columns):
                length -= column * sets.spread(pulled[:, j])
            length -= sets.spread(sets.sum(chance * length))
            return basis.project(expected * length)[:, 1:]

        return Likelihood(
            value=lambda: np.vecdot(observed, log_chance),
            score=basis.project(observed - expected)[:, 1:],
            information=information,
            log_det_gradient=log_det_gradient,
        )

    def contrasts(self, matrix: Array) -> Array:
        """Each case against each of its controls."""
        return (matrix[self.event][self.sets.code] - matrix)[~self.event, 1:]
