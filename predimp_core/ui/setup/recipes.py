"""Expressions put together from lists, so that nobody has to type one.

Each recipe draws its controls, and gives a `Built` once they are filled in.
"""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from typing import NamedTuple

import streamlit as st

from predimp_core.data import formulas
from predimp_core.data.formulas import DURATIONS, call, constant
from predimp_core.data.review import ColumnReview
from predimp_core.data.table import Table
from predimp_core.text.phrases import listed, number_text
from predimp_core.ui.controls import choice_error, many_viewed, number_viewed, view
from predimp_core.ui.setup.data import reviewed

_AMONG = {"is": ("==", "in"), "is not": ("!=", "not in")}
_ORDERED = {"is at least": ">=", "is above": ">", "is at most": "<=", "is below": "<"}
_PRESENCE = {"is recorded": "not ", "is missing": ""}
_COURSE = {
    "earliest": "first value",
    "latest": "latest value",
    "change": "change",
    "slope": "slope",
}
_MOST_LEVELS = 1000
_MOST_GROUPS = 12


class Built(NamedTuple):
    """`title` is the name suggested for a column."""

    expression: str
    title: str


def condition(table: Table, key: str) -> Built | None:
    first, second, third = st.columns(3)
    with first:
        column = _reviewed_column(table, f"{key}_column")
    if column is None:
        return None
    name = formulas.name(column.name)
    signs = [*_AMONG, *_ORDERED, *_PRESENCE]
    if column.kind == "category":
        signs = [*_AMONG, *_PRESENCE]
    listed_levels = column.levels if column.kind != "date" else ()
    usual = "is" if listed_levels else "is at least"
    sign = second.selectbox("Comparison", signs, **view(f"{key}_sign", usual, signs))
    if sign in _PRESENCE:
        return Built(_PRESENCE[sign] + call("missing", column.name), f"{column.name} {sign}")
    with third:
        if sign in _AMONG and listed_levels:
            texts = many_viewed(f"{key}_values", "Value", listed_levels[:_MOST_LEVELS])
        else:
            texts = _typed_value(column, key)
    if not texts:
        return None
    values = _constants(column, texts)
    one, several = _AMONG.get(sign) or (_ORDERED[sign], "")
    test = f"{one} {values}" if len(texts) == 1 else f"{several} [{values}]"
    return Built(f"{name} {test}", f"{column.name} {sign} {listed(texts, 3, 'or')}")


def typed(table: Table, key: str) -> Built | None:
    functions = listed(sorted(formulas.FUNCTIONS), 30)
    text = st.text_input(
        "Expression",
        placeholder="weight / (`height in cm` / 100) ** 2"
        if key == "derive"
        else "age >= 65 or diabetes",
        help=f"Put a name with spaces in backticks. The functions are {functions}.",
        **view(f"{key}_typed", ""),
    )
    return Built(text.strip(), "") if text.strip() else None


def _typed_value(column: ColumnReview, key: str) -> list[str]:
    if column.kind == "date":
        day = st.date_input("Date", None, date(1880, 1, 1), date(2100, 1, 1), **view(f"{key}_date"))
        return [] if day is None else [str(day)]
    number = number_viewed(f"{key}_number", "Value")
    return [] if number is None else [number_text(number)]


def _constants(column: ColumnReview, texts: Sequence[str]) -> str:
    return ", ".join(texts if column.kind == "number" else map(constant, texts))


def _column(table: Table, key: str, label: str = "Column") -> str | None:
    return st.selectbox(label, table.names, None, **view(key, None, table.names))


def _reviewed_column(table: Table, key: str) -> ColumnReview | None:
    name = _column(table, key)
    for column in reviewed(table, [name], key) if name else ():
        if column.error is None:
            return column
        choice_error(column.error, key)
    return None


def _pair(table: Table, labels: tuple[str, str]) -> tuple[str, str] | None:
    places = st.columns(2)
    with places[0]:
        first = _column(table, "derive_first", labels[0])
    with places[1]:
        second = _column(table, "derive_second", labels[1])
    return (first, second) if first and second else None


