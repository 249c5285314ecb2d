"""The best of several markers, and a marker's best cut-off."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from combinations import study
from scipy.stats import chi2, multivariate_normal
from test_plain_check import written_out

from predimp_core import PredimpError, Settings, compare, equation, predict_patient, screen
from predimp_core.analysis.cut_off import action_values, cut_off
from predimp_core.analysis.settings_file import load_settings, save_settings
from predimp_core.analysis.side_by_side import side_by_side
from predimp_core.cli import main
from predimp_core.comparison.choosing import fit_the_best
from predimp_core.comparison.pipeline import build_pipeline
from predimp_core.comparison.study import prepare_study
from predimp_core.models.search import Cuts
from predimp_core.models.westfall_young import adjusted_p
from predimp_core.outcomes import censoring_groups
from predimp_core.report.prose import methods_paragraphs
from predimp_core.report.references import Citations
from predimp_core.resampling.steps import NEW

ASAH = Path(__file__).parents[1] / "sample_data" / "asah.csv"
QUICK = {"resamples": 40, "betas": [], "didi_grid": [0.5], "shape": "linear"}
NOISE = [f"n{at}" for at in range(12)]


def cohort(n=300, seed=3):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, 14)), columns=["a", "m", *NOISE])
    return data.assign(
        y=rng.logistic(size=n) + 0.7 * data.a + data.m > 0.5, kind=rng.choice(list("xyz"), n)
    )


DATA = cohort()


def piped(data, values):
    settings = Settings.of(values)
    prepared = prepare_study(data, settings, None)
    return build_pipeline(prepared, settings, None, lambda _: None), settings


@pytest.mark.parametrize("search", ["marker", "cut"])
@pytest.mark.parametrize(
    "levels",
    [
        "binary cohort complete default",
        "binary weights imputed ml",
        "follow_up patients complete ml",
        "competing cohort complete ml",
        "follow_up centres complete ml",
        "classes cohort complete ml",
        "ordered cohort complete ml",
        "binary matched complete ml",
    ],
)
def test_a_resample_chooses_and_fits_what_its_rows_would_as_full_data(levels, search, monkeypatch):
    monkeypatch.setattr(censoring_groups, "_MOST_GROUPS", 1)  # they are cut once, from all the data
    data, values = study([*levels.split(), "bootstrap"])
    among = {"old": ["a"], "new": None, "candidates": ["n0", "stage", "n1", "n2"]}
    values |= among if search == "marker" else {"split": {"m": "best"}}
    pipeline, settings = piped(data, values | {"shape": "linear", "resamples": 20})
    resamples, learnt = pipeline.experiment.repeat(0)
    options = learnt[pipeline.experiment.steps.index(pipeline.chosen.step)]
    at = np.flatnonzero(options != pipeline.chosen.option)[0]
    rows, drawn = written_out(pipeline.chosen.pool, settings, resamples.frequencies[at])
    if "imputed" in levels:  # written out, imputed values would pass for recorded ones
        cuts_among, recorded = Cuts.of, data.m.dropna().to_numpy()
        monkeypatch.setattr(Cuts, "of", lambda old, values, _: cuts_among(old, values, recorded))
    plain = fit_the_best(rows, settings)[0].models[1]
    expected = plain.basis.predict(plain.coefficients)[0]
    found = resamples.linear[NEW][at][..., drawn]
    assert found == pytest.approx(expected, abs=0.02 if "centres" in levels else 0.005)


def test_the_statistics_are_score_tests():
    names = ["n0", "kind", "m"]
    values = {"outcome": "y", "old": ["a"], "candidates": names, "method": "ml"}
    step = piped(DATA, values | QUICK)[0].chosen.step
    old = sm.GLM(DATA.y.astype(float), sm.add_constant(DATA.a), sm.families.Binomial()).fit()
    added = (pd.get_dummies(DATA[[x]], drop_first=True).to_numpy(float) for x in names)
    expected = [old.score_test(exog_extra=each)[0].item() for each in added]
    assert step.search.statistics(step.in_full_data())[0] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("correlation", "p"), [(0, 0.01), (0.8, 0.01), (0, 1e-9)])
def test_the_adjusted_p_is_the_chance_that_any_score_is_as_large(correlation, p):
    covariance, z = correlation + (1 - correlation) * np.eye(4), np.sqrt(chi2.isf(p, 1))
    expected = 1 - (1 - p) ** 4
    if correlation:
        expected = 1 - multivariate_normal(cov=covariance).cdf([z] * 4, lower_limit=[-z] * 4)
    spans = np.arange(4)[:, None] + [0, 1]
    found = adjusted_p(p, np.linalg.cholesky(covariance), spans, 1, lambda x: x.argmax(axis=1), 0)
    assert found == pytest.approx(expected, rel=0.03)


def test_a_small_study_s_search_has_bartlett_s_correction():
    data = DATA[:60].assign(time=np.arange(1, 61) % 7 + 1)
    for outcome, share in (({}, 1), ({"time": "time", "horizon": 7}, (60 - 3 - 0.5 - 1) / 60)):
        found = compare(
            data, "y", old=["a", "n0"], candidates=["m", "n1"], **outcome | QUICK | {"resamples": 0}
        )
        own = chi2.sf(share * found.nested_test.chisq, 1)
        assert found.nested_test.p == pytest.approx(1 - (1 - own) ** 2, rel=0.02)


def test_the_best_of_noise_is_set_beside_what_it_would_have_seemed():
    result = compare(DATA, "y", old=["a"], candidates=NOISE, **QUICK)
    choice, gain = result.choice, result.indices["log_loss"]
    named = compare(DATA, "y", old=["a"], new=["a", choice.winner], **QUICK)
    assert gain.apparent == pytest.approx(named.indices["log_loss"].apparent)
    assert gain.estimate < choice.uncorrected.estimate - 0.002
    assert choice.unadjusted_p == pytest.approx(named.nested_test.p)
    assert result.nested_test.p == pytest.approx(1 - (1 - choice.unadjusted_p) ** 12, rel=0.05)
    assert sum(choice.wins.values()) == pytest.approx(1) and result.verdict in (
        "no_evidence",
        "worse",
    )
    assert "best of 12 candidates" in " ".join(methods_paragraphs(result, Citations()))
    assert not any("per term" in caution.text for caution in result.cautions)
    again = compare(DATA, settings=load_settings(save_settings(result)))
    assert json.dumps(again.to_dict()) == json.dumps(result.to_dict())


def test_a_candidate_that_clearly_bends_competes_as_a_curve():
    data = DATA.assign(y=np.random.default_rng(0).logistic(size=300) + DATA.n1**2 > 1)
    result = compare(data, "y", old=["a"], candidates=NOISE[:3], resamples=0)
    assert result.choice.winner == "n1" and result.nested_test.df == 2


def test_screening_gives_its_winner_the_corrected_answer():
    found = screen(DATA, "y", old=["a"], candidates=NOISE[:4], **QUICK)
    winner = found.candidates[0]
    whole = compare(DATA, settings=winner.settings)
    assert whole.choice.winner == winner.name and whole.choice.tried == 4
    assert winner.indices["log_loss"] == whole.indices["log_loss"]
    assert found.answer == whole.conclusion


def test_markers_stand_side_by_side_and_a_head_to_head_names_both():
    result = compare(DATA, "y", old=["a"], candidates=["n0", "m"], **QUICK)
    (table,) = side_by_side(result).tables
    rival = compare(DATA, "y", old=["a", "n0"], new=["a", "m"], **QUICK)
    both = compare(DATA, "y", old=["a"], new=["a", "n0", "m"], **QUICK)
    for found, plain in ((table.each[1].behind, rival), (table.together.gains, both)):
        assert found["log_loss"].apparent == pytest.approx(plain.indices["log_loss"].apparent)
    # On shared resamples, the lead is the difference of the two gains.
    best, other = (each.gains["log_loss"].estimate for each in table.each)
    assert table.each[1].behind["log_loss"].estimate == pytest.approx(best - other, abs=1e-6)
    assert table.sentence == '"m" predicts better than "n0".'
    assert rival.conclusion.headline == 'Using "m" in place of "n0" improves prediction.'


def test_each_horizon_has_fits_of_its_own():
    data, values = study(["follow_up", "cohort", "complete", "ml", "bootstrap"])
    values |= QUICK | {"resamples": 0}
    result = compare(data, **values | {"new": None, "candidates": ["n0", "m"]})
    early, own = side_by_side(result, [0.5]).tables
    expected = compare(data, **values | {"horizon": 0.5}).indices["log_loss"].apparent
    assert (early.horizon, own.horizon) == (0.5, 1.2)
    assert early.each[0].gains["log_loss"].apparent == pytest.approx(expected)


def test_a_given_split_is_the_derived_column_but_takes_the_assay_s_values():
    models = {"old": ["a"], "new": ["a", "m"]} | QUICK
    result = compare(DATA, "y", split={"m": 0.5}, **models)
    derived = compare(DATA.assign(m=DATA.m >= 0.5), "y", **models)
    assert result.nested_test == pytest.approx(derived.nested_test)
    assert result.choice is None and "[m >= 0.5]" in equation(result).text
    low, at, high = (predict_patient(result, {"a": 0, "m": x}).new for x in (0.49, 0.5, 2))
    assert low != at == high


@pytest.mark.parametrize(
    ("marker", "threshold", "counts"),
    [("s100b", 0.205, (26, 14, 15, 58)), ("ndka", 11.08, (29, 35, 12, 37))],
)
def test_with_no_covariates_the_cut_off_is_youden_s_in_proc(marker, threshold, counts):
    """From pROC's coords(roc(aSAH$outcome, marker), "best")."""
    result = compare(ASAH, "outcome", "Poor", [], [marker], split={marker: "best"}, **QUICK)
    found = cut_off(result)
    assert (found.value, found.counts) == (pytest.approx(threshold), counts)
    sensitivity, specificity = found.rates["sensitivity"], found.rates["specificity"]
    assert (sensitivity.apparent, specificity.apparent) == pytest.approx(
        (counts[0] / 41, counts[3] / 72)
    )
    assert sensitivity.estimate + specificity.estimate < sensitivity.apparent + specificity.apparent
    assert found.lower <= found.value <= found.upper


