"""The user's choices about reading a file and interpreting its cells."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from predimp_core.data.formulas import parse, walk
from predimp_core.data.labels import tidy
from predimp_core.data.numerals import Mark
from predimp_core.errors import PredimpError
from predimp_core.limits import MAX_DERIVED_COLUMNS, MAX_EXPRESSION_STEPS, MAX_ROWS, check_limit
from predimp_core.text.phrases import quoted


class Needs(Enum):
    """What an analysis must have for a setting or an exhibit to apply to it."""

    FITTING = auto()
    SUPPLIED_RISKS = auto()
    METHOD_OPTION = auto()  # a fitting method that lists the setting among its options
    EVENT = auto()  # a risk of one event for each patient
    RISK = auto()  # yes/no risks: of that event, or at each cut of a scale
    FOLLOW_UP = auto()
    CLASSES = auto()
    ORDER = auto()
    LEARNERS = auto()  # classes that a classifier can learn


class Names(Enum):
    """Marks a setting that names columns, by the part that they play."""

    ESSENTIAL = auto()  # a row that lacks a value cannot be analysed
    COVARIATES = auto()
    ALSO_COMPLETE = auto()
    GROUPS = auto()
    DESCRIBED = auto()  # the setting says how to treat them, if they are used at all


WITH_A_VALUE = "Marks a pair of which only the first is a column."


class Options(BaseModel):
    """Each field is at once an API argument, a command flag and an entry of the settings file.

    Its annotation carries its marks: what it `Needs`, and which columns it `Names`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    @classmethod
    @cache
    def marked(cls, mark: Needs | Names) -> tuple[str, ...]:
        return tuple(name for name, field in cls.model_fields.items() if mark in field.metadata)

    @classmethod
    def columns_in(cls, values: Mapping[str, Any], *parts: Names) -> list[str]:
        """The columns that these values of the settings name, in the order of `parts`."""
        found: list[str] = []
        for name in (name for part in parts for name in cls.marked(part)):
            value = values.get(name) or ()
            found += _texts(value[:1] if WITH_A_VALUE in cls.model_fields[name].metadata else value)
        return list(dict.fromkeys(found))

    def columns(self, *parts: Names) -> list[str]:
        return self.columns_in(vars(self), *parts)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    else:
        yield from (text for item in value or () for text in _texts(item))


HiddenRows = Literal["include", "exclude"]
DateOrder = Literal["dmy", "mdy", "ymd"]
DateNumbers = Literal["days", "seconds", "milliseconds", "weeks", "months", "years", "digits"]
Length = Annotated[float, Field(ge=0, allow_inf_nan=False)]
RowNumber = Annotated[int, Field(ge=1, le=MAX_ROWS)]


class ReadOptions(Options):
    sheet: str | None = Field(default=None, description="the workbook's sheet that holds the data")
    encoding: str | None = Field(default=None, description="the text encoding, such as cp1251")
    separator: str | None = Field(default=None, description="the character between cells")
    decimal: Mark | None = Field(default=None, description="the decimal mark")
    header_row: RowNumber | None = Field(
        default=None, description="the row that holds the column names"
    )
    hidden_rows: HiddenRows | None = Field(
        default=None, description="whether to include or exclude the rows that a sheet hides"
    )


class ValidationOptions(Options):
    """How the validation data are written. They take nothing over from the first file."""

    PREFIX: ClassVar[str] = "validation_"

    validation_sheet: Annotated[str | None, Needs.FITTING] = Field(
        default=None,
        description="the sheet of validation patients: in the same workbook, if no other is given",
    )
    validation_encoding: Annotated[str | None, Needs.FITTING] = Field(
        default=None, description="their text encoding"
    )
    validation_separator: Annotated[str | None, Needs.FITTING] = Field(
        default=None, description="the character between their cells"
    )
    validation_decimal: Annotated[Mark | None, Needs.FITTING] = Field(
        default=None, description="their decimal mark"
    )
    validation_header_row: Annotated[RowNumber | None, Needs.FITTING] = Field(
        default=None, description="the row that holds their column names"
    )
    validation_hidden_rows: Annotated[HiddenRows | None, Needs.FITTING] = Field(
        default=None, description="whether to include or exclude their hidden rows"
    )
    validation_date_order: Annotated[DateOrder | None, Needs.FITTING] = Field(
        default=None, description="the order of day, month and year in their dates"
    )

    @property
    def validation_reading(self) -> ReadOptions:
        names = ReadOptions.model_fields
        return ReadOptions(**{name: getattr(self, self.PREFIX + name) for name in names})


