"""The rows that an analysis uses, and an account of those that it leaves out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from predimp_core.data.column import Column
from predimp_core.data.exclusion import Exclusion
from predimp_core.data.formulas import columns_in
from predimp_core.data.options import ColumnOptions, Names
from predimp_core.data.table import Table
from predimp_core.errors import PredimpError
from predimp_core.patients.blank_checks import refuse_lone_tick
from predimp_core.patients.companions import Companions
from predimp_core.patients.losses import losses_named
from predimp_core.patients.spread_rows import check_known_in_time, check_rows_are_whole
from predimp_core.text.phrases import counted, listed, quoted

_MOST_OUTCOME_VALUES = 20


@dataclass(frozen=True, eq=False)
class Patients:
    """`recorded_outcome` covers every row that has an outcome, complete or not.

    Columns whose values are to be imputed hold NaN. The `auxiliary` ones only help with that.
    """

    columns: dict[str, Column]
    positions: np.ndarray
    row_numbers: np.ndarray
    rows_in_file: int
    exclusions: tuple[Exclusion, ...]
    notes: tuple[str, ...]
    recorded_outcome: Column
    auxiliary: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def outcome(self) -> str:
        return self.recorded_outcome.name

    @property
    def gaps(self) -> dict[str, np.ndarray]:
        """Who lacks each covariate that somebody lacks."""
        missing = ((n, c.missing) for n, c in self.columns.items() if n not in self.auxiliary)
        return {name: lacking for name, lacking in missing if lacking.any()}

    @property
    def incomplete(self) -> np.ndarray:
        return reduce(np.logical_or, self.gaps.values(), np.zeros(len(self), bool))

    def filled(self) -> "Patients":
        """With stand-ins that keep each column's distribution, for choosing and checking terms."""
        return replace(self, columns={name: _filled(c) for name, c in self.columns.items()})

    def take(self, mask: np.ndarray) -> "Patients":
        row_numbers = self.row_numbers[mask]
        return replace(
            self,
            columns={name: column.take(mask, row_numbers) for name, column in self.columns.items()},
            positions=self.positions[mask],
            row_numbers=row_numbers,
        )


def select_patients(
    table: Table,
    options: ColumnOptions,
    outcome: str,
    others: Sequence[str],
    imputable: Collection[str] = (),
    auxiliary: Sequence[str] = (),
    *,
    gone: Mapping[str, np.ndarray] | None = None,
) -> Patients:
    """The rows that are complete in the outcome and in `others`, apart from the `imputable`.

    `gone` marks, for each reason, the rows for which no prediction is made at a landmark.
    """
    others = [name for name in dict.fromkeys(others) if name != outcome]
    auxiliary = tuple(name for name in auxiliary if name not in (outcome, *others))
    _check_spellings(table, [outcome, *others, *auxiliary], options)
    whole_outcome = table.column(outcome, options)
    wanted, exclusions = np.ones(len(table.row_numbers), bool), [*table.exclusions]
    for reason, rows in (gone or {}).items():
        if (lost := wanted & rows).any():
            exclusions.append(Exclusion("", table.row_numbers[lost], reason, at_landmark=True))
            wanted &= ~lost
    positions = np.flatnonzero(wanted & ~whole_outcome.missing)
    recorded = whole_outcome.take(positions)
    # A row with no outcome is left out anyway, so its other cells cannot stop the analysis.
    columns = {outcome: recorded}
    _require_values(recorded)
    with losses_named(Companions(table, options, outcome)):
        for name in (*others, *auxiliary):
            columns[name] = table.column(name, options, positions)
    check_rows_are_whole(table, whole_outcome, positions, (columns[name] for name in others))
    for name in (*others, *auxiliary):
        check_known_in_time(table, columns[name])
        _require_values(columns[name])
    modelled = options.columns(Names.COVARIATES)
    for column in (whole_outcome, *(columns[name] for name in modelled if name in others)):
        if column.name not in options.confirmed:
            refuse_lone_tick(column)

    exclusions += _without_outcome(table, outcome, wanted & whole_outcome.missing, others)
    complete = np.ones(len(positions), bool)
    for name in others:
        if name not in imputable and (lost := complete & columns[name].missing).any():
            exclusions.append(Exclusion(name, recorded.row_numbers[lost]))
            complete &= ~lost
    notes = (*table.notes, *(note for column in columns.values() for note in column.notes))
    patients = Patients(
        columns,
        positions,
        recorded.row_numbers,
        table.rows_in_file,
        tuple(exclusions),
        notes,
        whole_outcome.take(~whole_outcome.missing),
        auxiliary,
    )
    if complete.all():
        return patients
    _require_every_outcome(columns, recorded, complete)
    patients = patients.take(complete)
    for name in (*imputable, *auxiliary):
        _require_values(patients.columns[name])
    return replace(patients, notes=notes + _lost_references(columns, patients, options))