def test_a_protective_marker_is_positive_below_its_cut_and_the_cut_loses_gain():
    data, options = DATA.assign(m=-DATA.m), QUICK | {"thresholds": [0.3]}
    result = compare(data, "y", old=["a"], new=["a", "m"], split={"m": 0}, **options)
    found = cut_off(result)
    assert found.rates["sensitivity"].apparent == pytest.approx((data.m[data.y] < 0).mean())
    uncut = compare(data, "y", old=["a"], new=["a", "m"], **options)
    gains = [each.indices["log_loss"].estimate for each in (result, uncut)]
    assert not found.high and found.lost == pytest.approx(1 - gains[0] / gains[1])
    _, threshold, old_risk, value = action_values(result)
    (old_base, old_slope), (base, slope, effect) = (
        [each.estimate for each in model.coefficients] for model in uncut.models.values()
    )
    a = (np.log(old_risk / (1 - old_risk)) - old_base) / old_slope
    assert 1 / (1 + np.exp(-base - slope * a - effect * value)) == pytest.approx(
        threshold, abs=0.002
    )


def test_a_cut_off_goes_with_competing_risks_and_weights():
    data, values = study(["competing", "weights", "complete", "ml", "bootstrap"])
    result = compare(data, **values | QUICK | {"resamples": 20}, split={"m": "best"})
    found = cut_off(result)
    assert found.high and found.lower < found.upper
    assert all(0 < x.lower < x.estimate < x.upper <= 1 for x in found.rates.values())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"candidates": ["m"], "new": ["a", "m"]}, 'in place of "new"'),
        ({"candidates": ["a", "m"]}, "in the old model already"),
        ({"candidates": ["m", "twice"]}, "collinear"),
        ({"candidates": ["m", "n0"], "method": "lasso"}, "many markers at once"),
        ({"candidates": ["m", "n0"], "split": {"m": "best"}}, "One search"),
        ({"candidates": ["m", "n0"], "interactions": [("m", "n0")]}, "cannot be part"),
        ({"new": ["a", "m", "n0"], "split": {"m": "best"}}, "that marker alone"),
        ({"new": ["a", "m"], "split": {"m": 50}}, "every patient on one side"),
        ({"new": ["a", "kind"], "split": {"kind": "best"}}, "holds categories"),
        ({"new": ["a", "m"], "split": {"m": 0}, "linear": ["m"]}, "another form"),
    ],
)
def test_what_cannot_be_searched_is_refused(settings, message):
    with pytest.raises(PredimpError, match=message):
        compare(DATA.assign(twice=2 * DATA.a), "y", old=["a"], resamples=0, **settings)


