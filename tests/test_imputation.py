"""Patients who lack a covariate are kept, and the uncertainty of their values is counted."""

import json

import numpy as np
import pandas as pd
import pytest
from references import FOLDER
from scipy.special import expit
from scipy.stats import f as f_distribution

from predimp_core import compare, equation, new_information, predict_patient, screen
from predimp_core.analysis.missingness import complete_rows, missingness
from predimp_core.analysis.patient_risks import patient_risks
from predimp_core.analysis.settings_file import load_settings, save_settings
from predimp_core.models.methods import METHODS
from predimp_core.models.regression import Regression
from predimp_core.report import build_report, exhibits, table
from predimp_core.report.blocks import Numbered

MICE = json.loads((FOLDER / "imputed.json").read_text())
OUTCOMES = {
    "pima_incomplete": {"outcome": "type"},
    "pbc": {"outcome": "death_5y"},
    "lung": {"outcome": "died", "time": "time", "horizon": 365, "fit_to": "all"},
}
MODELS = {"outcome": "y", "old": ["a", "stage"], "new": ["a", "stage", "m"]}
QUICK = {"betas": [], "didi_grid": [0.5], "resamples": 40}


def cohort(n=200, seed=0, slope=1.0, gaps=("a", "stage", "m"), share=0.15):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "m", "other"])
    linear = 0.7 * data.a + slope * data.m - 0.7
    data = data.assign(
        y=rng.random(n) < expit(linear),
        stage=rng.choice(["I", "II", "III"], n),
        time=rng.exponential(np.exp(-linear)).round(2) + 0.01,
        status=rng.choice(["Alive", "Relapse", "Death"], n, p=[0.2, 0.55, 0.25]),
        twin=data.m + rng.normal(0, 0.2, n),
    )
    for name in gaps:
        data[name] = data[name].mask(rng.random(n) < share)
    return data


@pytest.mark.parametrize("name", MICE)
def test_pooled_coefficients_and_standard_errors_agree_with_mice(name):
    data, expected = pd.read_csv(FOLDER / f"data/{name}.csv"), MICE[name]
    names = [x for x in data if x not in (*OUTCOMES[name].values(), "edema")]
    options = {"method": "ml", "shape": "linear", "resamples": 0}
    result = compare(data, **OUTCOMES[name], old=names[:-1], new=names, **options)
    found = result.models["new"].to_frame()
    between, se = np.array(expected["between"]), np.array(expected["se"])
    error = np.sqrt(between / result.imputations + between / 200)
    assert (np.abs(found.estimate - expected["estimate"]) < 3 * error + 0.01 * se).all()
    # The estimate of the variance between imputations has a chi-square distribution.
    error = between / se * np.sqrt(0.5 / (result.imputations - 1))
    assert (np.abs(found.se - se) < 3 * error + 0.02 * se).all()


def test_rubins_rules_and_the_pooled_ratio_by_hand():
    models = {"old": ["a"], "new": ["a", "m"], "method": "ml", "shape": "linear", "resamples": 0}
    result = compare(cohort(gaps=["m"], share=0.4), "y", **models)
    stacked, count = result.study.fitted, result.imputations
    apart = []
    for patients in map(stacked.completed, range(count)):
        completed = {name: column.values for name, column in patients.columns.items()}
        apart.append(compare(pd.DataFrame(completed), "y", **models))
    slopes = pd.DataFrame([vars(x.models["new"].coefficients[-1]) for x in apart])
    variance = (slopes.standard_error**2).mean() + (1 + 1 / count) * slopes.estimate.var()
    found = result.models["new"].coefficients[-1]
    assert found.standard_error == pytest.approx(variance**0.5)
    assert found.estimate == pytest.approx(slopes.estimate.mean(), abs=0.1 * variance**0.5)
    together = 2 * result.n * result.indices["log_loss"].apparent
    r = variance / (slopes.standard_error**2).mean() - 1
    p = f_distribution.sf(together / (1 + r), 1, (count - 1) * (1 + 1 / r) ** 2)
    assert result.nested_test.p == pytest.approx(p, rel=1e-5)


def test_a_resample_imputes_again_and_so_varies_as_complete_rows_do():
    """Gaps in the marker alone add no information on it. Fixed imputations would seem to."""
    data = cohort(500, slope=0, gaps=["m"], share=0.5)
    models = {"old": ["a"], "new": ["a", "m"], "shape": "linear"} | QUICK | {"resamples": 400}

    def spread(**options):
        result = compare(data, "y", **models, **options)
        basis = result.models["new"].model.basis
        return basis.in_terms(result.experiment.resampled_coefficients()[1])[:, -1].std()

    assert spread() == pytest.approx(spread(incomplete="exclude"), rel=0.12)


