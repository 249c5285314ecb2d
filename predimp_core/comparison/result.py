"""The result of a comparison. It holds full precision; round only for display."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from typing import Any, Self

import pandas as pd

from predimp_core.comparison.attack import Attack, attack
from predimp_core.comparison.choice import Choice
from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.effects import Coefficient
from predimp_core.comparison.estimates import (
    IndexValue,
    Value,
    at_thresholds,
    further_values,
)
from predimp_core.comparison.fitting import FittedModel
from predimp_core.comparison.imputing import Stacked
from predimp_core.comparison.sampled import size_text
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import Study
from predimp_core.comparison.verdict import Conclusion, Verdict
from predimp_core.data.options import Needs
from predimp_core.data.table import Table
from predimp_core.design.matrix import Design
from predimp_core.errors import Caution, PredimpError
from predimp_core.indices.auc import DeLongTest
from predimp_core.indices.net_benefit import net_benefit_at
from predimp_core.indices.prediction import Prediction
from predimp_core.memo import Memo
from predimp_core.models.model import RatioTest
from predimp_core.outcomes.outcome import Outcome
from predimp_core.resampling.experiment import Experiment
from predimp_core.resampling.summary import ResamplingSummary
from predimp_core.text.json_values import json_values


@dataclass(frozen=True, repr=False)
class Result:
    """What `compare` found.

    Attributes
    ----------
    indices
        By key, in the order of display.
    models
        "old" and "new"; empty for ready-made risks, or with a learner.
    nested_test
        None unless the old model is nested in the new one and the method has a test. Its p
        allows for any search.
    choice
        The best candidate or cut-off, if one was searched for.
    delong
        None unless a yes/no outcome's risks were supplied, or fitted on other patients.
    study, experiment
        The designs and the resampled fits, from which `analysis` works out more. Pages, figures
        and reports read the other members.
    """

    settings: Settings
    study: Study
    conclusion: Conclusion
    indices: Mapping[str, IndexValue]
    models: Mapping[str, FittedModel]
    nested_test: RatioTest | None
    delong: DeLongTest | None
    cautions: tuple[Caution, ...]
    resampling: ResamplingSummary
    experiment: Experiment
    choice: Choice | None = None

    def __repr__(self) -> str:
        return f"<Result for {self.size}: {self.conclusion.headline}>"

    @property
    def verdict(self) -> Verdict | None:
        return self.conclusion.verdict

    @property
    def development(self) -> Dataset:
        """The patients that the models were fitted to."""
        return self.study.fitted.recorded

    @property
    def designs(self) -> tuple[Design, ...]:
        """The old and the new model's, also where a learner leaves no `models`."""
        return self.study.designs

    @property
    def fitting_note(self) -> str:
        """What the Methods must add about how the outcome entered the fits."""
        return self.study.fitted.outcome.fitting_note

    @property
    def scored(self) -> Dataset:
        return self.study.scored.recorded

    @property
    def validated(self) -> bool:
        """Whether the scored patients are others than the development patients."""
        return self.study.validated

    @property
    def is_wide(self) -> bool:
        """Whether a model has as many terms as there are events."""
        return self.study.is_wide

    @property
    def validation_table(self) -> Table | None:
        """The validation data, if they were given apart from the rest."""
        return self.study.second_file

    @property
    def alike(self) -> bool:
        """Whether the two fits give every patient the same risk."""
        return self.experiment.alike

    @property
    def memo(self) -> Memo:
        """It belongs to the fits, so it outlasts `rescored`."""
        return self.experiment.memo

    def offers(self, need: Needs) -> bool:
        fitting = Needs.FITTING if self.models else Needs.SUPPLIED_RISKS
        return need is fitting or need in self.outcome.offers

    @property
    def has_risks(self) -> bool:
        """Whether absolute risks are known: not in matched sets, or with no prevalence."""
        return self.settings.has_risks

    def require_risks(self, tool: str) -> None:
        if not self.has_risks:
            advice = "" if self.settings.matched else ' Give the population\'s "prevalence".'
            raise PredimpError(
                f"{tool} needs absolute risks, which patients who were chosen by their outcome "
                f"cannot give.{advice}"
            )

    @property
    def size(self) -> str:
        """Such as "120 patients", or "712 rows from 120 patients"."""
        return size_text(self.outcome)

    def predictions(self) -> tuple[Prediction, ...]:
        """The old and the new model's. An incomplete patient has a row for each imputation."""
        return self.experiment.apparent()

    def patient_predictions(self) -> tuple[Prediction, ...]:
        """The same at one row for each patient, whose risk is the mean over imputations."""
        if not isinstance(scored := self.study.scored, Stacked):
            return self.predictions()
        mean, (old, _) = scored.stack.mean, self.predictions()
        weight = mean(old.sample.weight) * scored.stack.rows_each
        (template,) = self.outcome.predictions(weight, mean(old.log_odds))
        return tuple(
            template.with_probabilities(mean(x.probabilities())) for x in self.predictions()
        )

    @property
    def imputations(self) -> int:
        """How many were made of the development patients, or else the scored; 0 for none."""
        return len(self.study.fitted.imputations or self.study.scored.imputations)

    @property
    def steps_methods(self) -> tuple[str, ...]:
        """What the Methods must say of the steps that each resample repeated."""
        steps = [x for x in self.experiment.steps if self.resampling.used or not x.searches]
        return tuple(step.methods for step in steps if step.methods)

    @property
    def outcome(self) -> Outcome:
        """The outcomes of the scored patients."""
        return self.scored.outcome

    @property
    def n(self) -> int:
        return len(self.outcome.observed)

    @property
    def events(self) -> int | None:
        """Over all of follow-up, where there is any. None with several classes."""
        return self.outcome.events

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed, merged, settled or done differently; none of it a reason to doubt."""
        raised = {caution.text for caution in self.cautions}
        return (
            *self.study.notes,
            *(text for text in self.resampling.findings if text not in raised),
        )

    def attack(self, epsilon: float = 0.05) -> Attack:
        """The indices of a fake marker made from the old risks; 1 gives the 0-or-1 model."""
        return attack(self.predictions()[0], self.indices, epsilon)

    def rescored(
        self,
        *,
        thresholds: Sequence[float] | None = None,
        cutoffs: Sequence[float] | None = None,
        betas: Sequence[float] | None = None,
    ) -> Self:
        """The result that `compare` would give with these settings. Nothing is refitted."""
        wanted = {"thresholds": thresholds, "cutoffs": cutoffs, "betas": betas}
        settings = self.settings.changed(**{k: v for k, v in wanted.items() if v is not None})
        known = {
            index.key: self.indices[index.key]
            for index in settings.indices
            if index.key in self.indices
            and not (index.key.startswith("nri_categorical") and cutoffs is not None)
        }
        missing = {index.key: index for index in settings.indices if index.key not in known}
        new = [at for at in settings.thresholds if net_benefit_at(at).key in missing]
        known = {**at_thresholds(self.experiment, new), **known}
        known |= further_values(
            self.experiment, [x for x in missing.values() if x.key not in known]
        )
        indices = {index.key: known[index.key] for index in settings.indices}
        return replace(self, settings=settings, indices=indices)

    def to_frame(self) -> pd.DataFrame:
        """A row for each index, labelled by its key."""
        rows = [
            {"key": key, "label": value.index.label}
            | _numbers(value)
            | {"unstable": value.unstable, "gameable": value.index.gameable}
            | {"meaning": value.index.meaning}
            for key, value in self.indices.items()
        ]
        return pd.DataFrame(rows, index=list(self.indices))

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, with None for whatever is undefined."""
        indices = {key: _index_entry(value) for key, value in self.indices.items()}
        if self.settings.thresholds:
            indices["net_benefit"] = next(
                v for k, v in indices.items() if k.startswith("net_benefit")
            )
        return json_values(
            _count(self.scored)
            | {
                "kind": self.outcome.kind,
                "method": self.settings.fitting_method.key if self.models else None,
                "verdict": self.verdict,
                "verdict_text": f"{self.conclusion.headline} {self.conclusion.explanation}",
                "close_call": self.conclusion.close,
                "cautions": [caution.text for caution in self.cautions],
                "notes": self.notes,
                "imputations": self.imputations,
                "nested_test": self.nested_test and self.nested_test._asdict(),
                "choice": self.choice and self.choice.to_dict(),
                "delong_test": self.delong and asdict(self.delong),
                "indices": indices,
                "models": {role: _model_entry(model) for role, model in self.models.items()},
                "development": _count(self.development) if self.study.validated else None,
                "resampling": asdict(self.resampling),
                "settings": self.settings.given(),
                "version": version("predimp"),
            }
        )


