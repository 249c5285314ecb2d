"""How one covariate becomes model terms, for the patients at hand and for any others."""

from dataclasses import dataclass, replace
from math import isfinite, log
from typing import Literal

import numpy as np

from predimp_core.data.column import Column
from predimp_core.design.options import TermOptions
from predimp_core.design.splines import (
    KNOT_COUNTS,
    default_knots,
    nonlinear_formulas,
    nonlinear_terms,
)
from predimp_core.errors import PredimpError, Remedy
from predimp_core.text.phrases import in_rows, named, number_text, quoted


@dataclass(frozen=True)
class Term:
    """One column of a design. The ratio shown for it is exp(step x coefficient).

    All the terms of a spline, the straight one included, are of kind "spline": none has a ratio
    of its own. `formula` is for printing and is never evaluated.
    """

    name: str
    columns: tuple[str, ...]
    kind: Literal["intercept", "number", "log", "level", "spline", "interaction"]
    label: str
    formula: str
    step: float = 1.0


INTERCEPT = Term("(Intercept)", (), "intercept", "Intercept", "1")


@dataclass(frozen=True)
class Coding:
    """A category's `levels`; or, for a number, `shift` in log(x + shift) and a spline's `knots`."""

    name: str
    terms: tuple[Term, ...] = ()
    levels: tuple[str, ...] = ()
    shift: float | None = None
    knots: tuple[float, ...] = ()
    notes: tuple[str, ...] = ()

    def encode(self, column: Column) -> list[np.ndarray]:
        """One array for each term."""
        if self.levels:
            codes = self._level_codes(column)
            return [codes == level for level in range(1, len(self.levels))]
        if column.kind != "number":
            raise PredimpError(
                f"The model takes {quoted(self.name)} as a number, but here it holds "
                f"{named(column.levels, 3)}."
            )
        values = column.values if self.shift is None else _logarithm(column, self.shift)
        return [values, *nonlinear_terms(values, self.knots)] if self.knots else [values]

    def _level_codes(self, column: Column) -> np.ndarray:
        column = column.as_categories()
        if column.levels == self.levels:
            return column.values
        # Levels that differ only in case were kept apart on purpose.
        keep_case = len({level.casefold() for level in self.levels}) < len(self.levels)
        known = Column(self.name, "category", np.empty(0), self.levels, case_sensitive=keep_case)
        found = [known.find_level(level) for level in column.levels]
        for level, count in enumerate(column.counts()):
            if count and found[level] is None:
                label = column.levels[level]
                raise PredimpError(
                    f"Column {quoted(self.name)} has the category {quoted(label)} "
                    f"({in_rows(column.row_numbers[column.values == level])}), which the model "
                    f"was not fitted on; it knows {named(self.levels)}. Recode it or leave it out.",
                    [Remedy(f"Leave out rows with {label}", {"missing": {self.name: [label]}})],
                )
        return np.array(found, float)[column.values.astype(np.intp)]


def code_covariate(column: Column, options: TermOptions) -> Coding:
    if column.kind == "number":
        return _code_number(column, options)
    name, (reference, *others) = column.name, column.levels
    for setting, what in (("log", "a logarithm"), ("splines", "a spline"), ("units", "a unit")):
        if name in getattr(options, setting):
            raise PredimpError(
                f"Column {quoted(name)} holds categories ({named(column.levels, 3)}), so it "
                f"cannot have {what}. Remove that setting."
            )
    terms = tuple(
        Term(
            f"{name}={each}",
            (name,),
            "level",
            f"{name}: {each} vs {reference}",
            f"[{name} = {each}]",
        )
        for each in others
    )
    return Coding(name, terms, column.levels)


def _code_number(column: Column, options: TermOptions) -> Coding:
    name, values = column.name, column.values
    coding = Coding(name)
    term = Term(name, (name,), "number", name, name)
    if name in options.log:
        positive = values[values > 0]
        shift = float(positive.min()) if len(positive) and (values == 0).any() else 0.0
        values = _logarithm(column, shift)
        inside = f"{name} + {number_text(shift)}" if shift else name
        term = Term(f"log({name})", (name,), "log", inside, f"log({inside})")
        note = (
            f"{quoted(name)} has zeros, so its smallest positive value, {number_text(shift)}, "
            "was added before taking the logarithm."
        )
        coding = replace(coding, shift=shift, notes=(note,) if shift else ())
    step, per = _step(name, values, term.kind == "log", options.units.get(name))
    if name in options.splines:
        return _with_spline(coding, term, values, options.splines[name])
    return replace(coding, terms=(replace(term, label=term.label + per, step=step),))


def _logarithm(column: Column, shift: float) -> np.ndarray:
    impossible = (column.values < 0) | (column.values + shift == 0)
    if impossible.any():
        first = column.values[impossible][0]
        raise PredimpError(
            f"Column {quoted(column.name)} has values with no logarithm, such as "
            f"{number_text(first)} ({in_rows(column.row_numbers[impossible])}). Correct them, or "
            "use the column without the logarithm."
        )
    return np.log(column.values + shift)


def _step(
    name: str, values: np.ndarray, logged: bool, unit: float | str | None
) -> tuple[float, str]:
    if unit == "sd":
        deviation = float(values.std(ddof=1))
        return deviation, f", per SD {'of its logarithm' if logged else f'({deviation:.3g})'}"
    if unit is None or isinstance(unit, str):
        if logged:
            return log(2), ", per doubling"
        if unit is None:
            return 1.0, ""
        raise PredimpError(
            f"A ratio per doubling of {quoted(name)} needs its logarithm in the model. "
            "Use the logarithm, or choose another unit.",
            [Remedy(f"Use the logarithm of {name}", {"log": [name]})],
        )
    if not isfinite(unit) or unit <= (1 if logged else 0):
        needed = "a multiple above 1, as it enters as a logarithm" if logged else "above zero"
        raise PredimpError(f"The unit for {quoted(name)} must be {needed}, not {unit:g}.")
    return (log(unit), f", per {unit:g}-fold rise") if logged else (unit, f", per {unit:g}")


def _with_spline(coding: Coding, straight: Term, values: np.ndarray, count: int) -> Coding:
    name = coding.name
    if count not in KNOT_COUNTS:
        raise PredimpError(f"The spline of {quoted(name)} can have 3 to 7 knots, not {count}.")
    knots = tuple(default_knots(values, count).tolist())
    if len(knots) < 3:
        raise PredimpError(
            f"Column {quoted(name)} has too few different values, or too many patients at one "
            "value, for a spline. Enter it as a straight line or as categories."
        )
    formulas = [straight.formula, *nonlinear_formulas(straight.formula, knots)]
    terms = tuple(
        Term(
            straight.name + "'" * i,
            (name,),
            "spline",
            f"{name}, spline term {i + 1}",
            formula,
        )
        for i, formula in enumerate(formulas)
    )
    notes = coding.notes
    if len(knots) != count:
        notes += (
            f"Tied values gave the spline of {quoted(name)} {len(knots)} knots, not {count}.",
        )
    return replace(coding, terms=terms, knots=knots, notes=notes)


def product(first: Term, second: Term) -> Term:
    return Term(
        f"{first.name}:{second.name}",
        first.columns + second.columns,
        "interaction",
        f"({first.label}) × ({second.label})",
        f"{first.formula} * {second.formula}",
        first.step * second.step,
    )