def _filled(column: Column) -> Column:
    """Evenly spaced quantiles of the recorded values, dealt out at random."""
    if not (missing := column.missing).any() or missing.all():
        return column
    recorded, count, values = np.sort(column.values[~missing]), missing.sum(), column.values.copy()
    ranks = np.random.default_rng(count).permutation(count) + 0.5
    values[missing] = recorded[(ranks * len(recorded) / count).astype(int)]
    return replace(column, values=values)


def check_option_names(table: Table, options: ColumnOptions) -> None:
    """A misspelt column name in a setting must not pass unnoticed."""
    for name in options.columns(Names.DESCRIBED, Names.GROUPS):
        table.position(name)


def _check_spellings(table: Table, names: list[str], options: ColumnOptions) -> None:
    """Names are matched loosely to the file, but exactly to one another."""
    names = [*names, *(columns_in(options.where) if options.where else ())]
    names += [source for name in names for source in table.sources(name)]
    spelling_at: dict[int, str] = {}
    for name in names:
        spelling_at.setdefault(table.position(name), name)
    for name in (*names, *options.columns(Names.DESCRIBED)):
        for position in table.matches(name)[:1]:
            if (other := spelling_at.get(position, name)) != name:
                raise PredimpError(
                    f"{quoted(other)} and {quoted(name)} are the same column. Spell it one way."
                )


def _require_values(column: Column) -> None:
    if column.missing.all():
        raise PredimpError(
            f"Column {quoted(column.name)} is missing for every patient, so no rows are left. "
            "Choose another column."
        )


def _without_outcome(
    table: Table, outcome: str, missing: np.ndarray, others: list[str]
) -> list[Exclusion]:
    lacking = blank = np.flatnonzero(missing)
    for name in others:
        if len(blank):
            blank = blank[table.cells[table.position(name)].take(blank).blank()]
    groups = ((blank, True), (np.setdiff1d(lacking, blank, assume_unique=True), False))
    return [
        Exclusion(outcome, table.row_numbers[positions], blank=is_blank)
        for positions, is_blank in groups
        if len(positions)
    ]


def _require_every_outcome(
    columns: dict[str, Column], outcome: Column, complete: np.ndarray
) -> None:
    if not complete.any():
        raise PredimpError(
            f"No patient has a value in every chosen column: {_most_missing(columns, ~complete)}. "
            "Leave out a column with many missing values."
        )
    if outcome.kind == "number" and len(np.unique(outcome.values)) > _MOST_OUTCOME_VALUES:
        return
    classes = outcome.as_categories()
    for level, label in enumerate(classes.levels[:_MOST_OUTCOME_VALUES]):
        rows = classes.values == level
        # One or two of a third value are strays, or a level that a scale would merge anyway.
        if not complete[rows].any() and (len(classes.levels) == 2 or rows.sum() > 2):
            needed = "with and without the event" if len(classes.levels) == 2 else "of each outcome"
            raise PredimpError(
                f"Every patient whose {quoted(outcome.name)} is {quoted(label)} is left out: "
                f"{_most_missing(columns, rows)}. Patients {needed} are needed. "
                "Leave that column out, or fill in its values."
            )


def _most_missing(columns: dict[str, Column], rows: np.ndarray) -> str:
    counts = {name: int(column.missing[rows].sum()) for name, column in columns.items()}
    worst = sorted((name for name in counts if counts[name]), key=lambda name: -counts[name])
    total = counted(int(rows.sum()), "row")
    return listed(
        [f"{quoted(name)} is missing in {counts[name]:,} of {total}" for name in worst], 3
    )


def _lost_references(
    columns: dict[str, Column], patients: Patients, options: ColumnOptions
) -> tuple[str, ...]:
    return tuple(
        f"In {quoted(name)}, no analysed patient has {quoted(columns[name].levels[0])}, so "
        f"{quoted(column.levels[0])} is the reference level."
        for name, column in patients.columns.items()
        if options.categorical.get(name) and column.levels[0] != columns[name].levels[0]
    )
