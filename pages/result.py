"""The verdict, how large the gain is, whether it holds, and the evidence behind it."""

import streamlit as st

from predimp_core.analysis.magnitude import how_much
from predimp_core.ui.navigation import PLAN, guard_deep_link
from predimp_core.ui.result.exhibits import computed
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
    size = computed("magnitude", lambda _: how_much(result), result.settings.thresholds)
    if size is not None and size.sentence:
        paragraph(size.sentence)
    if result.verdict == "informative":
        st.page_link(PLAN, label="How many patients would settle it?", icon=":material/groups:")
sensitivity = st.container()
show_numbers(result)
with st.container():
    show_cautions(result)
show_evidence(result)
with sensitivity:
    show_sensitivity(result)
