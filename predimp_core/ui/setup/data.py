"""The first step: a file or a sample."""

from collections.abc import Sequence

import streamlit as st

from predimp_core.data.review import ColumnReview, review
from predimp_core.data.samples import SAMPLES
from predimp_core.data.table import Table
from predimp_core.files.reading import Upload, read_table
from predimp_core.resampling.tasks import Progress
from predimp_core.text.phrases import counted
from predimp_core.ui.controls import choice_error, file_picker
from predimp_core.ui.jobs import in_background
from predimp_core.ui.navigation import RESULT
from predimp_core.ui.text import caption, notice, paragraph
from predimp_core.ui.workspace import workspace

_CHANGING = "changing_data"


def choose_data() -> Table | None:
    """The visitor's table, once there is one that can be read."""
    space = workspace()
    if space.upload is None:
        _offer_data()
        return None
    upload, options = space.upload, space.choices.reading
    table = in_background(
        "data/table",
        (upload, options),
        lambda _: read_table(upload, options),
        "Reading the file",
        show_error=lambda error: choice_error(error, "reading"),
    )
    if table is not None:
        space.adopt(table)
        _describe(table)
        if space.carried:
            notice(space.carried, "caution")
    if table is None or st.session_state.get(_CHANGING):
        _offer_data()
    return table


def reviewed(table: Table, names: Sequence[str], purpose: str) -> list[ColumnReview]:
    """These columns as the visitor's choices have them; none while the work is stopped."""
    options = workspace().choices.cells

    def work(progress: Progress) -> list[ColumnReview]:
        records: list[ColumnReview] = []
        for name in names:
            progress(len(records) / len(names))
            records += review(table, options, [name])
        return records

    inputs = (table, options, tuple(names))
    return in_background(f"data/{purpose}", inputs, work, "Looking at the columns") or []


def _describe(table: Table) -> None:
    sample = workspace().sample
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            size = counted(len(table.row_numbers), "row"), counted(len(table.names), "column")
            paragraph(f"{table.name}: {size[0]}, {size[1]}")
            if sample is not None:
                caption(f"{sample.credit} Licence: {sample.licence}.")
        changing = st.session_state.get(_CHANGING, False)
        st.button(
            "Keep this file" if changing else "Use other data",
            key="change_data",
            on_click=st.session_state.update,
            args=({_CHANGING: not changing},),
        )


def _offer_data() -> None:
    file_picker(
        "Upload a table with a row for each patient or visit: CSV, Excel, SPSS, Stata or SAS",
        "data",
        _take,
    )
    st.subheader("Or try a sample")
    for start in range(0, len(SAMPLES), 3):
        for place, sample in zip(st.columns(3), SAMPLES[start:], strict=False):
            with place.container(
                border=True, height="stretch", vertical_alignment="distribute", gap="xsmall"
            ):
                with st.container(gap="xxsmall"):
                    paragraph(sample.question)
                    caption(sample.shows)
                if st.button(sample.title, key=f"sample_{sample.key}", width="stretch"):
                    st.session_state[_CHANGING] = False
                    workspace().open_sample(sample)
                    st.switch_page(RESULT)


def _take(upload: Upload) -> None:
    st.session_state[_CHANGING] = False
    workspace().open(upload)
