"""Edit a 2 x 2 table, and see its likelihood with and without Firth's penalty."""

import streamlit as st

from predimp_core.errors import PredimpError
from predimp_core.lessons.separation import TableFit
from predimp_core.lessons.small_sample_figures import likelihood_chart
from predimp_core.ui.lessons.catalogue import SEPARATION
from predimp_core.ui.lessons.controls import count
from predimp_core.ui.lessons.frame import close_lesson, open_lesson, show_finding
from predimp_core.ui.navigation import guard_deep_link
from predimp_core.ui.sheet import show_rows
from predimp_core.ui.text import notice

guard_deep_link()
MOST = 999
controls, stage = open_lesson(SEPARATION)

with controls:
    table = []
    for column, group, events, others in zip(
        st.columns(2, gap="xsmall"), "AB", (10, 3), (0, 7), strict=True
    ):
        with column:
            events = count(f"Events in {group}", f"events_{group}", MOST, events)
            others = count(f"Non-events in {group}", f"nonevents_{group}", MOST, others)
        table.append([others, events])
    show_rows(
        ["With ½ added", "A", "B"],
        [
            [outcome, *(f"{counts[side] + 0.5}" for counts in table)]
            for side, outcome in ((1, "Events"), (0, "Non-events"))
        ],
        numbers=(1, 2),
    )

with stage:
    try:
        fit = TableFit.of(table)
        show_finding(likelihood_chart(fit), fit.sentence)
    except PredimpError as error:
        notice(str(error), "caution")

close_lesson(SEPARATION)
