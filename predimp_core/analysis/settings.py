"""Everything that decides an analysis, apart from the data."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator

from predimp_core.data.limits import MAX_RESAMPLES
from predimp_core.data.options import ColumnOptions, ReadOptions, TermOptions
from predimp_core.data.phrases import listed, named, quoted
from predimp_core.errors import PredimpError
from predimp_core.indices.catalogue import catalogue
from predimp_core.indices.index import Index
from predimp_core.indices.power import BETAS, DIDI_GRID
from predimp_core.models.methods import METHODS, Method, methods_for
from predimp_core.models.regression import FIRTH
from predimp_core.outcomes.follow_up import FollowUp
from predimp_core.outcomes.outcome import Binary, Multicategory, Outcome

MIN_RESAMPLES = 20

Share = Annotated[float, Field(gt=0, lt=1)]
_LISTS = (
    *("old", "new", "numeric", "confirmed", "log", "also_complete"),
    *("betas", "didi_grid", "thresholds", "cutoffs"),
)
METHOD_OPTIONS = ("tau", "penalty", "penalise_old")
FITTING_ONLY = (
    "old",
    "new",
    "method",
    *METHOD_OPTIONS,
    *TermOptions.model_fields,
    "validation_rows",
)
TWO_CLASSES_ONLY = (
    *("event", "betas", "didi_grid", "thresholds", "cutoffs"),
    *("time", "horizon", "old_risk", "new_risk"),
)


class Settings(TermOptions, ColumnOptions, ReadOptions):
    """Build it with `Settings.of`, which reports a fault as a `PredimpError`."""

    outcome: str = Field(description="the column that holds the outcome")
    event: str | None = Field(None, description="the outcome's value that counts as the event")
    old: tuple[str, ...] = Field((), description="the old model's covariates")
    new: tuple[str, ...] = Field((), description="all of the new model's covariates")
    time: str | None = Field(None, description="the column that holds the follow-up time")
    horizon: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="the time by which risk is predicted"
    )
    multicategory: bool = Field(False, description="the outcome has several classes")
    method: str | None = Field(None, description=f"how to fit: {listed([*METHODS], 9, 'or')}")
    tau: float = Field(FIRTH, ge=0.001, le=10, description="the strength of Firth's penalty")
    penalty: float | None = Field(
        None,
        gt=0,
        allow_inf_nan=False,
        description="the ridge or lasso penalty; tuned if not given",
    )
    penalise_old: bool = Field(False, description="let ridge and lasso shrink the old terms too")
    resamples: int = Field(1000, ge=0, le=MAX_RESAMPLES, description="the number of resamples")
    seed: int = Field(0, ge=0, description="the seed that the resamples are drawn from")
    betas: tuple[Share, ...] = Field(BETAS, max_length=100, description="Power-IDI's betas")
    didi_grid: tuple[Share, ...] = Field(
        DIDI_GRID, min_length=1, max_length=100_000, description="the betas that DIDI averages over"
    )
    thresholds: tuple[Share, ...] = Field(
        (), max_length=100, description="risks from which you would act, for net benefit"
    )
    cutoffs: tuple[Share, ...] = Field(
        (), max_length=100, description="the bounds of the risk categories, for the categorical NRI"
    )
    old_risk: str | None = Field(None, description="the column of the old model's ready-made risks")
    new_risk: str | None = Field(None, description="the column of the new model's ready-made risks")
    risk_scale: dict[str, Literal["proportion", "percent"]] = Field(
        {}, description="whether a column of ready-made risks runs to 1 or to 100"
    )
    validation_rows: tuple[str, str] | None = Field(
        None, description="a column and its value that marks the patients kept for validation"
    )
    subgroup: str | None = Field(None, description="a column whose groups are reported separately")
    also_complete: tuple[str, ...] = Field(
        (), description="further columns that a patient must have to be analysed"
    )

    @classmethod
    def of(cls, values: Mapping[str, Any], saved: "Settings | None" = None) -> Self:
        """A setting that is None or absent comes from `saved`, or else takes its default."""
        given = {name: value for name, value in values.items() if value is not None}
        try:
            return cls(**(saved.given() if saved else {}) | given)
        except ValidationError as error:
            raise PredimpError(_in_plain_words(error)) from None

    def given(self) -> dict[str, Any]:
        """The settings that differ from their defaults, as plain JSON values."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def changed(self, **changes: Any) -> Self:
        return self.of(self.given() | changes)

    def without_references(self) -> Self:
        """For patients other than the fitted ones, who need not include each reference level."""
        return self.changed(categorical=list(self.categorical))

    @property
    def outcome_type(self) -> type[Outcome]:
        return Multicategory if self.multicategory else Binary if self.time is None else FollowUp

    @property
    def ready_made(self) -> bool:
        return self.old_risk is not None or self.new_risk is not None

    @property
    def required_columns(self) -> list[str]:
        """Those beside the outcome in which a patient must have a value, in the order checked."""
        names = (self.time, self.old_risk, self.new_risk, *(self.validation_rows or ())[:1])
        return [
            name for name in (*names, *self.old, *self.new, *self.also_complete) if name is not None
        ]

    @property
    def fitting_method(self) -> Method:
        return METHODS[self.method] if self.method else methods_for(self.outcome_type.kind)[0]

    @property
    def indices(self) -> tuple[Index, ...]:
        return catalogue(
            betas=self.betas,
            didi_grid=self.didi_grid,
            thresholds=self.thresholds,
            cutoffs=self.cutoffs,
            multicategory=self.multicategory,
        )

    @field_validator("*", mode="before")
    @classmethod
    def _as_callers_write_it(cls, value: Any, field: ValidationInfo) -> Any:
        value = _plain(value)
        if field.field_name in _LISTS and isinstance(value, str | float | int):
            return [value]
        if field.field_name == "categorical" and isinstance(value, list):
            return dict.fromkeys(value)
        if field.field_name == "event" and isinstance(value, bool):
            return str(value)
        return value

    @field_validator(*_LISTS)
    @classmethod
    def _without_repeats(cls, values: tuple[Any, ...], field: ValidationInfo) -> tuple[Any, ...]:
        distinct = dict.fromkeys(values)
        return tuple(sorted(distinct) if field.field_name == "cutoffs" else distinct)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if 0 < self.resamples < MIN_RESAMPLES:
            raise PredimpError(
                f"{self.resamples} resamples cannot give an interval. Use at least "
                f"{MIN_RESAMPLES}, and 1,000 for a result that you will publish; or 0 for none."
            )
        if self.multicategory:
            self._refuse(TWO_CLASSES_ONLY, Multicategory.description)
        if (self.time is None) != (self.horizon is None):
            raise PredimpError(
                'Follow-up data needs both "time", the column of follow-up times, and "horizon", '
                "the time by which risk is predicted."
            )
        if self.time is not None and self.time in (self.outcome, *self.old, *self.new):
            raise PredimpError(
                f"{quoted(self.time)} is the follow-up time, so it cannot also be the outcome or "
                "a covariate."
            )
        if self.ready_made:
            self._check_ready_made()
        else:
            self._refuse(("risk_scale",), "fitted models")
            self._check_method()
        return self

    def _check_ready_made(self) -> None:
        self._refuse(FITTING_ONLY, "ready-made risks, as nothing is fitted")
        if None in (self.old_risk, self.new_risk):
            raise PredimpError('Ready-made risks need two columns: "old_risk" and "new_risk".')
        if strays := sorted(self.risk_scale.keys() - {self.old_risk, self.new_risk}):
            raise PredimpError(f'"risk_scale" names {named(strays)}, which holds neither risk.')
        if len({self.outcome, self.old_risk, self.new_risk}) < 3:
            raise PredimpError(
                "The outcome, the old risk and the new risk must be three different columns; "
                "two of them are the same."
            )

    def _check_method(self) -> None:
        suitable = [method.key for method in methods_for(self.outcome_type.kind)]
        if self.method not in (None, *suitable):
            raise PredimpError(
                f"There is no method {quoted(str(self.method))} for "
                f"{self.outcome_type.description}. Choose {named(suitable, 9, 'or')}."
            )
        method = self.fitting_method
        unused = tuple(name for name in METHOD_OPTIONS if name not in method.options)
        self._refuse(unused, f'the method "{method.key}"')

    def _refuse(self, names: tuple[str, ...], situation: str) -> None:
        for name in names:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise PredimpError(f'"{name}" does not apply to {situation}. Leave it out.')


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


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic | pd.Index | pd.Series):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _in_plain_words(error: ValidationError) -> str:
    first = error.errors()[0]
    name = quoted(str(first["loc"][0]))
    if first["type"] == "extra_forbidden":
        return f"There is no setting {name}."
    if first["type"] == "missing":
        return f"The setting {name} is missing or incomplete."
    expectation = first["msg"].removeprefix("Input ")
    hint = " Write 20% as 0.2." if first["type"] == "less_than" else ""
    return f"The setting {name} cannot be {quoted(str(first['input']))}: it {expectation}.{hint}"
