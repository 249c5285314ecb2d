"""Columns that are computed from others."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from graphlib import CycleError, TopologicalSorter

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.cells import Cells, LazyCells
from predimp_core.data.codes import code_caution, missing_codes
from predimp_core.data.column import Column
from predimp_core.data.computing import Computation, cells_of
from predimp_core.data.formulas import Formula, columns_of, parse
from predimp_core.data.history import summarised
from predimp_core.data.interpretation import interpret
from predimp_core.data.numerals import Notation
from predimp_core.data.options import ColumnOptions
from predimp_core.data.recoding import recode_columns, recoded
from predimp_core.data.table import NO_CHOICES, Table
from predimp_core.data.views import View
from predimp_core.data.visits import Visits
from predimp_core.errors import Caution, PredimpError
from predimp_core.text.phrases import in_rows, named, quoted


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Derived(View):
    """`formulas` are by position, each after those that it uses."""

    formulas: Mapping[int, Formula]
    lenient: bool

    def column(
        self, name: str, options: ColumnOptions = NO_CHOICES, positions: np.ndarray | None = None
    ) -> Column:
        target = self.position(name)
        if target not in self.formulas:
            return self.source.column(name, options, positions)
        made: dict[int, Column] = {}

        @cache
        def used(each: str) -> Column:
            return made.get(self.position(each)) or self.source.column(each, options, positions)

        # In turn and once each, so that a chain of formulas costs no more than its length.
        needed = {self.position(each) for each in self.sources(name)}
        for at in self.formulas:
            if at in needed:
                made[at] = self._made(self.names[at], used, options, positions)
        return self._made(name, used, options, positions)

    def _made(
        self,
        name: str,
        used: Callable[[str], Column],
        options: ColumnOptions,
        positions: np.ndarray | None,
    ) -> Column:
        at = self.position(name)
        described = f"{quoted(name)} was derived as {self.derived[self.names[at]]}."
        try:
            found = compute(self, self.formulas[at], options, positions, self.lenient, used)
        except PredimpError as error:
            raise PredimpError(
                f"{quoted(name)} cannot be derived. {error}", error.remedies
            ) from None
        column = interpret(name, cells_of(found), found.row_numbers, Notation(), options)
        notes = (*found.notes, described, *column.notes)
        column = replace(column, notes=tuple(dict.fromkeys(notes)), cautions=found.cautions)
        return recoded(column, lambda x: self.source.column(x, options, positions), options)


class _DerivedCells(LazyCells):
    def __init__(self, table: Table, options: ColumnOptions) -> None:
        super().__init__(len(table.headings))
        self._table, self._options = table, options

    def make(self, position: int) -> Cells:
        table = self._table
        if position < len(table.cells):
            return table.cells[position]
        try:
            return cells_of(table.column(table.names[position], self._options))
        except PredimpError:
            # The fault is named when the column is used.
            return Cells(np.full(len(table.row_numbers), np.nan))


def derive_columns(table: Table, options: ColumnOptions, lenient: bool) -> Table:
    if not options.derive:
        return table
    widened = table.with_derived(options.derive)
    for name in options.derive:
        if table.matches(name):
            raise PredimpError(
                f"There is a column {quoted(name)} already. Give the derived one another name."
            )
    formulas = {widened.position(name): parse(text) for name, text in options.derive.items()}
    uses = {at: _positions(widened, formula) for at, formula in formulas.items()}
    try:
        order = [at for at in TopologicalSorter(uses).static_order() if at in formulas]
    except CycleError as error:
        circle = [widened.names[at] for at in dict.fromkeys(error.args[1])]
        raise PredimpError(f"{named(circle)} cannot be derived from itself.") from None
    derived = _Derived.on(
        table,
        headings=widened.headings,
        derived=widened.derived,
        formulas={at: formulas[at] for at in order},
        lenient=lenient,
    )
    return replace(derived, cells=_DerivedCells(derived, options))


def _positions(table: Table, formula: Formula) -> list[int]:
    """A column that the table lacks matters only when the derived one is used."""
    return [each for name in columns_of(formula) for each in table.matches(name)[:1]]


def compute(
    table: Table,
    formula: Formula,
    options: ColumnOptions,
    positions: np.ndarray | None,
    lenient: bool,
    used: Callable[[str], Column] | None = None,
    *,
    as_condition: bool = False,
) -> Column:
    """The formula's values, with the notes and cautions of the columns that it uses.

    A text that its column nowhere holds is taken for a typing error, unless `lenient`.
    """
    read = used or (lambda name: table.column(name, options, positions))
    inputs = {name: read(name) for name in columns_of(formula)}

    @cache
    def whole(name: str) -> Column:
        origin = table if table.names[table.position(name)] in table.derived else table.as_read
        try:
            return inputs[name] if positions is None else origin.column(name, options)
        except PredimpError:
            return inputs[name]

    def unknown(column: Column, text: str) -> None:
        if lenient or column.name not in inputs:
            return
        if (everywhere := whole(column.name)).find_level(text) is None:
            raise PredimpError(
                f"Column {quoted(column.name)} has no value {quoted(text)}. Its values are "
                f"{named(everywhere.as_categories().levels, 12)}."
            )

    row_numbers = table.row_numbers if positions is None else table.row_numbers[positions]

    def over_visits(how: str, part: Formula) -> Column:
        assert table.visits is not None
        patients = table.visits.patients_in(row_numbers)
        found = _over_visits(table, table.visits, how, part, options, patients)
        computation.cautions += found.cautions
        return found

    history = over_visits if table.visits else None
    computation = Computation(inputs.__getitem__, row_numbers, unknown, history)
    if as_condition:
        found = Column("", "number", computation.truth(formula), row_numbers=row_numbers)
    else:
        found = computation.value(formula)
    cautions = [caution for column in inputs.values() for caution in column.cautions]
    cautions += computation.cautions
    if (undefined := computation.undefined & found.missing).any():
        cautions.append(_undefined(formula, row_numbers[undefined]))
    notes = _distinct(note for column in inputs.values() for note in column.notes)
    return replace(found, row_numbers=row_numbers, notes=notes, cautions=_distinct(cautions))


def at_each_visit(table: Table, options: ColumnOptions) -> Table:
    """The rows as they were before they were joined, each with its recoded and derived columns."""
    return derive_columns(recode_columns(table.as_read, options), options, lenient=True)


def _over_visits(
    table: Table, visits: Visits, how: str, part: Formula, options: ColumnOptions, patients: Array
) -> Column:
    """`part` is worked out at each visit of these patients, up to the time of prediction."""
    if how in ("change", "slope") and not visits.landmark:
        raise PredimpError(
            f"A {how} needs more than the first visit. Set a later time of prediction, the "
            '"landmark".'
        )
    each, names = at_each_visit(table, options), columns_of(part)
    names = list(dict.fromkeys(x for name in names for x in (name, *each.sources(name))))
    recorded = [name for name in names if name not in each.derived]
    known = [visits.known(~each.cells[each.position(name)].blank()) for name in recorded]
    rows = np.flatnonzero(np.logical_and.reduce([np.isin(visits.patient, patients), *known]))
    found = compute(each, part, options, rows, lenient=True)
    # A code such as 999 at an earlier visit would hide in a slope.
    inputs = (each.column(name, options, rows) for name in recorded)
    codes = [code_caution(x, odd) for x in inputs if (odd := missing_codes(x))]
    limits = [options.look_back[name] for name in names if name in options.look_back]
    found = replace(found, cautions=(*found.cautions, *codes))
    return summarised(how, found, visits, rows, min(limits, default=None)).take(patients)


def _distinct(findings: Iterable) -> tuple:
    return tuple({getattr(each, "text", each): each for each in findings}.values())


def _undefined(formula: Formula, rows: np.ndarray) -> Caution:
    return Caution(
        f"{quoted(getattr(formula, 'text', ''))} has no value in {in_rows(rows)}, as after a "
        "division by zero or the logarithm of zero, and counts as missing there. Those patients "
        "may be the most extreme, so check them."
    )
