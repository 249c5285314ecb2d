"""The button that removes a visit's data, from the server and from each of its tabs."""

import streamlit as st

from predimp_core.ui.text import paragraph
from predimp_core.ui.visit import redraw_other_tabs, visit
from predimp_core.ui.workspace import workspace

_HOLDING_NO_DATA = {"visit", "tab", "browser", "typing", "lessons", "removals"}


def offer_removal() -> None:
    _forget_what_was_removed()
    with st.container(key="removal"):
        if workspace().holds_data:
            with st.popover("Remove my data", key="remove_data"):
                paragraph("Remove your files, choices and results from predimp's memory?")
                st.button("Yes, remove them", key="remove", type="primary", on_click=_remove)


def _remove() -> None:
    visit().empty()
    redraw_other_tabs()


def _forget_what_was_removed() -> None:
    """Controls hold the names of columns, and what was typed into the calculator."""
    removals = visit().removals
    if st.session_state.get("removals", removals) != removals:
        for key in st.session_state.keys() - _HOLDING_NO_DATA:
            del st.session_state[key]
    st.session_state["removals"] = removals