def test_a_resample_draws_whole_patients():
    result = compare(cohort(), **MODELS, **QUICK)
    stack, frequencies = result.study.fitted.stack, result.experiment.repeat(0)[0].frequencies
    drawn = stack.mean(frequencies)
    assert (frequencies >= 0).all() and (frequencies % 1 == 0).all() and (drawn % 1 == 0).all()
    assert (drawn.sum(axis=1) == 200).all()


def test_an_imputed_value_is_a_plausible_one_and_recorded_values_stay():
    data = cohort()
    result = compare(data, **MODELS, resamples=0)
    (found,) = missingness(result)
    assert found.counts == data[["a", "stage", "m"]].isna().sum().to_dict()
    assert found.patterns[()] == len(data.dropna())
    assert set(found.imputed["stage"]) == {0, 1, 2}
    assert found.imputed["m"].std() == pytest.approx(data.m.std(), rel=0.15)
    rows = result.study.fitted.patients
    recorded = data.m.to_numpy()[rows.positions]
    known = ~np.isnan(recorded)
    assert np.array_equal(rows.columns["m"].values[known], recorded[known])


def test_gaps_that_depend_on_the_outcome_bias_complete_rows_but_not_imputation():
    data = cohort(4000, gaps=())
    whole = compare(data, **MODELS, resamples=0, shape="linear").models["new"].coefficients
    lacking = data.y & (data.a > 0) & (data.index % 3 > 0)
    gappy = data.assign(m=data.m.mask(lacking))
    imputed, complete = (
        compare(gappy, **MODELS, resamples=0, shape="linear", incomplete=how).models["new"]
        for how in ("impute", "exclude")
    )
    assert complete.coefficients[1].upper < whole[1].estimate - 0.3
    assert imputed.coefficients[1].estimate == pytest.approx(whole[1].estimate, abs=0.06)


def test_a_u_shape_survives_imputation():
    data = cohort(3000, gaps=())
    data["y"] = np.random.default_rng(1).random(3000) < expit(0.6 * data.m**2 - 1.5)
    whole, gappy = (
        compare(rows, **MODELS, resamples=0).indices["log_loss"].apparent
        for rows in (data, data.assign(m=data.m.mask(data.index % 2 == 0)))
    )
    assert gappy == pytest.approx(whole, rel=0.2)


def test_an_auxiliary_column_brings_back_what_was_lost():
    data = cohort(400, gaps=["m", "twin"], share=0.1).assign(m=lambda d: d.m.mask(d.index < 200))
    alone, helped = (
        compare(data, **MODELS, shape="linear", resamples=0, auxiliary=names)
        for names in ([], ["twin"])
    )
    errors = [each.models["new"].coefficients[-1].standard_error for each in (alone, helped)]
    assert errors[1] < 0.88 * errors[0]
    assert helped.to_dict()["imputed"] == data.m.isna().sum()


def test_complete_data_are_analysed_just_as_without_imputation():
    first, second = (
        compare(cohort(gaps=()), **MODELS, **QUICK, incomplete=how).to_dict()
        for how in ("impute", "exclude")
    )
    assert (first["indices"], first["imputations"]) == (second["indices"], 0)


def test_the_outcome_and_the_time_are_never_imputed():
    data = cohort(gaps=["m", "time"]).assign(y=lambda d: d.y.astype(float).mask(d.index < 5))
    result = compare(data, **MODELS, time="time", horizon=1, resamples=0)
    assert result.n == len(data.dropna(subset=["y", "time"]))


def test_row_order_and_the_settings_file_change_nothing():
    data = cohort()
    result = compare(data, **MODELS, **QUICK, auxiliary=["other"])
    again = compare(data[::-1], settings=load_settings(save_settings(result)))
    assert again.to_dict()["indices"] == result.to_dict()["indices"]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_a_strong_marker_in_all_the_patients(method):
    result = compare(cohort(150, slope=2), **MODELS, **QUICK, method=method)
    assert (result.n, result.verdict) == (150, "improved")


@pytest.mark.parametrize("method", ["ridge", "lasso"])
def test_a_patients_imputations_do_not_vouch_for_each_other_in_tuning(method):
    data = cohort(150, gaps=["a"], share=0.5)
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(150, 12))).add_prefix("n")
    models = {"old": ["a"], "new": ["a", *noise], "method": method, "resamples": 0}
    assert compare(data.join(noise), "y", **models).indices["log_loss"].apparent < 0.02


