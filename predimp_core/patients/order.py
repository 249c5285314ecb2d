"""An order of the patients that owes nothing to the order of the file's rows."""

from collections.abc import Sequence

import numpy as np

from predimp_core.patients.selection import Patients


def in_canonical_order(patients: Patients, first: Sequence[str]) -> Patients:
    """Sorted by the columns `first`, then the outcome and the rest. Those still tied are alike."""
    rest = sorted(patients.columns.keys() - {*first, patients.outcome})
    names = dict.fromkeys([*(first or rest), patients.outcome, *rest])
    keys = [patients.columns[name].values for name in names]
    used = 1
    while True:
        # A measurement or two usually settle it, and each further key costs a sort.
        order = np.lexsort(keys[used - 1 :: -1])
        tied = np.ones(len(order) - 1, bool)
        for key in (key[order] for key in keys[:used]):
            tied &= (key[1:] == key[:-1]) | (np.isnan(key[1:]) & np.isnan(key[:-1]))
        if used == len(keys) or not tied.any():
            return patients.take(order)
        used = min(3 * used, len(keys))
