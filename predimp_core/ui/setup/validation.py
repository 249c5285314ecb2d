"""Which patients the models are scored on."""

from functools import partial

import streamlit as st

from predimp_core.data.table import Table
from predimp_core.ui.controls import bound, file_picker, pick_one
from predimp_core.ui.setup.data import reviewed
from predimp_core.ui.setup.models import free_columns
from predimp_core.ui.text import caption
from predimp_core.ui.workspace import workspace

VALIDATIONS = {
    "internal": "The same patients, corrected for optimism",
    "rows": "Rows marked by a column",
    "file": "A second file",
}


def choose_validation(table: Table) -> None:
    space = workspace()
    choices = space.choices
    st.radio(
        "Score the models on",
        list(VALIDATIONS),
        format_func=VALIDATIONS.__getitem__,
        horizontal=True,
        **bound("validation", choices.validation, partial(setattr, choices, "validation")),
    )
    if choices.validation == "file":
        label = "Validation patients, with the same column names"
        file_picker(label, "second", partial(setattr, space, "second"))
        if space.second is not None:
            caption(f"The models will be scored on {space.second.name}.")
    elif choices.validation == "rows":
        _marked_rows(table)


def _marked_rows(table: Table) -> None:
    choices = workspace().choices
    name, value = choices.get("validation_rows", [None, None])
    first, second = st.columns(2)
    with first:
        pick_one(
            "Column that marks them",
            free_columns(table),
            "marking_column",
            name,
            lambda chosen: choices.set("validation_rows", [chosen, None]),
        )
    with second:
        for column in reviewed(table, [name], "marking") if name else ():
            pick_one(
                "Value of the validation patients",
                column.levels[:1000],
                "marking_value",
                value,
                lambda chosen: choices.set("validation_rows", [name, chosen]),
            )
