"""Does the answer hold in subgroups, and beside other markers?"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from predimp_core.analysis.screening import column_cautions, note_screening, screen
from predimp_core.analysis.side_by_side import has_rivals
from predimp_core.analysis.variants import cautions_among
from predimp_core.comparison.result import Result
from predimp_core.comparison.settings import Settings
from predimp_core.errors import Caution, Remedy
from predimp_core.figures.models import screening_chart
from predimp_core.report.group_tables import cautions_text, screening_table
from predimp_core.text.phrases import counted, listed, sentences
from predimp_core.ui.choices import Choices
from predimp_core.ui.controls import many_viewed, one_for
from predimp_core.ui.display import lazy_tabs
from predimp_core.ui.navigation import RESULT
from predimp_core.ui.result.exhibits import computed, show, show_section
from predimp_core.ui.result.searches import show_candidates
from predimp_core.ui.result.summary import offer
from predimp_core.ui.text import caption, notice
from predimp_core.ui.workspace import is_large, workspace

_CAUTIONS_IN_SIGHT = 4


def show_checks(result: Result) -> None:
    tabs: dict[str, Callable[[Result], None]] = {"Subgroups": _subgroups}
    if has_rivals(result):
        tabs = {"Your candidates": show_candidates} | tabs
    if result.models:
        tabs["Other markers"] = _markers
    lazy_tabs("checks_tab", tabs, result)


def _other_columns(result: Result, names: tuple[str, ...], *taken: str) -> list[str]:
    excluded = {
        result.settings.outcome,
        result.settings.time,
        *(result.settings.dates or ()),
        *taken,
    }
    return [name for name in names if name not in excluded]


def _subgroups(result: Result) -> None:
    st.write("Is the gain the same for everybody? The same two models are scored in each group.")
    names = _other_columns(result, result.scored.table.names)
    one_for("subgroup", "Group the patients by", names, width=400)
    with st.container():
        if (column := result.settings.subgroup) is not None:
            found = computed("grouping", lambda _: column_cautions(result, column), column)
            _show_cautions(found or (), "grouping", workspace().settle)
    show_section(result, "subgroups")


def _markers(result: Result) -> None:
    st.write("Each candidate is added in turn to your old model, on the same patients.")
    space, table = workspace(), result.development.table
    names = _other_columns(result, table.names, *result.settings.old)
    first, second = st.columns(2)
    with first:
        candidates = many_viewed("candidates", "Candidate markers", names)
    with second:
        logged = _logged(result, candidates)
    wanted = tuple(candidates), tuple(logged)
    if st.button("Rank the candidates", key="rank", type="primary", disabled=not candidates):
        space.views["ranked"] = wanted
    if space.views.get("ranked") != wanted:
        return
    settings = _with_candidates(result, candidates, logged)
    work = partial(
        screen, table, candidates=candidates, settings=settings, validation=result.validation_table
    )
    large = is_large(table, result.settings, len(candidates))
    settle = partial(_settle_and_rank, candidates, logged)
    with st.container():
        found = computed(
            "screening", lambda tell: work(progress=tell), wanted, large=large, settle=settle
        )
    if found is not None:
        note_screening(result, found)
        if found.answer and (winner := found.candidates[0].settings):
            notice(found.answer.explanation, "neutral", found.answer.headline)
            if st.button("Open its full result", key="open_winner", disabled=space.out_of_date):
                space.choices.pick_best_of(winner)
                space.run()
                st.switch_page(RESULT)
        notice(found.sentence)
        _show_cautions(cautions_among(found.candidates, result.cautions), "candidate", settle)
        ranked = replace(found, candidates=found.ranked)
        if ranked.candidates:
            show("markers_plot", partial(screening_chart, ranked), wanted, said=ranked.sentence)
        said = sentences(found.sentence, cautions_text(found.candidates))
        show("markers", partial(screening_table, found), wanted, said=said)


def _logged(result: Result, candidates: list[str]) -> list[str]:
    """It is asked only where the forms are not chosen from the data."""
    if result.settings.shape == "auto" and not workspace().views.get("candidate_logs"):
        return []
    already = [name for name in candidates if name in result.settings.log]
    optional = [name for name in candidates if name not in already]
    logged = many_viewed("candidate_logs", "Take the logarithm of", optional)
    if already:
        caption(f"As in your analysis, also of {listed(already)}.")
    return logged


def _show_cautions(cautions: Sequence[Caution], key: str, settle: Callable[[Remedy], None]) -> None:
    """Many candidates' mild cautions must not bury the ranking, so the later ones are folded."""
    in_sight = max(sum(caution.withholds_verdict for caution in cautions), _CAUTIONS_IN_SIGHT)
    place = st.container()
    for number, caution in enumerate(cautions):
        if number == in_sight:
            place = place.expander(counted(len(cautions) - in_sight, "more caution"))
        with place:
            offer(caution.text, "caution", caution.remedies, f"{key}{number}", settle)


def _settle_and_rank(candidates: list[str], logged: list[str], remedy: Remedy) -> None:
    """A correction joins the analysis, so that it is recorded and still holds for a main run."""
    space = workspace()
    logs = remedy.changes.get("log", ())
    if logs and set(logs) <= set(candidates):
        logged = space.views["candidate_logs"] = list(dict.fromkeys([*logged, *logs]))
    else:
        space.settle(remedy)
    space.views["ranked"] = tuple(candidates), tuple(logged)


def _with_candidates(result: Result, candidates: list[str], logged: list[str]) -> Settings:
    settings = result.settings
    choices = Choices.of(settings.adding([]) if settings.searches else settings)
    if result.validation_table is not None:
        choices.validation = "file"
    choices.set("new", [*result.settings.old, *candidates])
    choices.set("log", [*result.settings.log, *logged])
    return choices.settings()
