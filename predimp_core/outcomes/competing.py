"""An event during follow-up that another event, such as death, can prevent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from predimp_core.arrays import Array
from predimp_core.errors import PredimpError
from predimp_core.memo import remembered
from predimp_core.models.basis import Basis
from predimp_core.models.fine_gray import FineGray
from predimp_core.outcomes.censoring_groups import censoring_groups
from predimp_core.outcomes.follow_up import FollowUp
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.outcomes.wording import Cite
from predimp_core.text.phrases import counted, listed, sentences


@dataclass(frozen=True)
class CompetingRisks(FollowUp):
    """The risk is the cumulative incidence, and a competing event is scored as a non-event."""

    kind = "competing_risks"
    label = "An event that another can prevent"
    description = "follow-up data with competing risks"
    chosen_by = ("competing",)
    refines = FollowUp.kind
    regression = (
        "Fine and Gray's regressions of the subdistribution hazard with Breslow's method for ties"
    )
    ratio_label = "Subdistribution hazard ratio"
    stratified_from = None
    estimator = "Aalen-Johansen"
    curves_title = "Cumulative incidence"
    baseline_meaning = "the chance of not having had the event by then"

    @classmethod
    def check_options(cls, options: OutcomeOptions, covariates: Sequence[str]) -> None:
        super().check_options(options, covariates)
        if options.unrecorded_competing:
            raise PredimpError(
                '"unrecorded_competing" says that the outcome does not record competing events, '
                'but "competing" names some. Leave one of them out.'
            )

    @remembered
    def _followed_alike(self) -> list[Array]:
        return censoring_groups(self.survival, self.sampling, self.fitted_until)

    def likelihood(self, basis: Basis) -> FineGray:
        cox = {name: x for name, x in vars(super().likelihood(basis)).items() if name != "memo"}
        return FineGray(**cox, competing=self.survival.competing, groups=self._followed_alike())

    @property
    def prevented(self) -> int:
        """The number of competing events by the horizon."""
        return int((self.survival.competing & (self.time <= self.horizon)).sum())

    def tally(self) -> dict[str, Any]:
        return super().tally() | {
            "competing_events": int(self.survival.competing.sum()),
            "competing_events_by_horizon": self.prevented,
        }

    def groups(self) -> dict[str, Array]:
        survival = self.survival
        groups = {
            self.labels[0]: ~survival.ended,
            self._competing_text: survival.competing,
        }
        return {label: x for label, x in groups.items() if x.any()} | {
            self.labels[1]: survival.event
        }

    def patient_columns(self) -> dict[str, Array]:
        columns = super().patient_columns()
        columns["outcome"][self.survival.competing] = self._competing_text
        return columns

    def _events_by_horizon(self) -> dict[str, int]:
        label = f"Competing event ({self._competing_text}) {self.horizon_text}"
        return super()._events_by_horizon() | {label: self.prevented}

    @property
    def _competing_text(self) -> str:
        return listed(self.competing_labels, last="or") or "none in these patients"

    @property
    def _about_competing_events(self) -> str:
        return (
            f"We took {self._competing_text} as a competing event, which prevents it, so risks are "
            "cumulative incidences."
        )

    @property
    def _events_detail(self) -> str:
        return f"{super()._events_detail}; {counted(self.prevented, 'competing event')} by then"

    @property
    def fitting_note(self) -> str:
        if (groups := len(self._followed_alike())) == 1:
            return super().fitting_note
        return sentences(
            super().fitting_note,
            "As the length of follow-up clearly depended on the covariates, the fits' weights for "
            f"censoring were estimated within {groups} groups of similar hazard of censoring.",
        )

    def scoring_methods(self, cite: Cite) -> Iterator[str]:
        yield from super().scoring_methods(cite)
        yield (
            "A patient with a competing event by the horizon was scored as not having had the "
            f"event{cite('fine_gray', 'competing_scores')}."
        )
