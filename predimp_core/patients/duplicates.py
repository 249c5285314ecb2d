"""Patients who appear more than once."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from predimp_core.data.labels import looks_like_date
from predimp_core.data.names import names_a_patient
from predimp_core.data.options import ColumnOptions
from predimp_core.data.table import Table
from predimp_core.errors import Caution, Remedy
from predimp_core.patients.selection import Patients
from predimp_core.patients.spread_rows import join_remedy
from predimp_core.text.phrases import counted, in_rows, quoted

_HARM = "Counting a patient twice makes the result look more certain than it is."
# Columns are correlated, so equal rows are commoner than independence would suggest.
_TIMES_CHANCE = 100


def duplicate_cautions(
    table: Table, patients: Patients, options: ColumnOptions
) -> Iterator[Caution]:
    identifiers = [name for name in table.names if names_a_patient(name)]
    for name in identifiers or _leading_labels(table):
        cells = table.cells[table.position(name)].take(patients.positions)
        known = ~cells.blank()
        repeated = pd.Index(cells.codes()).duplicated() & known
        # With few different values it names a centre or a group, not a patient.
        if not repeated.any() or known.sum() - repeated.sum() < max(10, len(patients) / 20):
            continue
        if not any(table.matches(each) == table.matches(name) for each in options.confirmed):
            example = cells.take(np.flatnonzero(repeated)[:1]).shown()[0]
            yield Caution(
                f"{counted(int(repeated.sum()), 'row has', 'rows have')} a duplicate "
                f"{quoted(name)}, such as {quoted(example)} "
                f"({in_rows(patients.row_numbers[repeated])}). {_HARM} Keep one row for each.",
                (join_remedy(name), Remedy("They are different patients", {"confirmed": [name]})),
            )
        return
    if len(copies := _identical_rows(table, patients, identifiers)):
        yield Caution(
            f"{counted(len(copies), 'row is a duplicate', 'rows are duplicates')} of an earlier "
            f"row in every measurement ({in_rows(patients.row_numbers[copies])}). {_HARM} "
            "Check whether they are the same patients."
        )


def _leading_labels(table: Table) -> list[str]:
    """A first column of mostly different labels identifies patients, whatever it is called."""
    first = table.cells[0]
    if first.text is None:
        return []
    texts = first.take(np.arange(min(len(first), 100))).shown()
    labels = {text for text in texts if text[:1].isalpha() and not looks_like_date(text)}
    return [table.names[0]] if len(labels) > 0.8 * len(texts) else []


def _identical_rows(table: Table, patients: Patients, identifiers: list[str]) -> np.ndarray:
    """The rows that repeat an earlier one, if they are far more than chance would give."""
    size = len(patients)
    # A patient who was entered twice may have been given a second number.
    headings = table.as_read.headings
    compared = [at for at, text in enumerate(headings) if text and text not in identifiers]
    suspects, groups = np.arange(size), np.zeros(size, np.int64)
    for at in compared:
        codes = table.cells[at].take(patients.positions[suspects]).codes()
        groups = pd.factorize(groups * (int(codes.max()) + 1) + codes)[0]
        shared = np.bincount(groups)[groups] > 1
        suspects, groups = suspects[shared], groups[shared]
        if len(suspects) == 0:
            return suspects
    copies = suspects[pd.Index(groups).duplicated()]
    expected = size * (size - 1) / 2
    for at in compared:
        shares = np.bincount(table.cells[at].take(patients.positions).codes()) / size
        expected *= float(shares @ shares)
        if len(copies) > _TIMES_CHANCE * expected:
            return copies
    return copies[:0]
