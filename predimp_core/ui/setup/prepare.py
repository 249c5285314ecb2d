"""Keep the eligible rows, derive columns and join a patient's rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from predimp_core.data.formulas import all_of, columns_in, conditions
from predimp_core.data.labels import tidy
from predimp_core.data.options import ColumnOptions
from predimp_core.data.preparation import prepare_table
from predimp_core.data.review import ColumnReview, review
from predimp_core.data.table import Table
from predimp_core.data.visits import Timing
from predimp_core.errors import PredimpError
from predimp_core.outcomes.landmark import timing_of
from predimp_core.text.phrases import counted, quoted
from predimp_core.ui.carrying import carried_over
from predimp_core.ui.controls import choice_error, view
from predimp_core.ui.display import lazy_fold, lazy_tabs
from predimp_core.ui.jobs import in_background
from predimp_core.ui.setup.recipes import condition, recipes_for, typed
from predimp_core.ui.setup.review import show_columns
from predimp_core.ui.setup.visits import JOINING, ask_about_joining, ask_for_landmark
from predimp_core.ui.text import caption, paragraph
from predimp_core.ui.workspace import workspace

# The page goes on without the steps that fail, so that they can be mended.
_FALLING_BACK: tuple[dict[str, Any], ...] = ({}, {"where": None}, {"where": None, "derive": {}})


def prepared(table: Table) -> Table:
    """The table as the visitor's choices prepare it, as far as they can."""
    options, timing = workspace().choices.cells, _timing()
    if not (options.where or options.derive or options.recode or options.join_rows):
        return table

    def work(_: object) -> tuple[Table, PredimpError | None]:
        first_error = None
        for without in _FALLING_BACK:
            try:
                return prepare_table(table, options.model_copy(update=without), timing), first_error
            except PredimpError as error:
                first_error = first_error or error.with_traceback(None)
        return table, first_error

    found = in_background("data/prepared", (table, options, timing), work, "Preparing the data")
    table, error = found or (table, None)
    if error is not None:
        choice_error(error, "preparing")
    return table


def prepare_data(table: Table) -> None:
    parts = {
        "Eligible rows": _filter,
        "New column": _derive,
        "Several rows a patient": ask_about_joining,
    }
    lazy_fold("Prepare the data", "prepare_open", partial(lazy_tabs, "prepare_tab", parts, table))
    _steps(table)
    if table.visits:
        with st.columns(2)[0]:
            ask_for_landmark(table, "Time of prediction (landmark)", "The first visit")


def _timing() -> Timing:
    """Only joining depends on it, so other tables need not be prepared again when it changes."""
    choices = workspace().choices
    return timing_of(choices.shown()) if choices.get("join_rows") else Timing()


def _steps(table: Table) -> None:
    """What is in force stays in sight, each step with a way to undo it."""
    choices = workspace().choices
    derive, filters = choices.get("derive", {}), conditions(choices.get("where"))
    used = {name for each in (*derive.values(), *filters) for name in columns_in(each)}
    steps: list[tuple[str, Callable[[], None] | None]] = []
    if identifier := choices.get("join_rows"):
        in_time = ", all from before the prediction" if choices.get("join_all") else ""
        steps.append((f"Join the rows that share {quoted(identifier)}{in_time}", _stop_joining))
    for name, expression in derive.items():
        remove = None if name in used else partial(_remove_column, name, table.as_read)
        steps.append((f"New column {quoted(name)}: {expression}", remove))
    for each in filters:
        others = all_of([other for other in filters if other != each])
        steps.append((f"Keep the rows where {each}", partial(choices.set, "where", others)))
    if not steps:
        return
    with st.container(gap="xxsmall"):
        for number, (text, undo) in enumerate(steps):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                paragraph(text)
                st.button(
                    "Remove",
                    key=f"remove_step_{number}",
                    type="tertiary",
                    on_click=undo,
                    disabled=undo is None,
                    help=None if undo else "Another step uses this column.",
                )
        if identifier or filters:
            caption(f"{len(table.row_numbers):,} of {counted(table.rows_in_file, 'row')} remain.")


def _stop_joining() -> None:
    for name in JOINING:
        workspace().choices.set(name, None)


def _remove_column(name: str, table: Table) -> None:
    space = workspace()
    space.choices.set_entry("derive", name, None)
    if space.choices.get("outcome") == name:
        space.choices.set("outcome", None)
        space.choices.set("event", None)
    space.choices, _ = carried_over(space.choices, table)


def _filter(table: Table) -> None:
    choices = workspace().choices
    typing = st.toggle("Type an expression", **view("filter_typing", False))
    if (built := (typed if typing else condition)(table, "filter")) is None:
        caption("Each filter is counted in the patient flow. Your file is not changed.")
        return
    values, timing = choices.cells.model_dump(), _timing()

    def work(_: object) -> tuple[str | None, int]:
        where = all_of([*conditions(values["where"]), *conditions(built.expression)])
        options = ColumnOptions.model_validate(values | {"where": where})
        return where, len(prepare_table(table, options, timing).row_numbers)

    if found := _tried("filter", (table, values, timing, built), work):
        where, kept = found
        caption(f"{built.expression} keeps {kept:,} of {counted(len(table.row_numbers), 'row')}.")
        st.button(
            "Keep these rows", key="add_filter", on_click=_add, args=("filter", "where", where)
        )


def _derive(table: Table) -> None:
    recipes = recipes_for(table)
    kinds = list(recipes)
    kind = st.selectbox("Kind of column", kinds, **view("kind_of_column", kinds[0], kinds))
    if (built := recipes[kind](table)) is None:
        return
    typed_name = st.text_input("Name", placeholder=built.title, **view("derive_name", ""))
    name = tidy(typed_name or built.title or built.expression)
    values, timing = workspace().choices.cells.model_dump(), _timing()
    derive = values["derive"] | {name: built.expression}

    def work(_: object) -> ColumnReview:
        if name in values["derive"]:
            raise PredimpError(f"There is a column {quoted(name)} already. Choose another name.")
        options = ColumnOptions.model_validate(values | {"derive": derive})
        (column,) = review(prepare_table(table, options, timing), options, [name])
        if column.error is not None:
            raise column.error
        return column

    if column := _tried("derive", (table, values, timing, name, built), work):
        show_columns([column], {})
        st.button(
            "Add this column", key="add_column", on_click=_add, args=("derive", "derive", derive)
        )


def _tried(name: str, inputs: object, work: Callable[[Any], Any]) -> Any:
    show = partial(choice_error, key=f"trying_{name}")
    return in_background(f"data/trying_{name}", inputs, work, "Trying it", show_error=show)


def _add(controls: str, setting: str, value: Any) -> None:
    space = workspace()
    space.choices.set(setting, value)
    for key in [key for key in space.views if key.startswith(f"{controls}_")]:
        del space.views[key]
