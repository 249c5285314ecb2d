"""A yes/no outcome in matched sets: each patient is scored by their chance of being the case."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.options import Needs
from predimp_core.groups import Groups
from predimp_core.memo import Memo, remembered
from predimp_core.models.basis import Basis
from predimp_core.models.conditional import Conditional, chances_in_set
from predimp_core.models.family import Family
from predimp_core.outcomes.binary import Binary
from predimp_core.outcomes.wording import Cite, RiskFormula
from predimp_core.patients.sampling import Sampling
from predimp_core.text.phrases import counted


@dataclass(frozen=True)
class Matched(Binary):
    """Its sampling's clusters are the sets, unless each imputation of one is a set of its own."""

    description = "matched sets"
    regression = "conditional logistic regressions"
    offers = Binary.offers - {Needs.LEARNERS}
    family = Conditional
    has_intercept = False
    conditional = True

    stacked_sets: Array | None = field(default=None, kw_only=True)
    memo: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)

    @property
    @remembered
    def sets(self) -> Groups:
        assert self.sampling.clusters is not None
        return Groups(self.sampling.clusters if self.stacked_sets is None else self.stacked_sets)

    def take(self, rows: Array, sampling: Sampling) -> Self:
        """The second copies of a set's members make a second set, and so on."""
        copy = np.arange(len(rows)) - np.searchsorted(rows, rows)
        sets = np.unique(self.sets.code[rows] * len(rows) + copy, return_inverse=True)[1]
        return replace(super().take(rows, sampling), stacked_sets=sets)

    def likelihood(self, basis: Basis) -> Family:
        weight, event = self.sampling.weigh(self.all_patients), self.observed.astype(bool)
        return Conditional(basis, weight, self.sets, event, case_weight=self.sampling.case_weight)

    def scored_log_odds(self, linear: Array) -> Array:
        """Against the rest of the set, which is summed apart for its likeliest member."""
        sets = self.sets
        chance, log_chance = chances_in_set(linear, sets)
        likeliest = chance > 0.6
        others = sets.spread(sets.sum(chance * ~likeliest))
        rest = np.where(likeliest, others, 1 - chance)
        return log_chance - np.log(np.maximum(rest, np.finfo(rest.dtype).tiny))

    @property
    def size_detail(self) -> str:
        return f"{counted(self.events, 'matched set')}, with one case each"

    def scoring_methods(self, cite: Cite) -> Iterator[str]:
        yield "Each patient was scored by their chance of being the case in their own set."
        yield from super().scoring_methods(cite)

    def risk_formula(self, coefficients: Array, mean_terms: Array) -> RiskFormula:
        return RiskFormula(
            {"score": np.append(0, coefficients[0, 1:])},
            ["chance = exp(score) / the sum of exp(score) over the set"],
            "The chance is that of being the case in a matched set, and is not a risk.",
        )
