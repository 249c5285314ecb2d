"""Find the terms that separate the outcome, by linear programming (Konis, 2007)."""

import numpy as np

from predimp_core.arrays import Array
from predimp_core.stopping import checkpoint

_SLACK = 1e-7
_ROWS_PER_ROUND = 500


def separating_terms(contrasts: Array, term_of_parameter: Array) -> list[tuple[int, ...]]:
    """Minimal sets of terms that each predict some outcomes perfectly; empty if ML exists.

    `contrasts` comes from `Family.contrasts`. The intercept, term 0, is always allowed and never
    named. After each set the search goes on among the rows that it left undecided.
    """
    groups = []
    terms = set(term_of_parameter.tolist()) - {0}

    def search(allowed: set[int]) -> tuple[set[int], Array] | None:
        usable = np.isin(term_of_parameter, [0, *allowed])
        direction = _direction(contrasts[:, usable], term_of_parameter[usable] != 0)
        if direction is None:
            return None
        used = set(term_of_parameter[usable][np.abs(direction) > _SLACK].tolist()) - {0}
        return used, contrasts[:, usable] @ direction

    while terms and len(contrasts) and (found := search(terms)) and found[0]:
        for term in sorted(found[0]):
            if term in found[0] and len(found[0]) > 1:
                found = search(found[0] - {term}) or found
        used, margins = found
        groups.append(tuple(sorted(used)))
        terms -= used
        contrasts = contrasts[margins <= _SLACK * margins.max()]
    return groups


def _direction(contrasts: Array, costly: Array) -> Array | None:
    """The sparsest b with contrasts @ b >= 0 and not all zero, if there is one."""
    from scipy.optimize import linprog

    scale = np.abs(contrasts).max(axis=0)
    scale[scale < 1e-9] = np.inf
    both_signs = np.hstack([contrasts / scale, -contrasts / scale])
    # Few rows ever bind, so they are brought in as they are found violated.
    rows = np.arange(0, len(contrasts), 1 + len(contrasts) // _ROWS_PER_ROUND)
    while True:
        checkpoint()
        solution = linprog(
            np.tile(costly, 2).astype(float),
            A_ub=-np.vstack([both_signs[rows], both_signs.sum(axis=0) / np.sqrt(len(contrasts))]),
            b_ub=np.append(np.zeros(len(rows)), -1),
        )
        if not solution.success:
            return None
        margins = both_signs @ solution.x
        margins[rows] = 0
        violated = np.argsort(margins)[: min(_ROWS_PER_ROUND, (margins < -_SLACK).sum())]
        if not len(violated):
            return np.subtract(*solution.x.reshape(2, -1)) / scale
        rows = np.append(rows, violated)
