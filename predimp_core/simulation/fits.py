"""Maximum likelihood for a batch of simulated data sets."""

import numpy as np

from predimp_core.arrays import Array
from predimp_core.models.family import Penalised
from predimp_core.models.mixed_precision import fit_carefully, quick_then_careful
from predimp_core.models.model import Refits
from predimp_core.models.solver import Maximum
from predimp_core.simulation.population import DataSets

_QUICK = 1e-4
_PLAUSIBLE_VARIANCE = 10  # under separation a converged fit's variance is about 1 / tolerance


def fit_ml(data: DataSets, start: Array, *, quick: bool) -> Refits:
    """Fit the first `len(start)` columns. Where ML does not exist, Firth's fit stands in."""
    terms = len(start)

    def careful(rows: Array) -> Refits:
        precise = Penalised(data.take(rows).precise().family(terms))
        return fit_carefully(precise, np.zeros((1, terms)))

    if not quick:
        return careful(np.arange(len(data)))
    objective = Penalised(data.family(terms))
    return quick_then_careful(objective, start[None], _QUICK, _is_plausible, careful)


def _is_plausible(maximum: Maximum) -> Array:
    return np.abs(np.trace(maximum.inverse, axis1=1, axis2=2)) < _PLAUSIBLE_VARIANCE