WITH = {
    "interaction": {"interactions": [("a", "m")], "thresholds": [0.3], "subgroup": "stage"},
    "competing": {"outcome": "status", "event": "Relapse", "competing": ["Death"], "time": "time"},
    "classes": {"outcome": "status", "multicategory": True, "betas": None, "didi_grid": None},
    "ordered": {"outcome": "status", "order": ["Death", "Relapse", "Alive"], "thresholds": [0.3]},
    "tuned": {"tau": "tuned"},
    "validated": {"validation": cohort(seed=1), "outcome": "y", "time": "time"},
}


@pytest.mark.parametrize("name", WITH)
@pytest.mark.slow
def test_every_exhibit_works_with(name):
    options = MODELS | QUICK | WITH[name] | ({"horizon": 1} if "time" in WITH[name] else {})
    result = compare(cohort(), **options)
    blocks = build_report(result, whole=True).blocks
    made = [block.key for block in blocks if isinstance(block, Numbered)]
    assert set(made) == {each.key for each in exhibits(result)} | {"tripod", "remark"}
    assert {"missing", "incomplete", "imputed", "complete_rows"} <= set(made)
    assert any("missing at random" in getattr(block, "text", "") for block in blocks)
    assert "nan" not in str([table(result, key).rows for key in ("baseline", "incomplete")])


def test_the_downloads_the_calculator_and_the_complete_rows_agree_with_the_result():
    data = cohort()
    result = compare(data, **MODELS, **QUICK)
    risks = patient_risks(result)
    assert risks.imputed.tolist() == data[MODELS["new"]].isna().any(axis=1).tolist()
    row = int(risks.imputed.argmin())
    found = predict_patient(result, data.loc[row, MODELS["new"]].to_dict())
    assert found.new["True"] == pytest.approx(risks.new_risk[row])
    assert risks.new_risk.mean() == pytest.approx(data.y.mean())
    assert "m" in equation(result).text and 0 < new_information(result).fraction < 1
    alone = compare(data.dropna(), **MODELS, **QUICK)
    assert complete_rows(result).indices["log_loss"].estimate == alone.indices["log_loss"].estimate


def test_screening_keeps_every_patient_for_every_candidate():
    found = screen(cohort(), "y", old=["a"], candidates=["m", "other"], **QUICK)
    assert (found.n, [each.name for each in found.candidates]) == (200, ["m", "other"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda d: d.assign(m=d.m.mask(d.index >= 16)), '"m" is recorded for only 16 patients'),
        (
            lambda d: d.assign(m=d.m.mask(d.y & (d.y.cumsum() > 4))),
            'only 4 of those whose "y" is "True"',
        ),
    ],
)
def test_where_imputing_would_be_unsound_complete_rows_are_used_and_it_is_said(change, words):
    data = change(cohort(gaps=()))
    result = compare(data, **MODELS, resamples=0)
    assert (result.n, result.imputations) == (len(data.dropna()), 0)
    assert any(note.startswith("Nothing was imputed") and words in note for note in result.notes)


@pytest.mark.parametrize(
    ("lacking", "said"),
    [
        (lambda d: d.index % 4 == 0, False),
        (lambda d: d.index % 4 > 0, True),
        (lambda d: d.a < -0.5, True),
    ],
)
def test_a_marker_measured_in_few_or_in_a_select_group_gets_a_caution(lacking, said):
    data = cohort(300, gaps=())
    result = compare(data.assign(m=data.m.mask(lacking(data))), **MODELS, resamples=0)
    assert any("rests on the imputation" in each.text for each in result.cautions) == said


@pytest.mark.parametrize(
    "options",
    [
        {"outcome": "y"},
        {
            "outcome": "status",
            "event": "Relapse",
            "competing": "Death",
            "time": "time",
            "horizon": 1,
        },
        {"outcome": "time", "ordinal": True, "method": "ml"},
    ],
)
def test_an_imputations_fit_is_the_same_from_the_stacks_as_from_zero(options, monkeypatch):
    def standard_errors():
        models = MODELS | options | {"shape": "linear", "resamples": 0}
        return compare(cohort(gaps=["m"]), **models).models["new"].to_frame().se.to_numpy()

    found, from_near = [], Regression._from_near
    monkeypatch.setattr(
        Regression, "_from_near", lambda *x: found.append(from_near(*x)) or found[-1]
    )
    quick = standard_errors()
    assert found and all(found)
    monkeypatch.setattr(Regression, "_from_near", lambda *_: None)
    assert quick == pytest.approx(standard_errors(), rel=1e-5, nan_ok=True)
