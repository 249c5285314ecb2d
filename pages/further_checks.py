"""Subgroups, and other candidate markers."""

import streamlit as st

from predimp_core.ui.navigation import guard_deep_link
from predimp_core.ui.result.checks import show_checks
from predimp_core.ui.result.summary import describe_study, show_cautions
from predimp_core.ui.running import required_result

guard_deep_link()
st.title("Further checks")
result = required_result()
describe_study(result)
with st.container():
    show_cautions(result)
show_checks(result)
