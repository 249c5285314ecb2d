"""Whether the verdict holds: one line, which arrives by itself and opens to one figure."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import streamlit as st

from predimp_core.analysis.robustness import Robustness, robustness
from predimp_core.comparison.result import Result
from predimp_core.figures.checks import robustness_chart
from predimp_core.resampling.tasks import Progress
from predimp_core.stopping import obey, obeyed
from predimp_core.ui.display import lazy_fold
from predimp_core.ui.jobs import share_done, unasked
from predimp_core.ui.result.exhibits import computed, show
from predimp_core.ui.text import caption, literal, paragraph
from predimp_core.ui.workspace import is_large, workspace

CHECKING_COST = 8  # in runs, roughly: the work of four, on one core in place of two
_JOB = "result/robustness"
_POLL_SECONDS = 1.0


def show_sensitivity(result: Result) -> None:
    """Call it last on a page. A large study is checked only on request, as it takes minutes."""
    if result.verdict is None:
        return
    if is_large(result.development.table, result.settings, CHECKING_COST):
        _on_request(result)
        return
    job = unasked(_JOB, partial(_on_one_core, result))
    if not job.finished.is_set():
        _await_checks()
    elif job.value is not None:
        _show(job.value)
    else:
        caption(f"The verdict could not be checked. {job.error}")


def _on_one_core(result: Result, progress: Progress) -> Robustness:
    """The worker obeys the job too, so that it pauses at once for a click."""
    with ThreadPoolExecutor(1, initializer=obey, initargs=(obeyed(),)) as executor:
        return robustness(result, progress=progress, executor=executor)


@st.fragment(run_every=_POLL_SECONDS)
def _await_checks() -> None:
    """Streamlit keeps a fragment for good, so it must not hold on to the job or its data."""
    if (share := share_done(_JOB)) is None:
        st.rerun()
    with st.container(key="checking"):
        caption(f"Checking whether this holds under other choices: {share:.0%}")


def _on_request(result: Result) -> None:
    views = workspace().views
    if not views.get("checked"):
        ask = partial(views.__setitem__, "checked", True)
        st.button("Check whether this holds under other choices", key="check", on_click=ask)
    elif found := computed("checks", lambda tell: robustness(result, progress=tell), large=True):
        _show(found)


def _show(found: Robustness) -> None:
    icon = ":material/check:" if found.holds and found.verdict_holds else ":material/warning:"
    lazy_fold(literal(found.summary), "holds_open", partial(_details, found), icon)


def _details(found: Robustness) -> None:
    if exceptions := found.sentence.removeprefix(found.summary).strip():
        paragraph(exceptions)
    show("robustness_plot", partial(robustness_chart, found))
