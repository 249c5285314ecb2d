"""Whether each covariate has the same slope at every cut of a scale, as proportional odds assume.

This is Brant's (1990) test in its score form. A logistic regression at each cut is taken one Newton
step from the proportional-odds fit, and the steps are compared. Nothing is refitted, and every
variance is that which proportional odds imply, so separation at a cut does no harm.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc, expit

from predimp_core.arrays import Array
from predimp_core.groups import cluster_totals
from predimp_core.models.basis import Basis
from predimp_core.patients.sampling import Sampling

_SHARES = (0.15, 0.38, 0.62, 0.85)  # the cuts nearest these are compared
_FEWEST = 15  # on either side of a cut; with fewer the test cries wolf


def parallel_slopes_p(
    basis: Basis, coefficients: Array, groups: Sequence[list[int]], level: Array, sampling: Sampling
) -> Array:
    """A p-value for each group of terms; 1 if under two cuts have patients enough.

    `coefficients` (M - 1, p) are on the basis. The rows of a cluster are taken to be alike.
    """
    weight = sampling.weigh(np.ones((1, len(level))))
    variance_weight = (weight * cluster_totals(weight, sampling.clusters))[0]
    reached = level > np.arange(len(coefficients))[:, None]
    share = reached @ weight[0] / weight.sum()
    patients = weight.sum() ** 2 / variance_weight.sum()
    cuts = np.flatnonzero(np.minimum(share, 1 - share) * patients >= _FEWEST)
    if len(cuts) > len(_SHARES):
        cuts = np.unique(cuts[np.abs(share[cuts, None] - _SHARES).argmin(axis=0)])
    if len(cuts) < 2:
        return np.ones(len(groups))
    risk = expit(basis.predict(coefficients[cuts]))
    steps = basis.rotation @ np.linalg.pinv(basis.gram(weight * risk * (1 - risk)))
    moved = np.matvec(steps, basis.project(weight * (reached[cuts] - risk)))
    covariance = np.empty((len(cuts), len(cuts), basis.size, basis.size))
    for lower in range(len(cuts)):
        shared = basis.gram(variance_weight * risk[lower:] * (1 - risk[lower]))
        between = steps[lower] @ shared @ steps[lower:].mT
        covariance[lower, lower:], covariance[lower:, lower] = between, between.mT
    differences, p = np.diff(np.eye(len(cuts)), axis=0), []
    for terms in groups:
        own = covariance[..., terms, :][..., terms]
        scale = np.sqrt(own[0, 0].diagonal())
        own = (own / np.outer(scale, scale)).swapaxes(1, 2).reshape(len(cuts) * len(terms), -1)
        contrast = np.kron(differences, np.eye(len(terms)))
        apart = contrast @ (moved[:, terms] / scale).ravel()
        spread = np.linalg.pinv(contrast @ own @ contrast.T, hermitian=True)
        p.append(chdtrc(len(apart), apart @ spread @ apart))
    return np.array(p)
