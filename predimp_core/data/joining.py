"""One row for each patient, from several. Only the outcome comes from after the prediction."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from predimp_core.arrays import Array
from predimp_core.data.cells import Cells, LazyCells
from predimp_core.data.column import Column
from predimp_core.data.options import ColumnOptions
from predimp_core.data.table import NO_CHOICES, Table
from predimp_core.data.views import View
from predimp_core.data.visit_reading import ALL_IN_TIME, read_visits
from predimp_core.data.visit_times import in_order
from predimp_core.data.visits import Timing, Visits, end_rows, rank_rows
from predimp_core.errors import PredimpError, Remedy
from predimp_core.text.phrases import counted, in_rows, named, quoted


class _Rule(NamedTuple):
    """The `rows` that may supply a column, and whether to `keep` the first or the last value.

    `as_of` says that they are those up to the time of prediction.
    """

    rows: Array
    keep: str | None
    as_of: bool = False


@dataclass(frozen=True, eq=False)
class _Grouping:
    """`patient` numbers each row's patient from 0. `rank` orders the rows, patient by patient.

    Columns are given by position. The `results` may come from any row.
    """

    source: Table
    patient: Array
    rank: Array
    visits: Visits | None
    results: Collection[int]
    keep: Mapping[int, str]
    look_back: Mapping[int, float]

    def rule(self, at: int) -> _Rule:
        keep, visits = self.keep.get(at), self.visits
        if visits is None or at in self.results or keep == "any":
            return _Rule(np.ones(len(self.patient), bool), "first" if keep == "any" else keep)
        rows = visits.known(~self.source.cells[at].blank())
        if visits.landmark is None or keep == "first":
            return _Rule(rows, keep, as_of=True)
        return _Rule(rows & visits.recent(self.look_back.get(at)), "last", as_of=True)

    def ends(self, rows: Array, recorded: Array, keep: str | None) -> Array:
        return end_rows(self.patient[rows], self.rank[rows], recorded, keep == "last")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Joined(View):
    grouping: _Grouping

    def column(
        self, name: str, options: ColumnOptions = NO_CHOICES, positions: Array | None = None
    ) -> Column:
        rule, patient = self.grouping.rule(self.position(name)), self.grouping.patient
        wanted = np.arange(len(self.row_numbers)) if positions is None else positions
        rows = np.flatnonzero(rule.rows & np.isin(patient, wanted))
        spread = self.source.column(name, options, rows)
        chosen = self.grouping.ends(rows, ~spread.missing, rule.keep)
        column = spread.take(chosen)
        if note := self._choice_made(spread, rows, chosen, rule):
            column = replace(column, notes=(*column.notes, note))
        values, row_numbers = np.full(len(wanted), np.nan), self.row_numbers[wanted]
        found = np.searchsorted(wanted, patient[rows[chosen]])
        values[found], row_numbers[found] = column.values, column.row_numbers
        return replace(column, values=values, row_numbers=row_numbers)

    def _choice_made(self, spread: Column, rows: Array, chosen: Array, rule: _Rule) -> str:
        """A note, if a patient's rows differ. Where only the user can choose, they are asked."""
        name, patient, visits = spread.name, self.grouping.patient[rows], self.visits
        own = np.searchsorted(patient[chosen], patient)
        differing = ~spread.missing & (spread.values != spread.values[chosen][own])
        if visits and rule.as_of and rule.keep == "last":
            if visits.landmark is not None:
                when = visits.time[rows]
                tied = (differing & (when == when[chosen][own])).any()
                note = f"In {quoted(name)}, where rows of one visit differ, the last was used."
                return note if tied else ""
            self._refuse_the_future(name, visits, rule)
        if not differing.any():
            return ""
        if rule.keep is None:
            count = counted(len(np.unique(own[differing])), "patient")
            is_result = self.position(name) in self.grouping.results
            raise _disagreement(spread.take(own == own[differing][0]), count, is_result)
        return f"In {quoted(name)}, the {rule.keep} value was used where a patient's rows differ."

    def _refuse_the_future(self, name: str, visits: Visits, rule: _Rule) -> None:
        cells = self.source.cells[self.position(name)]
        rows, codes = np.flatnonzero(~cells.blank()), cells.codes()
        last = rows[self.grouping.ends(rows, np.ones(len(rows), bool), "last")]
        in_time = np.full(len(self.row_numbers), -1)
        in_time[visits.patient[rows[rule.rows[rows]]]] = codes[rows[rule.rows[rows]]]
        if later := int((~rule.rows[last] & (codes[last] != in_time[visits.patient[last]])).sum()):
            raise PredimpError(
                f"The last value of {quoted(name)} was recorded after the first visit for "
                f"{counted(later, 'patient')}, and the prediction is made at that visit. A value "
                'from the future makes any marker look good. To predict later, set a "landmark".',
                [
                    Remedy("Use the value at the first visit", {"join_keep": {name: "first"}}),
                    replace(ALL_IN_TIME, changes={"join_all": True, "join_order": visits.name}),
                ],
            )


