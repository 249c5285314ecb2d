"""An outcome that is yes or no."""

from dataclasses import replace
from typing import ClassVar, Self

from predimp_core.arrays import Array
from predimp_core.data.options import Needs
from predimp_core.groups import Groups
from predimp_core.indices.auc import DeLongTest, delong_test
from predimp_core.indices.prediction import Prediction, RiskPrediction
from predimp_core.models.basis import Basis
from predimp_core.models.centres import FEW_CENTRES, LogisticStrata, Strata
from predimp_core.models.family import Family
from predimp_core.models.logistic import Logistic
from predimp_core.outcomes.event import EventOutcome, read_events
from predimp_core.outcomes.measured import cut_in_two, event_rule, require_one_reading
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.outcomes.wording import RiskFormula
from predimp_core.patients.selection import Patients
from predimp_core.text.phrases import counted, quoted
from predimp_core.text.rounding import percent


class Binary(EventOutcome):
    kind = "binary"
    label = "Yes or no"
    description = "a yes/no outcome"
    offers = frozenset({Needs.EVENT, Needs.RISK, Needs.LEARNERS})
    regression = "logistic regressions"
    family: ClassVar[type] = Logistic
    firth_work = "separation"
    ratio_label = "Odds ratio"
    stratified_from = FEW_CENTRES + 1
    strata_methods = (
        "With so many centres, their intercepts were profiled out of the likelihood, and each "
        "centre was given 0.7 of a patient of the overall risk to keep its intercept finite."
    )

    @classmethod
    def read(
        cls, patients: Patients, options: OutcomeOptions, fitted_labels: tuple[str, ...] | None
    ) -> tuple[Self, Patients]:
        read = patients
        if (rule := event_rule(options.event)) and patients.recorded_outcome.kind == "number":
            require_one_reading(str(options.event))
            read, event = cut_in_two(patients, *rule)
            options = options.model_copy(update={"event": event})
        outcome = cls(*read_events(read, options, fitted_labels), name=options.outcome)
        return outcome, replace(patients, notes=read.notes)

    def likelihood(self, basis: Basis) -> Family:
        weight, event = self.sampling.weigh(self.all_patients), self.observed.astype(bool)
        return Logistic(basis, weight, event, case_weight=self.sampling.case_weight)

    def strata(self, basis: Basis, centres: Groups) -> Strata:
        pooled = replace(self.likelihood(basis), clusters=self.sampling.clusters)
        return LogisticStrata(pooled, self.observed.astype(bool), centres)

    def auc_test(self, old: Prediction, new: Prediction) -> DeLongTest:
        assert isinstance(old, RiskPrediction) and isinstance(new, RiskPrediction)
        return delong_test(old, new)

    @property
    def definition(self) -> str:
        return f"The outcome was {quoted(self.name)} = {self.labels[1]}."

    @property
    def size_detail(self) -> str:
        return f"{counted(self.events, 'event')}, {percent(self.events / len(self))}"

    def risk_formula(self, coefficients: Array, mean_terms: Array) -> RiskFormula:
        return RiskFormula(
            {"score": coefficients[0]},
            ["risk = 1 / (1 + exp(-score))"],
            f"The risk is the probability of {self.subject}.",
        )
