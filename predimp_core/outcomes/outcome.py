"""A kind of outcome does four jobs. Other code asks it, and never which kind it is."""

from collections.abc import Mapping

from predimp_core.outcomes.fitting import Fitting
from predimp_core.outcomes.reading import Reading
from predimp_core.outcomes.scoring import Scoring
from predimp_core.outcomes.wording import Wording


class Outcome(Reading, Fitting, Scoring, Wording):
    """A scale can also be seen as another outcome: yes or no at one of its cuts."""

    @property
    def cuts(self) -> Mapping[str, str]:
        """The ways to cut a scale in two: the level that starts the upper side, and that event."""
        return {}

    @property
    def usual_cut(self) -> str | None:
        return None

    def at_cut(self, cut: str | None) -> "Outcome":
        """As yes or no at this cut of a scale, or else at the usual one."""
        return self
