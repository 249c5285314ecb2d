"""The controls of a plan, and the plan that they give."""

from functools import partial
from typing import Any

import streamlit as st

from predimp_core.analysis.planning.pilot import can_be_a_pilot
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


def ask_for_a_plan(result: Result | None) -> tuple[Result | None, dict[str, Any]]:
    """The pilot, if one was chosen, and the other arguments of `plan`."""
    source = _GUESSES
    if result is not None and can_be_a_pilot(result):
        source = st.radio("Plan from", (_PILOT, _GUESSES), **view("plan_source", _PILOT))
    label, held = "Chance of showing the gain (%)", view("plan_power", round(100 * POWER))
    arguments = {"power": st.select_slider(label, _POWERS, **held) / 100}
    return (result, arguments) if source == _PILOT else (None, arguments | _guesses())


def _guesses() -> dict[str, Any]:
    ratio = _KINDS[st.radio("The outcome", list(_KINDS), **view("plan_kind", "Yes or no"))]
    follow_up = ratio == "hazard_ratio"
    by_then = " by the horizon" if follow_up else ""
    guesses = {
        "event_rate": _number(f"Patients with the event{by_then} (%)", "event_rate", 25) / 100,
        "auc": _number("The old model's AUC", "auc", 0.7),
        "terms": _number("Its number of covariates", "terms", 3),
        ratio: _number(f"The marker's adjusted {ratio.replace('_', ' ')} per SD", "ratio", 1.6),
        "correlation": _number("Its correlation with the old score", "correlation", 0),
    }
    if follow_up:
        guesses["lost"] = _number("Lost before the horizon (%)", "lost", 10) / 100
    return guesses


def _number(label: str, name: str, default: float) -> float:
    return number_viewed(f"plan_{name}", label, default)


def show_plan(pilot: Result | None, arguments: dict[str, Any]) -> None:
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
