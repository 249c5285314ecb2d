"""Ready-made risks, and models scored on other patients."""

import numpy as np
import pandas as pd
import pytest
from references import CASES, FOLDER, run_case
from scipy.special import expit

from predimp_core import PredimpError, compare
from predimp_core.analysis.patient_risks import patient_risks

PIMA = pd.read_csv(FOLDER / "data/pima.csv").assign(
    site=lambda d: np.where(d.index < 200, "A", "B")
)
MODELS = {"outcome": "type", "old": ["age"], "new": ["age", "glu"], "resamples": 100}
MODELS |= {"shape": "linear"}


def with_risks():
    risks = patient_risks(run_case("pima"))
    return PIMA.assign(old=risks.old_risk, new=risks.new_risk)


def supplied(data, **options):
    """The risks were fitted to these patients, so that R has their values."""
    options = {"confirmed": ["old", "new"]} | options
    return compare(data, "type", old_risk="old", new_risk="new", resamples=200, **options)


@pytest.mark.parametrize("scale", [1, 100])
def test_ready_made_risks_give_rs_values_with_no_correction(scale):
    data, r = with_risks(), CASES["pima"]["methods"]["flic"]["indices"]
    found = supplied(data.assign(new=data.new * scale)).to_dict()
    odds_idi, auc = found["indices"]["odds_idi"], found["indices"]["delta_auc"]
    assert odds_idi["estimate"] == odds_idi["apparent"] == pytest.approx(r["odds_idi"])
    assert found["delong_test"]["p"] == pytest.approx(r["auc"]["p"], rel=1e-6)
    assert auc["upper"] - auc["lower"] == pytest.approx(3.92 * r["auc"]["se_delta"], rel=0.2)
    assert found["nested_test"] is None
    assert any("percentages" in note for note in found["notes"]) == (scale == 100)


def test_a_doubtful_scale_is_queried_and_a_score_refused():
    data = with_risks()
    with pytest.raises(PredimpError, match=r'"new" are percentages') as raised:
        supplied(data.assign(new=data.new * 1.5))
    assert supplied(data.assign(new=data.new * 1.5), **raised.value.remedies[0].changes).verdict
    with pytest.raises(PredimpError, match=r'"new" holds 1\d\d \(rows 2,'):
        supplied(data.assign(new=data.glu))


def test_a_certainty_that_was_wrong_leaves_the_losses_undefined_and_says_where():
    data = with_risks()
    data.loc[1, "new"] = 0
    found = supplied(data).to_dict()
    undefined = {key for key, value in found["indices"].items() if value["lower"] is None}
    assert undefined == {"odds_idi", "log_loss"}
    assert found["verdict"] is None
    assert "row 2" in found["cautions"][0]
    data.loc[1, "new"] = 1
    assert supplied(data).verdict == "improved"


def test_a_second_file_and_marked_rows_score_the_first_fit_on_the_other_patients():
    first, second = PIMA[:200], PIMA[200:]
    by_file = compare(first, validation=second, **MODELS)
    by_rows = compare(PIMA, validation_rows=("site", "B"), **MODELS)
    assert by_file.to_dict()["indices"] == by_rows.to_dict()["indices"]
    assert (by_file.n, by_file.to_dict()["development"]["n"]) == (332, 200)
    intercept, age, glucose = (
        c.estimate for c in compare(first, **MODELS).models["new"].coefficients
    )
    risk = expit(intercept + age * second.age + glucose * second.glu)
    brier = by_file.indices["brier"].new
    assert brier.estimate == pytest.approx(np.mean((risk - (second.type == "Yes")) ** 2))
    assert by_file.delong.p < 0.001


def test_a_category_that_only_the_validation_patients_have_is_named():
    data = PIMA.assign(ward=np.where(PIMA.index % 2, "east", "west"))
    data.loc[300, "ward"] = "north"
    with pytest.raises(PredimpError, match=r'validation.*"ward".*"north" \(row 301\)'):
        compare(data, validation_rows=("site", "B"), **MODELS | {"new": ["age", "ward"]})


def test_validation_classes_are_matched_by_label():
    data = pd.read_csv(FOLDER / "data/enzymes3.csv")
    arguments = {"old": ["log_AST"], "new": ["log_AST", "log_ALT"], "resamples": 0}
    arguments |= {"multicategory": True, "categorical": {"diagnosis": "persistent"}}
    own = compare(data, "diagnosis", **arguments).indices
    for key, value in compare(
        data, "diagnosis", validation=data[::-1], **arguments
    ).indices.items():
        assert value.apparent == pytest.approx(own[key].apparent)


def test_a_second_file_may_spell_a_plain_event_differently_but_no_other():
    coded = PIMA.assign(type=(PIMA.type == "Yes") * 1)
    assert compare(PIMA, validation=coded, **MODELS).events == CASES["pima"]["events"]
    with pytest.raises(PredimpError, match="Code it the same way"):
        compare(PIMA, validation=coded.assign(type=coded.type + 1), **MODELS)


def test_patients_in_both_samples_are_noticed_but_chance_matches_are_not():
    models = MODELS | {"old": ["age", "bmi"], "new": ["age", "bmi", "glu"]}
    same = compare(PIMA, validation=PIMA[::-1], **models)
    assert same.verdict is None and "532 of the 532 validation" in same.cautions[0].text
    partly = compare(PIMA[:300], validation=PIMA[250:], **models)
    assert partly.verdict and "50 of the 282 validation" in partly.cautions[0].text
    for coarse in (MODELS, MODELS | {"old": [], "new": ["npreg"]}):
        assert compare(PIMA[:300], validation=PIMA[300:], **coarse).cautions == ()
