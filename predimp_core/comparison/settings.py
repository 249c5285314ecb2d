"""Everything that decides an analysis, apart from the data."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self, get_args, get_origin

import numpy as np
import pandas as pd
from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator

from predimp_core.comparison.combinations import check_combination
from predimp_core.comparison.learner_options import LearnerOptions
from predimp_core.comparison.report_options import ReportOptions
from predimp_core.comparison.search_options import check_search
from predimp_core.data.options import WITH_A_VALUE, ColumnOptions, Names, Needs, ReadOptions
from predimp_core.design.options import TermOptions
from predimp_core.design.supplied import Scale
from predimp_core.errors import PredimpError, Remedy
from predimp_core.indices.catalogue import catalogue
from predimp_core.indices.index import Index
from predimp_core.indices.power import BETAS, DIDI_GRID
from predimp_core.limits import MAX_RESAMPLES
from predimp_core.models.methods import METHODS, Method
from predimp_core.models.mixed_precision import FIRTH
from predimp_core.outcomes.kinds import DEFAULT_KIND, kind_chosen_by
from predimp_core.outcomes.matched import Matched
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.outcomes.outcome import Outcome
from predimp_core.outcomes.reading import OUTCOME_NEEDS
from predimp_core.patients.options import ImputationOptions, SamplingOptions
from predimp_core.resampling.adaptive import USUAL_RESAMPLES
from predimp_core.text.phrases import listed, named, quoted

MIN_RESAMPLES = 20

Share = Annotated[float, Field(gt=0, lt=1)]
Strength = Annotated[float, Field(ge=0.001, le=10)]


class Settings(
    LearnerOptions,
    ReportOptions,
    SamplingOptions,
    ImputationOptions,
    TermOptions,
    ColumnOptions,
    ReadOptions,
    OutcomeOptions,
):
    """Build it with `Settings.of`, which reports a fault as a `PredimpError`."""

    old: Annotated[tuple[str, ...], Names.COVARIATES, Needs.FITTING] = Field(
        (), description="the old model's covariates"
    )
    new: Annotated[tuple[str, ...], Names.COVARIATES, Needs.FITTING] = Field(
        (), description="all of the new model's covariates"
    )
    candidates: Annotated[tuple[str, ...], Names.COVARIATES, Needs.FITTING] = Field(
        (), description="in place of new: markers of which the best is added to the old model"
    )
    method: Annotated[str | None, Needs.FITTING] = Field(
        None, description=f"how to fit: {listed([*METHODS], 9, 'or')}"
    )
    tau: Annotated[Strength | Literal["tuned"], Needs.FITTING, Needs.METHOD_OPTION] = Field(
        FIRTH, description="the strength of Firth's penalty, or tuned"
    )
    penalty: Annotated[float | None, Needs.FITTING, Needs.METHOD_OPTION] = Field(
        None,
        gt=0,
        allow_inf_nan=False,
        description="the ridge or lasso penalty; tuned if not given",
    )
    penalise_old: Annotated[bool, Needs.FITTING, Needs.METHOD_OPTION] = Field(
        False, description="let ridge and lasso shrink the old terms too"
    )
    resamples: Annotated[int, Field(ge=0, le=MAX_RESAMPLES)] | Literal["auto"] = Field(
        "auto", description="the number of resamples; auto draws as many as the verdict needs"
    )
    seed: int = Field(0, ge=0, description="the seed that the resamples are drawn from")
    betas: Annotated[tuple[Share, ...], Needs.RISK] = Field(
        BETAS, max_length=100, description="Power-IDI's betas"
    )
    didi_grid: Annotated[tuple[Share, ...], Needs.RISK] = Field(
        DIDI_GRID, min_length=1, max_length=100_000, description="the betas that DIDI averages over"
    )
    thresholds: Annotated[tuple[Share, ...], Needs.RISK] = Field(
        (), max_length=100, description="risks from which you would act, for net benefit"
    )
    cutoffs: Annotated[tuple[Share, ...], Needs.RISK] = Field(
        (), max_length=100, description="the bounds of the risk categories, for the categorical NRI"
    )
    old_risk: Annotated[str | None, Names.ESSENTIAL, Needs.EVENT, Needs.SUPPLIED_RISKS] = Field(
        None, description="the old model's ready-made risks; with new, a published score"
    )
    new_risk: Annotated[str | None, Names.ESSENTIAL, Needs.EVENT, Needs.SUPPLIED_RISKS] = Field(
        None, description="the column of the new model's ready-made risks"
    )
    risk_scale: Annotated[dict[str, Scale], Needs.SUPPLIED_RISKS] = Field(
        {},
        description="what it holds: proportion, percent, survival, survival_percent or points",
    )
    validation_rows: Annotated[
        tuple[str, str] | None, Names.ESSENTIAL, WITH_A_VALUE, Needs.FITTING
    ] = Field(
        None, description="a column and its value that marks the patients kept for validation"
    )
    subgroup: Annotated[str | None, Names.GROUPS] = Field(
        None, description="a column whose groups are reported separately"
    )
    also_complete: Annotated[tuple[str, ...], Names.ALSO_COMPLETE] = Field(
        (), description="further columns that a patient must have to be analysed"
    )

    @classmethod
    def of(cls, values: Mapping[str, Any], saved: "Settings | None" = None) -> Self:
        """A setting that is absent or `...` comes from `saved`. None restores the default."""
        given = {name: value for name, value in values.items() if value is not ...}
        merged = (saved.given() if saved else {}) | given
        try:
            return cls(**{name: value for name, value in merged.items() if value is not None})
        except ValidationError as error:
            raise PredimpError(in_plain_words(error)) from None

    def given(self) -> dict[str, Any]:
        """The settings that differ from their defaults, as plain JSON values."""
        given = self.model_dump(mode="json", exclude_defaults=True) | self.classifiers
        if self.candidates:
            given.pop("new", None)
        for model in {"old", "new"} & given.keys():
            given[model] = [name for name in given[model] if name != self.score]
        return {
            name: value
            for name, value in given.items()
            if value != [] or name not in ("old", "new")
        }

    def changed(self, **changes: Any) -> Self:
        return self.of(self.given() | changes)

    def adding(self, markers: Sequence[str]) -> Self:
        """The old model plus just these markers, without the other markers' interactions."""
        others = set(self.new) - {*self.old, *markers}
        pairs = {
            setting: [pair for pair in getattr(self, setting) if others.isdisjoint(pair)]
            for setting in ("interactions", "new_interactions")
        }
        split = {name: value for name, value in self.split.items() if name not in others}
        return self.changed(new=[*self.old, *markers], candidates=None, split=split, **pairs)

    def without_references(self) -> Self:
        """For patients other than the fitted ones, who need not include each reference level."""
        return self.changed(categorical=list(self.categorical))

    @property
    def outcome_type(self) -> type[Outcome]:
        return kind_chosen_by(vars(self)) or (Matched if self.matched else DEFAULT_KIND)

    @property
    def ready_made(self) -> bool:
        return self.new_risk is not None

    @property
    def searches(self) -> bool:
        """Whether the outcome has a say in which marker or cut-off the new model holds."""
        return bool(self.candidates or self.cut_to_find)

    @property
    def score(self) -> str | None:
        """The published score to which the new model adds."""
        return None if self.ready_made else self.old_risk

    @property
    def required_columns(self) -> list[str]:
        """Those in which a patient must have a value, in the order checked."""
        return self.columns(Names.ESSENTIAL, Names.COVARIATES, Names.ALSO_COMPLETE)

    @property
    def planned_resamples(self) -> int:
        """How many are drawn at first. Only "auto" may end with more, or with fewer."""
        return USUAL_RESAMPLES if self.resamples == "auto" else self.resamples

    @property
    def fitting_method(self) -> Method:
        return METHODS[self.method] if self.method else self.outcome_type.methods()[0]

    @property
    def tunes_penalty(self) -> bool:
        return "penalty" in self.fitting_method.options and self.penalty is None

    @property
    def indices(self) -> tuple[Index, ...]:
        every = catalogue(
            betas=self.betas,
            didi_grid=self.didi_grid,
            thresholds=self.thresholds,
            cutoffs=self.cutoffs,
        )
        return tuple(filter(self.outcome_type.has_index, every))

    @classmethod
    def _is_list(cls, field: ValidationInfo) -> bool:
        """Whether the setting takes any number of names or numbers."""
        items = get_args(cls.model_fields[str(field.field_name)].annotation)
        return items[1:] == (...,) and get_origin(items[0]) is not tuple

    @field_validator("*", mode="before")
    @classmethod
    def _as_callers_write_it(cls, value: Any, field: ValidationInfo) -> Any:
        value = _as_lists(value)
        if cls._is_list(field) and isinstance(value, str | float | int):
            return [value]
        if field.field_name == "categorical" and isinstance(value, list):
            nested = any(isinstance(each, list | dict) for each in value)
            return value if nested else dict.fromkeys(value)
        if field.field_name == "event" and isinstance(value, bool):
            return str(value)
        return value

    @field_validator("*")
    @classmethod
    def _without_repeats(cls, values: Any, field: ValidationInfo) -> Any:
        if not cls._is_list(field):
            return values
        distinct = dict.fromkeys(values)
        return tuple(sorted(distinct) if field.field_name == "cutoffs" else distinct)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if 0 < self.planned_resamples < MIN_RESAMPLES:
            raise PredimpError(
                f"{self.resamples} resamples cannot give an interval. Use at least "
                f"{MIN_RESAMPLES}, and 1,000 for a result that you will publish; or 0 for none."
            )
        if self.candidates and self.new:
            raise PredimpError('"candidates" stands in place of "new". Give only one of them.')
        if self.candidates:
            vars(self)["new"] = (*self.old, *self.candidates)
        check_combination(vars(self))
        kind = self.outcome_type
        if not self.ready_made:
            self._check_method()
        unused = self.inapplicable(kind, None if self.ready_made else self.fitting_method)
        if self.score and Needs.EVENT in kind.offers:
            del unused["old_risk"], unused["risk_scale"]
        for name, situation in unused.items():
            if getattr(self, name) != type(self).model_fields[name].default:
                raise PredimpError(f'"{name}" does not apply to {situation}. Leave it out.')
        if both := [name for name in self.linear if name in self.log or name in self.splines]:
            raise PredimpError(
                f'{named(both)} cannot be "linear" and also have a logarithm or a spline.'
            )
        if both := [name for name in self.split if self.pins(name) or name in self.units]:
            raise PredimpError(
                f"{named(both)} cannot be split and also have another form or a unit."
            )
        if strays := sorted(self.risk_scale.keys() - {self.old_risk, self.new_risk}):
            raise PredimpError(f'"risk_scale" names {named(strays)}, which holds neither risk.')
        for model in ("old", "new"):
            # Both models hold a published score. Centres are no covariate, even if listed as one.
            names = dict.fromkeys([self.score, *getattr(self, model)])
            vars(self)[model] = tuple(x for x in names if x not in (None, self.centre))
        check_search(self, self.old, self.new, self.candidates, self.fitting_method)
        kind.check_options(self, (*filter(None, [self.centre]), *self.old, *self.new))
        if self.ready_made:
            self._check_ready_made()
        return self

    @classmethod
    def inapplicable(cls, kind: type[Outcome], method: Method | None) -> dict[str, str]:
        """Each setting that has no say, and in what. With no method, the risks are ready-made."""
        lacking = {need: kind.description for need in OUTCOME_NEEDS if need not in kind.offers}
        if method is None:
            lacking[Needs.FITTING] = "ready-made risks, as nothing is fitted"
        else:
            lacking[Needs.SUPPLIED_RISKS] = "fitted models"
            lacking[Needs.METHOD_OPTION] = f'the method "{method.key}"'
        found: dict[str, str] = {}
        for need, situation in lacking.items():
            for name in cls.marked(need):
                if method is None or name not in method.options:
                    found.setdefault(name, situation)
        return found

    def _check_ready_made(self) -> None:
        if None in (self.old_risk, self.new_risk):
            raise PredimpError('Ready-made risks need two columns: "old_risk" and "new_risk".')
        if len({self.outcome, self.old_risk, self.new_risk}) < 3:
            raise PredimpError(
                "The outcome, the old risk and the new risk must be three different columns; "
                "two of them are the same."
            )

    def _check_method(self) -> None:
        suitable = [method.key for method in self.outcome_type.methods()]
        if self.method not in (None, *suitable):
            raise PredimpError(
                f"There is no method {quoted(str(self.method))} for "
                f"{self.outcome_type.description}. Choose {named(suitable, 9, 'or')}."
            )
        kind, method = self.outcome_type, self.fitting_method
        if self.tau == "tuned" and "tau" in method.options and not self.tunes_tau(kind, method):
            raise PredimpError(
                'A tuned "tau" needs a yes/no outcome, and the method "flic", "firth" or "flac". '
                "Give it a number, or leave it out.",
                [Remedy("Use Firth's own strength", {"tau": None})],
            )

    @staticmethod
    def tunes_tau(kind: type[Outcome], method: Method) -> bool:
        """The left-out loss is worked out for logistic regression, which every method suits."""
        return method.tunes_tau and len(kind.methods()) == len(METHODS)


def with_remedy(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Settings after a remedy's changes: lists and mappings add to what is already set."""
    merged = dict(values)
    for name, change in changes.items():
        present = merged.get(name)
        if isinstance(change, Mapping) and isinstance(present, Mapping):
            change = with_remedy(present, change)
        elif isinstance(change, list | tuple) and isinstance(present, list | tuple):
            change = [*present, *(item for item in change if item not in present)]
        merged[name] = change
    return merged


def _as_lists(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic | pd.Index | pd.Series):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: _as_lists(item) for key, item in value.items()}
    return [_as_lists(item) for item in value] if isinstance(value, list | tuple) else value


def in_plain_words(error: ValidationError) -> str:
    first = error.errors()[0]
    name = quoted(str(first["loc"][0]))
    if first["type"] == "extra_forbidden":
        return f"There is no setting {name}."
    if first["type"] == "missing":
        return f"The setting {name} is missing or incomplete."
    expectation = re.sub(r"^(Input|Tuple) | after validation", "", first["msg"])
    hint = " Write 20% as 0.2." if first["type"] == "less_than" else ""
    return f"The setting {name} cannot be {quoted(str(first['input']))}: it {expectation}.{hint}"
