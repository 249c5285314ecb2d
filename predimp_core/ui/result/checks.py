"""Does the answer hold in subgroups, under another method, and beside other markers?"""

from functools import partial

import streamlit as st

from predimp_core.analysis.method_comparison import compare_methods
from predimp_core.analysis.screening import screen
from predimp_core.comparison.result import Result
from predimp_core.comparison.settings import Settings
from predimp_core.figures.models import methods_chart, screening_chart
from predimp_core.report.group_tables import methods_table, screening_table
from predimp_core.text.phrases import listed
from predimp_core.ui.choices import Choices
from predimp_core.ui.controls import one_for
from predimp_core.ui.display import lazy_tabs
from predimp_core.ui.result.exhibits import computed, show, show_section
from predimp_core.ui.text import caption, notice
from predimp_core.ui.workspace import is_large, workspace

_METHODS_TRIED = 4


def show_checks(result: Result) -> None:
    tabs = {"Subgroups": _subgroups}
    if result.models:
        tabs |= {"Other fitting methods": _methods, "Other markers": _markers}
    lazy_tabs("checks_tab", tabs, result)


def _other_columns(result: Result, names: tuple[str, ...], *taken: str) -> list[str]:
    excluded = {result.settings.outcome, result.settings.time, *taken}
    return [name for name in names if name not in excluded]


def _subgroups(result: Result) -> None:
    st.write("Is the gain the same for everybody? The same two models are scored in each group.")
    names = _other_columns(result, result.scored.table.names)
    one_for("subgroup", "Group the patients by", names, width=400)
    show_section(result, "subgroups")


def _methods(result: Result) -> None:
    st.write("Would another fitting method change my answer? Patients and resamples are the same.")
    large = is_large(result.development.table, result.settings, _METHODS_TRIED)
    with st.container():
        found = computed(
            "methods", lambda tell: compare_methods(result, progress=tell), large=large
        )
    if found is not None:
        notice(found.sentence, "caution" if found.agree is False else "neutral")
        show("methods_plot", partial(methods_chart, found), said=found.sentence)
        show("methods", partial(methods_table, found), said=found.sentence)


def _markers(result: Result) -> None:
    st.write("Each candidate is added in turn to your old model, on the same patients.")
    space, table = workspace(), result.development.table
    names = _other_columns(result, table.names, *result.settings.old)
    first, second = st.columns(2)
    candidates = first.multiselect(
        "Candidate markers", names, key="candidates", wrap=True, persist_state="session"
    )
    already = [name for name in candidates if name in result.settings.log]
    optional = [name for name in candidates if name not in already]
    logged = second.multiselect(
        "Take the logarithm of", optional, key="candidate_logs", wrap=True, persist_state="session"
    )
    if already:
        with second:
            caption(f"As in your analysis, also of {listed(already)}.")
    wanted = tuple(candidates), tuple(logged)
    if st.button("Rank the candidates", key="rank", type="primary", disabled=not candidates):
        space.ranked = wanted
    if space.ranked != wanted:
        return
    settings = _with_candidates(result, candidates, logged)
    work = partial(
        screen, table, candidates=candidates, settings=settings, validation=result.validation_table
    )
    large = is_large(table, result.settings, len(candidates))
    with st.container():
        found = computed("screening", lambda tell: work(progress=tell), wanted, large=large)
    if found is not None:
        notice(found.sentence)
        show("markers_plot", partial(screening_chart, found), wanted, said=found.sentence)
        show("markers", partial(screening_table, found), wanted, said=found.sentence)


def _with_candidates(result: Result, candidates: list[str], logged: list[str]) -> Settings:
    choices = Choices.of(result.settings)
    choices.set("new", [*result.settings.old, *candidates])
    choices.set("log", [*result.settings.log, *logged])
    return choices.settings()
