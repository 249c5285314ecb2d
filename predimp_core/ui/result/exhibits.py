"""A result's figures and tables, each under its title and computed once."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from predimp_core.comparison.result import Result
from predimp_core.errors import PredimpError, Remedy
from predimp_core.figures.chart import Chart
from predimp_core.report.catalogue import EXHIBITS, exhibits
from predimp_core.report.downloads import exhibit_file, exhibit_suffixes
from predimp_core.report.table import TextTable
from predimp_core.resampling.tasks import Progress
from predimp_core.text.phrases import sentences
from predimp_core.ui.browser import is_narrow
from predimp_core.ui.display import download, show_figure
from predimp_core.ui.jobs import in_background
from predimp_core.ui.result.summary import offer
from predimp_core.ui.sheet import show_table
from predimp_core.ui.text import caption, heading
from predimp_core.ui.workspace import workspace

Value = TypeVar("Value")
_SQUARE_WIDTH = 480
_SAVED_AS = {"svg": "Figure as SVG", "png": "Figure as PNG", "csv": "Numbers as CSV"}


def computed(
    name: str,
    work: Callable[[Progress], Value],
    *inputs: Any,
    large: bool = False,
    settle: Callable[[Remedy], None] | None = None,
) -> Value | None:
    """Something more about the present result, kept until `inputs` or the result change."""

    def why(error: PredimpError) -> None:
        offer(str(error), "neutral", error.remedies, name, settle or workspace().settle)

    return in_background(f"result/{name}", inputs, work, "Working", large=large, show_error=why)


def show_section(result: Result, section: str) -> None:
    show_exhibits(result, *(each.key for each in exhibits(result, section)))


def show_exhibits(result: Result, *keys: str) -> None:
    """Those of the catalogue's exhibits that apply to this result."""
    for each in map(EXHIBITS.__getitem__, keys):
        if each.applies(result):
            show(each.key, partial(each.build, result), guide=each.guide)


def show(
    name: str, build: Callable[[], Chart | TextTable], *inputs: Any, guide: str = "", said: str = ""
) -> None:
    """`guide` opens the caption. `said` is a part of it that the page has shown already."""
    narrow = is_narrow()

    def work(_: Progress) -> tuple[Chart | TextTable, Any]:
        content = build()
        return content, content.plotly(narrow) if isinstance(content, Chart) else None

    with st.container(gap="xxsmall", key=f"exhibit_{name}"):
        if (found := computed(f"exhibit/{name}", work, narrow, *inputs)) is None:
            return
        content, drawn = found
        with st.container(horizontal=True, vertical_alignment="center"):
            heading(content.title)
            with st.popover("Save", key=f"save_{name}", type="tertiary"):
                for suffix in exhibit_suffixes(content):
                    save = partial(exhibit_file, content, suffix)
                    download(_SAVED_AS[suffix], save, f"{name}.{suffix}")
        if isinstance(content, TextTable):
            show_table(content)
        else:
            with st.container(width=_SQUARE_WIDTH if content.square else "stretch"):
                show_figure(drawn, f"figure_{name}")
        if note := sentences(guide, content.caption.replace(said, "").strip()):
            caption(note)
