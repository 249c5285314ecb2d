"""What will happen in the run, said before it starts."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import streamlit as st

from predimp_core.comparison.designs import possible_codes
from predimp_core.comparison.sampled import size_text
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import Study, prepare_study
from predimp_core.data.review import ColumnReview, summary
from predimp_core.data.table import Table
from predimp_core.design.terms import Coding
from predimp_core.errors import Caution, PredimpError
from predimp_core.files.reading import Upload
from predimp_core.patients.selection import Patients
from predimp_core.text.phrases import counted
from predimp_core.ui.controls import bound, finding, many_for
from predimp_core.ui.jobs import in_background
from predimp_core.ui.setup.advanced import in_force
from predimp_core.ui.setup.models import free_columns
from predimp_core.ui.setup.review import show_distributions, show_picture
from predimp_core.ui.setup.shapes import choose_shapes
from predimp_core.ui.text import caption, paragraph
from predimp_core.ui.workspace import workspace

_UNFOLDED, _MOST_COLUMNS = 10, 40


@dataclass(frozen=True)
class Outlook:
    """The study as the present choices make it, without its patients."""

    patients: str
    gaps: str
    codings: dict[str, Coding]
    codes: list[str]
    columns: list[ColumnReview]
    questions: list[Caution]

    @classmethod
    def of(cls, table: Table, settings: Settings, validation: Upload | None) -> Self | None:
        """None if the study cannot be prepared. The run will say why, with its remedies."""
        try:
            study = prepare_study(table, settings, validation)
        except PredimpError:
            return None
        outcome, patients = study.fitted.outcome, study.fitted.patients
        text = f"{size_text(outcome)} ({outcome.size_detail})"
        codings = {name: c for design in study.designs for name, c in design.codings.items()}
        codings = {n: c for n, c in codings.items() if n != settings.centre and not c.form.supplied}
        questions = [each for each in study.cautions if each.picture]
        codes = possible_codes(patients, settings)
        return cls(text, _gaps(study), codings, codes, _columns(patients), questions)


def before_run(table: Table) -> None:
    with st.container(gap="xsmall"):
        if (outlook := _outlook()) is not None:
            paragraph(f"{outlook.patients}.")
            _show_columns(outlook.columns)
            for number, question in enumerate(outlook.questions[:_UNFOLDED]):
                _ask(question, f"values_{number}")
            _choose_imputation(table, outlook.gaps)
            choose_shapes(table, outlook.codings, outlook.codes)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Compare the models", key="run", type="primary", on_click=workspace().run)
        caption(in_force())


def _show_columns(records: list[ColumnReview]) -> None:
    show_distributions(records[:_UNFOLDED])
    if rest := records[_UNFOLDED:]:
        with st.expander(counted(len(rest), "more column")):
            show_distributions(rest)


def _ask(question: Caution, key: str) -> None:
    with st.container(border=True, gap="xsmall"):
        show_picture(question)
        finding(question.text, "caution", question.remedies, key, workspace().choices.apply)


def _columns(patients: Patients) -> list[ColumnReview]:
    """Those who were left out for a gap count among their column's missing."""
    lost = Counter[str]()
    for each in patients.exclusions:
        lost[each.column] += 0 if each.ineligible else each.count
    records = map(summary, [*patients.columns.values()][:_MOST_COLUMNS])
    return [replace(each, missing=each.missing + lost[each.name]) for each in records]


def _gaps(study: Study) -> str:
    """What is done about patients who lack a covariate; empty if there are none."""
    if study.not_imputed:
        return study.not_imputed
    both = dict.fromkeys([study.fitted.patients, study.scored.patients])
    if kept := sum(int(patients.incomplete.sum()) for patients in both):
        lacking = counted(kept, "patient lacks", "patients lack")
        return f"{lacking} a value, and will be kept by imputing it."
    covariates = {name for design in study.designs for name in design.covariates}
    exclusions = {each for patients in both for each in patients.exclusions}
    lost = sum(
        each.count for each in exclusions if each.column in covariates and not each.ineligible
    )
    return (
        f"{counted(lost, 'patient lacks', 'patients lack')} a value, and will be left out."
        if lost
        else ""
    )


def _choose_imputation(table: Table, gaps: str) -> None:
    if not gaps:
        return
    choices = workspace().choices
    imputing = choices.get("incomplete", "impute") == "impute"

    def switch(on: bool) -> None:
        choices.set("incomplete", None if on else "exclude")
        choices.set("limited_imputation", None)  # which only an older settings file brings

    with st.container(horizontal=True, vertical_alignment="center"):
        st.toggle(
            "Impute missing values",
            help="Keeps the patients, and allows for not knowing their values.",
            **bound("imputing", imputing, switch),
        )
        if imputing:
            with st.popover("Columns that help", type="tertiary"):
                others = [name for name in free_columns(table) if name not in choices.covariates]
                many_for(
                    "auxiliary", "Columns that help to impute, but enter neither model", others
                )
    caption(gaps)


def _outlook() -> Outlook | None:
    space = workspace()
    try:
        order = space.current_order().without_views()
    except PredimpError:
        return None
    if (table := space.table) is None:
        return None
    inputs = table, order.settings, order.second
    return in_background(
        "data/outlook", inputs, lambda _: Outlook.of(*inputs), "Looking at the study"
    )