class PrepareOptions(Options):
    """Rows are joined first, then columns recoded and derived, then rows filtered."""

    where: str | None = Field(
        default=None, description='the eligible rows, as in "etype == 2 and age >= 65"'
    )
    derive: dict[str, str] = Field(
        default={}, description='new columns, as in "NLR=neutrophils / lymphocytes"'
    )
    recode: Annotated[dict[str, tuple[str, ...]], Names.DESCRIBED] = Field(
        default={}, description='expressions that correct a column in turn: "dose=first(dose, 0)"'
    )
    join_rows: str | None = Field(
        default=None, description="the identifier by which to join each patient's rows into one"
    )
    join_order: str | None = Field(
        default=None, description="the time or date of each row's visit, if it is not found"
    )
    join_keep: Annotated[dict[str, Literal["first", "last", "any"]], Names.DESCRIBED] = Field(
        default={},
        description="a column's first or last value; any, if it was known whichever visit has it",
    )
    join_all: bool = Field(
        default=False, description="every row was recorded before the time of prediction"
    )
    look_back: Annotated[dict[str, Length], Names.DESCRIBED] = Field(
        default={}, description="how long before the landmark a column's latest value may be"
    )

    @model_validator(mode="after")
    def _check_expressions(self) -> Self:
        advice = "Prepare the data in steps."
        check_limit('"derive"', len(self.derive), MAX_DERIVED_COLUMNS, "columns", advice)
        for name in self.derive:
            if not name or name != tidy(name):
                raise PredimpError(
                    f"{quoted(name)} cannot name a derived column. Give it a name, with no "
                    "spaces at either end."
                )
        steps = 0
        recodings = (each for steps in self.recode.values() for each in steps)
        for expression in (
            *self.derive.values(),
            *recodings,
            *([self.where] if self.where else []),
        ):
            steps += sum(1 for _ in walk(parse(expression)))
            check_limit("The preparation", steps, MAX_EXPRESSION_STEPS, "steps", advice)
        return self


class ColumnOptions(PrepareOptions, ValidationOptions):
    categorical: Annotated[dict[str, str | None], Names.DESCRIBED] = Field(
        default={}, description="columns to treat as categories, each with its reference level"
    )
    numeric: Annotated[tuple[str, ...], Names.DESCRIBED] = Field(
        default=(), description="columns to treat as numbers"
    )
    missing: Annotated[dict[str, tuple[str, ...]], Names.DESCRIBED] = Field(
        default={}, description="further values that mean missing in a column, such as 999"
    )
    detection_limit: Annotated[dict[str, Literal["limit", "half", "missing"]], Names.DESCRIBED] = (
        Field(default={}, description="what a cell such as <0.01 stands for in a column")
    )
    replace: Annotated[dict[str, dict[str, str]], Names.DESCRIBED] = Field(
        default={},
        description="corrections to a column's cells, from the text found to the text meant",
    )
    case_sensitive: Annotated[dict[str, bool], Names.DESCRIBED] = Field(
        default={}, description="whether labels that differ only in case are different categories"
    )
    confirmed: Annotated[tuple[str, ...], Names.DESCRIBED] = Field(
        default=(), description="columns whose suspicious values you have checked and found real"
    )
    confirmed_values: dict[str, tuple[str, ...]] = Field(
        default={}, description="the same, but only while a column's cells have this digest"
    )
    date_order: DateOrder | None = Field(
        default=None, description="the order of day, month and year in dates: dmy, mdy or ymd"
    )
    date_numbers: Annotated[dict[str, DateNumbers], Names.DESCRIBED] = Field(
        default={},
        description="what dates stored as numbers count, such as days; digits for 190325",
    )
    partial_dates: Annotated[tuple[str, ...], Names.DESCRIBED] = Field(
        default=(), description="columns in which a month or a year alone stands for its middle"
    )
