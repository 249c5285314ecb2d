"""What the kinds share that give each patient a risk of one event."""

from abc import ABC
from collections.abc import Iterator, Mapping

from scipy.special import expit

from predimp_core.arrays import Array
from predimp_core.errors import PredimpError
from predimp_core.indices.index import Index
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.weighted_sample import EVENTS, WeightedSample
from predimp_core.outcomes.column import binary_outcome, plain_event
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.outcomes.outcome import Outcome
from predimp_core.outcomes.wording import Cite
from predimp_core.patients.selection import Patients
from predimp_core.text.phrases import named, quoted


class EventOutcome(Outcome, ABC):
    @property
    def contrasts(self) -> Mapping[str | None, str]:
        return {None: ""}

    def prediction(self, sample: WeightedSample, log_odds: Array) -> RiskPrediction:
        return RiskPrediction(sample, log_odds)

    @classmethod
    def has_index(cls, index: Index) -> bool:
        return True

    def risks(self, log_odds: Array) -> dict[str, Array]:
        return {self.labels[EVENTS]: expit(log_odds)}

    @property
    def curve_labels(self) -> Mapping[int, str]:
        return {EVENTS: ""}

    @property
    def events(self) -> int:
        return int(self.counts[EVENTS])

    @property
    def subject(self) -> str:
        return self.predicted(self.labels[EVENTS])

    @property
    def scarcity(self) -> str:
        noun = "events" if self.limiting_count == self.events else "non-events"
        return f"There are {self.limiting_count:,} {noun}"

    def scoring_methods(self, cite: Cite) -> Iterator[str]:
        yield (
            f"We measured the gain by log loss, the Brier score, odds-IDI{cite('odds_idi')}, "
            f"Power-IDI{cite('power_idi')} and the area under the ROC curve (AUC)."
        )
        yield about_idi_and_nri(cite)


def about_idi_and_nri(cite: Cite) -> str:
    return (
        f"The IDI and NRI are also given{cite('idi')}, although a marker with no information can "
        f"raise them{cite('gaming')}."
    )


def read_events(
    patients: Patients,
    options: OutcomeOptions,
    fitted_labels: tuple[str, ...] | None,
    *,
    follow_up: bool = False,
) -> tuple[tuple[str, str], Array]:
    """The labels of the non-event and the event, and 1 for each patient who had the event."""
    wanted = _same_event(patients, fitted_labels) if fitted_labels else options.event
    had_event, event, other = binary_outcome(patients, options.outcome, wanted, follow_up=follow_up)
    return (other, event), had_event.astype(int)


def _same_event(patients: Patients, labels: tuple[str, ...]) -> str:
    """The fitted sample's event as the validation sample spells it: 1 and Yes are the same."""
    column = patients.recorded_outcome.as_categories()
    if len(column.levels) != 2 or column.find_level(labels[1]) is not None:
        return labels[1]
    if plain_event(labels) == labels[1] and (event := plain_event(column.levels)):
        return event
    raise PredimpError(
        f"Outcome {quoted(column.name)} has the values {named(column.levels)}, but the models "
        f"were fitted on {named(labels)}. Code it the same way in both files."
    )
