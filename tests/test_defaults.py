"""Studies on which a default could give a confident wrong answer."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from combinations import study
from scipy import stats
from scipy.special import expit

from predimp_core import compare
from predimp_core.analysis.calibration import calibration
from predimp_core.analysis.centres import leave_centres_out
from predimp_core.analysis.missingness import missingness
from predimp_core.analysis.subgroups import subgroups
from predimp_core.comparison.estimates import index_measure
from predimp_core.report import exhibits
from predimp_core.resampling.intervals import optimism_corrected

CASES = Path(__file__).parent / "cases"
MODELS = {"old": ["x"], "new": ["x", "m"]}
FEW = {"betas": [], "didi_grid": [0.5], "resamples": 60}
TIMED = {"outcome": "died", "time": "t", "horizon": 1}


def cohort(n, slope=0.7, seed=0, later=None):
    """`later` is the marker's log hazard ratio after the first year."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    m = 0.5 * x + 0.87 * rng.normal(size=n)
    first, then = (
        rng.exponential(np.exp(2 - 0.8 * x - b * m))
        for b in (slope, slope if later is None else later)
    )
    event, leaves = np.where(first < 1, first, 1 + then), rng.uniform(0.5, 12, n)
    y = rng.random(n) < expit(-1 + 0.8 * x + slope * m)
    return pd.DataFrame(
        {"x": x, "m": m, "y": y, "t": np.minimum(event, leaves), "died": event < leaves}
    )


def marker(result):
    return result.models["new"].coefficients[-1]


def test_a_marker_is_judged_by_what_it_does_before_the_horizon():
    reversing, late = cohort(800, later=-0.5), cohort(800, slope=0, later=0.8)
    assert compare(reversing, **TIMED, **MODELS, **FEW).verdict == "improved"
    assert compare(reversing, **TIMED, **MODELS, **FEW, fit_to="all").verdict != "improved"
    assert compare(late, **TIMED, **MODELS, **FEW).verdict == "no_evidence"


def test_noise_does_not_move_the_weights_though_dropout_follows_an_old_covariate():
    data, values = study(("follow_up", "cohort", "complete", "default", "bootstrap"))
    results = [
        compare(data, **values | {"new": ["a", "stage", x]}, resamples=0)
        for x in ("n0", "n1", "n2")
    ]
    assert np.ptp([each.indices["delta_auc"].old.apparent for each in results]) < 1e-9
    assert 'censoring on "a",' in results[0].steps_methods[0]


def test_two_censored_patients_leave_a_result_and_its_exhibits():
    timed = {"time": "days", "horizon": 1000, "new": ["flag"]}
    result = compare(CASES / "two_censored.csv", "dead", **timed, **FEW)
    assert result.verdict == "no_evidence"
    assert all(each.build(result).title for each in exhibits(result, "indices"))


@pytest.mark.parametrize("outcome", [{"outcome": "y"}, TIMED], ids=["binary", "follow_up"])
def test_a_marker_measured_in_a_band_keeps_the_slope_that_complete_rows_show(outcome):
    data = cohort(1500).assign(m=lambda d: d.m.where(d.x.abs() < 0.43))
    imputed, complete = (
        compare(data, **outcome, **MODELS, shape="linear", resamples=0, incomplete=how)
        for how in ("impute", "exclude")
    )
    assert marker(imputed).estimate == pytest.approx(marker(complete).estimate, rel=0.1)
    assert imputed.nested_test.p < 0.01 and imputed.imputations > 20


def test_a_yes_or_no_marker_measured_in_a_band_keeps_its_effect():
    data = cohort(3000).assign(m=lambda d: (d.m > 0).where(d.x.abs() < 0.43))
    imputed, complete = (
        marker(compare(data, "y", **MODELS, shape="linear", resamples=0, incomplete=how)).estimate
        for how in ("impute", "exclude")
    )
    assert imputed == pytest.approx(complete, rel=0.2)


def test_complete_rows_that_contradict_the_imputation_withhold_the_verdict():
    """Events with a high marker lack the old covariate, so in complete rows noise protects."""
    data = cohort(600, slope=0)
    data["m"] = np.random.default_rng(1).normal(size=600)
    data["x"] = data.x.mask(data.y & (data.m > -0.3) & (data.index % 8 > 0))
    result = compare(data, "y", **MODELS, **FEW)
    assert result.verdict is None and "complete rows show a clear" in result.cautions[0].text
    trusting = result.cautions[0].remedies[1].changes
    assert compare(data, settings=result.settings, **trusting).verdict == "no_evidence"


