"""The multinomial logit likelihood. Firth's penalty on it is the mean bias reduction."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from predimp_core.arrays import Array
from predimp_core.models.family import Family, Likelihood


def log_probabilities(log_odds: Array) -> Array:
    """From each class's log-odds against the first (..., M - 1, n) to all M log-probabilities."""
    scores = np.concatenate([np.zeros_like(log_odds[..., :1, :]), log_odds], axis=-2)
    scores -= scores.max(axis=-2, keepdims=True)
    return scores - np.log(np.exp(scores).sum(axis=-2, keepdims=True))


@dataclass(frozen=True)
class Multinomial(Family):
    """`member` (M, n) marks each patient's class. Parameters run class by class after the first."""

    outcomes = ("member",)

    member: Array

    def lift(self, matrix: Array) -> Array:
        return np.kron(np.eye(len(self.member) - 1), matrix)

    def coefficients(self, theta: Array) -> Array:
        return theta.reshape(len(theta), len(self.member) - 1, self.basis.size)

    def evaluate(self, theta: Array) -> Likelihood:
        basis, rivals = self.basis, len(self.member) - 1
        member = self.member.astype(theta.dtype)
        log_risk = log_probabilities(basis.predict(self.coefficients(theta)))
        risk = np.exp(log_risk[:, 1:])
        weighted_risk = self.weight[:, None] * risk
        batch = len(weighted_risk)
        pairs = list(combinations_with_replacement(range(rivals), 2))
        shape = batch, rivals, basis.size, rivals, basis.size

        def information() -> Array:
            blocks = np.empty(shape, theta.dtype)
            for a, b in pairs:
                block = basis.gram(weighted_risk[:, a] * ((a == b) - risk[:, b]))
                blocks[:, a, :, b] = blocks[:, b, :, a] = block
            return blocks.reshape(batch, theta.shape[-1], theta.shape[-1])

        def log_det_gradient(inverse: Array) -> Array:
            # With H the covariance of a patient's log-odds, the derivative of tr(H cov(y)) in
            # class c is p_c (d_c - p'd), where d = diag(H) - 2 H p.
            blocks = inverse.reshape(shape)
            d = np.zeros_like(weighted_risk)
            for a, b in pairs:
                covariance = basis.quadratic(blocks[:, a, :, b] + blocks[:, b, :, a])
                d[:, a] += covariance * ((a == b) / 2 - risk[:, b])
                if a != b:
                    d[:, b] -= covariance * risk[:, a]
            d -= (risk * d).sum(axis=1, keepdims=True)
            return basis.project(weighted_risk * d).reshape(batch, -1)

        return Likelihood(
            value=lambda: np.vecdot(self.weight, (member * log_risk).sum(axis=1)),
            score=basis.project(self.weight[:, None] * (member[1:] - risk)).reshape(batch, -1),
            information=information,
            log_det_gradient=log_det_gradient,
        )

    def contrasts(self, matrix: Array) -> Array:
        """Each patient's own class against each other class."""
        rival, patient = np.nonzero(~self.member)
        signs = self.member.T[patient] - np.eye(len(self.member))[rival]
        return (signs[:, 1:, None] * matrix[patient, None, :]).reshape(len(patient), -1)
