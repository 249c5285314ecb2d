"""Fake a marker from the old model alone, and see which indices are fooled."""

from functools import partial

from predimp_core.lessons import fake_marker
from predimp_core.lessons.fake_marker_figures import (
    curves_chart,
    moving_risks_chart,
    strength_chart,
)
from predimp_core.ui.jobs import in_background
from predimp_core.ui.lessons.catalogue import ATTACK
from predimp_core.ui.lessons.controls import choice, menu, slider
from predimp_core.ui.lessons.frame import close_lesson, open_lesson, show_finding
from predimp_core.ui.navigation import guard_deep_link
from predimp_core.ui.text import caption
from predimp_core.ui.workspace import current_result

guard_deep_link()
OWN = "Your own result"
controls, stage = open_lesson(ATTACK)

with controls:
    source = menu("Patients", "patients", [*fake_marker.SOURCES, OWN])
    result = current_result() if source == OWN else None
    if source == OWN and result is None:
        caption("You have no result yet, so these patients are simulated.")
        source = fake_marker.SIMULATED
    trick = fake_marker.TRICKS[choice("The fake", "fake", [*fake_marker.TRICKS])]
    strength = 1.0
    if trick is fake_marker.PUSH:
        strength = slider("Push away from the mean risk, ε", "epsilon", (0.0, 0.3), 0.05, 0.01)
    elif trick is fake_marker.OVERCONFIDENT:
        strength = slider("Multiple of the log-odds", "multiple", (1.0, 4.0), 2.0, 0.1, "%.1f")
    view = choice("Show", "view", ["Every index", "The risks moving", "ROC and calibration"])

with stage:
    result = result or in_background(
        "lesson_attack", source, partial(fake_marker.fitted, source), "Fitting"
    )
    if result is not None:
        attack = fake_marker.fake_marker(result, trick, strength)
        sentence = fake_marker.attack_sentence(attack)
        if view == "The risks moving":
            show_finding(moving_risks_chart(result, trick, attack), sentence)
        elif view == "ROC and calibration":
            show_finding(curves_chart(result, trick, attack), sentence)
        # Under "result/", this is forgotten as soon as the visitor's own result changes.
        elif sweep := in_background(
            "result/lesson_attack",
            (source, trick.label),
            partial(fake_marker.strength_sweep, result, trick),
            "Trying every strength",
        ):
            show_finding(strength_chart(result, trick, attack, sweep), sentence)

close_lesson(ATTACK)
