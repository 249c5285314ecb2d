"""Saved settings and the Python lines repeat an analysis exactly."""

import json

import pytest
from references import FOLDER
from report_cases import CASES, PIMA, case, read

from predimp_core import PredimpError, compare
from predimp_core.analysis.settings_file import (
    load_settings,
    needs_validation_file,
    python_lines,
    save_settings,
)
from predimp_core.files.reading import read_table

# Saved by the releases that wrote these formats, with what they found. Never make them again.
FORMAT_1 = json.loads((FOLDER / "format_1.json").read_text())
FORMAT_2 = json.loads((FOLDER / "format_2.json").read_text())


def edited(**changes):
    return json.dumps(json.loads(save_settings(case("binary"))) | changes)


@pytest.mark.parametrize("name", CASES)
def test_settings_survive_the_file(name):
    result = case(name)
    saved, table = save_settings(result), result.study.fitted.table
    assert needs_validation_file(saved) == (name == "validated")
    assert load_settings(saved, table, with_validation=True) == result.settings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saved_settings_give_identical_numbers(encoding):
    options = {"log": ["glu"], "units": {"age": 10}, "seed": 7, "missing": {"bmi": ["不明"]}}
    result = compare(read("pima"), **PIMA, **options, resamples=30, method="firth", tau=0.1)
    settings = load_settings(save_settings(result).encode(encoding))
    assert compare(read("pima"), settings=settings).to_dict() == result.to_dict()


def test_the_file_holds_only_choices():
    saved = json.loads(save_settings(compare(read("pima"), **PIMA, resamples=0)))
    assert saved["format_version"] == 3
    assert saved["settings"] == PIMA | {"resamples": 0, "seed": 0}


@pytest.mark.parametrize(
    ("saved_in", "saved", "opened"),
    [(1, 1000, "auto"), (2, 1000, "auto"), (2, 1001, 1001), (3, 1000, 1000), (3, "auto", "auto")],
)
def test_a_thousand_resamples_meant_auto_in_older_formats(saved_in, saved, opened):
    content = edited(format_version=saved_in, settings=PIMA | {"resamples": saved})
    assert load_settings(content).resamples == opened


def test_none_overrides_a_saved_setting_and_an_absent_argument_does_not():
    saved = compare(read("pima"), **PIMA, resamples=0, method="ml", log=["glu"]).settings
    again = compare(read("pima"), settings=saved, method=None, old=None).settings
    assert (again.method, again.old, again.log, again.new) == (None, (), ("glu",), saved.new)


def test_a_validation_file_is_not_silently_dropped():
    with pytest.raises(PredimpError, match="validation file"):
        load_settings(save_settings(case("validated")))


@pytest.mark.parametrize("name", ["binary", "classes", "validated", "awkward"])
def test_the_python_lines_give_identical_numbers(name, monkeypatch):
    result = case(name)
    monkeypatch.chdir(FOLDER / "data")
    space = {"data": result.study.fitted.table, "validation_data": result.study.scored.table}
    exec(python_lines(result), space)
    assert space["result"].to_dict() == result.to_dict()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: save_settings(case("binary"))[:150], "damaged.*at line"),
        (lambda: "", "damaged"),
        (lambda: b"\x89PNG\r\n", "damaged"),
        (lambda: "[" * 100_000, "damaged"),
        (lambda: "[1]", "not a predimp settings file"),
        (lambda: json.dumps(case("binary").to_dict()), "not a predimp settings file"),
        (lambda: " " * 6_000_000, "not a predimp settings file"),
        (lambda: edited(format_version=4), "newer predimp"),
        (lambda: edited(format_version="1"), 'no valid "format_version"'),
        (lambda: edited(settings=None), 'no valid "settings"'),
        (lambda: edited(settings={}), '"outcome" is missing'),
        (lambda: edited(settings=PIMA | {"colour": 1}), 'no setting "colour"'),
        (lambda: edited(settings=PIMA | {"seed": "x"}), '"seed" cannot be'),
    ],
)
def test_a_bad_file_gets_a_clear_message(content, message):
    with pytest.raises(PredimpError, match=message):
        load_settings(content())


def test_settings_for_other_data_name_what_is_missing():
    table = read_table(read("pima").drop(columns=["glu", "bp"]))
    with pytest.raises(PredimpError, match='no column "bp" or "glu"'):
        load_settings(save_settings(case("binary")), table)


def test_a_file_in_format_1_opens_whole():
    """Users hold such files, so this text and the defaults that it relies on must never change."""
    saved = """{"format": "predimp settings", "format_version": 1, "predimp_version": "0.1.0",
        "validation_file": false, "settings": {"outcome": "died", "event": "1", "old": ["age"],
        "new": ["age", "stage", "troponin"], "categorical": {"stage": "II"}, "log": ["troponin"],
        "missing": {"age": ["999"]}, "splines": {"age": 3}, "interactions": [["age", "stage"]],
        "thresholds": [0.2], "resamples": 200, "seed": 7}}"""
    settings = load_settings(saved)
    assert settings.given() == json.loads(saved)["settings"] | {
        "shape": "linear",
        "incomplete": "exclude",
        "censoring": "independent",
    }
    assert (settings.fitting_method.key, settings.tau) == ("flic", 0.5)
    assert (settings.betas, len(settings.didi_grid)) == ((0.2, 0.3, 0.4), 11)


@pytest.mark.parametrize("name", FORMAT_1)
def test_a_file_in_format_1_refits_the_models_that_the_first_release_fitted(name):
    stored = FORMAT_1[name]
    result = compare(FOLDER / "data" / stored["data"], settings=load_settings(stored["file"]))
    found = result.to_dict()
    assert found["n"] == stored["n"]
    apparent = {key: value["apparent"] for key, value in found["indices"].items()}
    assert apparent == pytest.approx(stored["apparent"], abs=1e-7)
    terms = [c.term.name for model in result.models.values() for c in model.coefficients]
    assert terms == stored["terms"]
    assert load_settings(save_settings(result)) == result.settings


@pytest.mark.parametrize("name", FORMAT_2)
def test_a_file_in_format_2_refits_the_same_models_to_the_same_patients(name):
    stored = FORMAT_2[name]
    result = compare(FOLDER / "data" / stored["data"], settings=load_settings(stored["file"]))
    found = {c.term.name: c.estimate for c in result.models["new"].coefficients}
    assert (result.n, found) == (stored["n"], pytest.approx(stored["coefficients"], abs=1e-7))
    assert load_settings(save_settings(result)) == result.settings
