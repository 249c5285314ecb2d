"""Centres: a baseline for each, and each one left out in turn."""

import numpy as np
import pytest
from sampled_cases import PLAIN, STUDIES, answered, in_centres, models

from predimp_core import compare, equation, predict_patient
from predimp_core.analysis.centres import leave_centres_out, pool
from predimp_core.analysis.marker_effects import marker_effects
from predimp_core.analysis.patient_risks import patient_risks


def test_a_laboratory_offset_is_asked_about_and_then_is_no_marker():
    data, settings = in_centres(8, 100), models("y", ["x"], "m", resamples=100)
    assert answered(data, settings, "not centres").nested_test.p < 0.001
    assert answered(data, settings, "own baseline").verdict == "no_evidence"


def test_many_centres_get_their_own_baselines_and_an_unbiased_slope():
    data = in_centres(400, 10, effect=1.0)
    result = compare(
        data, **models("y", ["x"], "m"), centre="hospital", shape="linear", resamples=20
    )
    assert result.models["new"].coefficients[-1].estimate == pytest.approx(1, abs=0.1)
    risks, patient = patient_risks(result).new_risk, data.iloc[7].to_dict() | {"hospital": "7"}
    assert predict_patient(result, patient).new["1"] == pytest.approx(risks[7])
    assert risks.mean() == pytest.approx(data.y.mean(), abs=1e-6)
    assert "[hospital = 399]" in equation(result).text


def test_a_centre_is_scored_by_fits_that_never_saw_it():
    data, settings = (
        in_centres(4, 80, effect=1.0),
        models("y", ["x"], "m", centre="hospital", **PLAIN),
    )
    first = leave_centres_out(compare(data, **settings)).centres[0]
    own, losses = data[data.hospital == 0], []
    for fitted in compare(data[data.hospital > 0], **settings).models.values():
        linear = sum(c.estimate * own[c.term.name] for c in fitted.coefficients[1:]).to_numpy()
        shifted = (1 - 2 * own.y.to_numpy()) * (linear + np.linspace(-4, 4, 8001)[:, None])
        losses.append(np.logaddexp(0, shifted).mean(axis=1).min())
    assert first.gain.estimate == pytest.approx(losses[0] - losses[1], abs=1e-6)


def test_pooling_by_hand():
    # Q = 8 on 2 df, so the variance between centres is (8 - 2) / 2 = 3 and each weighs 1 / 4.
    pooled, prediction, spread = pool(np.array([0.0, 2, 4]), np.ones(3))
    assert (pooled.estimate, spread**2) == pytest.approx((2, 3))
    assert pooled.upper == pytest.approx(2 + 4.302653 * np.sqrt(4 / 3))
    assert prediction[1] == pytest.approx(2 + 12.706205 * np.sqrt(3 + 4 / 3))


@pytest.mark.parametrize(
    ("data", "settings"),
    [STUDIES["centre_cox"], (in_centres(40, 8, 1.0), models("y", ["x"], "m", centre="hospital"))],
)
def test_a_markers_unadjusted_effect_is_fitted_within_centres_too(data, settings):
    (effect,) = marker_effects(compare(data, **settings, **PLAIN))
    complete = data.dropna(subset=settings["new"])
    alone = compare(complete, **settings | PLAIN | {"old": [], "new": settings["new"][-1:]})
    expected = alone.models["new"].coefficients[-1]
    assert effect.unadjusted.ratio == pytest.approx(expected.ratio)


def test_the_other_centres_mean_baseline_counts_an_imputed_patient_once():
    data = in_centres(4, 150, effect=1.0).assign(z=np.random.default_rng(1).normal(size=600))
    gappy = data.assign(z=data.z.mask((data.hospital == 3) & (data.index % 3 == 0)))
    settings = models("y", ["x", "z"], "m", centre="hospital", **PLAIN)
    whole, imputed = (
        [centre.intercept.estimate for centre in leave_centres_out(compare(x, **settings)).centres]
        for x in (data, gappy)
    )
    assert imputed == pytest.approx(whole, abs=0.03)  # z is noise, so imputing it changes little
