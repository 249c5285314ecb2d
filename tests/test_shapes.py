"""The automatic forms: what the rule chooses, and what that does for the verdict."""

import json

import numpy as np
import pandas as pd
import pytest
from references import FOLDER

from predimp_core import PredimpError, compare, equation, fitted_shape, predict_patient, screen
from predimp_core.comparison.settings import with_remedy
from predimp_core.design.shapes import skewness
from predimp_core.report import table
from predimp_core.report.prose import methods_paragraphs
from predimp_core.report.references import Citations

MODELS = {"outcome": "y", "old": ["age", "crp"], "new": ["age", "crp", "marker"]}
QUICK = {"betas": [], "didi_grid": [0.5], "resamples": 200}


def cohort(n, events=None, seed=0, effect=lambda z: 0.5 * z):
    rng = np.random.default_rng(seed)
    age, crp, marker = rng.normal(size=(3, n)).clip(-3, 3)
    liability = 0.6 * age + 0.4 * crp + effect(marker) + rng.logistic(size=n)
    had = liability >= np.sort(liability)[-(events or n // 5)]
    return pd.DataFrame({"age": 60 + 10 * age, "crp": np.exp(crp), "marker": marker, "y": had})


def bowl(z):
    return 0.6 * z**2


def forms(data, role="new", **options):
    found = compare(data, **MODELS | {"resamples": 0} | options).to_dict()["models"][role]["forms"]
    return {name: (form["log"], len(form["knots"])) for name, form in found.items()}


def test_skewness_by_hand():
    """Deviations -1, -1, -1 and 3: the third moment is 6 and the variance 3."""
    assert skewness(np.array([0, 0, 0, 4.0]) + 1e6) == pytest.approx(6 / 3**1.5)


@pytest.mark.parametrize(
    ("events", "shared", "marker"),
    [(59, 0, 0), (60, 3, 0), (89, 3, 0), (90, 3, 3), (149, 3, 3), (150, 4, 3)],
)
def test_numbers_bend_as_far_as_the_events_afford(events, shared, marker):
    """Two covariates with 3 knots are 4 terms, and 6 with the marker's; with 4 knots they are 6."""
    expected, data = {"age": (False, shared), "crp": (True, shared)}, cohort(600, events, 0, bowl)
    assert forms(data, "old") == expected
    assert forms(data) == expected | {"marker": (False, marker)}


def test_the_old_models_forms_do_not_look_at_who_had_the_outcome():
    data = cohort(600)
    shuffled = data.assign(y=np.random.default_rng(1).permutation(data.y))
    first, second = (compare(d, **MODELS, resamples=0).to_dict() for d in (data, shuffled))
    assert first["models"]["old"]["forms"] == second["models"]["old"]["forms"]


@pytest.mark.parametrize(
    ("options", "crp"),
    [
        ({"linear": ["crp"]}, (False, 0)),
        ({"log": ["crp"]}, (True, 0)),
        ({"splines": {"crp": 5}}, (False, 5)),
        ({"shape": "linear"}, (False, 0)),
        ({"interactions": [("age", "crp")]}, (True, 0)),
        ({"units": {"crp": 10}}, (True, 4)),
    ],
)
def test_a_setting_pins_a_form_and_a_unit_does_not(options, crp):
    assert forms(cohort(1000), **options)["crp"] == crp


def test_a_straight_line_cannot_also_bend():
    with pytest.raises(PredimpError, match='"crp" cannot be "linear"'):
        forms(cohort(100), linear=["crp"], log=["crp"])


def test_ten_units_never_become_a_tenfold_rise():
    result = compare(cohort(150), **MODELS, units={"crp": 10}, resamples=0)
    assert result.models["old"].effects[-1].term.label == "crp, per doubling"
    assert any('unit set for "crp"' in note for note in result.notes)


def test_validation_patients_with_no_logarithm_keep_the_number_as_it_is():
    later = cohort(200, seed=1).assign(crp=lambda d: d.crp.mask(d.index == 0, 0))
    assert forms(cohort(150), validation=later)["crp"] == (False, 0)


def test_a_straggler_is_held_at_a_bound_in_the_fit_the_equation_and_the_calculator():
    data = cohort(150).assign(marker=lambda d: d.marker.mask(d.index == 0, -40))
    result = compare(data, **MODELS, resamples=0)
    low, high = result.models["new"].design.codings["marker"].form.bounds
    tenth, middle, ninetieth = np.quantile(data.marker, [0.1, 0.5, 0.9], method="lower")
    assert low == pytest.approx(
        middle
        - (ninetieth - tenth) / 2.563 * (2 * np.log(150)) ** 0.5
        - (ninetieth - tenth) / 2.563
    )
    assert high == np.inf
    by_hand = compare(
        data.assign(marker=data.marker.clip(low)), **MODELS, linear="marker", resamples=0
    )
    assert result.nested_test == pytest.approx(by_hand.nested_test)
    assert f"max(marker, {low:.12g})" in equation(result).text
    risks = (predict_patient(result, {"age": 60, "crp": 1, "marker": x}).new for x in (-40, low))
    assert next(risks) == next(risks)
    assert "Values of marker below" in " ".join(methods_paragraphs(result, Citations()))


def test_a_bent_markers_effect_between_its_quartiles_is_rs():
    """rms: lrm with rcs, then contrast and anova."""
    expected = json.loads((FOLDER / "quartile_effect.json").read_text())
    result = compare(
        FOLDER / "data/pima.csv",
        "type",
        "Yes",
        ["bp"],
        ["bp", "glu"],
        method="ml",
        linear="bp",
        splines={"glu": 3},
        resamples=0,
    )
    found = result.to_dict()["models"]["new"]["quartile_effects"]["glu"]
    assert found == pytest.approx(expected, rel=1e-5)
    assert table(result, "coefficients").rows[-1][0] == "glu, 141 vs 99 (quartiles)"


def test_a_marker_that_does_not_clearly_bend_is_analysed_as_the_line_that_it_is():
    data = cohort(1000)
    result, line = (compare(data, **MODELS, **QUICK, linear=pinned) for pinned in ([], ["marker"]))
    assert result.to_dict()["indices"] == line.to_dict()["indices"]
    assert result.models["new"].effects[-1] == line.models["new"].effects[-1]
    assert result.nested_test.df == 1
    assert any('bend of "marker"' in note and "not needed" in note for note in result.notes)


@pytest.mark.parametrize("options", [{}, {"time": "time", "horizon": 1}, {"multicategory": True}])
def test_where_the_curve_is_kept_each_resample_chooses_again(options):
    data = cohort(1000, effect=lambda z: 0.4 * z + 0.28 * z**2, seed=2)
    data["time"] = np.where(data.y, np.linspace(0.1, 1, 1000), 2)
    result = compare(data, **MODELS, **options, resamples=100)
    assert any('bend of "marker"' in note and "was kept" in note for note in result.notes)
    line = compare(data, **MODELS, **options, linear=["marker"], resamples=100)
    chosen, straight = (
        each.models["new"]
        .model.basis.in_terms(each.experiment.resampled_coefficients()[1])
        .reshape(100, -1)
        for each in (result, line)
    )
    dropped = np.abs(chosen[:, -1]) < 1e-9
    assert 5 < dropped.sum() < 60
    assert chosen[dropped, :-1] == pytest.approx(straight[dropped], abs=2e-3)
    assert chosen[~dropped, -1].min() > 0.6 * result.models["new"].coefficients[-1].estimate


def test_with_several_classes_each_has_its_own_effect_between_the_quartiles():
    data = cohort(900, effect=bowl).assign(y=lambda d: d.y * (1 + (d.index % 2)))
    result = compare(data, **MODELS, multicategory=True, linear=["age", "crp"], resamples=0)
    quartiles = np.quantile(data.marker, [0.25, 0.75], method="nearest")
    effects = result.to_dict()["models"]["new"]["quartile_effects"]
    for label, curve in zip(
        "12", fitted_shape(result, "marker", values=quartiles).curves, strict=True
    ):
        assert effects[label]["marker"]["estimate"] == pytest.approx(np.diff(curve.log_ratio)[0])


def test_a_u_shaped_and_a_lognormal_marker_are_found_where_lines_miss_them():
    curved = cohort(1500, effect=lambda z: 0.45 * z**2)
    assert compare(curved, **MODELS, **QUICK).verdict == "improved"
    assert compare(curved, **MODELS, **QUICK, shape="linear").verdict == "no_evidence"
    skewed = cohort(500, seed=3, effect=lambda z: 0.7 * z).assign(
        marker=lambda d: np.exp(2 * d.marker)
    )
    result = compare(skewed, **MODELS, **QUICK)
    assert (result.verdict, result.indices["odds_idi"].unstable) == ("improved", False)


@pytest.mark.slow
def test_a_formula_of_the_old_covariates_rarely_passes():
    def passes(seed, shape):
        data = cohort(2000, seed=seed, effect=np.zeros_like)
        data["marker"] = 100 * data.crp**-0.4 * 0.994**data.age
        return compare(data, **MODELS, shape=shape, resamples=0).nested_test.p < 0.05

    assert sum(passes(seed, "auto") for seed in range(60)) <= 6
    assert sum(passes(seed, "linear") for seed in range(20)) >= 15


def test_a_ratio_of_two_logged_covariates_is_analysed_and_a_change_of_unit_is_refused():
    data = cohort(300).assign(age=lambda d: np.exp(d.age / 10))
    assert forms(data.assign(marker=data.crp / data.age))["marker"] == (False, 0)
    with pytest.raises(PredimpError, match="collinear"):
        forms(data.assign(marker=data.crp * 10))


def test_screening_gives_each_candidate_its_form_and_the_same_old_model():
    data = cohort(1000, effect=bowl).assign(raw=lambda d: np.exp(d.marker))
    found = screen(data, "y", old=MODELS["old"], candidates=["marker", "raw"], resamples=0)
    first, second = (each.nested_test for each in found.candidates)
    assert first.df == 2
    assert first == pytest.approx(second, rel=1e-6)


@pytest.mark.parametrize(
    ("name", "values", "asked"),
    [
        ("marital", [1, 2, 3, 4], True),
        ("v12", [0, 1, 2], True),
        ("centre_id", [101, 205, 310], True),
        ("tumour grade", [1, 2, 3], False),
        ("smoker", [0, 1], False),
        ("v13", [0.5, 1, 2], False),
    ],
)
def test_whole_numbers_that_may_be_labels_raise_a_question_that_either_answer_settles(
    name, values, asked
):
    data = cohort(300).assign(**{name: np.resize(values, 300)})
    settings = {"outcome": "y", "old": ["age"], "new": ["age", name], "resamples": 0}

    def questions(settings):
        return [c for c in compare(data, **settings).cautions if "whole numbers, which" in c.text]

    assert len(questions(settings)) == asked
    for remedy in (remedy for each in questions(settings) for remedy in each.remedies):
        assert questions(with_remedy(settings, remedy.changes)) == []


def test_a_ratio_is_given_for_a_step_that_can_be_read():
    data = cohort(150).assign(age=lambda d: d.age * 3e4, marker=lambda d: d.marker / 400)
    labels = [c.term.label for c in compare(data, **MODELS, resamples=0).models["new"].effects]
    assert labels[1::2] == ["age, per 100,000", "marker, per 0.001"]
