"""The likelihood of one 2 x 2 table, with and without Firth's penalty."""

from dataclasses import dataclass

import numpy as np

from predimp_core.arrays import Array
from predimp_core.errors import PredimpError
from predimp_core.lessons.two_by_two import is_separated, table_request
from predimp_core.models.family import Penalised
from predimp_core.models.mixed_precision import FIRTH
from predimp_core.models.profile import restricted_ratio
from predimp_core.models.regression import Regression
from predimp_core.models.solver import maximise
from predimp_core.text.rounding import significant

_POINTS = 201


@dataclass(frozen=True)
class TableFit:
    """Log odds ratios of group A to group B.

    Attributes
    ----------
    counts : ndarray, shape (2, 2)
        A row for each group: its non-events, then its events.
    ml
        Infinite under separation.
    likelihood, penalised
        At each of `log_ratios`, profiled over the intercept, as a share of its highest value.
    """

    counts: Array
    ml: float
    firth: float
    lower: float
    upper: float
    log_ratios: Array
    likelihood: Array
    penalised: Array

    @classmethod
    def of(cls, table: Array | list[list[int]]) -> "TableFit":
        counts = np.array(table, float)
        if not counts.sum(axis=1).all():
            raise PredimpError("A group has no patients. Give each group at least one.")
        if not counts.sum(axis=0).all():
            raise PredimpError(
                "Every patient has the same outcome, so there is nothing to compare. Enter at "
                "least one event and one non-event."
            )
        family = table_request().family().resampled(counts.reshape(1, 4))
        model, to_ratio = Regression(family, FIRTH), family.basis.to_terms[1]
        firth = (model.coefficients @ to_ratio).item()
        _, (lower,), (upper,), _ = model.infer(np.array([1]))
        plain = Penalised(family)
        peak = maximise(plain, np.zeros((1, 2)), 1e-12)
        ml = (peak.theta @ to_ratio).item()
        if is_separated(counts):
            ml = np.copysign(np.inf, ml)
        margin = (upper - lower) / 3
        log_ratios = np.linspace(min(lower - margin, 0), max(upper + margin, 0), _POINTS)
        start = np.outer(log_ratios, to_ratio / (to_ratio @ to_ratio))
        held = np.tile(to_ratio, (_POINTS, 1, 1))
        likelihood, penalised = (
            np.exp(-restricted_ratio(objective, top, start, held) / 2)
            for objective, top in ((plain, peak), (model.objective, model.maximum))
        )
        return cls(counts, ml, firth, lower, upper, log_ratios, likelihood, penalised)

    @property
    def sentence(self) -> str:
        ml, firth, lower, upper = map(
            significant, np.exp([self.ml, self.firth, self.lower, self.upper])
        )
        opening = f"No cell is empty, so maximum likelihood finds an odds ratio: {ml}."
        if np.isinf(self.ml):
            kind = "complete" if (self.counts == 0).sum() == 2 else "quasi-complete"
            opening = (
                f"This is {kind} separation: the likelihood keeps rising towards an odds ratio "
                f"of {'infinity' if self.ml > 0 else 'zero'}, so it has no maximum."
            )
        (a_without, a_with), (b_without, b_with) = self.counts + 0.5
        return (
            f"{opening} Firth's odds ratio is {firth} (95% interval {lower} to {upper}), just "
            "what adding ½ to each cell gives: "
            f"({a_with} × {b_without}) ÷ ({a_without} × {b_with})."
        )
