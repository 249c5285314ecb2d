"""The proportional-odds likelihood (McCullagh, 1980): logit P(level >= k) = a_k + x'b.

With g the gap between the intercepts on either side of a patient's level,

    P(level = k) = P(level >= k) x P(level < k + 1) x (1 - exp(-g)).

So each patient is an event at the cut below their level and a non-event at the cut above it, and
the rest depends on no covariate. The cost of a fit therefore hardly grows with the levels.

The parameters are the mean intercept, the slopes and the logarithms of the gaps, which no step can
put out of order. Firth's penalty takes the observed information of the intercepts and slopes,
carried over to these parameters. It then neither fills nor empties a rare level. But that rewards
wide gaps, and so would undo the penalty under separation. Beyond a gap of 8 the reward fades out.
"""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag

from predimp_core.arrays import Array, Odds, weighted_sum
from predimp_core.models.basis import Basis
from predimp_core.models.family import Likelihood
from predimp_core.models.single_index import SingleIndex

_WIDE_GAP = 8
_CERTAIN = 1e6  # the log-odds at the cuts that the lowest and the highest level lack


@dataclass(frozen=True)
class ProportionalOdds(SingleIndex):
    """`member` (M, n) marks each patient's level. `usual_gaps` (M - 2,) are those at theta = 0."""

    outcomes = ("member",)

    member: Array
    usual_gaps: Array

    def lift(self, matrix: Array) -> Array:
        return block_diag(matrix, np.eye(len(self.usual_gaps)))

    @property
    def term_of_parameter(self) -> Array:
        return np.pad(np.arange(self.basis.size), (0, len(self.usual_gaps)))

    def coefficients(self, theta: Array) -> Array:
        """A row for each cut, with its own intercept and the shared slopes."""
        rows = theta[:, None, : self.basis.size].repeat(len(self.member) - 1, axis=1)
        rows[..., 0] += self.gaps(theta) @ _spacing(len(self.member)).T
        return rows

    def jacobian(self, theta: Array, coefficients: int) -> Array:
        cuts, terms = len(self.member) - 1, self.basis.size
        jacobian = np.tile(np.eye(terms, self.size), (cuts, 1))
        jacobian[::terms, terms:] = _spacing(len(self.member)) * self.gaps(theta)
        return jacobian

    def parameter_of_coefficient(self, coefficients: int) -> Array:
        """The first row's slopes, and the intercept if there is only one."""
        position = np.arange(coefficients)
        own = (position < self.basis.size) & ((position > 0) | (len(self.member) == 2))
        return np.where(own, position, -1)

    def gaps(self, theta: Array) -> Array:
        log_gaps = theta[:, theta.shape[1] - len(self.usual_gaps) :]
        return self.usual_gaps.astype(theta.dtype) * np.exp(log_gaps)

    def log_det_adjustment(self, theta: Array) -> tuple[Array, Array]:
        """Each gap adds twice its logarithm to log det I. A Huber function takes that back."""
        excess = np.log(np.maximum(self.gaps(theta) / _WIDE_GAP, 1))
        slope = np.minimum(excess, 1)
        gradient = np.pad(-2 * slope, ((0, 0), (self.basis.size, 0)))
        return -(slope * (2 * excess - slope)).sum(axis=1), gradient

    def evaluate(self, theta: Array) -> Likelihood:
        basis, weight, terms = self.basis, self.weight, self.basis.size
        member, gaps = self.member.astype(theta.dtype), self.gaps(theta)
        spacing = _spacing(len(member)).astype(theta.dtype)
        # How each cut's intercept moves with each log gap: (batch, M - 1, M - 2).
        moves = spacing * gaps[:, None, :]
        short, beyond = self._odds(basis.predict(theta[:, :terms]), gaps)
        variance_below, variance_above = weight * short.variance(), weight * beyond.variance()
        neighbours = list(pairwise(map(np.flatnonzero, self.member)))
        between = weight @ member[1:-1].T
        within = -np.expm1(-gaps)  # under separation, exp(gaps) would overflow
        gap_score = between * gaps * np.exp(-gaps) / within
        gap_information = gap_score * gaps / within

        def by_cut(below: Array, above: Array) -> Array:
            return below @ member[1:].T + above @ member[:-1].T

        def by_parameter(below: Array, above: Array, gap_part: Array) -> Array:
            """A gradient, from its parts in the log-odds below and above each patient's level."""
            along_gaps = np.vecmat(by_cut(below, above), moves) + gap_part
            return np.hstack([basis.project(below + above), along_gaps])

        @cache
        def logistic_information() -> Array:
            columns = basis.cast(theta.dtype)
            shared = np.zeros((len(variance_below), terms, len(member) - 1), theta.dtype)
            for cut, (lower, upper) in enumerate(neighbours):
                for variance, rows in ((variance_above, lower), (variance_below, upper)):
                    level = Basis.of_columns(columns.take(rows, axis=-1))
                    shared[..., cut] += level.project(variance.take(rows, axis=1))
            mixed = shared @ moves
            own = moves.mT @ (by_cut(variance_below, variance_above)[..., None] * moves)
            return np.block([[basis.gram(variance_below + variance_above), mixed], [mixed.mT, own]])

        def information() -> Array:
            total, gap = logistic_information().copy(), np.arange(terms, theta.shape[-1])
            total[:, gap, gap] += gap_information
            return total

        def log_det_gradient(inverse: Array) -> Array:
            # As for logistic regression, with the variance of the log-odds at each of the two cuts.
            mixed = 2 * moves @ inverse[:, terms:, :terms]
            own = np.vecdot(moves @ inverse[:, terms:, terms:], moves)
            below = basis.quadratic(inverse[:, :terms, :terms])
            above, columns = below.copy(), basis.cast(theta.dtype)
            for cut, (lower, upper) in enumerate(neighbours):
                for spread, rows in ((above, lower), (below, upper)):
                    spread[:, rows] += mixed[:, cut] @ columns.take(rows, axis=1) + own[:, [cut]]
            stretched = np.vecdot(inverse[:, terms:], logistic_information()[:, terms:])
            narrowed = inverse.diagonal(axis1=1, axis2=2)[:, terms:] * gap_information
            return 2 * by_parameter(
                below * variance_below * (short.risk - 0.5),
                above * variance_above * (0.5 - beyond.risk),
                stretched + narrowed * (1 - gaps / (2 * np.tanh(gaps / 2))),
            )

        return Likelihood(
            value=lambda: self._value(short, beyond, gaps),
            score=by_parameter(
                weight * short.risk,
                -weight * beyond.risk,
                gap_score,
            ),
            information=information,
            log_det_gradient=log_det_gradient,
        )

    def derivatives(self, linear: Array, theta: Array) -> tuple[Array, Array]:
        short, beyond = self._odds(linear, self.gaps(theta))
        return short.risk - beyond.risk, short.variance() + beyond.variance()

    def loss(self, linear: Array, theta: Array) -> Array:
        gaps = self.gaps(theta)
        return -self._value(*self._odds(linear, gaps), gaps)

    def null_information(self) -> Array:
        """Whitehead's (1993) n (1 - the sum of the levels' cubed shares) / 3."""
        totals, patients = self.weight @ self.member.T, self.weight.sum(axis=1)
        return (patients - (totals**3).sum(axis=1) / patients**2) / 3

    def limiting_count(self, share: Array) -> float:
        """The smaller side of the most even cut."""
        below = (self.member @ share).cumsum()
        return float(np.minimum(below, below[-1] - below).max())

    def _odds(self, linear: Array, gaps: Array) -> tuple[Odds, Odds]:
        """Those of missing the patient's own level, and of passing it."""
        member, certain = self.member.astype(linear.dtype), np.full((len(gaps), 1), _CERTAIN)
        shifts = np.hstack([certain, gaps @ _spacing(len(member)).T, -certain]).astype(linear.dtype)
        return Odds(-linear - shifts[:, :-1] @ member), Odds(linear + shifts[:, 1:] @ member)

    def _value(self, short: Odds, beyond: Odds, gaps: Array) -> Array:
        between = self.weight @ self.member[1:-1].T.astype(self.weight.dtype)
        outside = weighted_sum(short.log_total() + beyond.log_total(), self.weight)
        return np.vecdot(between, np.log(-np.expm1(-gaps))) - outside

    def contrasts(self, matrix: Array) -> Array:
        """Each patient against the cut below their level, and against the one above it."""
        level, later_cuts = self.member.argmax(axis=0), np.eye(len(self.member) - 1)[:, 1:]
        below, above = level > 0, level < len(later_cuts)
        return np.block(
            [
                [matrix[below], later_cuts[level[below] - 1]],
                [-matrix[above], -later_cuts[level[above]]],
            ]
        )


def _spacing(levels: int) -> Array:
    """From the gaps to each cut's intercept less the mean intercept: (M - 1, M - 2)."""
    fallen = -np.tri(levels - 1, levels - 2, -1)
    return fallen - fallen.mean(axis=0)
