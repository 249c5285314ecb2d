"""The Hilden-Gerds attack on the visitor's own old model."""

from functools import partial

import streamlit as st

from predimp_core.figures.estimates import attack_chart
from predimp_core.report.tables import attack_table
from predimp_core.ui.controls import view
from predimp_core.ui.navigation import guard_deep_link
from predimp_core.ui.result.exhibits import computed, show
from predimp_core.ui.result.summary import recall_unsettled
from predimp_core.ui.running import required_result
from predimp_core.ui.text import notice

STEPS = (0.0, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0)

guard_deep_link()
st.title("Could a fake marker score as well?")
result = required_result()
recall_unsettled(result)
st.write(
    "Hilden and Gerds showed how to fake an improvement: take the old model's own risks, and make "
    "each more extreme. That adds no information, so an index that it can fool cannot vouch for "
    "your marker."
)
epsilon = st.select_slider(
    "How far each risk is pushed (ε). At 1, every risk becomes 0% or 100%.",
    STEPS,
    format_func="{:g}".format,
    **view("epsilon", 0.05),
)
if attack := computed("attack", lambda _: result.attack(epsilon), epsilon):
    notice(attack.caption)
    show("fake_marker_plot", partial(attack_chart, attack), epsilon)
    with st.expander("The same as a table"):
        show("fake_marker", partial(attack_table, attack), epsilon)
