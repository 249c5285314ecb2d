"""The few patients on whom a gain rests most, and the data without them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from predimp_core.arrays import Array
from predimp_core.comparison.result import Result
from predimp_core.data.table import Table

_EVENTS_FOR_EACH = 30
_MOST = 5


def patient_gains(result: Result) -> tuple[Array, Array]:
    """Each scored patient's apparent log-loss gain, and their scoring weight."""
    old, new = result.patient_predictions()
    with np.errstate(invalid="ignore"):
        gain = (new.log_q() - old.log_q())[0]
    return np.nan_to_num(gain, posinf=0, neginf=0), old.sample.weight[0]


def most_influential(result: Result, favouring_new: bool) -> tuple[int, ...]:
    """The row numbers of those who most favour the new model, or the old: one for 30 events.

    There are none where a row is not one independent patient.
    """
    rows = result.scored.patients.row_numbers
    if result.alike or not result.outcome.sampling.is_plain or len(np.unique(rows)) < len(rows):
        return ()
    pull = np.multiply(*patient_gains(result))
    count = min(max(result.outcome.limiting_count // _EVENTS_FOR_EACH, 1), _MOST)
    first = np.argsort(-pull if favouring_new else pull, kind="stable")[:count]
    return tuple(sorted(rows[first].tolist()))


def without_patients(table: Table, row_numbers: Sequence[int]) -> Table:
    """The table as it was read, less every row of these patients."""
    read = table.as_read
    dropped = np.isin(read.row_numbers, row_numbers)
    if table.joined_by is not None:
        identifier = read.cells[read.position(table.joined_by)].identities()[0]
        dropped = np.isin(identifier, identifier[dropped])
    kept = np.flatnonzero(~dropped)
    cells = [each.take(kept) for each in read.cells]
    return replace(read, cells=cells, row_numbers=read.row_numbers[kept])
