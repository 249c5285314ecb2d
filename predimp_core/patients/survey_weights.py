"""Unused columns that seem to hold sampling weights."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.names import hints_at_a_weight, names_a_sampling_weight, names_survey_design
from predimp_core.data.options import ColumnOptions
from predimp_core.data.table import Table
from predimp_core.errors import PredimpError

_MOST_ROWS, _MOST_COLUMNS = 10_000, 60
_HEAVIEST_BABY = 7000


def sampling_weights(table: Table, free: Sequence[str]) -> list[str]:
    size, surveyed = len(table.row_numbers), any(map(names_survey_design, table.names))
    rows, found = np.arange(0, size, size // _MOST_ROWS + 1), []
    for at, name in enumerate(free):
        if at < _MOST_COLUMNS or hints_at_a_weight(name) or names_a_sampling_weight(name):
            with suppress(PredimpError):
                column = table.column(name, ColumnOptions(), rows)
                values = column.values[~column.missing]
                whole = not column.levels and 2 * len(values) > len(rows)
                if whole and _are_weights(name, values, surveyed):
                    found.append(name)
    return found


def _are_weights(name: str, values: Array, surveyed: bool) -> bool:
    """They average 1, start at 1, or count thousands of people; unlike a body's weight."""
    if values.min() < 0 or not np.ptp(values):
        return False
    mean, fractions = values.mean(), (values % 1 > 0).mean() > 0.5
    if names_a_sampling_weight(name):
        return True
    thousands = values.max() > _HEAVIEST_BABY and values.std() > 0.3 * mean
    if hints_at_a_weight(name):
        from_one = values.min() == 1 and (values == 1).mean() > 0.05 and values.max() > 2
        spread = values.std() > 0.5 * mean and (mean > 150 or surveyed)
        return bool(thousands or spread or from_one or (fractions and abs(mean - 1) < 0.15))
    normalised = abs(mean - 1) < 1e-4 and values.min() > 0
    return bool(fractions and (normalised or (thousands and surveyed)))
