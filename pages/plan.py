"""How many patients the next study needs."""

import streamlit as st

from predimp_core.ui.navigation import guard_deep_link
from predimp_core.ui.planning import ask_for_a_plan, show_plan
from predimp_core.ui.workspace import current_result, workspace

guard_deep_link()
st.title("Plan a study")
result = current_result()
controls, answer = st.columns([1, 2], gap="large")
with controls:
    pilot, arguments = ask_for_a_plan(None if workspace().out_of_date else result)
with answer:
    show_plan(pilot, arguments)
