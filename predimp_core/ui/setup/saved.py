"""Fill the controls from a settings file. A file that does not fit changes nothing."""

import streamlit as st

from predimp_core.analysis.settings_file import load_settings, needs_validation_file
from predimp_core.errors import PredimpError
from predimp_core.files.reading import Upload, read_table
from predimp_core.ui.choices import Choices
from predimp_core.ui.controls import file_picker
from predimp_core.ui.text import notice
from predimp_core.ui.workspace import workspace

_OUTCOME = "outcome_of_loading"


def offer_saved_settings() -> None:
    with st.expander("Repeat an earlier analysis", key="saved_open"):
        label = "The settings file that you saved from the Report page"
        file_picker(label, "settings", _load, max_upload_size=5)
        if outcome := st.session_state.pop(_OUTCOME, None):
            notice(*outcome)


def _load(saved: Upload) -> None:
    space = workspace()
    table = space.table
    assert space.upload is not None
    try:
        choices = Choices.of(load_settings(saved.content, with_validation=True))
        if table is None or choices.reading != space.choices.reading:
            table = read_table(space.upload, choices.reading)
        load_settings(saved.content, table, with_validation=True)
    except PredimpError as error:
        st.session_state[_OUTCOME] = f"{error} Nothing has been changed.", "error"
        return
    text = f"The controls below now hold the settings of {saved.name}."
    if needs_validation_file(saved.content):
        choices.validation = "file"
        text += " They need the file of validation patients: see Advanced settings."
        st.session_state.update(advanced_open=True, advanced_tab="Validation")
    space.take_choices(choices)
    st.session_state[_OUTCOME] = text, "good"
