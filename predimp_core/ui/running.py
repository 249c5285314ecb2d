"""Follow a run to its end, and give the pages that need one a result to show."""

import streamlit as st

from predimp_core.comparison.result import Result
from predimp_core.comparison.settings import Settings
from predimp_core.data.options import Needs
from predimp_core.ui.controls import finding
from predimp_core.ui.jobs import StoppedByVisitor, in_background, wait_for
from predimp_core.ui.navigation import SETUP
from predimp_core.ui.text import notice
from predimp_core.ui.workspace import RESCORING, warn_if_out_of_date, workspace


def follow_run() -> bool:
    """Show the run's progress, then how it ended. True if a result has just arrived."""
    arrived = _await_run()
    if news := workspace().news:
        notice(news)
    return arrived


def _await_run() -> bool:
    space = workspace()
    job = space.job
    with st.container():
        if job is not None:
            earlier = ", as they were before your change" if space.changed_since_run else ""
            wait_for(job, f"Comparing the models{earlier}", "run")
            space.collect()
        space.refresh_result()
        if isinstance(problem := space.problem, StoppedByVisitor):
            notice("The comparison was stopped. Your choices are still in place.")
        elif problem is not None:
            finding(str(problem), "error", problem.remedies, "problem", space.settle)
    return job is not None and job.value is not None


def required_result() -> Result:
    """The visitor's result. If there is none to show, the page says why and ends here."""
    space = workspace()
    top = st.container(gap="xxsmall")
    with top:
        _await_run()
    failed = space.problem is not None and not isinstance(space.problem, StoppedByVisitor)
    if space.result is None or failed:
        if space.problem is None:
            notice("There is no result yet. Upload your data, or try a sample.")
        with st.container(horizontal=True):
            if st.button("Go to Set up", key="to_setup", type="primary"):
                st.switch_page(SETUP)
            if space.result is not None:
                st.button("Show the earlier result", key="earlier", on_click=space.dismiss_problem)
        st.stop()
    with top:
        with st.container(horizontal=True, vertical_alignment="center"):
            if warn_if_out_of_date():
                st.button("Run again", key="run_again", type="primary", on_click=space.run)
        with st.container(key="rescoring"):
            _rescore(space.result)
    return space.result


def _rescore(result: Result) -> None:
    """Thresholds, cut-offs and betas are chosen beside the result, and join it here."""
    space = workspace()
    if not result.offers(Needs.RISK):
        return
    wanted = {
        name: tuple(space.choices.get(name, Settings.model_fields[name].default))
        for name in RESCORING
    }
    changes = {name: new for name, new in wanted.items() if new != getattr(result.settings, name)}
    if changes:
        inputs = changes, result.settings
        rescored = in_background(
            "result/rescored", inputs, lambda _: result.rescored(**changes), "Scoring the resamples"
        )
        space.result = rescored or result
        space.refresh_result()
