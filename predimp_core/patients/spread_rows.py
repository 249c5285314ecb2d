"""A patient's values that lie on several rows, as REDCap exports repeating forms."""

from collections.abc import Iterable

import numpy as np

from predimp_core.data.column import Column
from predimp_core.data.names import names_a_patient
from predimp_core.data.table import Table
from predimp_core.errors import PredimpError, Remedy
from predimp_core.text.phrases import counted, quoted


def join_remedy(identifier: str) -> Remedy:
    return Remedy("Join each patient's rows", {"join_rows": identifier})


def check_rows_are_whole(
    table: Table, outcome: Column, positions: np.ndarray, others: Iterable[Column]
) -> None:
    """`outcome` covers the table, and `others` only the rows at these `positions`."""
    recorded = ~outcome.missing
    if table.joined_by is not None or recorded.all():
        return
    identifier = next(filter(names_a_patient, table.names), table.names[0])
    for column in others:
        if 2 * column.missing.sum() <= len(column.values):
            continue
        patient = table.cells[table.position(identifier)].codes()
        elsewhere = patient[~recorded & ~table.cells[table.position(column.name)].blank()]
        lacking = patient[positions][column.missing]
        count = len(np.intersect1d(lacking, elsewhere))
        # With few different values, the column names a centre or a group.
        if count > max(2, len(lacking) / 20):
            raise PredimpError(
                f"A patient's values lie on several rows: for {counted(count, 'patient')}, "
                f"{quoted(column.name)} is on another row than {quoted(outcome.name)}. Join the "
                f"rows that share a {quoted(identifier)}.",
                [join_remedy(identifier)],
            )


def check_known_in_time(table: Table, column: Column) -> None:
    """A column that is empty at the time of prediction may stand on a later form."""
    read, name = table.as_read, column.name
    if table.visits is None or name in table.derived or not column.missing.all():
        return
    if (
        table.visits.landmark is None
        and not read.cells[read.position(name)].blank()[~table.visits.in_time].all()
    ):
        raise PredimpError(
            f"No patient has a value of {quoted(name)} at the first visit, when the prediction is "
            'made. To predict from a later time, set a "landmark".',
            [Remedy("It was known from the start", {"join_keep": {name: "any"}})],
        )
