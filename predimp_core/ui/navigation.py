"""The list of pages, and the guard that each page calls first."""

from contextvars import ContextVar

import streamlit as st

from predimp_core.ui.browser import answer_typing, greet_tab
from predimp_core.ui.drawn import recording
from predimp_core.ui.faults import keep_values_out_of_logs, plain_message_on_fault
from predimp_core.ui.lessons.catalogue import LESSONS
from predimp_core.ui.memory import use_one_heap
from predimp_core.ui.removal import offer_removal
from predimp_core.ui.text import load_styles
from predimp_core.ui.visit import join_visit, visit

SETUP = "pages/setup.py"
RESULT = "pages/result.py"
ATTACK = "pages/fake_marker.py"
CHECKS = "pages/further_checks.py"
REPORT = "pages/report.py"
PLAN = "pages/plan.py"

_TITLES = {
    SETUP: "Set up",
    RESULT: "Result",
    ATTACK: "Fake marker",
    CHECKS: "Further checks",
    REPORT: "Report",
    PLAN: "Plan",
}
_inside_app = ContextVar("inside_app", default=False)


def run_current_page() -> None:
    keep_values_out_of_logs()
    use_one_heap()
    st.set_page_config(page_icon="📈", layout="wide")
    study = [st.Page(path, title=title, default=path == SETUP) for path, title in _TITLES.items()]
    lessons = [st.Page(each.path, title=each.title, url_path=each.url_path) for each in LESSONS]
    page = st.navigation({"": study, "Learn": lessons}, position="top")
    load_styles()
    if (tab := greet_tab()) is None:
        return
    join_visit(tab.key)
    answer_typing()
    offer_removal()
    entered = _inside_app.set(True)
    try:
        with plain_message_on_fault(), recording(page.url_path), visit().page_running():
            page.run()
    finally:
        _inside_app.reset(entered)


def guard_deep_link() -> None:
    """On a fresh server, Streamlit runs a linked page without `app.py`. Go in by that way instead.

    This needs each page's URL to be the name of its file.
    """
    if not _inside_app.get():
        run_current_page()
        st.stop()
