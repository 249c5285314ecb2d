"""Add markers of pure noise, and see what the indices and DeLong's test make of them."""

from functools import partial

from predimp_core.lessons.noise import NullStudies, one_study, one_study_sentence
from predimp_core.lessons.noise_figures import delong_chart, one_study_chart, optimism_chart
from predimp_core.ui.jobs import in_background
from predimp_core.ui.lessons.catalogue import NOISE
from predimp_core.ui.lessons.controls import choice, count, slider, steps
from predimp_core.ui.lessons.frame import close_lesson, open_lesson, show_finding
from predimp_core.ui.navigation import guard_deep_link

guard_deep_link()
controls, stage = open_lesson(NOISE)

with controls:
    view = choice("Show", "view", ["One study", "Many studies", "DeLong's test"])
    inputs = (
        steps("Patients", "n", (100, 200, 400, 800, 1600), 200),
        slider("Markers of pure noise", "markers", (1, 10), 3, 1),
        count("Draw other patients (seed)", "seed", 9999, 0),
    )

with stage:
    if view == "One study":
        if result := in_background("lesson_noise", inputs, partial(one_study, *inputs), "Fitting"):
            show_finding(one_study_chart(result), one_study_sentence(result))
    elif studies := in_background(
        "lesson_noise/many", inputs, partial(NullStudies.run, *inputs), "Simulating"
    ):
        if view == "Many studies":
            show_finding(optimism_chart(studies), studies.optimism_sentence)
        else:
            show_finding(delong_chart(studies), studies.delong_sentence)

close_lesson(NOISE)