def test_a_patients_rows_get_one_imputed_value_where_the_recorded_ones_share_one():
    data = cohort(150).assign(m=lambda d: d.m.mask(d.index % 3 == 0), id=range(150))
    data = pd.concat([data, data.assign(y=cohort(150, seed=1).y)], ignore_index=True)
    result = compare(data, "y", **MODELS, patient="id", shape="linear", resamples=0)
    stacked = result.study.fitted
    values = stacked.patients.columns["m"].values[stacked.imputations[0]]
    by_patient = pd.Series(values).groupby(data.id.to_numpy()[result.scored.patients.positions])
    assert result.n == 300 and by_patient.std().max() < 0.05 < values.std()


def test_a_cross_validated_study_is_imputed_without_its_outcomes():
    data, values = study(("binary", "cohort", "imputed", "ridge", "cross_validated"))
    data["m"] = data.m.mask(data.y.groupby(data.y).cumcount() % 3 == 0)
    result = compare(data, **values, resamples=0)
    assert result.n == len(data) and result.is_wide
    patients = result.study.fitted.patients
    lacking = data.m.isna().to_numpy()[patients.positions]
    imputed, event = (
        patients.columns["m"].values[lacking],
        data.y.to_numpy()[patients.positions][lacking],
    )
    recorded = data.dropna(subset="m").groupby("y").m.mean()
    assert imputed[event].mean() - imputed[~event].mean() < 0.4 * (recorded[True] - recorded[False])


def test_the_sampling_weights_help_to_impute():
    """Patients with a low marker were sampled one in five, and more often lack it."""
    data = cohort(1500, slope=0).assign(w=lambda d: np.where(d.m < 0, 5, 1))
    gaps = (data.w == 5) & (data.index % 2 == 0)
    result = compare(data.assign(m=data.m.mask(gaps)), "y", **MODELS, weights="w", resamples=0)
    assert missingness(result)[0].imputed["m"].mean() == pytest.approx(data.m[gaps].mean(), abs=0.1)


def test_an_imputed_verdict_that_other_imputations_could_turn_is_a_close_call(monkeypatch):
    monkeypatch.setattr("predimp_core.comparison.close_call.ERRORS", 0)
    data = cohort(300, slope=0.8, seed=0).assign(m=lambda d: d.m.mask(d.index % 2 == 0))
    result = compare(data, "y", **MODELS, shape="linear", **FEW)
    stacked, (old, new) = result.study.fitted, result.predictions()
    gains = [(new.log_q() - old.log_q())[0, rows].mean() for rows in stacked.imputations]
    assert abs(result.indices["log_loss"].lower) < 2 * stats.sem(gains)
    assert result.conclusion.close


