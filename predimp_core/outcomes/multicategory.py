"""An outcome with several classes in no order, by multinomial logistic regression."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.options import Needs
from predimp_core.errors import PredimpError
from predimp_core.indices.index import Index
from predimp_core.indices.prediction import ClassPrediction
from predimp_core.indices.weighted_sample import WeightedSample
from predimp_core.models.basis import Basis
from predimp_core.models.multinomial import Multinomial, log_probabilities
from predimp_core.outcomes.column import class_outcome
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.outcomes.outcome import Outcome
from predimp_core.outcomes.wording import Cite, RiskFormula
from predimp_core.patients.selection import Patients
from predimp_core.text.phrases import counted, listed, named, quoted


class Multicategory(Outcome):
    kind = "multicategory"
    label = "Several classes"
    description = "an outcome with several classes"
    offers = frozenset({Needs.CLASSES, Needs.LEARNERS})
    chosen_by = ("multicategory",)
    switches: ClassVar[Mapping[str, Any]] = {"multicategory": True}
    regression = "multinomial logistic regressions"
    family = Multinomial
    firth_work = "multinomial"
    ratio_label = "Odds ratio"

    @classmethod
    def read(
        cls, patients: Patients, options: OutcomeOptions, fitted_labels: tuple[str, ...] | None
    ) -> tuple[Self, Patients]:
        name = options.outcome
        codes, labels = class_outcome(patients, name)
        if fitted_labels is not None:
            levels = [patients.columns[name].find_level(label) for label in fitted_labels]
            if None in levels or len(labels) != len(fitted_labels):
                raise PredimpError(
                    f"Outcome {quoted(name)} has the classes {named(labels)}, but the models "
                    f"were fitted on {named(fitted_labels)}. They must be the same."
                )
            codes, labels = np.argsort(np.array(levels))[codes], fitted_labels
        return cls(labels, codes, name=name), patients

    def likelihood(self, basis: Basis) -> Multinomial:
        weight = self.sampling.weigh(self.all_patients)
        return Multinomial(basis, weight, self.member, case_weight=self.sampling.case_weight)

    @property
    def contrasts(self) -> Mapping[str | None, str]:
        return {label: f"{label} against {self.labels[0]}" for label in self.labels[1:]}

    def prediction(self, sample: WeightedSample, log_odds: Array) -> ClassPrediction:
        return ClassPrediction(sample, log_odds)

    @classmethod
    def has_index(cls, index: Index) -> bool:
        return not index.two_classes_only

    def risks(self, log_odds: Array) -> dict[str, Array]:
        return dict(zip(self.labels, np.exp(log_probabilities(log_odds)), strict=True))

    @property
    def curve_labels(self) -> Mapping[int, str]:
        return dict(enumerate(self.labels))

    @property
    def events(self) -> None:
        return None

    @property
    def subject(self) -> str:
        return self.name

    @property
    def definition(self) -> str:
        return f"The outcome was {quoted(self.name)}, with the classes {named(self.labels, 30)}."

    @property
    def size_detail(self) -> str:
        counts = zip(self.labels, self.counts.tolist(), strict=True)
        return listed([f"{count:,} {label}" for label, count in counts], 20)

    @property
    def scarcity(self) -> str:
        return f"The smallest class has {counted(self.limiting_count, 'patient')}"

    def scoring_methods(self, cite: Cite) -> Iterator[str]:
        yield (
            f"We measured the gain by log loss, the Brier score, odds-IDI{cite('odds_idi')} and "
            f"Hand and Till's AUC{cite('hand_till')}."
        )
        yield (
            f"The IDI is also given{cite('idi')}, although a marker with no information can "
            f"raise it{cite('gaming')}."
        )

    def risk_formula(self, coefficients: Array, mean_terms: Array) -> RiskFormula:
        reference, *others = self.labels
        scores = {f"score({label})": row for label, row in zip(others, coefficients, strict=True)}
        lines = [
            "total = " + " + ".join(["1", *(f"exp({name})" for name in scores)]),
            f"risk({reference}) = 1 / total",
            *(f"risk({label}) = exp(score({label})) / total" for label in others),
        ]
        meaning = f"Each risk is the probability of that class of {quoted(self.name)}."
        return RiskFormula(scores, lines, meaning)
