"""Must everyone be tested? A band of old risks, and what testing only there would keep."""

from functools import partial

import streamlit as st

from predimp_core.analysis.two_stage import TwoStage, two_stage
from predimp_core.comparison.result import Result
from predimp_core.errors import PredimpError
from predimp_core.figures.two_stage import two_stage_figure
from predimp_core.report.catalogue import with_its_cut
from predimp_core.report.two_stage_table import two_stage_table
from predimp_core.ui.controls import bound, number_box
from predimp_core.ui.result.exhibits import computed, show
from predimp_core.ui.text import paragraph
from predimp_core.ui.workspace import workspace


def whom_to_test(result: Result) -> None:
    """Until the visitor gives a band, the suggested one is shown, and stays out of the report."""
    if (found := computed("two_stage", lambda _: two_stage(result))) is None:
        return
    paragraph(found.sentence)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for end, label in enumerate(("Test if the old risk is from (%)", "up to (%)")):
            shown = round(100 * found.between[end], 10)
            number_box(label, f"band_{end}", shown, partial(_set_end, found, end), 200, "%")
        number_box(
            "How many tests is finding one more event worth?",
            "tests_per_event",
            found.tests_per_event,
            _set_worth,
            330,
            placeholder="Leave empty to ignore the harm of testing",
        )
    used = result.settings.test_between is not None
    keep = bound("band_reported", used, lambda on: _set_band(found.between if on else None))
    st.checkbox("Put this in the report", **keep)
    for key, build in (("two_stage_plot", two_stage_figure), ("two_stage", two_stage_table)):
        show(key, partial(with_its_cut(build), result), said=found.sentence)


def _set_band(band: tuple[float, float] | None) -> None:
    workspace().choices.set("test_between", band and list(band))


def _set_end(found: TwoStage, end: int, typed: float | None) -> None:
    """An emptied box opens that end of the band."""
    ends = list(workspace().choices.get("test_between", found.between))
    ends[end] = end if typed is None else round(typed / 100, 12)
    if not 0 <= ends[0] < ends[1] <= 1:
        raise PredimpError("Type risks between 0 and 100, the lower one first.")
    _set_band((ends[0], ends[1]))


def _set_worth(typed: float | None) -> None:
    if typed is not None and typed < 1:
        raise PredimpError("Type a number of tests, of 1 or more.")
    workspace().choices.set("tests_per_event", typed)
