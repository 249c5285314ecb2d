"""Testing only a band of patients, against sums over the downloaded risks."""

from functools import cache

import numpy as np
import pytest
from combinations import study
from sklearn.metrics import log_loss, roc_auc_score

from predimp_core import PredimpError, compare, two_stage
from predimp_core.analysis import two_stage as strategy
from predimp_core.analysis.patient_risks import patient_risks
from predimp_core.analysis.settings_file import load_settings, save_settings
from predimp_core.report import exhibits, figure, table

BAND, THRESHOLD = (0.2, 0.5), 0.3


@cache
def result(outcome="binary", sampling="cohort", missing="complete", **options):
    data, values = study((outcome, sampling, missing, "default", "bootstrap"))
    few = {"betas": [], "didi_grid": [0.5], "thresholds": THRESHOLD, "resamples": 40}
    return compare(data, **values, **few, **options)


@pytest.mark.parametrize(
    "design", [("binary", "cohort"), ("binary", "weights"), ("competing", "cohort")], ids="-".join
)
def test_the_apparent_values_follow_from_the_downloaded_risks(design):
    found = two_stage(result(*design), BAND, tests_per_event=50)
    risks = patient_risks(result(*design))
    event = risks.outcome.isin(["True", "1"]) & (risks.get("time", 0) <= 1.2)
    weight = risks.get("weight", np.ones(len(risks)))
    tested = risks.old_risk.between(*BAND)
    staged = risks.new_risk.where(tested, risks.old_risk)

    def gain(score):
        before, after = (score(event, x, sample_weight=weight) for x in (risks.old_risk, staged))
        return after - before

    def benefit(event, risk, sample_weight):
        worth = np.where(event, 1, -THRESHOLD / (1 - THRESHOLD))
        return np.average(worth * (risk >= THRESHOLD), weights=sample_weight)

    assert found.indices["log_loss"].apparent == pytest.approx(-gain(log_loss))
    assert found.indices["delta_auc"].apparent == pytest.approx(gain(roc_auc_score))
    assert found.gain.apparent == pytest.approx(gain(benefit))
    harm = np.average(tested, weights=weight) / 50
    assert found.indices["after_testing"].apparent == pytest.approx(gain(benefit) - harm)
    everybody = weight if design[1] == "weights" else None
    assert found.tested == pytest.approx(np.average(tested, weights=everybody))


def test_the_sentence_gives_the_shares_tested_and_kept():
    found, whole = two_stage(result(), BAND), result().indices["net_benefit_0.3"]
    kept = found.gain.estimate / whole.estimate
    assert f"Testing {found.tested:.0%} of patients keeps {kept:.0%} of the gain" in found.sentence


def test_testing_everyone_is_the_result_itself_and_ends_the_curve():
    whole, everyone = result(), two_stage(result(), (0, 1))
    for key, value in whole.indices.items():
        found = everyone.indices[key]
        assert (found.estimate, found.upper) == pytest.approx((value.estimate, value.upper))
    tested, gain = strategy.testing_curve(whole, THRESHOLD)
    assert (tested[-1], everyone.kept) == pytest.approx((1, 1))
    assert gain.estimate[-1] == pytest.approx(everyone.gain.estimate, abs=1e-6)


def test_the_suggested_band_holds_nine_in_ten_of_the_changed_decisions():
    risks, band = patient_risks(result()), two_stage(result()).between
    changed = (risks.old_risk >= THRESHOLD) != (risks.new_risk >= THRESHOLD)
    assert 0.9 <= risks.old_risk[changed].between(*band).mean() < 1


@pytest.mark.parametrize("design", [("follow_up", "cohort", "imputed"), ("ordered",)], ids=str)
def test_it_is_in_the_report_and_the_settings_file_only_when_used(design):
    used = result(*design, test_between=BAND, tests_per_event=40)
    assert {"two_stage", "two_stage_plot"} <= {each.key for each in exhibits(used)}
    assert "two_stage" not in {each.key for each in exhibits(result())}
    assert two_stage(used).sentence in table(used, "two_stage").caption
    assert np.isfinite(figure(used, "two_stage_plot").to_frame().y).all()
    assert load_settings(save_settings(used)).test_between == BAND


@pytest.mark.parametrize("band", [(0.3, 0.1), (10, 30)])
def test_a_band_that_is_no_band_is_refused(band):
    with pytest.raises(PredimpError, match=r"lower risk first|less than or equal to 1"):
        two_stage(result(), band)
