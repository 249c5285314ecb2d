"""An event during censored follow-up: how it is read, and what is said of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import exp, isnan
from typing import Any, ClassVar, Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.options import ColumnOptions, Needs
from predimp_core.data.table import Table
from predimp_core.errors import Caution, PredimpError
from predimp_core.outcomes import horizon_checks, layouts
from predimp_core.outcomes.ipcw import LEVELS
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.outcomes.status import read_status
from predimp_core.outcomes.survival_data import latest_first
from predimp_core.outcomes.time_to_event import TimeToEvent
from predimp_core.outcomes.time_units import TimeUnits
from predimp_core.outcomes.times import check_time_options, read_times
from predimp_core.outcomes.wording import Cite, RiskFormula
from predimp_core.patients.selection import Patients
from predimp_core.text.phrases import counted, listed, named, quoted, sentences


@dataclass(frozen=True)
class FollowUp(TimeToEvent):
    kind = "follow_up"
    label = "An event during follow-up"
    description = "follow-up data"
    offers = frozenset({Needs.EVENT, Needs.RISK, Needs.FOLLOW_UP})
    chosen_by: ClassVar[tuple[str, ...]] = ("time", "dates", "horizon")
    required: ClassVar[Mapping[str, str]] = {"horizon": "the time by which risk is predicted"}
    regression = "Cox regressions with Efron's method for ties"
    firth_work = "monotone"
    ratio_label = "Hazard ratio"
    strata_methods = (
        "The Cox regressions were stratified by centre. For risks, each centre's baseline hazard "
        "was a multiple of the common one: its events by the horizon over those expected, with "
        "half an event added to each."
    )
    estimator: ClassVar[str] = "Kaplan-Meier"
    curves_title: ClassVar[str] = "Kaplan-Meier curves"
    baseline_meaning: ClassVar[str] = "the baseline survival to then"

    @classmethod
    def check_options(cls, options: OutcomeOptions, covariates: Sequence[str]) -> None:
        check_time_options(options, covariates)

    @classmethod
    def check_layout(
        cls, table: Table, options: OutcomeOptions, cells: ColumnOptions, used: Sequence[str]
    ) -> None:
        layouts.check_layout(table, options, cells, used)
        if options.time and (
            split := layouts.split_time(table, options.time, options.outcome, cells)
        ):
            raise PredimpError(split.text, split.remedies)

    @classmethod
    def read(
        cls, patients: Patients, options: OutcomeOptions, fitted_labels: tuple[str, ...] | None
    ) -> tuple[Self, Patients]:
        assert options.horizon is not None
        status, time_units = read_status(patients, options, fitted_labels), TimeUnits.of(options)
        horizon = time_units.recorded(options.horizon)
        time, entry = read_times(patients, options, time_units, horizon)
        order = latest_first(time, status.event, status.competing)
        outcome = cls(
            status.labels,
            status.event[order].astype(int),
            time[order],
            horizon,
            name=options.outcome,
            time_units=time_units,
            competing=status.competing[order],
            competing_labels=status.competing_labels,
            unrecorded_competing=options.unrecorded_competing,
            entry=None if entry is None else entry[order],
            entry_name=options.entry,
            fit_to=options.fit_to,
        )
        horizon_checks.require_a_scorable_horizon(outcome.survival, horizon, time_units)
        note = (
            f"The event is {quoted(outcome.name)} = {outcome.labels[1]}, which "
            f"{outcome.events:,} of {counted(len(outcome), 'patient')} had."
        )
        return outcome, replace(patients.take(order), notes=(*patients.notes, note))

    def reading_cautions(
        self, table: Table, patients: Patients, options: OutcomeOptions, cells: ColumnOptions
    ) -> Iterator[Caution]:
        yield from layouts.late_entry(table, patients.positions, self.time, options, cells)
        yield from horizon_checks.thin_start(self.survival, self.horizon, self.time_units)
        if self.unrecorded_competing:
            yield Caution(
                f"Something else can prevent the event, but {quoted(self.name)} does not say in "
                "whom it did. These patients count as censored, so every risk is too high, and "
                "the gain may be wrong even in its sign. Give them a status of their own."
            )

    @property
    def scarcity(self) -> str:
        return f"There are {self.limiting_count:,} events by the horizon"

    @property
    def weighting_methods(self) -> str:
        models = self.survival.ipcw_models(self.sampling, self.horizon).items()
        if not (found := [f"{what} on {named(x.names, 8)}" for what, x in models if x.names]):
            return ""
        return (
            f"Score tests showed a dependence of {listed(found)}, so the weights came from Cox "
            "regression on those terms, whose coefficients each resample refitted."
        )

    @property
    def horizon_text(self) -> str:
        """Such as "within 5 years" if the unit is known, else "by time 5"."""
        return self.time_units.within(self.horizon)

    @property
    def median_text(self) -> str:
        median = self.survival.median_follow_up()
        return "not reached" if isnan(median) else self.time_units.rough_text(median)

    def tally(self) -> dict[str, Any]:
        return super().tally() | {
            "events_by_horizon": int(self.classes.sum()),
            "censored_before_horizon": int(self.censored_early.sum()),
            "median_follow_up": self.survival.median_follow_up(),
        }

    def flow(self) -> dict[str, int]:
        followed = int(self.survival.followed(self.horizon).sum())
        counts = self._events_by_horizon() | {
            "Followed to the horizon without the event": followed,
            "Censored before the horizon": int(self.censored_early.sum()),
        }
        if late := len(self) - sum(counts.values()):
            counts["Came under observation only after the horizon"] = late
        return counts

    def _events_by_horizon(self) -> dict[str, int]:
        return {self.subject: int(self.classes.sum())}

    def patient_columns(self) -> dict[str, Array]:
        columns = super().patient_columns() | {"time": self.time}
        if self.entry is not None:
            columns["entry"] = np.maximum(self.entry, 0)
        return columns

    def predicted(self, label: str) -> str:
        return f"{super().predicted(label)} {self.horizon_text}"

    @property
    def definition(self) -> str:
        entry = (
            f"Patients were at risk only after their entry in {quoted(str(self.entry_name))}, and "
            "risks are those of a patient who is free of events at the earliest entry."
        )
        return sentences(
            f"The outcome was {quoted(self.name)} = {self.labels[1]} {self.horizon_text}, with "
            f"times taken from {self.time_units.source}.",
            self._about_competing_events,
            "" if self.entry is None else entry,
            "Median follow-up was estimated by the reverse Kaplan-Meier method.",
        )

    @property
    def _about_competing_events(self) -> str:
        if self.unrecorded_competing:
            return (
                "Other events could prevent it, but were not recorded and count as censoring, so "
                "the risks are overstated."
            )
        return "We took it that no competing event could prevent it."

    @property
    def fitted_to(self) -> str:
        return " to all of follow-up" if self.fit_to == "all" else " up to the horizon"

    @property
    def fitting_note(self) -> str:
        if self.terms is None:
            return ""
        return (
            "The chance of being under observation was Kaplan and Meier's, unless it clearly "
            f"depended on a predictor (Bonferroni's p < {LEVELS[0]}; {LEVELS[1]} for a marker)."
        )

    @property
    def size_detail(self) -> str:
        return (
            f"{self._events_detail}; {self.censored_early.sum():,} censored before it; median "
            f"follow-up {self.median_text}"
        )

    @property
    def _events_detail(self) -> str:
        return f"{counted(self.events, 'event')}, {self.classes.sum():,} of them by the horizon"

    def scoring_methods(self, cite: Cite) -> Iterator[str]:
        yield from super().scoring_methods(cite)
        state = "remaining uncensored"
        if self.entry is not None:
            state = f"having entered and {state}"
        cited = cite("censoring", *([] if self.entry is None else ["late_entry"]))
        source = "their Kaplan-Meier probability"
        assumed = "both covariates and outcome"
        if self.terms is not None:
            source, assumed = (
                "their probability",
                "the outcome, given any predictors that it follows",
            )
        yield (
            f"Patients were weighted by the inverse of {source} of {state}{cited}, which assumes "
            f"that censoring is unrelated to {assumed}."
        )
        yield "The use of such weights in odds-IDI is predimp's own extension."
        yield f"Harrell's and Uno's C{cite('uno')} are also given."

    def risk_formula(self, coefficients: Array, mean_terms: Array) -> RiskFormula:
        # At covariates of zero, such as a calendar year of 0, survival could round to 0 or 1.
        log_hazard, centred = float(mean_terms @ coefficients[0]), coefficients[0].copy()
        centred[0] -= log_hazard
        baseline = exp(-exp(log_hazard))
        shown = f"{baseline:.{6 + max(0, int(-log_hazard / np.log(10)))}g}"
        meaning = (
            f"The risk is that of {self.subject}. {shown} is {self.baseline_meaning}, at "
            "the mean score of 0."
        )
        return RiskFormula(
            {"score": centred}, [f"risk = 1 - {shown} ^ exp(score)"], meaning, baseline
        )

    @property
    def censoring_note(self) -> str:
        if not (lost := int(self.censored_early.sum())):
            return ""
        return (
            f"Events are those {self.horizon_text}; the other patients stand in for the "
            f"{counted(lost, 'patient')} censored before then."
        )
