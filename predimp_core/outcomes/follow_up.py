"""An event during censored follow-up, scored as yes or no by a horizon."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import exp, isnan
from typing import Any, ClassVar, Self

import numpy as np

from predimp_core.arrays import Array, one_minus_exp
from predimp_core.data.column import Column
from predimp_core.data.options import ColumnOptions, Needs
from predimp_core.data.table import Table
from predimp_core.design.collinearity import spanning_columns
from predimp_core.design.matrix import Design
from predimp_core.errors import Caution, PredimpError
from predimp_core.groups import Groups
from predimp_core.memo import Memo, remembered
from predimp_core.models.basis import Basis
from predimp_core.models.centres import CoxStrata, Strata
from predimp_core.models.cox import Cox
from predimp_core.models.model import Model
from predimp_core.models.regression import Regression
from predimp_core.outcomes import horizon_checks, layouts
from predimp_core.outcomes.event import EventOutcome
from predimp_core.outcomes.ipcw import LEVELS, Period, Tiers
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.outcomes.status import read_status
from predimp_core.outcomes.survival_data import SurvivalData, latest_first
from predimp_core.outcomes.time_units import TimeUnits
from predimp_core.outcomes.times import check_time_options, read_times
from predimp_core.outcomes.wording import Cite, RiskFormula
from predimp_core.patients.sampling import Sampling
from predimp_core.patients.selection import Patients
from predimp_core.text.phrases import counted, listed, named, quoted, sentences

_CLEARLY = 0.01


@dataclass(frozen=True)
class FollowUp(EventOutcome):
    """`observed` is 1 for an event at `time`, and 0 otherwise. See `SurvivalData`.

    `horizon` is in the unit of `time`. `competing_labels` are the labels of the `competing` events.
    """

    kind = "follow_up"
    label = "An event during follow-up"
    description = "follow-up data"
    offers = frozenset({Needs.EVENT, Needs.RISK, Needs.FOLLOW_UP})
    chosen_by: ClassVar[tuple[str, ...]] = ("time", "dates", "horizon")
    required: ClassVar[Mapping[str, str]] = {"horizon": "the time by which risk is predicted"}
    regression = "Cox regressions with Efron's method for ties"
    firth_work = "monotone"
    ratio_label = "Hazard ratio"
    has_intercept = False
    stratified_from: ClassVar[int | None] = 2
    strata_methods = (
        "The Cox regressions were stratified by centre. For risks, each centre's baseline hazard "
        "was a multiple of the common one: its events by the horizon over those expected, with "
        "half an event added to each."
    )
    estimator: ClassVar[str] = "Kaplan-Meier"
    curves_title: ClassVar[str] = "Kaplan-Meier curves"
    baseline_meaning: ClassVar[str] = "the baseline survival to then"

    time: Array
    horizon: float
    time_units: TimeUnits = field(default=TimeUnits(), kw_only=True)
    competing: Array | None = field(default=None, kw_only=True)
    competing_labels: tuple[str, ...] = field(default=(), kw_only=True)
    unrecorded_competing: bool = field(default=False, kw_only=True)
    entry: Array | None = field(default=None, kw_only=True)
    fit_to: str = field(default="horizon", kw_only=True)
    entry_name: str | None = field(default=None, kw_only=True)
    terms: Tiers | None = field(default=None, kw_only=True)
    memo: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)

    @classmethod
    def check_options(cls, options: OutcomeOptions, covariates: Sequence[str]) -> None:
        check_time_options(options, covariates)

    @classmethod
    def check_layout(
        cls, table: Table, options: OutcomeOptions, cells: ColumnOptions, used: Sequence[str]
    ) -> None:
        layouts.refuse_intervals(table, options, cells, used)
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

    def take(self, rows: Array, sampling: Sampling) -> Self:
        competing, entry = (None if x is None else x[rows] for x in (self.competing, self.entry))
        taken = super().take(rows, sampling)
        return replace(taken, time=self.time[rows], competing=competing, entry=entry, terms=None)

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
    @remembered
    def survival(self) -> SurvivalData:
        event = self.observed.astype(bool)
        competing = np.zeros_like(event) if self.competing is None else self.competing
        return SurvivalData(self.time, event, competing, self.entry, self.terms)

    @property
    def fitted_until(self) -> float:
        """Later events count as censored in the fits: most markers fade, and some reverse."""
        return self.horizon if self.fit_to == "horizon" else np.inf

    def _as_fitted(self, ended: Array) -> Array:
        return ended & (self.time <= self.fitted_until)

    def likelihood(self, basis: Basis) -> Cox:
        frequencies, timeline, event = (
            self.all_patients,
            self.survival.timeline,
            self._as_fitted(self.survival.event),
        )
        weight, case_weight = self.sampling.weigh(frequencies), self.sampling.case_weight
        return Cox(
            basis, weight, timeline, event, self.horizon, frequencies, case_weight=case_weight
        )

    def strata(self, basis: Basis, centres: Groups) -> Strata:
        return CoxStrata(replace(self.likelihood(basis), clusters=self.sampling.clusters), centres)

    def imputation_terms(self, complete: Array | None = None) -> Array:
        """For each kind of event, its flag less the cumulative hazard: the martingale residual.

        White and Royston (2009) take the two apart, with one hazard for everybody. With each
        patient's own, given the `complete` terms, a covariate goes with their difference alike at
        any level of risk, and so also beyond those in whom it was measured.
        """
        survival, terms = self.survival, []
        columns = spanning_columns([np.empty((len(self), 0)) if complete is None else complete])
        for cause in filter(np.any, map(self._as_fitted, (survival.event, survival.competing))):
            model = Period.of(
                Sampling(), np.arange(len(self)), self.time, self.entry, cause, columns
            )
            terms.append(cause - model.expected())
        return np.column_stack(terms)

    def fit_cautions(self, model: Model, design: Design) -> Iterator[Caution]:
        if not (
            isinstance(model, Regression) and isinstance(model.family, Cox) and model.family.size
        ):
            return
        p = model.family.proportional_hazards_p(model.maximum.theta, model.maximum.inverse[0])
        terms = [
            term
            for term, value in zip(design.terms[1:], p, strict=True)
            if value * len(p) < _CLEARLY
        ]
        if terms:
            columns = list(dict.fromkeys(name for term in terms for name in term.columns))
            yield Caution(
                f"The hazards are clearly not proportional for {named(columns)}: the effect "
                f"changes over follow-up (Schoenfeld residuals, p < {_CLEARLY} after allowing for "
                "the number of terms). Hazard ratios are averages over time, so check calibration "
                "at the horizon."
            )

    @property
    def classes(self) -> Array:
        return self.observed * (self.time <= self.horizon)

    @property
    def known(self) -> Array:
        return self.survival.known(self.horizon)

    @property
    def censored_early(self) -> Array:
        return self.survival.lost(self.horizon)

    @property
    def footprint(self) -> int:
        return 3

    @property
    def limiting_count(self) -> int:
        return int(self.classes.sum())

    @property
    def fitted_count(self) -> int:
        return int(self._as_fitted(self.survival.event).sum())

    @property
    def scarcity(self) -> str:
        return f"There are {self.limiting_count:,} events by the horizon"

    def log_odds(self, linear: Array) -> Array:
        """The log-odds of the risk 1 - exp(-H), from log H."""
        bounded = np.clip(linear, -30, 80)  # below -30 the log-odds equal log H
        hazard = np.exp(bounded)
        return hazard + np.log(one_minus_exp(-hazard)) + np.minimum(linear - bounded, 0)

    def log_hazard(self, log_odds: Array) -> Array:
        """The reverse of `log_odds`."""
        bounded = np.maximum(log_odds, -30)
        return np.log(np.logaddexp(0, bounded)) + (log_odds - bounded)

    def given_terms(self, tiers: Tiers, options: OutcomeOptions) -> Self:
        return self if options.censoring == "independent" else replace(self, terms=tiers)

    def scoring_cautions(
        self, covariates: Sequence[Column], options: OutcomeOptions
    ) -> Iterator[Caution]:
        asked, modelled = (
            (self.survival, self.horizon, self.time_units),
            options.censoring == "modelled",
        )
        yield from horizon_checks.early_horizon(*asked)
        yield from horizon_checks.unseen_start(*asked, covariates)
        yield from horizon_checks.short_follow_up(*asked, covariates, withhold=modelled)

    def censoring_fits(self, frequencies: Array) -> list[Array]:
        models = self.survival.ipcw_models(self.sampling, self.horizon)
        return [model.refit(frequencies) for model in models.values()]

    def weights(self, frequencies: Array, fits: Sequence[Array] | None = None) -> Array:
        fits = self.censoring_fits(frequencies) if fits is None else fits
        return self.survival.weights(frequencies, self.sampling, self.horizon, fits)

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
    def fitting_note(self) -> str:
        if self.fit_to == "all":
            return "The fits used all of follow-up."
        return "For the fits, follow-up was censored at the horizon."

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
        if self.terms is not None:
            yield (
                "That probability was Kaplan and Meier's, unless it clearly depended on a "
                f"predictor (Bonferroni's p < {LEVELS[0]}, or < {LEVELS[1]} for a marker)."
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
