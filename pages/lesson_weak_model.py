"""A marker made from the old covariates wins on every proper score, until the old model bends."""

from functools import partial

from predimp_core.lessons.weak_old_model import BENDING, STRAIGHT, WeakOldModel
from predimp_core.ui.jobs import in_background
from predimp_core.ui.lessons.catalogue import WEAK_MODEL
from predimp_core.ui.lessons.controls import choice, count, steps
from predimp_core.ui.lessons.frame import close_lesson, open_lesson, show_finding
from predimp_core.ui.navigation import guard_deep_link

guard_deep_link()
controls, stage = open_lesson(WEAK_MODEL)

with controls:
    view = choice("Show", "view", ["The gains", "The risk curves"])
    form = choice("The old model", "form", [STRAIGHT, BENDING])
    inputs = (
        steps("Patients", "n", (500, 1000, 2000, 4000), 2000),
        count("Draw other patients (seed)", "seed", 9999, 0),
    )

with stage:
    work = partial(WeakOldModel.run, *inputs)
    if study := in_background("lesson_weak_model", inputs, work, "Fitting"):
        chart = study.gains_chart(form) if view == "The gains" else study.curves_chart(form)
        show_finding(chart, study.sentence(form))

close_lesson(WEAK_MODEL)
