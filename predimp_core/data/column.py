"""A column whose meaning is settled: numbers or categories, with NaN for missing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from predimp_core.data.labels import label_key, tidy
from predimp_core.data.numerals import parse_numeral
from predimp_core.errors import Caution, PredimpError, Remedy
from predimp_core.text.phrases import listed, named, number_text, quoted

Kind = Literal["number", "category", "date"]
RARE_LEVEL = 5
_SAME_TRUTH = {"true": "1", "false": "0", "1": "true", "0": "false"}


@dataclass(frozen=True, eq=False)
class Column:
    """For categories and dates, `values` index `levels`, whose first is the reference.

    `codes` maps the codes of an SPSS or Stata file to their labels. `unit` is what followed the
    number in every cell, such as '%'. `corrections` are those that the user has made so far.
    """

    name: str
    kind: Kind
    values: np.ndarray
    levels: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    row_numbers: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    cautions: tuple[Caution, ...] = ()
    codes: Mapping[str, str] = field(default_factory=dict)
    unit: str = ""
    case_sensitive: bool = False
    date_order: str | None = None
    date_numbers: str | None = None
    partial_dates: bool = False
    corrections: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(self.row_numbers) != len(self.values):
            object.__setattr__(self, "row_numbers", np.arange(1, len(self.values) + 1))

    @classmethod
    def of(cls, name: str, values: Iterable[float] | Iterable[str]) -> "Column":
        """From plain numbers or labels, such as one patient's value or a grid to plot."""
        array = np.asarray(values if isinstance(values, np.ndarray) else list(values))
        if array.dtype.kind in "iuf":
            return cls(name, "number", array.astype(float))
        levels, codes = np.unique(array.astype(str), return_inverse=True)
        return cls(name, "category", codes.astype(float), tuple(levels.tolist()))

    @property
    def missing(self) -> np.ndarray:
        return np.isnan(self.values)

    def counts(self) -> np.ndarray:
        """The number of rows at each level."""
        return np.bincount(self.values[~self.missing].astype(np.intp), minlength=len(self.levels))

    def by_level(self, numbers: Sequence[float] | np.ndarray) -> np.ndarray:
        """For each row, the number of its level."""
        return np.append(numbers, np.nan)[np.where(self.missing, -1, self.values).astype(np.intp)]

    def take(self, rows: np.ndarray, row_numbers: np.ndarray | None = None) -> "Column":
        """These rows, by position or mask, without the levels that none of them has.

        Columns of the same patients can share their `row_numbers`.
        """
        row_numbers = self.row_numbers[rows] if row_numbers is None else row_numbers
        column = replace(self, values=self.values[rows], row_numbers=row_numbers)
        if self.levels and not (counts := column.counts()).all():
            return column._with_levels(np.flatnonzero(counts))
        return column

    def as_categories(self) -> "Column":
        if self.kind != "number":
            return self
        distinct = np.unique(self.values[~self.missing])
        values = np.where(self.missing, np.nan, np.searchsorted(distinct, self.values))
        levels = tuple(number_text(value) for value in distinct.tolist())
        return replace(self, kind="category", values=values, levels=levels)

    def as_numbers(self) -> np.ndarray | None:
        """Its values, if they are numbers, though it may have been marked as categories."""
        if not self.levels:
            return self.values
        numerals = [each for each in map(parse_numeral, self.levels) if each]
        if self.kind == "date" or len(numerals) < len(self.levels):
            return None
        return self.by_level([each.value for each in numerals])

    def find_level(self, text: object) -> int | None:
        """The index of the level that this text or value means."""
        levels = self.as_categories().levels
        wanted = tidy(str(text))
        if wanted in levels:
            return levels.index(wanted)
        if numeral := parse_numeral(wanted):
            wanted = number_text(numeral.value)
        keys = [label_key(level, self.case_sensitive) for level in levels]
        for spelling in (wanted, self.codes.get(wanted), _SAME_TRUTH.get(wanted.casefold())):
            if spelling is not None and (key := label_key(spelling, self.case_sensitive)) in keys:
                return keys.index(key)
        return None

    def with_reference(self, reference: str) -> "Column":
        first = self.find_level(reference)
        if first is None:
            raise PredimpError(
                f"Column {quoted(self.name)} has no value {quoted(reference)} to serve as the "
                f"reference level. Choose {named(self.levels, last='or')}.",
                [
                    Remedy(f"Compare with {level}", {"categorical": {self.name: level}})
                    for level in self.levels[:4]
                ],
            )
        return self._with_levels(np.r_[first, np.delete(np.arange(len(self.levels)), first)])

    def text_of(self, value: float) -> str:
        return self.levels[int(value)] if self.levels else number_text(value)

    def confirmation(self, label: str) -> Remedy:
        return Remedy(label, {"confirmed": [self.name]})

    def as_missing(self, texts: Sequence[str], label: str = "") -> Remedy:
        label = label or f"Treat {listed(texts, 3)} as missing"
        return Remedy(label, {"missing": {self.name: list(texts)}})

    def recoding(self, label: str, expression: str) -> Remedy:
        return Remedy(label, {"recode": {self.name: [expression]}})

    def reading(self, label: str, meanings: Mapping[str, str]) -> Remedy:
        """Reads each level as another, and with it the cells that were corrected to it."""
        keys = {label_key(level, self.case_sensitive): meant for level, meant in meanings.items()}
        earlier = {
            found: keys[key]
            for found, level in self.corrections.items()
            if (key := label_key(level, self.case_sensitive)) in keys
        }
        return Remedy(label, {"replace": {self.name: {**meanings, **earlier}}})

    def _with_levels(self, order: np.ndarray) -> "Column":
        recoded = np.full(len(self.levels), np.nan)
        recoded[order] = np.arange(len(order))
        levels = tuple(self.levels[i] for i in order)
        return replace(self, values=self.by_level(recoded), levels=levels)
