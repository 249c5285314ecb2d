"""A marker's course up to the time of prediction: its earliest and latest value, change, slope."""

from dataclasses import replace

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.data.computing import numbers_of
from predimp_core.data.visits import Visits, end_rows, rank_rows


def summarised(
    how: str, column: Column, visits: Visits, rows: Array, look_back: float | None
) -> Column:
    """A value for each patient, from a `column` of these `rows` of the visits.

    The change and the least-squares slope need values at two times. All but the earliest value are
    missing if the latest is older than `look_back`.
    """
    recorded = np.flatnonzero(~column.missing)
    column, rows = column.take(recorded), rows[recorded]
    patient, time = visits.patient[rows], visits.time[rows]
    rank, every = rank_rows(patient, time), np.ones(len(rows), bool)
    first, last = (end_rows(patient, rank, every, end) for end in (False, True))
    usable = every[last] if how == "earliest" else visits.recent(look_back)[rows[last]]
    if how in ("earliest", "latest"):
        found = column.values[first if how == "earliest" else last]
    else:
        values, usable = numbers_of(column), usable & (time[last] > time[first])
        found = values[last] - values[first] if how == "change" else _slopes(patient, time, values)
        column = Column(column.name, "number", found, notes=column.notes, cautions=column.cautions)
    each = np.full(len(visits.first_rows), np.nan)
    each[patient[last][usable]] = found[usable]
    return replace(column, values=each, row_numbers=visits.first_rows)


def _slopes(patient: Array, time: Array, values: Array) -> Array:
    _, own, counts = np.unique(patient, return_inverse=True, return_counts=True)
    time, values = (x - (np.bincount(own, x) / counts)[own] for x in (time, values))
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.bincount(own, time * values) / np.bincount(own, time**2)
