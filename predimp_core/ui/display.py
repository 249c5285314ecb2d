"""Figures, tabs and downloads on a page."""

import secrets
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import streamlit as st

from predimp_core.figures.theme import PLOTLY_CONFIG
from predimp_core.report.downloads import MEDIA_TYPES
from predimp_core.ui.visit import Visit, visit

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Subject = TypeVar("Subject")


def show_figure(figure: "Figure", key: str) -> None:
    figure.layout.dragmode = False  # or a swipe zooms the figure, and the page cannot be scrolled
    st.plotly_chart(figure, key=key, config=PLOTLY_CONFIG | {"displayModeBar": False})


def lazy_tabs(key: str, parts: Mapping[str, Callable[[Subject], None]], subject: Subject) -> None:
    """Tabs by title. Only the open one is computed."""
    tabs = st.tabs(list(parts), key=key, on_change="rerun")
    for tab, part in zip(tabs, parts.values(), strict=True):
        if tab.open:
            with tab:
                part(subject)


def lazy_fold(label: str, key: str, part: Callable[[], object], icon: str | None = None) -> None:
    """A fold whose content is computed, and loaded by the browser, only while it is open."""
    fold = st.expander(label, key=key, on_change="rerun", icon=icon)
    if fold.open:
        with fold:
            part()


def download(
    label: str, build: Callable[[], bytes | str], file_name: str, primary: bool = False
) -> None:
    """A button whose file is built when it is clicked, on a thread that cannot use Streamlit."""
    # Streamlit keeps all visitors' downloads in one store, under a hash of name, type and only a
    # sample of the content. A secret in the type keeps them apart and their address unguessable.
    st.download_button(
        label,
        partial(_unless_removed, visit(), visit().removals, build),
        file_name,
        f"{MEDIA_TYPES[file_name.rpartition('.')[2]]}; token={secrets.token_hex(16)}",
        key=f"download_{file_name}",
        on_click="ignore",
        type="primary" if primary else "secondary",
        icon=":material/download:",
    )


def _unless_removed(owner: Visit, removals: int, build: Callable[[], bytes | str]) -> bytes | str:
    """A report can take long enough for the data to be removed meanwhile."""
    content = build()
    return content if owner.removals == removals else b""
