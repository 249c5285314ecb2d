"""Every lesson's layout: its question, controls beside one figure, a sentence, and two folds."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from predimp_core.figures.chart import Chart
from predimp_core.lessons.figure_parts import for_projector
from predimp_core.text.phrases import named
from predimp_core.ui.browser import is_narrow, show_in_address
from predimp_core.ui.display import lazy_fold, show_figure
from predimp_core.ui.lessons.catalogue import LESSONS, Lesson
from predimp_core.ui.lessons.controls import View, current_view, open_view
from predimp_core.ui.text import caption, notice

_FORMULAS = Path(__file__).with_name("formulas")


def open_lesson(lesson: Lesson) -> tuple[AbstractContextManager[None], DeltaGenerator]:
    """The places for the controls and for the finding."""
    st.title(lesson.question)
    st.space(1)
    controls, stage = st.container(key="lesson").columns([1, 3], gap="medium")
    return _controls(open_view(lesson), controls), stage


@contextmanager
def _controls(view: View, place: DeltaGenerator) -> Iterator[None]:
    with place:
        yield
        if view.refused:
            caption(f"The link's value for {named(view.refused)} is not on offer, so was not used.")
    show_in_address(urlencode(view.shown))


def show_finding(chart: Chart, sentence: str) -> None:
    if is_narrow():  # where the panels stack, and would push the sentence out of sight
        notice(sentence)
        show_figure(chart.plotly(narrow=True), "lesson_figure")
    else:
        show_figure(for_projector(chart), "lesson_figure")
        notice(sentence)
    caption(chart.caption)


def close_lesson(lesson: Lesson) -> None:
    def formulas() -> None:
        st.markdown((_FORMULAS / f"{lesson.url_path}.md").read_text("utf-8"))

    def link() -> None:
        address = f"{st.context.url or lesson.url_path}?{urlencode(current_view().shown)}"
        st.code(address, language=None, wrap_lines=True)
        caption("It restores the controls, and holds nothing of any data.")

    lazy_fold("Formulas and background", "formulas_open", formulas)
    lazy_fold("Link to this view", "link_open", link)
    for following in LESSONS[LESSONS.index(lesson) + 1 :][:1]:
        st.page_link(following.path, label=f"Next: {following.question}")