def test_few_patients_with_many_rows_widen_the_interval_by_t_over_z():
    data = cohort(240).assign(id=np.arange(240) // 8)
    result = compare(data, "y", **MODELS, patient="id", shape="linear", **FEW)
    gain, plan = result.indices["log_loss"], result.experiment.plan
    values = result.experiment.run(index_measure([gain.index]))[1]["log_loss"]
    plain = optimism_corrected(np.float64(gain.apparent), *values, False)
    events = round(data.y.sum() / 8)
    factor = stats.t.ppf(0.975, events - 1) / stats.norm.ppf(0.975) / np.sqrt(1 - 3 / 30)
    assert plan.stretch == pytest.approx(factor)
    # What no resample can show adds a little more.
    assert 1 <= (gain.upper - gain.lower) / (factor * (plain.upper - plain.lower)) < 1.1


def test_a_copy_of_an_old_covariate_does_not_pass_for_its_missing_curve():
    rng = np.random.default_rng(3)
    data = (
        pd.DataFrame(rng.normal(size=(300, 6)))
        .add_prefix("c")
        .assign(x=rng.uniform(0, 1, 300) ** 2)
    )
    data["y"] = rng.random(300) < expit(-4 + 5 * np.minimum(data.x, 0.2) / 0.2)
    data["m"] = data.x.rank(pct=True) + rng.normal(0, 0.1, 300)
    old = list(data)[:7]
    stiff, default = (
        compare(data, "y", old=old, new=[*old, "m"], resamples=0, shape=x) for x in ("linear", None)
    )
    assert stiff.nested_test.p < 0.01 < 0.05 < default.nested_test.p
    assert any('a curve in "x"' in note for note in default.notes)


def test_the_interval_at_a_threshold_is_that_of_the_optimism():
    result = compare(cohort(2000), "y", **MODELS, **FEW, thresholds=0.3, shape="linear")
    benefit = result.indices["net_benefit_0.3"]
    own, original = result.experiment.run(index_measure([benefit.index]))[1]["net_benefit_0.3/new"]
    arms = 1.08 * (np.quantile(own - original, [0.025, 0.975]) - np.mean(own - original))
    assert [benefit.new.lower, benefit.new.upper] == pytest.approx(benefit.new.estimate + arms)


def test_an_estimate_lies_inside_its_interval_in_a_small_validation_sample():
    result = compare(
        CASES / "nri_outside.csv",
        "cause",
        "relapse",
        ["age", "stage", "sex"],
        ["age", "stage", "sex", "mk"],
        competing="death",
        time="tc_days",
        horizon=1000,
        entry="late",
        patient="pid",
        where='region in ["north","south"] and bio > 3',
        splines={"mk": 5},
        validation_rows=["part", "val"],
        fit_to="all",
        resamples=200,
    )
    for value in (*result.indices.values(), *(each.slope for each in calibration(result))):
        assert not (value.estimate < value.lower or value.estimate > value.upper)


def test_a_tiny_subgroup_or_centre_claims_no_certainty():
    data = cohort(300).assign(site=lambda d: d.index % 3)
    tiny = pd.DataFrame({"x": [3, -3], "m": [3, -3], "y": [True, False], "site": 3})
    result = compare(pd.concat([data, tiny]), "y", **MODELS, **FEW, centre="site", shape="linear")
    gain = subgroups(result, "site")[-1].indices["delta_auc"]
    assert gain.lower != gain.upper
    *usual, smallest = (each.gain for each in leave_centres_out(result).centres)
    assert smallest.upper - smallest.lower > max(each.upper - each.lower for each in usual)


def test_firth_fits_a_scale_that_is_separated_at_every_cut():
    old = ["sex", "age", "stage"]
    result = compare(
        CASES / "ordered_separated.csv",
        "los",
        old=old,
        new=[*old, "flag", "bio"],
        new_interactions=[("stage", "sex")],
        ordinal=True,
        weights="w",
        resamples=0,
    )
    model = result.models["new"].model.fit
    theta, steps = model.maximum.theta, 1e-5 * np.eye(model.family.size)
    rise = (
        model.objective.evaluate(theta + steps).value
        - model.objective.evaluate(theta - steps).value
    )
    assert model.separation and np.abs(rise / 2e-5).max() < 1e-4
    assert model.family.gaps(theta).max() > 8


@pytest.mark.parametrize("outcome", ["binary", "follow_up"])
def test_renaming_columns_and_levels_changes_no_number(outcome):
    data, values = study((outcome, "centres", "imputed", "default", "bootstrap"))
    data["a"] = data.a.round()  # so that the levels must help to put the patients in order
    first = compare(data, **values, **FEW)
    names = {"a": "z", "stage": "b", "m": "A marker"}
    data = data.rename(columns=names).assign(
        b=data.stage.map({"I": "mild", "II": "bad", "III": "awful"}),
        site=data.site.map(dict(zip("ABCD", "srqp", strict=True))),
    )
    models = {model: [names[x] for x in values[model]][::-1] for model in ("old", "new")}
    second = compare(data, **values | models, **FEW)
    for key in ("log_loss", "brier"):
        before, after = (vars(x.indices[key]) for x in (first, second))
        for part in ("apparent", "estimate", "lower", "upper"):
            assert after[part] == pytest.approx(before[part], abs=2e-5)


def test_a_penalised_panel_keeps_patients_whose_marker_has_too_few_values_for_every_predictor():
    noise = pd.DataFrame(np.random.default_rng(2).normal(size=(90, 22))).add_prefix("n")
    data = cohort(90).assign(y=np.arange(90) % 2 == 0, m=lambda d: d.m.mask(d.index % 3 == 0))
    models = {"old": ["x"], "new": ["x", "m", *noise], "method": "ridge", "resamples": 0}
    result = compare(data.join(noise), "y", **models)
    assert result.n == 90 and result.imputations and not result.is_wide


def test_models_that_differ_slightly_leave_doubt_at_a_threshold_that_patients_lie_near():
    data, shrunk = cohort(300), {"method": "ridge", "penalty": 40, "shape": "linear"}
    result = compare(data, "y", **MODELS, **shrunk, resamples=400, thresholds=[0.25, 0.999])
    near, beyond = (gain for key, gain in result.indices.items() if key.startswith("net_benefit"))
    assert near.apparent == near.estimate == 0 and near.lower < near.upper
    assert (beyond.estimate, beyond.lower, beyond.upper) == (0, 0, 0)


def test_a_marker_that_delays_entry_enters_the_weights_though_its_hazards_cross():
    rng, data = np.random.default_rng(0), cohort(1200)
    start = (rng.random(1200) < 0.7) * rng.exponential(0.3 * 1.5**data.m)
    data = data.assign(start=start)[start < data[TIMED["time"]]]
    outcome = compare(data, **TIMED, **MODELS, entry="start", resamples=0).outcome
    models = outcome.survival.ipcw_models(outcome.sampling, outcome.horizon)
    assert models["entry"].names == ["m"]
