"""What was assumed about the file and each column, and how to say otherwise."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from predimp_core.data.confirmations import confirmed_in, digest
from predimp_core.data.dates import ORDERS
from predimp_core.data.options import ReadOptions
from predimp_core.data.review import ColumnReview
from predimp_core.data.table import Table
from predimp_core.errors import Caution
from predimp_core.limits import MAX_ROWS
from predimp_core.text.phrases import counted, listed, quoted, sentences
from predimp_core.text.rounding import significant
from predimp_core.ui.controls import (
    bound,
    choice_error,
    finding,
    one_for,
    pick_many,
    pick_one,
    setting,
    view,
)
from predimp_core.ui.display import lazy_fold, lazy_tabs
from predimp_core.ui.jobs import in_background
from predimp_core.ui.setup.data import reviewed
from predimp_core.ui.sheet import Bars, show_rows
from predimp_core.ui.text import bullets, caption, literal
from predimp_core.ui.workspace import workspace

_AT_ONCE = 25
_PREVIEW_ROWS = 10
_KINDS = {"number": "Number", "category": "Category", "date": "Date", "unreadable": "Needs a look"}
_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"}
_DECIMALS = {".": "Point (1.5)", ",": "Comma (1,5)"}
_ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949")
_HIDDEN = {"include": "Use them too", "exclude": "Leave them out"}
_LIMITS = {"limit": "The limit", "half": "Half of the limit", "missing": "Missing"}
_CASES = {False: "One category", True: "Different categories"}


def review_data(table: Table) -> None:
    bullets(table.notes)
    parts = {
        "Columns": _columns,
        "First rows": _first_rows,
        "Correct a column": _correct_a_column,
        "How the file was read": reading_controls,
    }
    lazy_fold("Check the data", "review_open", partial(lazy_tabs, "review_tab", parts, table))


def reading_controls(table: Table | None, prefix: str = "") -> None:
    """`table` is None for a file that could not be read as it stands.

    `prefix` comes before the settings' names, for the validation data.
    """
    choices, assumed = workspace().choices, table.assumed if table else ReadOptions()

    def found(words: object) -> str:
        return f"Found: {words}" if words else "Find it for me"

    def choose(name: str, label: str, options: Mapping[str, str], **details: Any) -> None:
        value = getattr(assumed, name, None)
        details |= {"format_func": lambda each: options.get(each, each)}
        details |= {"placeholder": found(options.get(value or "", value))}
        one_for(prefix + name, label, list(options), **details)

    first, second = st.columns(2)
    with first:
        if (table and table.sheets) or choices.get(prefix + "sheet"):
            choose("sheet", "Sheet", {sheet: sheet for sheet in (table.sheets if table else ())})
        if table is None or assumed.separator:
            choose("separator", "Between cells", _SEPARATORS)
        if table is None or assumed.encoding:
            choose(
                "encoding",
                "Text encoding",
                {name: name for name in _ENCODINGS},
                accept_new_options=True,
                help="Change it if letters look wrong. You can type any encoding's name.",
            )
        # These two are asked for where they matter, and can be changed here afterwards.
        if choices.get(prefix + "hidden_rows"):
            choose("hidden_rows", "Rows that the sheet hides", _HIDDEN)
    with second:
        st.number_input(
            "Row of the column names",
            min_value=1,
            max_value=MAX_ROWS,
            value=None,
            step=1,
            placeholder=found(assumed.header_row),
            **setting(prefix + "header_row"),
        )
        choose("decimal", "Decimal mark", _DECIMALS)
        if choices.get(prefix + "date_order"):
            choose("date_order", "Dates", ORDERS)


def _some_columns(table: Table) -> Sequence[str]:
    names = table.names
    if len(names) <= _AT_ONCE:
        return names
    starts = range(0, len(names), _AT_ONCE)
    start = st.selectbox(
        "Columns",
        starts,
        format_func=lambda at: (
            f"{at + 1:,} to {min(at + _AT_ONCE, len(names)):,} of {len(names):,}, from {names[at]}"
        ),
        **view(f"review_from_{len(names)}", 0, starts),
    )
    return names[start : start + _AT_ONCE]


def _columns(table: Table) -> None:
    records = reviewed(table, _some_columns(table), "columns")
    _doubts([caution for each in records for caution in each.cautions], "columns")
    show_columns([replace(each, cautions=()) for each in records], table.descriptions)


def show_columns(records: Sequence[ColumnReview], descriptions: Mapping[str, str]) -> None:
    show_rows(
        ("Column", "Read as", "Missing", "Distribution", "Values"),
        [
            (
                each.name,
                _KINDS[each.kind],
                f"{each.missing:,}",
                Bars(each.counts, each.bars),
                sentences(
                    descriptions.get(each.name, ""),
                    _values(each),
                    *each.notes,
                    *(caution.text for caution in each.cautions),
                ),
            )
            for each in records
        ],
        numbers=(2,),
    )


def show_distributions(records: Sequence[ColumnReview]) -> None:
    """Only what shows a second hump or a filler at a glance."""
    rows: list[Sequence[str | Bars]] = [
        (each.name, Bars(each.counts, each.bars), _range(each), f"{each.missing:,}")
        for each in records
    ]
    show_rows(("Column", "Distribution", "Values", "Missing"), rows, numbers=(3,))


def _range(column: ColumnReview) -> str:
    if column.minimum is None or column.maximum is None:
        return listed(column.levels, 4) if column.reference else counted(column.distinct, "date")
    return f"{short(column.minimum)} to {short(column.maximum)}"


def show_picture(caution: Caution) -> None:
    if picture := caution.picture:
        with st.container(width=480):
            show_rows((), [(picture.title, Bars(picture.counts, picture.labels))], numbers=(1,))


def _doubts(cautions: Sequence[Caution], key: str) -> None:
    distinct = {each.text: each.remedies for each in cautions}
    for number, (text, remedies) in enumerate(distinct.items()):
        finding(text, "caution", remedies, f"{key}_{number}", workspace().choices.apply)


def _values(column: ColumnReview) -> str:
    if column.error is not None:
        return str(column.error)
    if column.reference is not None:
        return f"{listed([f'{column.reference} (reference)', *column.levels[1:]], 5)}."
    if column.minimum is None or column.median is None or column.maximum is None:
        return counted(column.distinct, "different value") + "."
    low, middle, high = map(short, (column.minimum, column.median, column.maximum))
    return f"{low} to {high}, median {middle}."


def short(number: float) -> str:
    return f"{number:.0f}" if number.is_integer() and abs(number) < 1e9 else significant(number)


def _first_rows(table: Table) -> None:
    names = list(_some_columns(table))
    work = partial(table.preview, _PREVIEW_ROWS)
    preview = in_background("data/preview", table, lambda _: work(), "Reading the first rows")
    if preview is not None:
        rows = preview[names].itertuples(name=None)
        show_rows(("Row", *names), [[str(cell) for cell in row] for row in rows], wrap=False)


def _correct_a_column(table: Table) -> None:
    name = st.selectbox("Column", table.names, None, **view("review_column", None, table.names))
    for column in reviewed(table, [name], "corrected") if name else ():
        if column.error is not None:
            choice_error(column.error, "column")
        _doubts(column.cautions, "doubt")
        bullets(column.notes)
        first, second = st.columns(2)
        with first:
            _kind_and_reference(column)
            _confirmation(table, column.name)
        with second:
            _cells(column)
        _replacements(column.name)


def _kind_and_reference(column: ColumnReview) -> None:
    choices, name = workspace().choices, column.name

    def set_kind(kind: str | None) -> None:
        choices.set_member("numeric", name, kind == "number")
        choices.set_categorical(name, kind == "category")

    chosen = "number" if name in choices.get("numeric", []) else None
    pick_one(
        "Read as",
        ["number", "category"],
        "column_kind",
        "category" if name in choices.get("categorical", {}) else chosen,
        set_kind,
        format_func=_KINDS.get,
        placeholder=f"Found: {_KINDS[column.kind]}",
    )
    if column.kind == "category":
        reference_level("Reference level", column, "column_reference")


def _confirmation(table: Table, name: str) -> None:
    choices = workspace().choices

    def store(checked: bool) -> None:
        choices.set_member("confirmed", name, False)
        choices.set_entry("confirmed_values", name, [digest(table, name)] if checked else None)

    st.checkbox(
        "I have checked this column, and its unusual values are real",
        **bound("column_confirmed", name in confirmed_in(table, choices.cells), store),
    )


def reference_level(label: str, column: ColumnReview, key: str) -> None:
    store = partial(workspace().choices.set_categorical, column.name, True)
    levels = sorted(column.levels[:1000])
    pick_one(label, levels, key, column.levels[0], store, required=True)


def _cells(column: ColumnReview) -> None:
    choices, name = workspace().choices, column.name
    pick_many(
        "Values that mean missing",
        # Enter takes the first suggestion that matches, so a typed 9 would become 99.
        column.levels[:1000] if column.kind != "number" else (),
        "column_missing",
        choices.get("missing", {}).get(name, []),
        lambda values: choices.set_entry("missing", name, values or None),
        accept_new_options=True,
        placeholder="Type one, such as 999",
    )
    for key, label, options, hidden_for in (
        ("detection_limit", "A cell such as <0.01 stands for", _LIMITS, "category"),
        ("case_sensitive", "Labels that differ only in case are", _CASES, "number"),
    ):
        value = choices.get(key, {}).get(name)
        if column.kind != hidden_for or value is not None:
            store = partial(choices.set_entry, key, name)
            shown: dict[str, Any] = {
                "format_func": options.get,
                "placeholder": "Ask me if it matters",
            }
            pick_one(label, list(options), f"column_{key}", value, store, **shown)


def _forget_dates(name: str) -> None:
    workspace().choices.set_entry("date_numbers", name, None)
    workspace().choices.set_member("partial_dates", name, False)


def _replacements(name: str) -> None:
    choices = workspace().choices
    current = choices.get("replace", {}).get(name, {})

    def add() -> None:
        if found := st.session_state["replace_found"].strip():
            meant = st.session_state["replace_meant"].strip()
            choices.set_entry("replace", name, current | {found: meant})

    def undo(found: str) -> None:
        rest = {key: meant for key, meant in current.items() if key != found}
        choices.set_entry("replace", name, rest or None)

    with (
        st.form("replace", clear_on_submit=True, border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("Where a cell says", key="replace_found", placeholder="6O")
        st.text_input("read it as", key="replace_meant", placeholder="60")
        st.form_submit_button("Correct", on_click=add)
    for number, (found, meant) in enumerate(current.items()):
        label = literal(f"Stop reading {quoted(found)} as {quoted(meant)}")
        st.button(label, key=f"undo_{number}", on_click=undo, args=(found,))
    if choices.get("recode", {}).get(name):
        st.button("Stop recoding it", on_click=choices.set_entry, args=("recode", name, None))
    if name in choices.get("date_numbers", {}) or name in choices.get("partial_dates", []):
        st.button("Ask about its dates again", on_click=_forget_dates, args=(name,))
    caption("Your file is not changed. The result records every correction.")
