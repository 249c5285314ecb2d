"""An event during censored follow-up, scored as yes or no by a horizon."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import exp
from typing import Any, ClassVar, Self

import numpy as np

from predimp_core.arrays import Array, one_minus_exp
from predimp_core.data.options import Needs
from predimp_core.design.matrix import Design
from predimp_core.errors import PredimpError, Remedy
from predimp_core.models.basis import Basis
from predimp_core.models.cox import Cox
from predimp_core.models.model import Model
from predimp_core.models.regression import Regression
from predimp_core.outcomes.event import EventOutcome, read_events
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.outcomes.outcome import Cite, RiskFormula
from predimp_core.patients.selection import Patients
from predimp_core.text.phrases import counted, named, quoted

_CLEARLY = 0.01
_TIME_UNITS = {"years", "months", "weeks", "days", "hours"}


def latest_first(time: Array, event: Array) -> Array:
    """The order that `FollowUp` needs: at a tied time, the censored stay at risk the longer."""
    return np.lexsort((event, -time))


@dataclass(frozen=True)
class FollowUp(EventOutcome):
    """`observed` is 1 for an event at `time` and 0 for censoring. See `latest_first`."""

    kind = "follow_up"
    label = "An event during follow-up"
    description = "follow-up data"
    offers = frozenset({Needs.EVENT, Needs.FOLLOW_UP})
    chosen_by = ("time", "horizon")
    required: ClassVar[Mapping[str, str]] = {
        "time": "the column that holds the follow-up time",
        "horizon": "the time by which risk is predicted",
    }
    regression = "Cox regressions with Efron's method for ties"
    firth_work = "monotone"
    ratio_label = "Hazard ratio"
    has_intercept = False

    time: Array
    horizon: float
    time_name: str = field(default="time", kw_only=True)

    @classmethod
    def check_options(cls, options: OutcomeOptions, covariates: Sequence[str]) -> None:
        if options.time is None or options.horizon is None:
            raise PredimpError(
                'Follow-up data needs both "time", the column of follow-up times, and "horizon", '
                "the time by which risk is predicted."
            )
        if options.time in (options.outcome, *covariates):
            raise PredimpError(
                f"{quoted(options.time)} is the follow-up time, so it cannot also be the outcome "
                "or a covariate."
            )

    @classmethod
    def read(
        cls, patients: Patients, options: OutcomeOptions, fitted_labels: tuple[str, ...] | None
    ) -> tuple[Self, Patients]:
        assert options.time is not None and options.horizon is not None
        labels, observed = read_events(patients, options, fitted_labels, follow_up=True)
        time = patients.columns[options.time]
        if time.kind != "number":
            raise PredimpError(
                f"Follow-up time {quoted(time.name)} must hold numbers, such as days since entry, "
                f"but holds {named(time.levels, 3)}."
            )
        order = latest_first(time.values, observed)
        outcome = cls(
            labels,
            observed[order],
            time.values[order],
            options.horizon,
            name=options.outcome,
            time_name=time.name,
        )
        _check_times(outcome, patients.row_numbers[order])
        return outcome, patients.take(order)

    def likelihood(self, basis: Basis) -> Cox:
        copies, event = self.all_patients, self.observed.astype(bool)
        weight, case_weight = self.sampling.weigh(copies), self.sampling.case_weight
        return Cox(basis, weight, self.time, event, self.horizon, copies, case_weight=case_weight)

    def fit_cautions(self, model: Model, design: Design) -> Iterator[str]:
        if not (
            isinstance(model, Regression) and isinstance(model.family, Cox) and model.family.size
        ):
            return
        p = model.family.proportional_hazards_p(model.peak.theta, model.peak.inverse[0])
        terms = [
            term
            for term, value in zip(design.terms[1:], p, strict=True)
            if value * len(p) < _CLEARLY
        ]
        if terms:
            columns = list(dict.fromkeys(name for term in terms for name in term.columns))
            yield (
                f"The hazards are clearly not proportional for {named(columns)}: the effect "
                f"changes over follow-up (Schoenfeld residuals, p < {_CLEARLY} after allowing for "
                "the number of terms). Hazard ratios are averages over time, so check calibration "
                "at the horizon."
            )

    @property
    def classes(self) -> Array:
        return self.observed * (self.time <= self.horizon)

    @property
    def censored_early(self) -> Array:
        """Who left before the horizon with their outcome unknown."""
        return (self.observed == 0) & (self.time < self.horizon)

    @property
    def known(self) -> Array:
        return ~self.censored_early

    @property
    def limiting_count(self) -> int:
        return int(self.observed.sum())

    def log_odds(self, linear: Array) -> Array:
        """The log-odds of the risk 1 - exp(-H), from log H."""
        bounded = np.clip(linear, -30, 80)  # below -30 the log-odds equal log H
        hazard = np.exp(bounded)
        return hazard + np.log(one_minus_exp(-hazard)) + np.minimum(linear - bounded, 0)

    def weights(self, copies: Array) -> Array:
        """Weights over the chance of staying uncensored until the event or the horizon.

        That chance is the reverse Kaplan-Meier estimate from the same copies, so the total weight
        stays as it was.
        """
        weight, censored = self.sampling.weigh(copies), self.censored_early
        at_risk = np.maximum(np.cumsum(weight, axis=-1), np.finfo(weight.dtype).tiny)
        uncensored = np.cumprod(1 - (censored * weight / at_risk)[..., ::-1], axis=-1)[..., ::-1]
        return np.divide(
            weight, uncensored, where=~censored & (uncensored > 0), out=np.zeros_like(weight)
        )

    @property
    def horizon_text(self) -> str:
        """Such as "within 5 years" if the time column's name gives its unit, else "by time 5"."""
        units = _TIME_UNITS.intersection(re.findall("[a-z]+", self.time_name.lower()))
        # In a name such as "survival_10_years", the word need not be the unit.
        if len(units) != 1 or re.search(r"\d", self.time_name):
            return f"by time {self.horizon:g}"
        unit = units.pop()
        return f"within {self.horizon:g} {unit.removesuffix('s') if self.horizon == 1 else unit}"

    def tally(self) -> dict[str, Any]:
        return super().tally() | {
            "events_by_horizon": int(self.classes.sum()),
            "censored_before_horizon": int(self.censored_early.sum()),
        }

    def flow(self) -> dict[str, int]:
        cases, lost = int(self.classes.sum()), int(self.censored_early.sum())
        return {
            self.subject: cases,
            "Followed to the horizon without the event": len(self) - cases - lost,
            "Censored before the horizon": lost,
        }

    def patient_columns(self) -> dict[str, Array]:
        return super().patient_columns() | {"time": self.time}

    def predicted(self, label: str) -> str:
        return f"{super().predicted(label)} {self.horizon_text}"

    @property
    def definition(self) -> str:
        return (
            f"The outcome was {quoted(self.name)} = {self.labels[1]} {self.horizon_text}, with "
            f"times taken from {quoted(self.time_name)}."
        )

    @property
    def size_detail(self) -> str:
        return (
            f"{counted(self.events, 'event')}, {self.classes.sum():,} of them by the horizon; "
            f"{self.censored_early.sum():,} censored before it"
        )

    def scoring_methods(self, cite: Cite) -> Iterator[str]:
        yield from super().scoring_methods(cite)
        yield (
            "Patients were weighted by the inverse of their Kaplan-Meier probability of remaining "
            f"uncensored{cite('censoring')}, which assumes that censoring is unrelated to both "
            "covariates and outcome. Their use in odds-IDI is predimp's own extension."
        )

    def risk_formula(self, coefficients: Array, mean_terms: Array) -> RiskFormula:
        # At covariates of zero, such as a calendar year of 0, survival could round to 0 or 1.
        log_hazard, centred = float(mean_terms @ coefficients[0]), coefficients[0].copy()
        centred[0] -= log_hazard
        baseline = exp(-exp(log_hazard))
        shown = f"{baseline:.{6 + max(0, int(-log_hazard / np.log(10)))}g}"
        meaning = (
            f"The risk is that of {self.subject}. {shown} is the baseline survival to then, at "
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

    @property
    def groups_note(self) -> str:
        return "The outcome is that at the end of each patient's follow-up."


def _check_times(outcome: FollowUp, row_numbers: Array) -> None:
    time, horizon, column = outcome.time, outcome.horizon, outcome.time_name
    if (negative := time < 0).any():
        first = np.flatnonzero(negative)[row_numbers[negative].argmin()]
        raise PredimpError(
            f'Follow-up time "{column}" is negative in row {row_numbers[first]} ({time[first]:g}), '
            f"and in {negative.sum()} in all. Correct the dates that it was computed from."
        )
    middle = float(f"{np.median(time):.2g}")
    other_horizon = (
        [Remedy(f"Use a horizon of {middle:g}", {"horizon": middle})] if middle > 0 else []
    )
    if horizon > time.max():
        raise PredimpError(
            f'The horizon {horizon:g} lies past the last follow-up in "{column}", {time.max():g}. '
            "Choose an earlier horizon, in the units of that column.",
            other_horizon,
        )
    if (cases := int(outcome.classes.sum())) < 2:
        times = time[outcome.observed == 1]
        raise PredimpError(
            f"There {'is only 1 event' if cases else 'are no events'} by the horizon {horizon:g}: "
            f'events in "{column}" lie between {times.min():g} and {times.max():g}. '
            "Choose a later horizon, in the units of that column.",
            other_horizon,
        )
    if len(time) - cases - outcome.censored_early.sum() < 2:
        raise PredimpError(
            f'Fewer than two patients are followed to the horizon {horizon:g} in "{column}" '
            "without an event. Choose an earlier horizon.",
            other_horizon,
        )
