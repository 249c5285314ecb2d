"""The column that says when each of a patient's rows was recorded: finding it, and reading it."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Literal

import numpy as np
import pandas as pd

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.data.date_numbers import DAYS_IN, written_out
from predimp_core.data.dates import day_numbers
from predimp_core.data.names import names_a_date, words_of
from predimp_core.data.options import ColumnOptions
from predimp_core.data.table import Table
from predimp_core.errors import PredimpError

Scale = Literal["date", "time", "order"]
"""A calendar; a time since the start; or numbers or labels that only put the visits in order."""

UNITS = {"hours": 1 / 24, **DAYS_IN}
_TIME = re.compile(r"(?:obs|vis|visit)?(?:time|(?:hour|day|week|month|year)s?)|t?start|t")
_VISIT = re.compile(r"visit(?:num|no)?|avisitn?|timepoint|wave|occasion|besuch|visite|visita|来院")
_OF_A_VISIT = re.compile(r"since|sampl\w+|labs?|exam\w*|measure\w*|obs\w*|assess\w*|draw")
_FILLERS = {"of", "in", "study", "follow", "up", "fu", "point", "no", "nr", "num", "number", "name"}
_OPENING = re.compile(r"baseline|screening|enrol|admission|inclusion|\bbl\b")
_NUMBERED = re.compile(r"\d+")
_MOST_PATIENTS, _MOST_COLUMNS, _FEWEST = 500, 200, 3


def visit_columns(
    table: Table, patient: Array, options: ColumnOptions, taken: Collection[int]
) -> list[str]:
    """The likeliest columns: those with dates or times, or else those that number the visits.

    `patient` numbers each row's patient from 0. The columns at `taken` have other roles.
    """
    rows = np.flatnonzero(patient < _MOST_PATIENTS)
    found = dict(_candidates(table, rows, patient[rows], options, taken))
    return [name for name, scale in found.items() if scale != "order"] or list(found)[:1]


def scale_of(column: Column) -> Scale:
    if column.kind == "category" and column.as_numbers() is None:
        return "order" if _label_order(column) is not None else "date"
    if column.date_numbers or names_a_date(column.name) or column.kind == "date":
        return "date"
    return "time" if written_out(column) is column else "date"


def in_order(column: Column) -> Array:
    """Numbers that rise with time, on any scale."""
    if not column.levels:
        return day_numbers([column])[0] if written_out(column).levels else column.values
    numbers = column.as_numbers()
    numbers = _label_order(column) if numbers is None else numbers
    return day_numbers([column])[0] if numbers is None else numbers


def unit_of(name: str) -> str | None:
    units = UNITS.keys() & {word.removesuffix("s") + "s" for word in words_of(name)}
    return units.pop() if len(units) == 1 else None


def names_a_visit_time(name: str) -> bool:
    """Such as "day" or "Months since surgery", but not "sleep time" or "days in hospital"."""
    words = words_of(name)
    rest = [word for word in words if not _TIME.fullmatch(word)]
    about_a_visit = any(_VISIT.fullmatch(word) or _OF_A_VISIT.fullmatch(word) for word in rest)
    return len(rest) < len(words) and (about_a_visit or _FILLERS.issuperset(rest))


def _candidates(
    table: Table, rows: Array, patient: Array, options: ColumnOptions, taken: Collection[int]
) -> Iterator[tuple[str, Scale]]:
    for at, name in enumerate(table.names[:_MOST_COLUMNS]):
        if at in taken or name in table.derived:
            continue
        with suppress(PredimpError):
            column = table.column(name, options, rows)
            if (scale := _as_visit_time(column, patient)) and _varies(column, patient):
                yield name, scale


def _as_visit_time(column: Column, patient: Array) -> Scale | None:
    name, words = column.name, words_of(column.name)
    of_a_visit = any(map(_VISIT.fullmatch, words))
    if column.kind == "date" or names_a_date(name):
        return "date"
    if column.kind == "category":
        named_so = of_a_visit or "event" in words or names_a_visit_time(name)
        return "order" if named_so and _label_order(column) is not None else None
    if names_a_visit_time(name):
        # The follow-up times of two eyes differ too, but neither is a start that patients share.
        firsts = pd.Series(column.values).groupby(patient).min()
        shared = firsts.value_counts().to_numpy().max(initial=0) >= len(firsts) / 2
        many = len(patient) > 2.5 * len(firsts)
        return "time" if of_a_visit or shared or many else None
    counts_visits = of_a_visit and all(_VISIT.fullmatch(x) or x in _FILLERS for x in words)
    return "order" if counts_visits else None


def _varies(column: Column, patient: Array) -> bool:
    """Among most of the patients who have it more than once."""
    each = pd.Series(column.values).groupby(patient)
    varying = int((each.nunique() > 1).sum())
    return varying >= max(_FEWEST, (each.count() > 1).sum() / 2)


def _label_order(column: Column) -> Array | None:
    """For labels such as "Baseline", "day90_arm_1" and "Month 6", if they all are such."""
    found = []
    for level in column.levels:
        label = re.sub(r"_arm_\d+$", "", level.casefold())
        numbers = _NUMBERED.findall(label)
        if opening := _OPENING.search(label):
            found.append(-2.0 if opening[0] == "screening" else -1.0)
        elif len(numbers) == 1 and not label.isdigit():
            found.append(float(numbers[0]) * UNITS.get(unit_of(label) or "", 1))
        else:
            return None
    return column.by_level(found)
