"""Rows that are left out."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Exclusion:
    """Rows left out for one reason. Each is counted once, under the first that applies.

    They lack a value of `column`, unless `ineligible` says why they were not wanted.
    `blank` rows have nothing in any analysed column, as with REDCap's repeating forms.
    Those left out `at_landmark` were not at risk, or not seen, by then.
    """

    column: str
    row_numbers: np.ndarray
    ineligible: str = ""
    blank: bool = False
    at_landmark: bool = False

    @property
    def count(self) -> int:
        return len(self.row_numbers)

    @property
    def reason(self) -> str:
        if self.blank:
            return "nothing in any analysed column"
        return self.ineligible or f"{self.column} is missing"
