"""Figures of where each index peaks, and why."""

import numpy as np

from predimp_core.figures.chart import Chart
from predimp_core.figures.marks import Axis, Line, Panel, Series
from predimp_core.figures.theme import FAKE, NEUTRAL, NEW, OLD, OTHERS
from predimp_core.lessons.figure_parts import SOUND, dot, lesson_chart, sweep_chart
from predimp_core.lessons.truth import (
    BETAS,
    EVENT_RATE,
    MULTIPLES,
    SIGNALS,
    SLOPES,
    TRUE_SLOPE,
    Exponent,
    PatientLosses,
    Peaks,
    PowerLimits,
    Reference,
)
from predimp_core.text.rounding import fixed

_EXACT = f"Values are for a whole population with {EVENT_RATE:.0%} events, so chance plays no part."


def peaks_chart(peaks: Peaks) -> Chart:
    return sweep_chart(
        "Each index of a distorted model against the true one",
        f"Above zero, an index prefers the distorted model. The upright line is the true "
        f"{peaks.along}, and the dot your choice. {_EXACT}",
        peaks.sweep,
        peaks.along.capitalize(),
        peaks.position,
        peaks.here,
        verticals=[peaks.truth],
    )


def power_chart(power: PowerLimits) -> Chart:
    gain = Axis("Power-IDI against the true model")
    by_beta = [
        Line(BETAS, power.by_beta, colour=SOUND),
        dot(0, power.near_zero, OLD, "Log-likelihood gain, classes balanced"),
        dot(1, power.near_one, NEW, "NRI at the event rate"),
        dot(power.beta, power.here, SOUND, "Your choice"),
    ]
    by_slope = [Line(SLOPES, power.by_slope, colour=SOUND), dot(power.slope, power.here, SOUND)]
    panels = [
        Panel(Axis("β"), gain, by_beta, "From one limit to the other", horizontals=[0]),
        Panel(Axis("Slope"), Axis(), by_slope, f"Along the slope, at β = {power.beta:g}", [1], [0]),
    ]
    return lesson_chart("Power-IDI and β", _EXACT, panels)


def exponent_chart(exponent: Exponent) -> Chart:
    label = f"Exponent {fixed(exponent.exponent, 2)}, and its lowest point"
    series = [
        Line(MULTIPLES, exponent.proper_loss, "Exponent −½: the odds loss", SOUND, dash="dash"),
        Line(MULTIPLES, exponent.loss, label, FAKE),
        dot(exponent.best, exponent.loss.min(), FAKE),
    ]
    x = Axis("Multiple of the true log-odds (1 is the truth)")
    panel = Panel(x, Axis("Mean loss (lower is better)", (0.75, 1.1)), series, verticals=[1])
    return lesson_chart("The exponent of the odds", _EXACT, [panel])


def reference_chart(reference: Reference) -> Chart:
    series = [
        Line(SIGNALS, np.ones(len(SIGNALS)), "Coin toss", NEUTRAL, dash="dash"),
        Line(SIGNALS, reference.true_loss, "True risks", SOUND),
        Line(SIGNALS, reference.distorted_loss, "Distorted model", FAKE),
        dot(TRUE_SLOPE, reference.true_here, SOUND),
        dot(TRUE_SLOPE, reference.distorted_here, FAKE),
    ]
    x = Axis("Strength of the risk factor (log odds ratio per SD)")
    y = Axis("Odds loss (lower is better)", (0.4, max(1.4, 1.1 * reference.distorted_here)))
    caption = f"The dots mark the population of the other views. {_EXACT}"
    return lesson_chart("The reference value 1", caption, [Panel(x, y, series)])


def losses_chart(patient: PatientLosses) -> Chart:
    series: list[Series] = []
    colours = SOUND, NEW, OTHERS[2], FAKE
    for (label, loss), colour in zip(patient.losses.items(), colours, strict=True):
        series.append(Line(patient.chances[:-1], loss[:-1], label, colour))
        series.append(dot(patient.chances[-1], loss[-1], colour))
    x = Axis("Probability given to what really happened", (0, 1), percent=True)
    y = Axis("Cost, as a multiple of a coin toss's", (0, 10.5))
    caption = "Odds-IDI is the fall in the mean odds loss, which is what AdaBoost minimises."
    panel = Panel(x, y, series, horizontals=[1])
    return lesson_chart("What one patient costs", caption, [panel])
