"""How one covariate becomes model terms, for the patients at hand and for any others."""

from dataclasses import dataclass, field, replace
from math import floor, inf, isfinite, log, log10
from typing import Literal, Self

import numpy as np

from predimp_core.data.column import Column
from predimp_core.design.options import TermOptions
from predimp_core.design.splines import (
    KNOT_COUNTS,
    default_knots,
    nonlinear_formulas,
    nonlinear_terms,
)
from predimp_core.design.supplied import SuppliedRisk
from predimp_core.errors import PredimpError, Remedy
from predimp_core.text.phrases import in_rows, named, number_text, quoted


@dataclass(frozen=True)
class Term:
    """One column of a design. The ratio shown for it is exp(step x coefficient).

    All the terms of a spline, the straight one included, are of kind "spline": none has a ratio
    of its own, so a term of kind "quartiles", which is in no design, reports one. `formula`
    is for printing and is never evaluated.
    """

    name: str
    columns: tuple[str, ...]
    kind: Literal[
        "intercept", "number", "log", "level", "spline", "quartiles", "interaction", "centre"
    ]
    label: str
    formula: str
    step: float = 1.0


INTERCEPT = Term("(Intercept)", (), "intercept", "Intercept", "1")


@dataclass(frozen=True)
class Form:
    """How a number enters: held within `bounds`, then its logarithm, then a spline of that.

    A `supplied` risk has a scale of its own in place of all those.
    """

    log: bool = False
    knots: int | None = None
    bounds: tuple[float, float] = (-inf, inf)
    automatic: bool = False
    supplied: SuppliedRisk | None = None

    @classmethod
    def pinned(cls, name: str, options: TermOptions) -> Self:
        return cls(name in options.log, options.splines.get(name))

    def bounded(self, values: np.ndarray) -> np.ndarray:
        return values if self.bounds == Form.bounds else values.clip(*self.bounds)

    def bounded_formula(self, name: str) -> str:
        low, high = self.bounds
        capped = f"min({name}, {high:.12g})" if high < inf else name
        return f"max({capped}, {low:.12g})" if low > -inf else capped


@dataclass(frozen=True)
class Coding:
    """A category's `levels`; or a number's `form`, with `shift` in log(x + shift) and `knots`.

    A number with a `cut` is a category of two levels: below that value, and at or above it.
    """

    name: str
    terms: tuple[Term, ...] = ()
    levels: tuple[str, ...] = ()
    shift: float | None = None
    knots: tuple[float, ...] = ()
    form: Form = field(default_factory=Form)
    notes: tuple[str, ...] = ()
    cut: float | None = None

    def encode(self, column: Column) -> list[np.ndarray]:
        """One array for each term."""
        if self.levels and self.cut is None:
            codes = self._level_codes(column)
            return [codes == level for level in range(1, len(self.levels))]
        if column.kind != "number":
            raise PredimpError(
                f"The model takes {quoted(self.name)} as a number, but here it holds "
                f"{named(column.levels, 3)}."
            )
        if self.cut is not None:
            return [column.values >= self.cut]
        values = self.scaled(column)
        return [values, *nonlinear_terms(values, self.knots)] if self.knots else [values]

    def scaled(self, column: Column) -> np.ndarray:
        """A number as it enters the model, before any spline."""
        if self.form.supplied is not None:
            return self.form.supplied.linear(column)
        bounded = replace(column, values=self.form.bounded(column.values))
        return bounded.values if self.shift is None else _logarithm(bounded, self.shift)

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


def code_covariate(column: Column, options: TermOptions, form: Form | None = None) -> Coding:
    """Without a `form`, a number takes the one that the options spell out."""
    if column.kind == "number":
        form = form or Form.pinned(column.name, options)
        return _code_number(column, form, options.units.get(column.name))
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


def code_cut(column: Column, cut: float) -> Coding:
    require_numbers_to_cut(column)
    name, shown = column.name, cut_text(cut)
    low, high = np.nanmin(column.values), np.nanmax(column.values)
    if not low < cut <= high:
        raise PredimpError(
            f"{quoted(name)} runs from {low:g} to {high:g}, so a split at {shown} leaves every "
            "patient on one side. Check its unit, or choose another value."
        )
    levels = f"below {shown}", f"{shown} or above"
    label, formula = f"{name}: {levels[1]} vs below", f"[{name} >= {cut:.12g}]"
    return Coding(
        name, (Term(f"{name}>={shown}", (name,), "level", label, formula),), levels, cut=cut
    )


def require_numbers_to_cut(column: Column) -> None:
    if column.kind != "number":
        raise PredimpError(
            f"Column {quoted(column.name)} holds categories ({named(column.levels, 3)}), so it "
            "cannot be split at a value. Remove that setting."
        )


def cut_text(cut: float) -> str:
    return number_text(float(f"{cut:.6g}"))


def _code_number(column: Column, form: Form, unit: float | str | None) -> Coding:
    name, notes = column.name, []
    if supplied := form.supplied:
        label = f"{name}, per unit of its {supplied.words}"
        return Coding(
            name, (Term(name, (name,), "number", label, supplied.formula(name)),), form=form
        )
    formula = form.bounded_formula(name)
    term, shift = Term(name, (name,), "number", name, formula), None
    if form.log:
        shift = log_shift(form.bounded(column.values))
        added = f" + {number_text(shift)}" if shift else ""
        term = Term(f"log({name})", (name,), "log", name + added, f"log({formula}{added})")
    if shift:
        notes.append(
            f"{quoted(name)} has zeros, so its smallest positive value, {number_text(shift)}, "
            "was added before taking the logarithm."
        )
    if form.automatic and unit is not None and (form.knots or not _suits(unit, form)):
        unit = None
        notes.append(
            f"The unit set for {quoted(name)} does not suit the form that was chosen for it. "
            "For a ratio in that unit, make it a straight line."
        )
    coding = Coding(name, shift=shift, form=form, notes=tuple(notes))
    values = coding.scaled(column)
    step, per = _step(name, values, form.log, unit)
    if form.knots is not None:
        return _with_spline(coding, term, values, form.knots)
    return replace(coding, terms=(replace(term, label=term.label + per, step=step),))


def _suits(unit: float | str, form: Form) -> bool:
    """A step of 10 was meant as ten units, and must not turn into a tenfold rise."""
    return unit == "sd" or (unit == "doubling") == form.log


def log_shift(values: np.ndarray) -> float:
    """What is added before taking logarithms: with zeros, the smallest positive value."""
    positive = values[values > 0]
    return float(positive.min()) if len(positive) and (values == 0).any() else 0.0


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
            return _readable_step(values)
        raise PredimpError(
            f"A ratio per doubling of {quoted(name)} needs its logarithm in the model. "
            "Use the logarithm, or choose another unit.",
            [Remedy(f"Use the logarithm of {name}", {"log": [name]})],
        )
    if not isfinite(unit) or unit <= (1 if logged else 0):
        needed = "a multiple above 1, as it enters as a logarithm" if logged else "above zero"
        raise PredimpError(f"The unit for {quoted(name)} must be {needed}, not {unit:g}.")
    return (log(unit), f", per {unit:g}-fold rise") if logged else (unit, f", per {unit:g}")


def _readable_step(values: np.ndarray) -> tuple[float, str]:
    """One unit, unless it is so far from the spread that its ratio would be 1.000 or enormous."""
    deviation = float(values.std())
    if 0.03 <= deviation <= 100:
        return 1.0, ""
    step = 10.0 ** floor(log10(deviation))
    return step, f", per {step:,.12g}"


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
