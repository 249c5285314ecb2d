"""Groups of patients who were followed for clearly different lengths of time.

Fine and Gray's fit keeps patients at risk after a competing event, for as long as they would have
been followed. One estimate of that for everybody gives a useless marker an effect, if its carriers
were followed for less long.
"""

import numpy as np
from scipy.special import chdtrc

from predimp_core.arrays import Array
from predimp_core.design.collinearity import spanning_columns
from predimp_core.outcomes.ipcw import Period
from predimp_core.outcomes.survival_data import SurvivalData
from predimp_core.patients.sampling import Sampling

_CLEARLY = 0.001
_WIDE, _NARROW = 0.4, 0.2  # standard deviations of the log hazard of censoring
_MOST_GROUPS, _SMALLEST = 5, 30


def censoring_groups(survival: SurvivalData, sampling: Sampling, until: float) -> list[Array]:
    """A mask for each group; a single one unless censoring before `until` clearly differs."""
    everybody, lost = np.ones(len(survival.time), bool), survival.lost(until)
    matrices = [each.terms for tier in survival.terms or () for each in tier]
    if not (matrices and lost.any()):
        return [everybody]
    columns, order = spanning_columns(matrices), np.arange(len(everybody))
    model, terms = (
        Period.of(sampling, order, survival.time, survival.entry, lost, columns),
        len(columns),
    )
    score, chisq = model.score, model.chisq
    # Of the score's variance, the share terms / chisq is noise.
    if chdtrc(terms, chisq) > _CLEARLY or score.var() * (1 - terms / chisq) < _WIDE**2:
        return [everybody]
    groups = [everybody]
    while len(groups) < _MOST_GROUPS:
        cuts = [_best_cut(score[group]) for group in groups]
        at = int(np.argmax([gain for gain, _ in cuts]))
        if not cuts[at][0]:
            break
        group, high = groups.pop(at), score > cuts[at][1]
        groups += [group & high, group & ~high]
    return groups


def _best_cut(score: Array) -> tuple[float, float]:
    """The sum of squares that a cut explains, and where it lies; 0 if none is called for."""
    ordered, below = np.sort(score), np.arange(1, len(score))
    above = len(score) - below
    possible = (np.minimum(below, above) >= _SMALLEST) & (np.diff(ordered) > 1e-9)
    if score.std() < _NARROW or not possible.any():
        return 0, np.nan
    gain = possible * np.cumsum(ordered - score.mean())[:-1] ** 2 * len(score) / (below * above)
    return gain.max(), ordered[gain.argmax()]
