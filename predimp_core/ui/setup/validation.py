"""Which patients the models are scored on."""

from functools import partial

import streamlit as st

from predimp_core.comparison.validation import about_validation
from predimp_core.data.options import ValidationOptions
from predimp_core.data.table import Table
from predimp_core.files.reading import Upload, read_table
from predimp_core.ui.controls import bound, choice_error, file_picker, one_for, pick_one
from predimp_core.ui.jobs import forget, in_background
from predimp_core.ui.setup.data import reviewed
from predimp_core.ui.setup.models import free_columns
from predimp_core.ui.setup.review import reading_controls
from predimp_core.ui.text import caption
from predimp_core.ui.workspace import workspace

VALIDATIONS = {
    "internal": "The same patients, corrected for optimism",
    "rows": "Rows marked by a column",
    "file": "A second file or sheet",
}


def choose_validation(table: Table) -> None:
    choices = workspace().choices
    st.radio(
        "Score the models on",
        list(VALIDATIONS),
        format_func=VALIDATIONS.__getitem__,
        horizontal=True,
        **bound("validation", choices.validation, partial(setattr, choices, "validation")),
    )
    if choices.validation == "file":
        _other_patients(table)
    elif choices.validation == "rows":
        _marked_rows(table)


def _other_patients(table: Table) -> None:
    space = workspace()
    file_picker("Validation patients, with the same column names", "second", _take_second)
    if space.second is not None:
        with st.container(horizontal=True, vertical_alignment="center"):
            caption(f"The models will be scored on {space.second.name}.")
            st.button("Remove this file", key="remove_second", on_click=_take_second, args=(None,))
        _how_it_is_read(space.second)
    elif table.workbook is not None and space.choices.get("validation_sheet"):
        caption(f"The models will be scored on another sheet of {table.name}.")
        _how_it_is_read(Upload(table.name, table.workbook))
    elif table.workbook is not None or space.choices.get("validation_sheet"):
        others = [sheet for sheet in table.sheets if sheet != table.assumed.sheet]
        one_for("validation_sheet", "Or another sheet of this workbook", others)


def _take_second(upload: Upload | None) -> None:
    space = workspace()
    space.second = upload
    for name in ValidationOptions.model_fields:
        space.choices.set(name, None)
    forget("data/second")


def _how_it_is_read(upload: Upload) -> None:
    reading = workspace().choices.cells.validation_reading

    def work(_: object) -> Table:
        with about_validation():
            return read_table(upload, reading)

    show = partial(choice_error, key="second")
    table = in_background("data/second", (upload, reading), work, "Reading", show_error=show)
    reading_controls(table, ValidationOptions.PREFIX)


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
