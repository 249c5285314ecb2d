"""Boxes for what only the author knows. They change the report's words, and refit nothing."""

from functools import partial

import streamlit as st

from predimp_core.comparison.report_options import LONGEST_NAME, LONGEST_TEXT
from predimp_core.comparison.result import Result
from predimp_core.report.authors import measured_columns
from predimp_core.ui.controls import bound
from predimp_core.ui.text import caption, literal
from predimp_core.ui.workspace import workspace

_MOST_UNITS = 24
_QUESTIONS = {
    "outcome_name": ("The outcome, in words", LONGEST_NAME),
    "study_setting": ("Where and when patients were recruited", LONGEST_TEXT),
    "eligibility": ("Who was eligible", LONGEST_TEXT),
    "assay": ("How the marker was measured", LONGEST_TEXT),
}


def ask_the_author(result: Result) -> None:
    choices = workspace().choices
    caption("Whatever you leave empty is a marked blank in the report.")
    places = st.columns(2)
    for at, (name, (label, most)) in enumerate(_QUESTIONS.items()):
        held = bound(name, choices.get(name, ""), partial(_store, name))
        places[at % 2].text_input(label, max_chars=most, **held)
    with st.container(horizontal=True):
        for at, column in enumerate(measured_columns(result)[:_MOST_UNITS]):
            unit = choices.get("measured_in", {}).get(column, "")
            held = bound(f"measured_in_{at}", unit, partial(_store_unit, column))
            st.text_input(literal(f"Unit of {column}"), width=190, **held)


def _store(name: str, text: str) -> None:
    workspace().choices.set(name, text.strip() or None)


def _store_unit(column: str, text: str) -> None:
    workspace().choices.set_entry("measured_in", column, text.strip() or None)
