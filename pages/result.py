"""The verdict, how much it means for patients, how sure it is, and the evidence behind it."""

import streamlit as st

from predimp_core.analysis.magnitude import outlook
from predimp_core.analysis.planning.pilot import can_be_a_pilot
from predimp_core.text.phrases import sentences
from predimp_core.ui.navigation import PLAN, guard_deep_link
from predimp_core.ui.result.decisions import decisions
from predimp_core.ui.result.sensitivity import show_sensitivity
from predimp_core.ui.result.summary import describe_study, show_cautions, show_numbers, show_verdict
from predimp_core.ui.result.tabs import show_evidence
from predimp_core.ui.running import required_result
from predimp_core.ui.text import paragraph

guard_deep_link()
st.title("Result")
result = required_result()
describe_study(result)
show_verdict(result)
with st.container(gap="xxsmall"):
    show_numbers(result, decisions(result))
with st.container(gap="xxsmall"):
    if result.verdict:
        paragraph(sentences(result.conclusion.explanation, outlook(result)))
    if result.verdict == "informative" and can_be_a_pilot(result):
        st.page_link(PLAN, label="Plan a larger study", icon=":material/groups:")
sensitivity = st.container()
with st.container():
    show_cautions(result)
show_evidence(result)
with sensitivity:
    show_sensitivity(result)
