"""Point out a correction that changes no cell, which is most likely mistyped."""

from functools import partial

import streamlit as st

from predimp_core.data.options import ColumnOptions
from predimp_core.data.table import Table
from predimp_core.text.phrases import quoted
from predimp_core.ui.jobs import in_background
from predimp_core.ui.text import notice
from predimp_core.ui.workspace import workspace


def flag_idle_corrections(table: Table) -> None:
    """They are not refused, since a validation file may have such cells."""
    options = workspace().choices.cells
    if not (options.missing or options.replace):
        return
    idle = in_background("data/idle", (table, options), lambda _: _idle(table, options), "Looking")
    for number, (name, text) in enumerate(idle or ()):
        with st.container(horizontal=True, vertical_alignment="center"):
            said = (
                f"No cell of {quoted(name)} says {quoted(text)}, so that correction does nothing."
            )
            notice(said, "caution")
            st.button("Remove it", key=f"idle_{number}", on_click=partial(_remove, name, text))


def _idle(table: Table, options: ColumnOptions) -> list[tuple[str, str]]:
    return [
        (name, text)
        for name in dict.fromkeys([*options.missing, *options.replace])
        if len(table.matches(name)) == 1
        for text in dict.fromkeys([*options.missing.get(name, ()), *options.replace.get(name, ())])
        if not _is_in_a_cell(table, name, text)
    ]


def _is_in_a_cell(table: Table, name: str, text: str) -> bool:
    """Read as labels, any column can be read, and it notes each correction that it makes."""
    plain = ColumnOptions(categorical={name: None}, case_sensitive={name: False})
    corrected = plain.model_copy(update={"missing": {name: (text,)}})
    return table.column(name, corrected).notes != table.column(name, plain).notes


def _remove(name: str, text: str) -> None:
    choices = workspace().choices
    missing = [each for each in choices.get("missing", {}).get(name, []) if each != text]
    replaced = {k: v for k, v in choices.get("replace", {}).get(name, {}).items() if k != text}
    choices.set_entry("missing", name, missing or None)
    choices.set_entry("replace", name, replaced or None)
