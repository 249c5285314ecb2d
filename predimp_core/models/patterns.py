"""Patients who are alike in every term and in outcome, fitted as one heavier patient."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from predimp_core.groups import Groups
from predimp_core.models.family import Family

_WORTHWHILE = 4  # patients for each pattern


@dataclass(frozen=True)
class Patterns:
    groups: Groups

    @classmethod
    def of(cls, family: Family) -> Self | None:
        """None if there are too many, or the likelihood is no sum over patients."""
        columns, most = family.basis.columns, family.basis.patients // _WORTHWHILE
        if not family.outcomes or len(np.unique(columns[-1].round(9))) > most:
            return None
        values = np.vstack([columns.round(9), *(getattr(family, x) for x in family.outcomes)])
        order = np.lexsort(values)
        opens = np.append(True, np.diff(values.take(order, axis=1)).any(axis=0))
        code = np.empty(len(order), np.intp)
        code[order] = np.cumsum(opens) - 1
        return cls(Groups(code)) if opens.sum() <= most else None

    def merged(self, family: Family) -> Family:
        """The same likelihoods, in double precision."""
        basis, first = family.basis, self.groups.first
        return replace(
            family,
            basis=replace(basis, columns=basis.columns[:, first], part_of=basis.patients),
            weight=self.groups.sum(family.weight),
            **{name: getattr(family, name)[..., first] for name in family.outcomes},
        )
