"""Every figure and table, for every sort of result, in both renderers."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pytest
from references import plain_prediction, run_case
from report_cases import AWKWARD, CASES, case, cohort, read

from predimp_core import PredimpError
from predimp_core.analysis.method_comparison import compare_methods
from predimp_core.analysis.screening import screen
from predimp_core.analysis.shape import fitted_shape
from predimp_core.comparison.wording import value_text
from predimp_core.figures import forecasts, models
from predimp_core.figures.chart import Chart
from predimp_core.figures.marks import Axis, Line, Panel, log_ticks
from predimp_core.figures.theme import FAKE, NEW, OLD
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.outcomes.time_units import TimeUnits
from predimp_core.report import exhibits, figure, table
from predimp_core.report.catalogue import EXHIBITS
from predimp_core.report.group_tables import methods_table, screening_table


def drawn(chart, label):
    frame = chart.to_frame()
    return frame[frame["series"].str.startswith(label)]


@pytest.mark.parametrize("name", CASES)
def test_whatever_applies_can_be_built_and_the_rest_is_refused(name):
    result = case(name)
    applying = exhibits(result)
    for exhibit in applying:
        built = exhibit.build(result)
        assert built.title and "nan" not in built.caption.split()
        if exhibit.kind == "figure":
            assert built.plotly().data and np.isfinite(built.to_frame()["x"]).any()
        else:
            assert {len(row) for row in built.rows} <= {1, len(built.header)}
            assert not built.to_frame().stack().str.contains(r"\b(?:nan|inf|None)\b").any()
    for exhibit in EXHIBITS.values():
        if exhibit not in applying:
            with pytest.raises(PredimpError):
                exhibit.build(result)


def test_refusals_name_their_cause():
    with pytest.raises(PredimpError, match=r"decision curve does not apply to .* several classes"):
        figure(case("classes"), "decision")
    with pytest.raises(PredimpError, match=r"forest plot .* ready-made"):
        figure(case("certain"), "forest")
    with pytest.raises(PredimpError, match=r'no table "roc"\. Choose "flow"'):
        table(case("binary"), "roc")


def test_the_interval_plot_holds_the_results_numbers():
    result = case("binary")
    row = drawn(figure(result, "index_plot"), "Corrected").set_index("y").loc["Odds-IDI"]
    value = result.indices["odds_idi"]
    assert (row["x"], row["lower"], row["upper"]) == (value.estimate, value.lower, value.upper)


def test_an_unstable_odds_idi_has_no_interval_anywhere():
    result = case("unstable")
    assert result.indices["odds_idi"].unstable
    assert np.isnan(drawn(figure(result, "index_plot"), "Corrected")["x"].iloc[0])
    assert "Unstable" in table(result, "indices").rows[0]
    assert set(table(result, "subgroups").to_frame()["Odds-IDI"]) == {"Unstable"}


def test_the_brier_gain_stands_beside_the_verdicts_that_it_decides():
    result = case("wild")
    assert result.indices["log_loss"].unstable
    comparison = compare_methods(result)
    shown = methods_table(comparison)
    assert shown.to_frame()["Brier gain"].iloc[-1] == value_text(result.indices["brier"], result)
    assert "Brier gain" in [panel.x.title for panel in models.methods_chart(comparison).panels]
    assert all("Brier gain decides" in each.caption for each in (shown, table(result, "indices")))
    assert "drawn hollow" in figure(result, "subgroup_plot").caption


def test_a_lasso_that_keeps_nothing_feigns_no_interval():
    result = case("nothing_kept")
    assert {row[2] for row in table(result, "indices").rows} == {"0"}
    groups = table(result, "subgroups")
    assert set(groups.to_frame()["ΔAUC"]) == {"0"} and "the same risk" in groups.caption
    assert "coefficient of zero: b." in table(result, "coefficients").caption
    calibration = table(result, "calibration_numbers").rows
    assert calibration[1:4] == calibration[5:]
    classification = table(result.rescored(thresholds=[0.3]), "classification").rows[1:]
    assert all(old == new and gain == "0" for _, old, new, gain in classification)


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ("Years of follow-up", "within 5 years"),
        ("os_months", "within 5 months"),
        ("futime", "by time 5"),
        ("days or weeks", "by time 5"),
        ("censored_at_10_years", "by time 5"),
    ],
)
def test_the_horizon_takes_a_unit_only_from_a_name_that_plainly_gives_it(column, words):
    options = OutcomeOptions(outcome="y", time=column)
    assert (
        replace(case("wild").outcome, time_units=TimeUnits.of(options), horizon=5).horizon_text
        == words
    )


def test_the_forest_shows_ratios_and_keeps_to_the_largest_of_many():
    expected = case("follow_up").models["new"].to_frame()
    found = drawn(figure(case("follow_up"), "forest"), "New")
    assert found["x"].tolist() == pytest.approx(np.exp(expected["estimate"]).tolist())
    many = drawn(figure(case("ridge"), "forest"), "New")["y"].tolist()
    assert len(many) == 30 and "gene1" in many


def test_the_attack_sets_fake_beside_real():
    result = case("binary")
    fake = drawn(figure(result, "attack"), "Fake").set_index("y")["x"]
    assert fake["Odds-IDI"] == result.attack()["odds_idi"] < 0 < fake["IDI *"]


def test_several_classes_get_a_panel_each():
    result = case("classes")
    for key in ("roc", "calibration", "distribution", "risk_change"):
        titles = [panel.title.split(":")[0] for panel in figure(result, key).panels]
        assert titles == list(result.outcome.labels)


def test_the_models_keep_their_colours():
    result = case("follow_up")
    for exhibit in exhibits(result):
        if exhibit.kind == "figure":
            for series in (each for panel in exhibit.build(result).panels for each in panel.series):
                for label, colour in (("Old model", OLD), ("New model", NEW)):
                    assert series.colour == colour or not series.label.startswith(label)


def test_plain_forecasts_can_be_drawn():
    data = cohort(300)
    pair = {name: plain_prediction(data["y"], data[name].to_numpy()) for name in ("rough", "truth")}
    for build in (forecasts.calibration_chart, forecasts.distribution_chart):
        assert [each.colour for each in build(pair, {"truth": FAKE}).legend()][:2] == [OLD, FAKE]
    assert len(forecasts.risk_change_chart(pair).to_frame()) == 300


def test_the_model_tools_can_be_drawn():
    comparison = compare_methods(run_case("endometrial", resamples=20))
    assert models.methods_chart(comparison).png(30) and models.methods_chart(comparison).plotly()
    assert comparison.variants[0].problem in methods_table(comparison).caption
    data = read("pima").assign(same=1)
    screening = screen(data, "type", old=["age"], candidates=["bp", "glu", "same"], resamples=20)
    assert models.screening_chart(screening).panels[0].y.rows == ["glu", "bp"]
    assert [row[0] for row in screening_table(screening).rows] == ["glu", "bp", "same"]
    shape = fitted_shape(case("binary"), "bmi")
    assert (
        models.shape_chart(shape).to_frame()["y"].tolist()
        == np.exp(shape.curves[0].log_ratio).tolist()
    )


@pytest.mark.parametrize("text", [*AWKWARD[:2], r"_$\broken$ -- %{x}"])
def test_names_stay_text_in_both_renderers(text):
    line = Line(np.arange(2), np.arange(2), text)
    rows = Axis(rows=[text, "b"], notes=[text, "b"])
    chart = Chart("", "", [Panel(Axis(text), rows, [line], text)])
    spec = chart.plotly()
    layout = spec.layout
    for shown in (spec.data[-1].name, layout.xaxis.title.text, layout.yaxis.ticktext[0]):
        assert unescape(shown) == text and not {"<", "$"} & set(shown)
    svg = chart.svg()
    assert not [each for each in ElementTree.fromstring(svg).iter() if each.tag.endswith("img")]
    assert b"Oblique" not in svg, "a formula would be set in italics"


def test_threads_draw_the_same_picture():
    chart = figure(case("binary"), "roc")
    with ThreadPoolExecutor(4) as pool:
        pictures = set(pool.map(chart.png, [60] * 4))
    assert len(pictures) == 1 and pictures.pop().startswith(b"\x89PNG")


@pytest.mark.parametrize("limits", [(0.98, 1.03), (0.6, 2.2), (0.2, 9), (1e-3, 50), (1e-12, 1e12)])
def test_ratio_axes_have_a_few_ticks(limits):
    ticks = log_ticks(*limits)
    assert 1 in ticks and 3 <= len(ticks) <= 8


def test_drawing_libraries_load_only_when_used():
    code = (
        "import sys, predimp_core.report;"
        "sys.exit(any(name in sys.modules for name in ('matplotlib', 'plotly', 'docx', 'jinja2')))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
