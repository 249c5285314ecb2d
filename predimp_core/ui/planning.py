"""The controls of a plan, and the plan that they give."""

from functools import partial
from typing import Any

import streamlit as st

from predimp_core.analysis.magnitude import SMALL
from predimp_core.analysis.planning.guesses import Guesses
from predimp_core.analysis.planning.plan import POWER, StudyPlan, plan
from predimp_core.comparison.result import Result
from predimp_core.errors import PredimpError
from predimp_core.figures.checks import plan_chart
from predimp_core.report.downloads import exhibit_file
from predimp_core.ui.browser import is_narrow
from predimp_core.ui.controls import number_viewed, view
from predimp_core.ui.display import download, show_figure
from predimp_core.ui.jobs import in_background
from predimp_core.ui.text import heading, notice, paragraph

_PILOT, _GUESSES = "My result, as a pilot", "A few guesses"
_KINDS = {"Yes or no": "odds_ratio", "An event during follow-up": "hazard_ratio"}
_POWERS = (50, 60, 70, 80, 85, 90, 95)
_SMALLEST_GAINS = (0.1, 0.2, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0)


def ask_for_a_plan(result: Result | None) -> tuple[Result | None, dict[str, Any]]:
    """The pilot, if one was chosen, and the other arguments of `plan`."""
    source = _GUESSES
    if result is not None:
        source = st.radio("Plan from", (_PILOT, _GUESSES), **view("plan_source", _PILOT))
    label, held = "Chance of showing the gain (%)", view("plan_power", round(100 * POWER))
    arguments = {"power": st.select_slider(label, _POWERS, **held) / 100}
    if source == _GUESSES:
        return None, arguments | _guesses()
    smallest = st.select_slider(
        "Smallest fall in prediction error that matters (%)",
        _SMALLEST_GAINS,
        help="1% is about what raises an AUC of 0.70 by 0.01.",
        format_func="{:g}".format,
        **view("plan_smallest_gain", 100 * SMALL),
    )
    return result, arguments | {"smallest_gain": smallest / 100}


def _guesses() -> dict[str, Any]:
    ratio = _KINDS[st.radio("The outcome", list(_KINDS), **view("plan_kind", "Yes or no"))]
    follow_up = ratio == "hazard_ratio"
    by_then = " by the horizon" if follow_up else ""
    guesses = {
        "event_rate": _guess(f"Patients with the event{by_then} (%)", "event_rate", 25),
        "auc": _guess("The old model's AUC", "auc", 0.7),
        "terms": _guess("Its number of covariates", "terms", 3),
        ratio: _guess(f"The marker's adjusted {ratio.replace('_', ' ')} per SD", ratio, 1.6),
        "correlation": _guess("Its correlation with the old score", "correlation", 0),
    }
    if follow_up:
        guesses["lost"] = _guess("Lost before the horizon (%)", "lost", 10)
    return guesses


def _guess(label: str, name: str, default: float) -> float | None:
    """None if it cannot be used, which is said under the box and in the box's own unit."""
    whole, field = 100 if label.endswith("(%)") else 1, Guesses.model_fields[name]
    key = "ratio" if name.endswith("ratio") else name
    value = number_viewed(f"plan_{key}", label, default) / whole
    lowest, highest = (whole * x for x in Guesses.limits(name))
    if not lowest <= whole * value <= highest or (field.annotation is int and value % 1):
        kind = "a whole number" if field.annotation is int else "a number"
        notice(f"Type {kind} from {lowest:g} to {highest:g}.", "caution")
        return None
    return value


def show_plan(pilot: Result | None, arguments: dict[str, Any]) -> None:
    if None in arguments.values():
        notice("Correct the marked box to see the plan.")
        return

    def work(_: object) -> StudyPlan:
        return plan(pilot, **arguments)

    def why(error: PredimpError) -> None:
        notice(str(error), "caution")

    name = "plan" if pilot is None else "result/plan"
    if (found := in_background(name, arguments, work, "Planning", show_error=why)) is None:
        return
    chart = plan_chart(found)
    notice(found.sentence, headline=f"Plan for {found.patients:,} patients.")
    show_figure(chart.plotly(is_narrow()), "plan_figure")
    heading("For a grant or a protocol")
    paragraph(found.paragraph)
    with st.container(horizontal=True):
        download("Figure as PNG", partial(exhibit_file, chart, "png"), "plan.png")
        download("Numbers as CSV", partial(exhibit_file, chart, "csv"), "plan.csv")
