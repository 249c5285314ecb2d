"""An order of the patients that owes nothing to the file's order, or to any column or level's name.

Seeded draws go by position, so this is what makes a result the same for the same data.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.groups import Groups
from predimp_core.patients.selection import Patients

_DIGITS = 7  # a sum's last digits depend on the order of its rows


def in_canonical_order(patients: Patients, shared: Sequence[str], added: Sequence[str]) -> Patients:
    """By the columns that both models hold and the outcome, then the `added` ones and the rest.

    Patients who are still tied are alike.
    """
    first = [*shared, patients.outcome]
    rest = [name for name in patients.columns if name not in {*first, *added}]
    keys: list[Array] = []
    order, sorted_by = np.arange(len(patients)), 0
    for _, key in _keys(patients, [first, added, rest]):
        keys.append(key)
        # A measurement or two usually settle it, and each further key costs a sort.
        if len(keys) >= 3 * sorted_by:
            order, sorted_by = np.lexsort(keys[::-1]), len(keys)
            if not _has_ties([each[order] for each in keys]):
                return patients.take(order)
    return patients.take(np.lexsort(keys[::-1]))


def in_canonical_column_order(patients: Patients, names: Sequence[str]) -> list[str]:
    return [name for name, _ in _keys(patients, [[patients.outcome], names])][1:]


def in_order_of_appearance(codes: Array) -> Array:
    """The same groups, numbered from 0 as they come."""
    _, first, dense = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[dense]


def _keys(patients: Patients, tiers: Sequence[Sequence[str]]) -> Iterator[tuple[str, Array]]:
    """Each column's sorting key, tier by tier. Within one, columns go by what their values show.

    Levels and columns are told apart by how they go with `anchor`, a sum to which every column so
    far adds alike.
    """
    anchor = np.zeros(len(patients))
    for tier in tiers:
        columns = [patients.columns[name] for name in tier]
        for column in columns:
            anchor += _nameless(column)
        columns.sort(key=lambda x: (bool(x.levels), np.mean(_nameless(x) * anchor).round(_DIGITS)))
        for column in columns:
            yield column.name, _level_ranks(column, anchor) if column.levels else column.values


def _nameless(column: Column) -> Array:
    """A number in standard deviations, or how common each patient's level is."""
    values = column.by_level(np.sqrt(column.counts())) if column.levels else column.values
    recorded = values[~column.missing]
    low, span = recorded.min(), np.ptp(recorded) or 1
    unit = (recorded - low) / span
    return np.nan_to_num(((values - low) / span - unit.mean()) / (unit.std() or 1), nan=0.37)


def _level_ranks(column: Column, anchor: Array) -> Array:
    recorded = ~column.missing
    levels = Groups(column.values[recorded].astype(np.intp))
    moments = levels.sum(np.array([anchor**2, anchor])[:, recorded]) / len(anchor)
    return column.by_level(np.argsort(np.lexsort([*moments.round(_DIGITS), levels.sizes])))


def _has_ties(ordered: Sequence[Array]) -> bool:
    tied = np.ones(len(ordered[0]) - 1, bool)
    for key in ordered:
        tied &= (key[1:] == key[:-1]) | (np.isnan(key[1:]) & np.isnan(key[:-1]))
    return bool(tied.any())
