"""Fine and Gray's (1999) weighted partial likelihood for the subdistribution hazard."""

from dataclasses import dataclass

import numpy as np

from predimp_core.arrays import Array
from predimp_core.models.cox import Cox
from predimp_core.models.risk_sets import RiskSets, SubdistributionSets


@dataclass(frozen=True)
class FineGray(Cox):
    """Cox's likelihood over other risk sets, so the risk is again 1 - exp(-H).

    At a tied time, `competing` events must come after the censored and before the events.
    Censoring is estimated within each of the `groups`, which are masks, as with `crr`'s cengroup.
    """

    competing: Array
    groups: list[Array]

    def _observable(self, group: Array) -> Array:
        """The Kaplan-Meier chance of being under observation just before each moment.

        As in `crr`, an event counts as at risk of being censored at its own time. With late
        entry, which `crr` lacks, it does not, as in Geskus (2011) and R's `finegray`.
        """
        weight, ended = self.weight * group, self.event | self.competing
        if self.timeline.entry is not None:
            return self.timeline.observable(weight, ended).astype(weight.dtype)
        at_risk, chance = self.timeline.staying(weight, ~ended)
        return (chance * (at_risk > 0)).astype(weight.dtype)

    def _risk_sets(self, frequencies: Array, weight: Array) -> RiskSets:
        lingering = [(self.competing & group, self._observable(group)) for group in self.groups]
        return SubdistributionSets(self.timeline, self.event, frequencies, weight, lingering)

    def _ever_at_risk(self, times: Array) -> Array:
        return super()._ever_at_risk(times) | (self.competing & (self.timeline.time < times.max()))

    def _latest_sets(self, leaders: Array) -> Array:
        return np.where(self.competing, 0, super()._latest_sets(leaders))
