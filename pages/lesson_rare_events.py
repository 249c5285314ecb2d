"""The exact bias and error of each fitting method in a small study."""

from functools import partial

from predimp_core.lessons.rare_events import EXAMPLES, Accuracy, Group
from predimp_core.lessons.small_sample_figures import accuracy_chart
from predimp_core.ui.jobs import in_background
from predimp_core.ui.lessons.catalogue import RARE_EVENTS
from predimp_core.ui.lessons.controls import menu, percent, slider
from predimp_core.ui.lessons.frame import close_lesson, open_lesson, show_finding
from predimp_core.ui.navigation import guard_deep_link

guard_deep_link()
controls, stage = open_lesson(RARE_EVENTS)

with controls:
    example = menu("Start from", "example", [*EXAMPLES])
    groups = []
    for letter, start in zip("AB", EXAMPLES[example], strict=False):
        # Each example has keys of its own, so that choosing it brings back its own values.
        key = f"{letter}{[*EXAMPLES].index(example) + 1}"
        where = f" in group {letter}" if len(EXAMPLES[example]) > 1 else ""
        risk = percent(f"True risk{where}", f"risk_{key}", start.risk)
        patients = slider(f"Patients{where}", f"n_{key}", (5, 200), start.patients, 5)
        groups.append(Group(risk, patients))
    penalty = 0.01
    if len(groups) > 1:
        penalty = slider("Ridge penalty", "ridge", (0.002, 0.1), penalty, 0.002, "%.3f")

with stage:
    work = partial(Accuracy.of, groups, penalty)
    if accuracy := in_background("lesson_rare_events", work.args, work, "Fitting every table"):
        show_finding(accuracy_chart(accuracy), accuracy.sentence)

close_lesson(RARE_EVENTS)
