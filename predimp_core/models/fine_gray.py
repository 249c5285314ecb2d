"""Fine and Gray's (1999) weighted partial likelihood for the subdistribution hazard."""

from dataclasses import dataclass, field

import numpy as np

from predimp_core.arrays import Array
from predimp_core.memo import Memo, remembered
from predimp_core.models.cox import Cox
from predimp_core.models.risk_sets import RiskSets, SubdistributionSets


@dataclass(frozen=True)
class FineGray(Cox):
    """Cox's likelihood over other risk sets, so the risk is again 1 - exp(-H).

    At a tied time, `competing` events must come after the censored and before the events.
    """

    competing: Array
    memo: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)

    @remembered
    def _observable(self) -> Array:
        """The Kaplan-Meier chance of being under observation just before each moment.

        As in `crr`, an event counts as at risk of being censored at its own time. With late
        entry, which `crr` lacks, it does not, as in Geskus (2011) and R's `finegray`.
        """
        ended = self.event | self.competing
        if self.timeline.entry is None:
            chance = self.timeline.staying(self.weight, ~ended)[1]
        else:
            chance = self.timeline.observable(self.weight, ended)
        return chance.astype(self.weight.dtype)

    def _risk_sets(self, copies: Array, weight: Array) -> RiskSets:
        weighted, observable = self.case_weight is not None, self._observable()
        return SubdistributionSets(
            self.timeline, self.event, copies, weight, weighted, self.competing, observable
        )

    def _ever_at_risk(self, sets: RiskSets) -> Array:
        return super()._ever_at_risk(sets) | (
            self.competing & (self.timeline.time < sets.time.max())
        )

    def _latest_sets(self, leaders: Array) -> Array:
        return np.where(self.competing, 0, super()._latest_sets(leaders))