def _arithmetic(sign: str, words: str, table: Table) -> Built | None:
    if (pair := _pair(table, ("Column", words.capitalize()))) is None:
        return None
    return Built(f" {sign} ".join(map(formulas.name, pair)), f" {words} ".join(pair))


def _time_between(table: Table) -> Built | None:
    pair = _pair(table, ("From the date", "To the date"))
    unit = st.radio("In", DURATIONS, horizontal=True, **view("derive_unit", DURATIONS[0]))
    return Built(call(unit, *pair), f"{unit} from {pair[0]} to {pair[1]}") if pair else None


def _first_recorded(table: Table) -> Built | None:
    names = many_viewed("derive_columns", "Columns, in order of preference", table.names)
    return Built(call("first", *names), listed(names, 3, "or")) if len(names) > 1 else None


def _any_of(table: Table) -> Built | None:
    first, second = st.columns(2)
    with first:
        names = many_viewed("derive_columns", "Columns", table.names)
    columns = reviewed(table, names, "derive_columns")
    levels = [*dict.fromkeys(level for each in columns for level in each.levels[:_MOST_LEVELS])]
    value = second.selectbox(
        "Value that counts",
        levels,
        None,
        placeholder="Yes or 1",
        **view("derive_level", None, levels),
    )
    if len(names) < 2:
        return None
    title = f"any of {listed(names, 3, 'or')}"
    if value is None:
        return Built(call("any", *names), title)
    tests = (f"{formulas.name(name)} == {constant(value)}" for name in names)
    return Built(f"any({', '.join(tests)})", title)


def _cut(table: Table) -> Built | None:
    name = _column(table, "derive_first")
    cuts: list[float] = []
    with st.container(horizontal=True):
        for number in range(_MOST_GROUPS):
            cut = number_viewed(f"derive_cut_{number}", "And at" if cuts else "Cut at")
            if cut is None:
                break
            cuts.append(cut)
    if not (name and cuts):
        return None
    return Built(f"cut({formulas.name(name)}, {', '.join(map(constant, cuts))})", f"{name} group")


def _grouped(table: Table) -> Built | None:
    if (column := _reviewed_column(table, "derive_first")) is None:
        return None
    groups, free = [], list(column.levels[:_MOST_LEVELS])
    for number in range(_MOST_GROUPS):
        first, second = st.columns(2)
        with first:
            members = many_viewed(f"derive_members_{number}", f"Values of group {number + 1}", free)
        usual = listed(members, 3, "or")
        label = second.text_input(
            "Its name", placeholder=usual, **view(f"derive_label_{number}", "")
        )
        if members:
            groups.append(f"{constant(label.strip() or usual)}: [{_constants(column, members)}]")
        if not members or not (free := [level for level in free if level not in members]):
            break
    expression = f"group({formulas.name(column.name)}, {{{', '.join(groups)}}})"
    return Built(expression, f"{column.name} group") if groups else None


def _over_visits(table: Table) -> Built | None:
    name = _column(table, "derive_first", "Marker")
    how = st.radio(
        "Up to the time of prediction, its",
        list(_COURSE),
        format_func=_COURSE.__getitem__,
        horizontal=True,
        **view("derive_course", "earliest"),
    )
    return Built(call(how, name), f"{name}, {_COURSE[how]}") if name else None


Recipes = dict[str, Callable[[Table], Built | None]]


def recipes_for(table: Table) -> Recipes:
    return ({"A marker over the visits": _over_visits} if table.visits else {}) | RECIPES


RECIPES: Recipes = {
    "Ratio": partial(_arithmetic, "/", "divided by"),
    "Difference": partial(_arithmetic, "-", "minus"),
    "Product": partial(_arithmetic, "*", "times"),
    "Yes or no, by a comparison": partial(condition, key="derive"),
    "Cut into groups": _cut,
    "Group categories": _grouped,
    "Any of several columns": _any_of,
    "First recorded of several": _first_recorded,
    "Time between two dates": _time_between,
    "Type an expression": partial(typed, key="derive"),
}