def test_the_command_takes_both_searches(capsys):
    words = [
        "compare",
        str(ASAH),
        *["--outcome", "outcome", "--event", "Poor", "--resamples", "20"],
    ]
    assert main([*words, *["--old", "age", "--candidates", "s100b", "ndka", "--side-by-side"]]) == 0
    assert main([*words, *["--new", "s100b", "--split", "s100b=best"]]) == 0
    text = capsys.readouterr().out
    assert "How often each candidate won" in text and "The best of 2: s100b" in text
    assert "s100b cut at 0.205" in text


def test_more_candidates_than_an_equation_could_hold_are_imputed():
    rng = np.random.default_rng(0)
    panel = pd.DataFrame(rng.normal(size=(150, 60))).add_prefix("p")
    panel.iloc[:, :3] = panel.iloc[:, :3].mask(rng.random((150, 3)) < 0.1)
    data = DATA[:150].assign(m=DATA.m.mask(DATA.index % 10 == 0)).join(panel)
    result = compare(data, "y", old=["a"], candidates=[*panel, "m"], **QUICK)
    assert (result.n, result.choice.winner) == (150, "m") and result.imputations


@pytest.mark.parametrize("method", ["ml", "flic"])
def test_the_methods_name_bartletts_correction_where_it_was_made(method):
    search = {"old": ["a"], "candidates": NOISE[:3], "method": method, "resamples": 0}
    said = " ".join(methods_paragraphs(compare(DATA, "y", **search), Citations()))
    assert ("Bartlett" in said) == (method == "ml")