def _count(dataset: Dataset) -> dict[str, Any]:
    return dataset.outcome.tally() | {
        "independent_units": dataset.outcome.sampling.units(len(dataset.outcome)),
        "imputed": int(dataset.patients.incomplete.sum()),
        "rows_in_file": dataset.patients.rows_in_file,
        "exclusions": [
            {"reason": each.reason, "count": each.count, "rows": each.row_numbers}
            for each in dataset.patients.exclusions
        ],
    }


def _numbers(value: Value) -> dict[str, Any]:
    return {name: getattr(value, name) for name in ("apparent", "estimate", "lower", "upper")}


def _index_entry(value: IndexValue) -> dict[str, Any]:
    entry = _numbers(value) | {"unstable": value.unstable}
    if value.old and value.new:
        entry |= {"old": _numbers(value.old), "new": _numbers(value.new)}
    return entry


def _model_entry(fitted: FittedModel) -> dict[str, Any]:
    def entry(c: Coefficient) -> dict[str, float]:
        return {
            "estimate": c.estimate,
            "lower": c.lower,
            "upper": c.upper,
            "p": c.p,
            "se": c.standard_error,
        }

    def entries(coefficients: Sequence[Coefficient]) -> dict[Any, Any]:
        by_class: dict[str | None, dict[str, Any]] = {}
        for c in coefficients:
            by_class.setdefault(c.outcome_class, {})[c.term.name] = entry(c)
        return by_class.get(None, by_class)

    terms = fitted.design.terms
    return {
        "coefficients": entries(fitted.coefficients),
        "quartile_effects": entries([c for c in fitted.effects if c.term.kind == "quartiles"]),
        "forms": {
            name: asdict(coding.form) | {"knots": coding.knots}
            for name, coding in fitted.design.codings.items()
            if not coding.levels
        },
        "cuts": {name: x.cut for name, x in fitted.design.codings.items() if x.cut is not None},
        "separation": [[terms[term].name for term in group] for group in fitted.model.separation],
        "penalty": fitted.model.penalty,
    }
