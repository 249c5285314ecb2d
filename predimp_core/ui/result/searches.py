"""What a search adds to a result: the candidates side by side, and the cut-off in use."""

from functools import partial

import streamlit as st

from predimp_core.analysis.cut_off import cut_off, split_markers
from predimp_core.analysis.side_by_side import side_by_side
from predimp_core.comparison.result import Result
from predimp_core.figures.cut_off import action_figure
from predimp_core.report.choice_tables import (
    cut_off_table,
    has_wins,
    side_by_side_table,
    wins_table,
)
from predimp_core.ui.controls import many_viewed, view
from predimp_core.ui.display import lazy_fold
from predimp_core.ui.result.exhibits import computed, show
from predimp_core.ui.text import paragraph

_OTHER_HORIZONS = (0.2, 0.5, 1.5, 2)


def show_candidates(result: Result) -> None:
    horizons: tuple[float, ...] = ()
    if own := result.settings.horizon:
        offered = [float(f"{own * factor:.3g}") for factor in _OTHER_HORIZONS]
        label, details = "Also at these horizons", {"format_func": "{:g}".format, "width": 400}
        horizons = tuple(many_viewed("marker_horizons", label, offered, **details))
    with st.container():
        found = computed(
            "rivals", lambda tell: side_by_side(result, horizons, progress=tell), horizons
        )
    if found is not None:
        show("side_by_side", partial(side_by_side_table, result, found), horizons)
    if has_wins(result):
        show("wins", partial(wins_table, result))


def cut_off_fold(result: Result) -> None:
    if split_markers(result):
        lazy_fold("Which value to call high", "cut_off_open", partial(_cut_off, result))


def _cut_off(result: Result) -> None:
    marker, *others = markers = split_markers(result)
    if others:
        marker = st.selectbox("Marker", markers, width=400, **view("cut_marker", marker, markers))
    with st.container():
        if (found := computed("cut_off", lambda _: cut_off(result, marker), marker)) is None:
            return
        paragraph(found.sentence)
    show("cut_off", partial(cut_off_table, result, marker), marker, said=found.sentence)
    if result.has_risks:
        show("action_values", partial(action_figure, result, marker), marker)
