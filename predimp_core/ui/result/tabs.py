"""The evidence behind the verdict, a tab at a time."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from predimp_core.analysis.adequacy import adequacy_sentences
from predimp_core.analysis.equation import equation
from predimp_core.analysis.magnitude import how_much
from predimp_core.analysis.prediction import covariates
from predimp_core.analysis.shape import fitted_shape
from predimp_core.comparison.result import Result
from predimp_core.data.options import Needs
from predimp_core.figures.models import shape_chart, splines_of
from predimp_core.figures.theme import MODEL_COLOURS, MODEL_LABELS
from predimp_core.report.catalogue import EXHIBITS
from predimp_core.ui.controls import view
from predimp_core.ui.display import lazy_fold, lazy_tabs
from predimp_core.ui.result.calculator import calculator
from predimp_core.ui.result.cut import choose_cut
from predimp_core.ui.result.exhibits import computed, show, show_exhibits, show_section
from predimp_core.ui.result.searches import cut_off_fold
from predimp_core.ui.result.shares import choose_shares
from predimp_core.ui.result.two_stage import whom_to_test
from predimp_core.ui.text import bullets, caption, heading, paragraph

_ACTING = "The risks from which you would act. Until you give one, the average risk stands in."


def show_evidence(result: Result) -> None:
    tabs: dict[str, Callable[[Result], None]] = {}
    if result.has_risks and result.offers(Needs.RISK):
        tabs["Clinical use"] = _clinical_use
    tabs["Discrimination"] = partial(_curves, section="risks")
    if result.has_risks:
        tabs["Calibration"] = partial(_curves, section="calibration")
    tabs["All indices"] = _indices
    if EXHIBITS["centres"].applies(result):
        tabs["Centres"] = partial(show_section, section="centres")
    if result.models:
        tabs["Models"] = _models
    if result.models and result.has_risks:
        tabs["Calculator"] = calculator
    lazy_tabs("result_tab", tabs | {"Patients": _patients}, result)


def _indices(result: Result) -> None:
    show_exhibits(result, "indices", "cut_plot")
    lazy_fold("As a figure", "index_plot_open", partial(show_exhibits, result, "index_plot"))
    lazy_fold("How the intervals were made", "intervals_open", partial(_intervals, result))
    own = partial(show_exhibits, result, "performance", "tests", "cuts")
    lazy_fold("Each model's own performance, and tests", "own_open", own)
    if EXHIBITS["gain_over_time"].applies(result):
        over_time = partial(show_exhibits, result, "gain_over_time")
        lazy_fold("The gain over time", "over_time_open", over_time)
    if EXHIBITS["landmarks"].applies(result):
        landmarks = partial(show_exhibits, result, "landmarks")
        lazy_fold("The gain at several landmarks", "landmarks_open", landmarks)
    if result.offers(Needs.RISK):
        lazy_fold("Power-IDI across β", "betas_open", partial(_betas, result))


def _intervals(result: Result) -> None:
    paragraph(result.resampling.description)
    show_exhibits(result, "shifted")


def _betas(result: Result) -> None:
    choose_shares(result, "betas", "Values of β in the table", percent=False)
    show_exhibits(result, "power_idi")


def _curves(result: Result, section: str) -> None:
    choose_cut(result)
    show_section(result, section)


def _clinical_use(result: Result) -> None:
    with st.container(horizontal=True):
        choose_shares(result, "thresholds", "Your risk thresholds", True, width=400, help=_ACTING)
        choose_cut(result)
    show_exhibits(result, "per_thousand", "decision")
    lazy_fold("Sensitivity, counts and risk categories", "counts_open", partial(_counts, result))
    cut_off_fold(result)
    lazy_fold("Must everyone be tested?", "two_stage_open", partial(whom_to_test, result))


def _counts(result: Result) -> None:
    with st.container():
        size = computed("magnitude", lambda _: how_much(result))
        if size is not None and size.sentence:
            paragraph(size.sentence)
    show_exhibits(result, "classification")
    label, adds = "Bounds of risk categories", "These add the categorical NRI to the indices."
    choose_shares(result, "cutoffs", label, percent=True, help=adds, width=400)
    show_exhibits(result, "reclassification")


def _adequacy(result: Result) -> None:
    for sentence in (computed("adequacy", lambda _: adequacy_sentences(result)) or {}).values():
        paragraph(sentence)


def _models(result: Result) -> None:
    show_exhibits(result, "forest", "coefficients", "marker_effects", "shapes", "forms")
    lazy_fold("Were there patients enough?", "adequacy_open", partial(_adequacy, result))
    lazy_fold("The effect of one covariate", "shape_open", partial(_shape, result))
    lazy_fold("The full equations", "equations_open", partial(_equations, result))


def _equations(result: Result) -> None:
    for role, label in MODEL_LABELS.items():
        written = equation(result, role)
        heading(label)
        st.code(written.text, language=None, wrap_lines=True)
        caption(" ".join(written.notes))


def _shape(result: Result) -> None:
    known = computed("covariates", lambda _: covariates(result)) or {}
    numbers = [name for name, each in known.items() if not each.levels]
    numbers.sort(key=lambda name: name in result.settings.old or name in splines_of(result))
    if not numbers:
        caption("Every covariate is a category, so the ratios above say it all.")
        return
    name = st.selectbox("Covariate", numbers, width=400, **view("shape_of", numbers[0], numbers))
    role = "new" if name in result.settings.new else "old"
    show("shape", lambda: shape_chart(fitted_shape(result, name, role), MODEL_COLOURS[role]), name)


def _patients(result: Result) -> None:
    show_section(result, "patients")
    if result.notes:
        heading("Notes on the data and the fits")
        bullets(result.notes)
