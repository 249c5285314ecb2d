"""Patients whose follow-up has no end, a filler for an end, or an end before its start."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data import formulas
from predimp_core.data.column import Column
from predimp_core.data.dates import Dates, days_between, elapsed, read_dates
from predimp_core.data.options import ColumnOptions
from predimp_core.data.placeholders import latest_date, placeholder_cautions, placeholders
from predimp_core.data.table import Table
from predimp_core.errors import Caution, PredimpError, Remedy
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.patients.companions import Companions
from predimp_core.patients.losses import losses_named
from predimp_core.text.phrases import counted, in_rows, named, quoted

_NEARLY_ALL, _SEVERAL = 0.9, 5
_FEW = 0.2
_MOST_COLUMNS = 200


def check_spans(table: Table, options: OutcomeOptions, cells: ColumnOptions) -> None:
    status = table.column(options.outcome, cells)
    rows = np.flatnonzero(~status.missing)
    with losses_named(Companions(table, cells, options.outcome)):
        if (
            names := options.dates
            or formulas.dates_behind(cells.derive.get(options.time or ""))[1:]
        ):
            columns = [table.column(name, cells, rows) for name in names]
            dates = read_dates(columns)
            if names[1] not in cells.confirmed:
                _require_ends(table, cells, rows, status.take(rows), columns, dates)
            for each in placeholder_cautions(columns, dates):
                if each.remedies[-1].changes["confirmed"][0] not in cells.confirmed:
                    raise PredimpError(each.text, each.remedies)
            time, source = elapsed(*dates), formulas.call("days", *names)
        elif (column := table.column(str(options.time), cells, rows)).kind == "number":
            time, source, names = column.values, formulas.name(column.name), (column.name,)
        else:
            return
        if 0 < (negative := time < 0).sum() <= _FEW * len(time):
            raise PredimpError(
                f"Follow-up time, taken from {named(names)}, is negative in "
                f"{in_rows(table.row_numbers[rows[negative]])} ({time[negative][0]:g}"
                f"{' in the first' if negative.sum() > 1 else ''}). Correct the dates, or their "
                "order.",
                [_leave_out(negative, source, cells.where)],
            )


def reversed_dates(column: Column, expression: str, where: str | None) -> Iterator[Caution]:
    """A few negative values of a derived time between dates, such as an age."""
    negative = column.values < 0
    if formulas.dates_behind(expression) and 0 < negative.sum() <= _FEW / 2 * len(negative):
        yield Caution(
            f"{quoted(column.name)} is negative in {in_rows(column.row_numbers[negative])}, where "
            "its second date comes before its first. Correct the dates, or their order.",
            (
                _leave_out(negative, formulas.name(column.name), where),
                column.confirmation("The values are real"),
            ),
            withholds_verdict=True,
        )


def _leave_out(rows: Array, source: str, where: str | None) -> Remedy:
    label = "Leave out that row" if rows.sum() == 1 else f"Leave out those {rows.sum():,} rows"
    return Remedy(label, {"where": formulas.narrowed(where, f"{source} >= 0")})


def _require_ends(
    table: Table,
    cells: ColumnOptions,
    rows: Array,
    status: Column,
    columns: list[Column],
    dates: list[Dates],
) -> None:
    """A date of death is blank, or a filler, for everybody who is alive."""
    start, end = columns
    filler = placeholders(dates[1].days, end.kind == "date")
    lacking = (end.missing | filler) & ~start.missing
    values, counts = np.unique(status.values[lacking], return_counts=True)
    if lacking.sum() < _SEVERAL or counts.max() < _NEARLY_ALL * lacking.sum():
        return
    commonest = values[counts.argmax()]
    if lacking[status.values == commonest].mean() < 0.5 or end.missing.all():
        return
    own, fillers = formulas.name(end.name), [end.text_of(x) for x in np.unique(end.values[filler])]
    emptied = end.as_missing(fillers).changes if fillers else {}
    remedies = [
        Remedy(
            f"Use {name} where there is none",
            {**emptied, "recode": {end.name: [formulas.call("first", end.name, name)]}},
        )
        for name in _later_dates(table, cells, rows[lacking], start.take(lacking), end.name)[:3]
    ]
    if fillers and not remedies:
        return
    last = latest_date(columns, dates, [np.zeros_like(filler), filler])
    ended = f"first({own}, {formulas.constant(last) if end.levels else last})"
    raise PredimpError(
        f"{quoted(end.name)} has no real date for {counted(int(lacking.sum()), 'patient')}, whose "
        f"{quoted(status.name)} is mostly {quoted(status.text_of(commonest))}. Leaving them out "
        "would bias every risk. Say when their follow-up ended.",
        [
            *remedies,
            Remedy(f"They were followed until {last}", {**emptied, "recode": {end.name: [ended]}}),
        ],
    )


def _later_dates(
    table: Table, cells: ColumnOptions, rows: Array, start: Column, end: str
) -> list[str]:
    """The columns that have a date after the start in nearly all these rows, the latest first."""
    used, later = {table.position(start.name), table.position(end)}, {}
    for at, name in enumerate(table.names[:_MOST_COLUMNS]):
        if at not in used and name not in table.derived:
            with suppress(PredimpError):
                column = table.column(name, cells, rows)
                if column.kind == start.kind:
                    days = days_between(start, column)
                    if (days >= 0).mean() >= _NEARLY_ALL:
                        later[name] = np.nanmedian(days)
    return sorted(later, key=lambda name: -later[name])
