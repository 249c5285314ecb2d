"""The checks of a verdict, and the size of a gain in plain terms."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from report_cases import PIMA, case, cohort, read
from scipy.special import expit

from predimp_core import Cancelled, PredimpError, compare, how_much, robustness
from predimp_core.analysis.patient_risks import patient_risks
from predimp_core.lessons.weak_old_model import BENDING, STRAIGHT, WeakOldModel
from predimp_core.text.phrases import in_rows

FEW = {"resamples": 40}
AB = {"outcome": "y", "old": ["a"], "new": ["a", "b"]} | FEW


def checks(result):
    return {check.key: check for check in robustness(result).checks}


def with_outcome(frame, log_odds):
    return frame.assign(y=np.random.default_rng(3).binomial(1, expit(log_odds)))


@cache
def lesson():
    return WeakOldModel.run(2000, 0)


def test_a_formula_of_the_old_covariates_wins_until_the_old_model_may_bend():
    stiff, bending = (lesson().results[form] for form in (STRAIGHT, BENDING))
    assert (stiff.verdict, bending.verdict) == ("improved", "no_evidence")
    assert all(stiff.indices[key].apparent > 0 for key in ("odds_idi", "log_loss", "brier"))
    found = robustness(stiff)
    assert (
        not found.holds and "under half as large with a more flexible old model" in found.sentence
    )


def test_a_product_of_the_old_covariates_fails_when_they_may_interact():
    frame = cohort(600).assign(c=np.random.default_rng(5).normal(size=600))
    frame = with_outcome(frame.assign(m=frame.a * frame.c), frame.a * frame.c + frame.b)
    old = ["a", "b", "c"]
    for data in (frame, frame.round(1)):
        found = checks(compare(data, "y", old=old, new=[*old, "m"], **FEW))
        assert found["interactions"].holds is False and found["more_bends"].holds


def test_a_real_marker_holds_and_each_check_is_what_compare_gives():
    frame = cohort(500)
    result = compare(frame, **AB, thresholds=[0.2])
    found = robustness(result).to_dict()
    assert found["holds"] is True and found["verdict_holds"] is True
    assert found["sentence"].startswith("The verdict held in 7 of 7 checks")
    by_key = {each["key"]: each for each in found["checks"]}
    risks = patient_risks(result)
    old, new = (np.where(frame.y, risk, 1 - risk) for risk in (risks.old_risk, risks.new_risk))
    worst = np.argsort(old / new)[: min(frame.y.sum() // 30, 5)]
    assert by_key["influential"]["detail"] == in_rows(risks.row[worst].to_numpy())
    for key, direct in {
        "method_ml": compare(frame, **AB, method="ml"),
        "straight_lines": compare(frame, **AB, shape="linear"),
        "influential": compare(frame.drop(index=worst), **AB, splines={"a": 4}),
    }.items():
        gain = direct.indices["log_loss"]
        numbers = [by_key[key][part] for part in ("estimate", "lower", "upper")]
        assert numbers == pytest.approx([gain.estimate, gain.lower, gain.upper])


def test_a_limit_that_slips_across_zero_fails_nothing():
    frame = cohort(400)
    frame.loc[160:, "a"] = np.nan
    result = compare(frame, **AB, shape="linear", confirmed=["a"])
    complete = checks(result)["complete_rows"]
    assert result.verdict == "improved" and complete.gain.lower < 0 and complete.holds


def test_a_straight_line_does_not_count_against_a_u_shaped_marker():
    frame = cohort(800)
    found = robustness(compare(with_outcome(frame, frame.a + 0.8 * frame.b**2 - 1), **AB))
    straight = next(check for check in found.checks if check.key == "marker_straight")
    assert straight.gain.estimate < 0.1 * found.gain.estimate and straight.holds is None
    assert found.holds and "not counted" in found.sentence


def test_with_no_evidence_the_checks_look_for_a_gain():
    frame = cohort(800)
    frame = with_outcome(frame, frame.a + 0.8 * frame.b**2 - 1)
    found = robustness(compare(frame, **AB, shape="linear"))
    assert found.verdict == "no_evidence"
    assert found.sentence.endswith("over twice as large when the marker is a spline.")


@pytest.mark.parametrize(
    ("name", "present", "absent"),
    [
        ("follow_up", {"censoring", "earlier_horizon", "method_ml"}, {"method_flac"}),
        ("validated", {"influential", "method_flac"}, {"censoring", "complete_rows"}),
        ("lasso", {"method_ridge"}, {"method_ml"}),
    ],
)
def test_only_the_checks_that_apply_are_made(name, present, absent):
    made = {key for key, check in checks(case(name)).items() if check.verdict}
    assert present <= made and not absent & set(checks(case(name)))


def test_the_checks_follow_how_patients_were_sampled():
    frame = cohort(240).assign(site=np.arange(240) % 4, person=np.arange(240) // 2)
    assert checks(compare(frame, **AB, centre="site"))["centres"].holds
    repeated = checks(compare(frame, **AB, patient="person"))
    assert "method_ml" in repeated and not {"method_flac", "influential"} & set(repeated)
    chosen = how_much(compare(frame, **AB, case_control=True))
    assert np.isnan(chosen.typical_move) and "risk moves" not in chosen.sentence


def test_a_confirmation_outlasts_leaving_patients_out():
    frame = read("pima")
    frame.loc[:14, "glu"] = 999
    confirmed = compare(frame, **PIMA, **FEW, confirmed=["glu"])
    assert checks(compare(frame, settings=confirmed.settings))["influential"].verdict


def test_there_is_nothing_to_check_without_a_verdict_and_checks_can_be_stopped():
    def stop(_):
        raise Cancelled("Stopped.")

    with pytest.raises(PredimpError, match="no verdict to check"):
        robustness(case("withheld"))
    with pytest.raises(Cancelled):
        robustness(compare(cohort(100), **AB), progress=stop)


def test_how_much_is_what_the_patients_risks_give():
    result = case("binary")
    risks, found = patient_risks(result), how_much(result)
    moves = (risks.new_risk - risks.old_risk).abs()
    expected = np.quantile(moves, [0.5, 0.9], method="inverted_cdf")
    assert [found.typical_move, found.large_move] == pytest.approx(expected)
    (needed,) = found.tests_needed
    assert needed.patients == pytest.approx(1 / result.indices["net_benefit_0.2"].estimate)
    assert needed.sentence in found.sentence


def test_useless_and_too_few_patients_read_differently():
    def sentence(n):
        noise = pd.Series(np.random.default_rng(8).normal(size=n))
        result = compare(cohort(n).assign(b=noise), **AB)
        assert result.verdict == "no_evidence"
        return how_much(result).sentence

    assert sentence(80).startswith("A useful gain is not ruled out")
    assert sentence(4000).startswith("Any gain is small")
