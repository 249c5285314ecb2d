"""A measured outcome cut in two at a clinical value, as in event=">= 7"."""

import operator
import re
from dataclasses import replace

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.data.numerals import parse_numeral
from predimp_core.errors import PredimpError
from predimp_core.outcomes.column import event_remedies
from predimp_core.patients.selection import Patients
from predimp_core.text.phrases import number_text, quoted

SIDES = {
    ">=": (operator.ge, "{} or more", "under {}"),
    ">": (operator.gt, "over {}", "{} or less"),
    "<=": (operator.le, "{} or less", "over {}"),
    "<": (operator.lt, "under {}", "{} or more"),
}
"""Each comparison, with the words for the events and for the others."""

_RULE = re.compile(r"\s*([<>]=?)(.+)")
_COMMA_EITHER_WAY = re.compile(r"(?<![\d.,])[1-9]\d{0,2},\d{3}\s*$")


def event_rule(event: str | None) -> tuple[str, float] | None:
    """The side and the value, if the event is given as a comparison."""
    found = _RULE.fullmatch((event or "").replace("≥", ">=").replace("≤", "<="))
    numeral = found and parse_numeral(found[2].strip())
    return (found[1], numeral.value) if found and numeral else None


def require_one_reading(event: str) -> None:
    if _COMMA_EITHER_WAY.search(event):
        readings = [event.replace(",", mark) for mark in ("", ".")]
        raise PredimpError(
            f"In the event {quoted(event)}, the comma could be a decimal mark or could separate "
            "thousands. Write the number without it.",
            event_remedies(readings),
        )


def cut_in_two(patients: Patients, side: str, value: float) -> tuple[Patients, str]:
    """The patients with their outcome as two categories and a note on the cost; and the event."""
    compares, *words = SIDES[side]
    event, other = (each.format(number_text(value)) for each in words)

    def two_valued(column: Column) -> Column:
        values = compares(column.values, value).astype(float)
        return replace(column, kind="category", values=values, levels=(other, event), codes={})

    column = patients.columns[patients.outcome]
    cut, rows = two_valued(column), np.unique(patients.positions, return_index=True)[1]
    if not cut.counts().all():
        raise PredimpError(
            f"Outcome {quoted(column.name)} runs from {column.values.min():g} to "
            f"{column.values.max():g}, so {'every' if cut.values[0] else 'no'} patient has "
            f"{event}. Choose a value within that range."
        )
    columns, recorded = patients.columns | {cut.name: cut}, two_valued(patients.recorded_outcome)
    notes = (*patients.notes, *_cost(column.name, column.values[rows], cut.values[rows]))
    return replace(patients, columns=columns, recorded_outcome=recorded, notes=notes), event


def _cost(name: str, values: Array, event: Array) -> list[str]:
    """The information about a common odds ratio goes as 1 - sum(share^3) (Whitehead, 1993)."""
    whole, halved = (
        1 - np.sum((np.unique(each, return_counts=True)[1] / len(each)) ** 3)
        for each in (values, event)
    )
    if whole < 1.05 * halved:
        return []
    return [
        f"Cutting {quoted(name)} in two loses power: if a marker acts alike along the scale, this "
        f"analysis needs about {whole / halved:.1f} times the patients that one of ordered levels "
        "does."
    ]
