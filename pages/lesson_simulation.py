"""Run the published simulation study, or a variant of it."""

import streamlit as st

from predimp_core.lessons.simulation_figures import study_chart, study_table
from predimp_core.simulation.published import study_sentence
from predimp_core.simulation.scenarios import EVENT_RATE, SCENARIOS, SLOPES
from predimp_core.simulation.study import simulate
from predimp_core.ui.jobs import in_background
from predimp_core.ui.lessons.catalogue import SIMULATION
from predimp_core.ui.lessons.controls import choice, number, percent, steps
from predimp_core.ui.lessons.frame import close_lesson, open_lesson, show_finding
from predimp_core.ui.navigation import guard_deep_link
from predimp_core.ui.sheet import show_rows

guard_deep_link()
controls, stage = open_lesson(SIMULATION)

with controls:
    keys = {f"{each.label}: {each.summary}": key for key, each in SCENARIOS.items()}
    scenario = keys[choice("The new model", "scenario", [*keys])]
    n = steps("Patients", "n", (25, 50, 100, 200, 400, 800, 1600, 3200), 400)
    datasets = steps("Data sets", "datasets", (1_000, 3_000, 10_000, 30_000, 100_000), 1_000)
    rate = percent("Event rate", "rate", EVENT_RATE)
    slopes = []
    for k, (column, default) in enumerate(zip(st.columns(3), SLOPES, strict=True), start=1):
        with column:
            slopes.append(number(f"Slope {k}", f"slope{k}", (-3.0, 3.0), default))

with stage:
    if simulation := in_background(
        "lesson_simulation",
        (scenario, n, datasets, slopes, rate),
        lambda progress: simulate(scenario, n, datasets, 0, slopes, rate, progress=progress),
        "Simulating",
    ):
        show_finding(study_chart(simulation), study_sentence(simulation))
        show_rows(*study_table(simulation), numbers=range(1, 5))

close_lesson(SIMULATION)
