"""Work a formula out on columns.

A condition is 1, 0 or, where missing values leave it open, NaN.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise

import numpy as np
import pyarrow as pa

from predimp_core.data.cells import Cells
from predimp_core.data.column import Column, Kind
from predimp_core.data.dates import DAYS_IN, as_dates, day_numbers, elapsed, read_dates
from predimp_core.data.formulas import OVER_VISITS, Formula, Named, Step
from predimp_core.data.labels import YES_NO, label_key
from predimp_core.data.numerals import parse_numeral
from predimp_core.data.placeholders import placeholder_cautions
from predimp_core.errors import Caution, PredimpError
from predimp_core.text.phrases import named, number_text, quoted

_ARITHMETIC: dict[str, Callable[..., np.ndarray]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "**": np.power,
    "negative": np.negative, "log": np.log, "log2": np.log2, "log10": np.log10, "exp": np.exp,
    "sqrt": np.sqrt, "abs": np.abs, "floor": np.floor,
}  # fmt: skip
_COMPARISONS: dict[str, Callable[..., np.ndarray]] = {
    "==": np.equal, "!=": np.not_equal, "<": np.less, "<=": np.less_equal,
    ">": np.greater, ">=": np.greater_equal,
}  # fmt: skip
_TRUTH = {key: float(at == 0) for pair in YES_NO for at, key in enumerate(pair)}
# 1.2 - 0.9 must count as 0.3, but two long identifiers must not count as one.
_ROUNDING, _LARGEST_ROUNDING = 1e-12, 1e-6


class Computation:
    """`column` gives a column at the rows concerned. `unknown` is told of a text that a column
    lacks there. `undefined` marks the rows in which a step, such as 1/0, had no value.
    `over_visits` works out a step such as a slope, if the rows were joined from visits."""

    def __init__(
        self,
        column: Callable[[str], Column],
        row_numbers: np.ndarray,
        unknown: Callable[[Column, str], None],
        over_visits: Callable[[str, Formula], Column] | None = None,
    ) -> None:
        self._over_visits = over_visits
        self._column, self._row_numbers, self._unknown = column, row_numbers, unknown
        self.undefined = np.zeros(len(row_numbers), bool)
        self.cautions: list[Caution] = []

    def value(self, formula: Formula) -> Column:
        if isinstance(formula, Named):
            return self._column(formula.column)
        size = len(self._row_numbers)
        if formula == "":
            return self._made("", np.full(size, np.nan))
        if isinstance(formula, str):
            return self._made(formula, np.zeros(size), [formula])
        if not isinstance(formula, Step):
            return self._made(number_text(formula), np.broadcast_to(formula, size))
        with np.errstate(all="ignore"):
            found = self._step(formula.operation, formula.parts, formula.text)
        return found if isinstance(found, Column) else self._made(formula.text, found)

    def truth(self, formula: Formula) -> np.ndarray:
        column = self.value(formula)
        if column.levels:
            meanings = np.array([_TRUTH.get(label_key(level), np.nan) for level in column.levels])
            if not np.isnan(meanings).any():
                return column.by_level(meanings)
        elif not ((column.values != 0) & (column.values != 1) & ~column.missing).any():
            return column.values
        raise PredimpError(
            f"{quoted(column.name)} holds {named(column.as_categories().levels, 3)}, not yes or "
            "no. Compare it with the value that you mean."
        )

    def _made(self, name: str, values: np.ndarray, levels: Sequence[str] = ()) -> Column:
        kind: Kind = "category" if levels else "number"
        return Column(name, kind, values, tuple(levels), row_numbers=self._row_numbers)

    def _step(self, operation: str, parts: tuple[Formula, ...], text: str) -> Column | np.ndarray:
        if operation in _ARITHMETIC:
            return self._arithmetic(operation, [numbers_of(self.value(part)) for part in parts])
        if operation in _COMPARISONS:
            return self._compare(operation, *parts)
        if operation in OVER_VISITS:
            if self._over_visits is None:
                raise PredimpError(
                    f"{quoted(text)} needs a row for each visit, with its time or date. Join the "
                    "rows by the patients' identifier."
                )
            return self._over_visits(operation, parts[0])
        if operation in DAYS_IN:
            ends = [self.value(part) for part in parts]
            dates = read_dates(ends)
            self.cautions += placeholder_cautions(ends, dates)
            return elapsed(*dates) / DAYS_IN[operation]
        match operation:
            case "all":
                return _all(map(self.truth, parts))
            case "any":
                return 1 - _all(1 - self.truth(part) for part in parts)
            case "not":
                return 1 - self.truth(parts[0])
            case "missing":
                return self.value(parts[0]).missing.astype(float)
            case "in":
                return self._among(self.value(parts[0]), parts[1:])
            case "min" | "max":
                pick = np.minimum if operation == "min" else np.maximum
                return reduce(lambda a, b: _extreme(pick, a, b), map(self.value, parts))
            case "first":
                columns = map(self.value, parts)
                return reduce(lambda a, b: self._either(text, ~a.missing, a, b), columns)
            case "if":
                test = self.truth(parts[0])
                chosen = self._either(text, test == 1, *map(self.value, parts[1:]))
                chosen.values[np.isnan(test)] = np.nan
                return chosen
            case "cut":
                return self._cut(text, parts[0], parts[1:])
        return self._group(text, self.value(parts[0]), parts[1:])

    def _arithmetic(self, operation: str, inputs: list[np.ndarray]) -> np.ndarray:
        values = _ARITHMETIC[operation](*inputs)
        # To the power 0, even a missing value would give 1.
        lacking = reduce(np.logical_or, map(np.isnan, inputs))
        failed = ~np.isfinite(values)
        self.undefined |= failed & ~lacking
        values[failed | lacking] = np.nan
        return values

    def _compare(self, sign: str, left: Formula, right: Formula) -> np.ndarray:
        if sign in ("==", "!="):
            for one, other in ((left, right), (right, left)):
                if isinstance(other, str | float):
                    same = self._among(self.value(one), [other])
                    return same if sign == "==" else 1 - same
        first, second = self.value(left), self.value(right)
        if "date" in (first.kind, second.kind):
            a, b = map(np.floor, day_numbers([first, second]))
        elif first.levels and second.levels and sign in ("==", "!="):
            keys: dict[str, int] = {}
            a, b = (
                each.by_level([keys.setdefault(label_key(x), len(keys)) for x in each.levels])
                for each in (first, second)
            )
        else:
            a, b = numbers_of(first), numbers_of(second)
        return _compared(sign, a, b)

    def _among(self, column: Column, values: Iterable[Formula]) -> np.ndarray:
        found = np.where(column.missing, np.nan, 0.0)
        for value in values:
            text = number_text(value) if isinstance(value, float) else str(value)
            if column.kind == "number" and (numeral := parse_numeral(text)):
                found[_compared("==", column.values, numeral.value) == 1] = 1
            elif column.kind == "date":
                days, wanted = map(np.floor, day_numbers([column, self.value(text)]))
                found[days == wanted] = 1
            elif (level := column.find_level(text)) is not None:
                found[column.as_categories().values == level] = 1
            else:
                self._unknown(column, text)
        return found

    def _either(self, text: str, take_first: np.ndarray, first: Column, second: Column) -> Column:
        if not (first.levels or second.levels):
            chosen = self._made(text, np.where(take_first, first.values, second.values))
            return replace(chosen, date_numbers=first.date_numbers or second.date_numbers)
        both = first.as_categories(), second.as_categories()
        levels = {x: at for at, x in enumerate(dict.fromkeys(both[0].levels + both[1].levels))}
        a, b = (each.by_level([levels[level] for level in each.levels]) for each in both)
        chosen = self._made(text, np.where(take_first, a, b), list(levels))
        if dated := [each for each in both if each.kind == "date"]:
            partial = any(each.partial_dates for each in dated)
            order = dated[0].date_order
            return replace(chosen, kind="date", date_order=order, partial_dates=partial)
        return chosen

    def _cut(self, text: str, source: Formula, limits: Sequence[Formula]) -> Column:
        edges = sorted({each for each in limits if isinstance(each, float)})
        if len(edges) < len(limits):
            raise PredimpError(f"In {quoted(text)}, the cuts must be different numbers.")
        numbers = numbers_of(self.value(source))
        bounds = [number_text(edge) for edge in edges]
        between = [f"{low} to under {high}" for low, high in pairwise(bounds)]
        groups = reduce(np.add, (_compared(">=", numbers, edge) for edge in edges))
        return self._made(text, groups, [f"under {bounds[0]}", *between, f"{bounds[-1]} or more"])

    def _group(self, text: str, column: Column, groups: Sequence[Formula]) -> Column:
        """A value that is in no group stays as it is."""
        own = column.as_categories()
        values, labels = own.values + len(groups), []
        for at, group in enumerate(groups):
            assert isinstance(group, Step)
            label, *members = group.parts
            labels.append(number_text(label) if isinstance(label, float) else str(label))
            rows = self._among(column, members) == 1
            if (values[rows] < at).any():
                raise PredimpError(f"In {quoted(text)}, a value belongs to two groups.")
            values[rows] = at
        return self._made(text, values, [*labels, *own.levels])


def cells_of(column: Column) -> Cells:
    """As a file would hold it."""
    if not column.levels:
        return Cells(column.values)
    codes = pa.array(np.nan_to_num(column.values).astype(np.int32), mask=column.missing)
    text = pa.array(column.levels, pa.string()).take(codes)
    if column.kind == "date":
        return Cells(text=text, declared_dates=True)
    return Cells(text=text, declared_levels=tuple(dict.fromkeys(column.levels)))


def numbers_of(column: Column) -> np.ndarray:
    if (values := column.as_numbers()) is not None:
        return values
    advice = (
        "Take the time between two dates with days(start, end)."
        if column.kind == "date"
        else "Say which of its values you mean."
    )
    raise PredimpError(
        f"{quoted(column.name)} holds {named(column.levels, 3)}, not numbers to compute with. "
        + advice
    )


def _compared(sign: str, left: np.ndarray, right: np.ndarray | float) -> np.ndarray:
    gap = left - right
    gap[np.abs(gap) <= np.minimum(_ROUNDING * np.abs(right), _LARGEST_ROUNDING)] = 0
    return np.where(np.isnan(gap), np.nan, _COMPARISONS[sign](gap, 0))


def _all(conditions: Iterable[np.ndarray]) -> np.ndarray:
    """One that fails settles it, whatever is missing."""
    return reduce(lambda a, b: np.where((a == 0) | (b == 0), 0.0, a * b), conditions)


def _extreme(pick: np.ufunc, first: Column, second: Column) -> Column:
    if "date" in (first.kind, second.kind):
        return as_dates(first.name, pick(*day_numbers([first, second])))
    values = pick(numbers_of(first), numbers_of(second))
    return Column(first.name, "number", values, row_numbers=first.row_numbers)
