"""Distort the true risks, and see where each index peaks."""

from predimp_core.lessons import truth_figures as figures
from predimp_core.lessons.truth import Exponent, PatientLosses, Peaks, PowerLimits, Reference
from predimp_core.ui.lessons.catalogue import TRUTH
from predimp_core.ui.lessons.controls import choice, percent, slider
from predimp_core.ui.lessons.frame import close_lesson, open_lesson, show_finding
from predimp_core.ui.navigation import guard_deep_link

guard_deep_link()
BY_SLOPE, BY_SHIFT, POWER, EXPONENT, REFERENCE, ADABOOST = VIEWS = (
    *("Peaks along the slope", "Peaks along the intercept", "Power-IDI at its limits"),
    *("Why the exponent is −½", "The reference value 1", "AdaBoost's loss"),
)
controls, stage = open_lesson(TRUTH)

with controls:
    view = choice("Show", "view", VIEWS)
    if view == EXPONENT:
        exponent = Exponent.of(slider("Exponent", "exponent", (-1.0, -0.2), -0.25, 0.05))
        finding = figures.exponent_chart(exponent), exponent.sentence
    elif view == ADABOOST:
        patient = PatientLosses.of(percent("Probability given to what happened", "chance", 0.02))
        finding = figures.losses_chart(patient), patient.sentence
    else:
        # The peaks lie at the truth only while the other setting is true, so start each view so.
        key, slope, shift = ("2", 1.0, 0.5) if view == BY_SHIFT else ("", 1.8, 0.0)
        slope = slider("Slope (1 is true)", f"slope{key}", (0.2, 3.0), slope, 0.1, "%.1f")
        shift = slider("Shift (0 is true)", f"shift{key}", (-1.5, 1.5), shift, 0.1, "%.1f")
        if view == POWER:
            power = PowerLimits.of(slope, shift, slider("β", "beta", (0.01, 0.99), 0.3, 0.01))
            finding = figures.power_chart(power), power.sentence
        elif view == REFERENCE:
            reference = Reference.of(slope, shift)
            finding = figures.reference_chart(reference), reference.sentence
        else:
            peaks = Peaks.of(slope, shift, along_slope=view == BY_SLOPE)
            finding = figures.peaks_chart(peaks), peaks.sentence

with stage:
    show_finding(*finding)

close_lesson(TRUTH)
