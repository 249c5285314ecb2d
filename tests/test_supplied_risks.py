"""A published score, and columns of risks that may hold something else."""

import numpy as np
import pytest
from sampled_cases import CASES, PLAIN, RELAPSE, SCORE, TO_RELAPSE, WILMS, R, answered, questions
from scipy.special import expit

from predimp_core import compare, equation, predict_patient
from predimp_core.analysis.patient_risks import patient_risks
from predimp_core.analysis.published_score import as_supplied


def test_the_score_as_supplied_and_in_its_own_units():
    result = compare(
        WILMS.assign(risk=100 * (1 - WILMS.risk)),
        **SCORE,
        **PLAIN,
        risk_scale={"risk": "survival_percent"},
    )
    by_hand = -np.log(np.where(WILMS.rel, WILMS.risk, 1 - WILMS.risk)).mean()
    assert as_supplied(result).indices["log_loss"].old.apparent == pytest.approx(by_hand)
    expected = expit(np.dot(R["score"]["coef"], [1, np.log(0.2 / 0.8), 2]))
    assert predict_patient(result, {"risk": 80, "histol": 2}).new["1"] == pytest.approx(expected)
    assert "log((1 - risk / 100) / (risk / 100))" in equation(result).text


SUPPLIED = {
    "outcome": "died",
    "time": "days",
    "horizon": 730,
    "censoring": "independent",
    "resamples": 0,
}


def test_chances_of_survival_are_asked_about():
    settings = SUPPLIED | {"old_risk": "surv_old", "new_risk": "surv_new"}
    area = answered(CASES / "survprob.csv", settings, "survival").indices["delta_auc"]
    assert (area.old.apparent, area.new.apparent) == pytest.approx((0.72691, 0.86438), abs=1e-5)


def test_points_and_hazard_ratios_are_asked_about():
    settings = SUPPLIED | {"old_risk": "score_old", "new_risk": "score_new"}
    assert answered(CASES / "points.csv", settings, "recalibrate").settings.new == ("score_new",)
    added = SUPPLIED | {"old_risk": "score_old", "new": ["marker"]}
    assert answered(CASES / "points.csv", added, "points").nested_test.df >= 1
    ratios = WILMS.assign(risk=WILMS.risk / WILMS.risk.quantile(0.3))
    assert answered(ratios, SCORE | {"resamples": 0}, "ratios").settings.risk_scale == {
        "risk": "points"
    }


@pytest.mark.parametrize("more", [{"method": "ml"}, {"method": "ml"} | TO_RELAPSE, {}])
def test_risks_fitted_to_these_patients_are_asked_about(more):
    risks = patient_risks(compare(WILMS, **RELAPSE, resamples=0, **more))
    saved = WILMS.assign(PRE_1=risks.old_risk.round(5), PRE_2=risks.new_risk.round(5))
    settings = {"outcome": "rel", "old_risk": "PRE_1", "new_risk": "PRE_2", "resamples": 0}
    settings |= TO_RELAPSE if "time" in more else {}
    answered(saved, settings, "other patients")
    assert questions(compare(saved[::2], **settings)) == []