class _JoinedCells(LazyCells):
    def __init__(self, grouping: _Grouping) -> None:
        super().__init__(len(grouping.source.cells))
        self._grouping = grouping

    def make(self, position: int) -> Cells:
        grouping = self._grouping
        cells, rule = grouping.source.cells[position], grouping.rule(position)
        usable = rule.rows & ~cells.blank()
        chosen = grouping.ends(np.arange(len(cells)), usable, rule.keep)
        return cells.gather(chosen).only(usable[chosen])


def join_rows(table: Table, options: ColumnOptions, timing: Timing) -> Table:
    identifier = options.join_rows
    if identifier is None:
        return table
    patient = _patients(table, identifier)
    first_rows = table.row_numbers[np.unique(patient, return_index=True)[1]]
    visits = None if options.join_all else read_visits(table, patient, first_rows, options, timing)
    rank = visits.rank() if visits else rank_rows(patient, _moments(table, options))
    ordered_by = visits.name if visits else options.join_order
    order = f", in the order of {quoted(ordered_by)}" if ordered_by else ""
    note = (
        f"{counted(len(patient), 'row')} were joined into {counted(len(first_rows), 'patient')} by "
        f"{quoted(identifier)}{order}."
    )
    if visits:
        when = "first visit" if visits.landmark is None else "landmark"
        note += f" Only the outcome was taken from rows after the {when}."
    grouping = _Grouping(
        table,
        patient,
        rank,
        visits,
        {at for name in (identifier, *timing.results) for at in table.matches(name)},
        {at: end for name, end in options.join_keep.items() for at in table.matches(name)},
        {at: age for name, age in options.look_back.items() for at in table.matches(name)},
    )
    return _Joined.on(
        table,
        cells=_JoinedCells(grouping),
        row_numbers=first_rows,
        notes=(*table.notes, note),
        joined_by=identifier,
        visits=visits,
        grouping=grouping,
    )


def _patients(table: Table, identifier: str) -> Array:
    """Numbered in the order of the file."""
    patient, nobody = table.cells[table.position(identifier)].identities()
    if nobody.any():
        rows = table.row_numbers[nobody]
        raise PredimpError(
            f"The rows cannot be joined by {quoted(identifier)}, which is missing in "
            f"{in_rows(rows)}. Give every row its patient's identifier."
        )
    return pd.factorize(patient)[0]


def _moments(table: Table, options: ColumnOptions) -> Array:
    """A row without one comes first, as a form that is filled in once does."""
    if options.join_order is None:
        return np.zeros(len(table.row_numbers))
    return np.nan_to_num(in_order(table.column(options.join_order, options)), nan=-np.inf)


def _disagreement(one_patient: Column, count: str, is_result: bool) -> PredimpError:
    name, example = one_patient.name, one_patient.take(~one_patient.missing).as_categories()
    return PredimpError(
        f"In {quoted(name)}, the rows of {count} differ, such as {named(example.levels, 3)} in "
        f"{in_rows(example.row_numbers)}. Say which value to use: a covariate must be known when "
        "the prediction is made, and an outcome is that at the end.",
        [
            Remedy(f"Use each patient's {keep} value", {"join_keep": {name: keep}})
            for keep in (("last", "first") if is_result else ("first", "last"))
        ],
    )
