"""Data, outcome, models, study, run."""

import streamlit as st

from predimp_core.ui.navigation import RESULT, guard_deep_link
from predimp_core.ui.running import follow_run
from predimp_core.ui.setup.advanced import advanced_settings
from predimp_core.ui.setup.before_run import before_run
from predimp_core.ui.setup.corrections import flag_idle_corrections
from predimp_core.ui.setup.data import choose_data
from predimp_core.ui.setup.models import choose_models
from predimp_core.ui.setup.outcome import choose_outcome
from predimp_core.ui.setup.prepare import prepare_data, prepared
from predimp_core.ui.setup.review import reading_controls, review_data
from predimp_core.ui.setup.saved import offer_saved_settings
from predimp_core.ui.setup.study import describe_study
from predimp_core.ui.workspace import workspace

guard_deep_link()
space = workspace()

st.title("Does my new marker really improve prediction?")
if space.upload is None:
    st.write(
        "Compare the model that you already use with one that adds your marker, and see the gain "
        "to expect in new patients. Your file stays on the computer that runs predimp."
    )

st.header("1. Data")
with st.container():
    table = choose_data()
if table is None:
    if space.upload is not None:
        with st.expander("Say how the file should be read"):
            reading_controls(None)
        offer_saved_settings()
    st.stop()
with st.container():
    table = prepared(table)
    review_data(table)
    flag_idle_corrections(table.as_read)
with st.container():
    prepare_data(table)
offer_saved_settings()

st.header("2. Outcome")
with st.container():
    choose_outcome(table)

st.header("3. Models")
with st.container():
    choose_models(table)
advanced_settings(table)

st.header("4. Your study")
with st.container():
    describe_study(table)

st.header("5. Run")
before_run(table)
if follow_run() and not space.out_of_date:
    st.switch_page(RESULT)
