"""The user's choices about reading a file and interpreting its cells."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class Needs(Enum):
    """What an analysis must have for a setting or an exhibit to apply to it."""

    FITTING = auto()
    SUPPLIED_RISKS = auto()
    METHOD_OPTION = auto()  # a fitting method that lists the setting among its options
    EVENT = auto()  # a risk of one event for each patient
    FOLLOW_UP = auto()
    CLASSES = auto()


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
    def marked(cls, mark: Needs | Names) -> list[str]:
        return [name for name, field in cls.model_fields.items() if mark in field.metadata]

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


class ReadOptions(Options):
    sheet: str | None = Field(default=None, description="the workbook's sheet that holds the data")
    encoding: str | None = Field(default=None, description="the text encoding, such as cp1251")
    separator: str | None = Field(default=None, description="the character between cells")
    decimal: Literal[".", ","] | None = Field(default=None, description="the decimal mark")
    header_row: int | None = Field(
        default=None, ge=1, description="the row that holds the column names"
    )


class ColumnOptions(Options):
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
