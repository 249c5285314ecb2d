"""Every way of sampling against R; repeated patients, weights, counts and matched sets."""

import json

import numpy as np
import pandas as pd
import pytest
from references import FOLDER
from sampled_cases import (
    CASES,
    DEATH,
    EYES,
    LUNG,
    PLAIN,
    RELAPSE,
    SAMPLE,
    SCORE,
    SETS,
    STUDIES,
    TO_RELAPSE,
    WILMS,
    R,
    answered,
    in_centres,
    models,
    questions,
    run,
)

from predimp_core import PredimpError, Settings, compare, equation, predict_patient, screen
from predimp_core.analysis.calibration import calibration
from predimp_core.analysis.clinical import classification, decision_curves, reclassification
from predimp_core.analysis.instability import prediction_instability
from predimp_core.analysis.patient_risks import patient_risks
from predimp_core.analysis.screening import column_cautions
from predimp_core.analysis.settings_file import load_settings, save_settings
from predimp_core.cli import main
from predimp_core.files.reading import Upload
from predimp_core.groups import Groups
from predimp_core.models.basis import Basis
from predimp_core.models.family import Penalised
from predimp_core.models.scores import row_scores
from predimp_core.report import exhibits, table
from predimp_core.report.findings import results_paragraphs
from predimp_core.report.prose import further_methods
from predimp_core.report.references import Citations


@pytest.mark.parametrize("name", STUDIES)
def test_fits_and_tests_match_r(name):
    result, expected = run(name, **PLAIN), R[name]
    found = result.models["new"].coefficients[-len(expected["coef"]) :]
    assert [c.estimate for c in found] == pytest.approx(expected["coef"], rel=1e-5)
    assert [c.standard_error for c in found] == pytest.approx(expected["se"], rel=1e-5)
    assert result.nested_test.chisq == pytest.approx(expected["chisq"], rel=1e-5)


@pytest.mark.parametrize("name", [x for x in STUDIES if x not in ("centre_entry", "score_cox")])
def test_every_exhibit_is_made_and_the_settings_file_repeats_it(name):
    data, settings = STUDIES[name]
    data = data[::8] if data is WILMS else data
    result = compare(data, **settings, resamples=20)
    for exhibit in exhibits(result):
        exhibit.build(result)
    assert results_paragraphs(result)
    assert "known at the time of prediction" in " ".join(further_methods(result, Citations()))
    again = compare(
        data.sample(frac=1, random_state=0), settings=load_settings(save_settings(result))
    )
    assert again.indices["log_loss"].lower == pytest.approx(
        result.indices["log_loss"].lower, abs=1e-6
    )


@pytest.mark.parametrize("kind", [{"multicategory": True}, {"ordinal": True}])
def test_rows_scores_are_those_of_the_rows_alone(kind):
    data = WILMS[:200].assign(id=np.arange(200) // 2)
    fit = compare(data, **models("stage", ["age"], "histol", patient="id"), **kind, **PLAIN)
    family, theta = (fitted := fit.models["new"].model.fit).family, 0.8 * fitted.maximum.theta
    alone = family.resampled(np.eye(200)).evaluate(theta.repeat(200, axis=0)).score
    assert pytest.approx(alone) == row_scores(family, theta).T


@pytest.mark.parametrize("within", ["sets", "centres"])
def test_firths_gradient_within_groups(within):
    outcome = run("matched", resamples=0).outcome
    matrix = np.column_stack([np.ones(248), np.random.default_rng(0).normal(size=(248, 2))])
    family = outcome.likelihood(basis := Basis.orthonormal(matrix))
    if within == "centres":
        family = outcome.strata(basis, Groups(np.arange(248) % 40)).family
    objective, theta, steps = Penalised(family, 5.0), np.array([[0.4, -0.7]]), 1e-4 * np.eye(2)
    rise = objective.evaluate(theta + steps).value - objective.evaluate(theta - steps).value
    assert objective.evaluate(theta).gradient[0] == pytest.approx(rise / 2e-4, rel=1e-5)


def test_copies_of_every_row_add_no_evidence():
    once = WILMS[:300].assign(id=range(300))
    single, repeated = (
        compare(pd.concat([once] * times), **RELAPSE, patient="id", method="ml", resamples=200)
        for times in (1, 4)
    )
    assert repeated.size == "1,200 rows from 300 patients"
    assert repeated.nested_test.chisq == pytest.approx(single.nested_test.chisq)
    assert repeated.indices["log_loss"].lower == pytest.approx(
        single.indices["log_loss"].lower, abs=2e-3
    )


def test_carriers_who_share_an_outcome_are_not_taken_for_evidence():
    frame = pd.DataFrame({"id": range(200), "y": [1, 0, 0, 0, 0] * 40})
    frame["m"] = 1 * frame.index.isin([1, 2, 3, 4, 6, 7])
    result = compare(pd.concat([frame] * 8), "y", new=["m"], patient="id", resamples=0)
    assert result.nested_test.p > 0.05 and result.models["new"].coefficients[-1].p > 0.05


def test_a_repeating_identifier_is_asked_about_whatever_its_name():
    settings = models("died", ["age"], "score", shape="linear", resamples=0)
    joined = answered(CASES / "repeats.tsv", settings, "Join")
    assert (joined.n, round(joined.nested_test.p, 3)) == (120, 0.116)
    assert answered(CASES / "repeats.tsv", settings, "Keep every row").nested_test.p > 0.05
    assert answered(CASES / "repeats.tsv", settings, "different patients").n == 712
    numbered = EYES[["id", "age", "trt", "status"]].rename(columns={"id": "Kennziffer"})
    assert answered(numbered, models("status", [], "trt", **PLAIN), "Keep").settings.patient


def test_the_command_offers_and_takes_the_patients_identifier(capsys):
    words = ["compare", str(CASES / "repeats.tsv"), "--outcome", "died", "--new", "score"]
    assert main([*words, "--resamples", "0"]) == 0
    assert "--patient-id cases.submitter_id" in capsys.readouterr().out
    more = ["--patient-id", "cases.submitter_id", "--patient", "score=14", "--resamples", "0"]
    assert main([*words, *more, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["independent_units"] == 120 and 0 < found["patient"]["new"]["1"] < 1


def test_matched_sets_are_offered_where_each_group_has_one_case():
    sets = SETS.rename(columns={"stratum": "set_id"})
    assert answered(sets, models("case", [], "induced", **PLAIN), "matched").settings.matched


@pytest.mark.parametrize("name", ["pima", "rotterdam", "pbc", "birthwt", "asah", "nwtco", "sex2"])
def test_ordinary_cohorts_are_asked_nothing(name):
    data = pd.read_csv(FOLDER / "data" / f"{name}.csv")
    rng = np.random.default_rng(0)
    data = data.assign(made=rng.integers(2, size=len(data)), up=rng.normal(size=len(data)))
    assert questions(compare(data, "made", new=["up"], resamples=0)) == []


def test_unique_identifiers_raise_no_caution_about_equal_rows():
    frame = pd.concat([in_centres(2, 50)] * 2).drop(columns="hospital").assign(id=range(200))
    assert compare(frame, **models("y", ["x"], "m", **PLAIN)).cautions == ()


def test_counts_are_asked_about_and_equal_the_expanded_file():
    settings = models("died", ["sex"], "marker", method="ml", resamples=50, subgroup="sex")
    counted = answered(CASES / "counts.csv", settings, "counts patients")
    assert (counted.n, round(counted.nested_test.chisq, 3)) == (435, 118.913)
    rows = pd.read_csv(CASES / "counts.csv")
    expanded = compare(rows.loc[rows.index.repeat(rows.pop("count"))], **settings)
    pd.testing.assert_frame_equal(counted.to_frame(), expanded.to_frame())
    assert table(counted, "subgroups").rows == table(expanded, "subgroups").rows
    assert [row[1] for row in table(counted, "flow").rows[:3]] == ["12", "435", "435"]


def test_counted_levels_of_a_scale_are_those_of_the_expanded_file():
    rows = WILMS.groupby(["stage", "histol"]).size().reset_index(name="n")
    settings = models("stage", [], "histol", ordinal=True, resamples=0)
    counted, expanded = compare(rows, **settings, count="n"), compare(WILMS, **settings)
    pd.testing.assert_frame_equal(counted.to_frame(), expanded.to_frame())


def test_weighted_case_cohort_samples_recover_the_cohort():
    def summary(data, **more):
        result = compare(data, **RELAPSE, shape="linear", resamples=0, **more)
        risk = predict_patient(result, {"age": 40, "stage": 3, "histol": 1}).new["1"]
        return [risk, *(result.indices[key].apparent for key in ("log_loss", "delta_auc"))]

    rng, weighted = np.random.default_rng(0), WILMS.assign(w=6 - 5 * WILMS.rel)
    samples = (weighted[rng.random(len(WILMS)) < 1 / weighted.w] for _ in range(30))
    means = np.mean([summary(each, weights="w") for each in samples], axis=0)
    assert means == pytest.approx(summary(WILMS), rel=0.06)


def test_the_unit_of_the_weights_does_not_matter():
    first, second = (
        compare(SAMPLE.assign(w=SAMPLE.w * unit), **RELAPSE, weights="w", resamples=20)
        for unit in (1, 1000)
    )
    pd.testing.assert_frame_equal(first.to_frame(), second.to_frame(), atol=1e-5)


def test_a_prevalence_gives_the_populations_risks_and_predictive_values():
    result = run("prevalence", resamples=0, thresholds=[0.2])
    risks = patient_risks(result)
    means = risks.groupby("outcome").new_risk.mean()
    assert 0.14 * means["1"] + 0.86 * means["0"] == pytest.approx(0.14)
    high = (risks.new_risk >= 0.2).groupby(risks.outcome).mean() * [0.86, 0.14]
    assert classification(result)[0].measures["ppv"].new.apparent == pytest.approx(
        high["1"] / high.sum()
    )
    assert reclassification(result).events.sum() == pytest.approx(0.14 * result.n)


def test_weights_reach_the_observed_risk_over_time():
    shown = [
        table(compare(data, **RELAPSE, **TO_RELAPSE, resamples=0, **more), "follow_up").rows[0][-1]
        for data, more in ((SAMPLE, {"weights": "w"}), (SAMPLE, {"count": "w"}))
    ]
    assert shown[0] == shown[1].split()[0]


@pytest.mark.parametrize("design", [{"case_control": True}, {"matched": "stratum"}])
def test_without_a_prevalence_nothing_speaks_of_absolute_risk(design):
    result = compare(SETS, **models("case", ["induced"], "spontaneous"), **design, resamples=20)
    assert {each.section for each in exhibits(result)}.isdisjoint({"calibration", "clinical"})
    for tool in (calibration, decision_curves, lambda x: predict_patient(x, {})):
        with pytest.raises(PredimpError, match="absolute risks"):
            tool(result)
    assert "new_risk" not in patient_risks(result)
    assert "calibration" not in " ".join(results_paragraphs(result))


def test_matched_chances_add_up_and_broken_sets_are_counted():
    sets = SETS.assign(induced=SETS.induced.mask(SETS.index == 0))
    result = compare(sets, **STUDIES["matched"][1], resamples=0, incomplete="exclude")
    assert [each.count for each in result.development.patients.exclusions] == [1, 2]
    chances = patient_risks(result).new_chance_in_sample
    assert chances.groupby(
        sets.stratum[sets.stratum != 1].to_numpy()
    ).sum().tolist() == pytest.approx([1] * 82)


def test_a_covariate_known_later_withholds_the_verdict():
    settings = RELAPSE | {"known_later": ["histol"], "resamples": 0}
    assert "landmark" in compare(WILMS, **settings).cautions[0].text
    answered(WILMS, settings, "known in time")


@pytest.mark.parametrize(
    "name", ["weights", "prevalence", "centre", "centre_cox", "patient", "matched"]
)
def test_gaps_are_imputed(name):
    data, settings = STUDIES[name]
    marker = settings["new"][-1]
    result = compare(
        data.assign(**{marker: data[marker].mask(data.index % 9 == 0)}),
        **settings,
        **PLAIN | {"resamples": 20},
    )
    assert result.imputations
    assert 0.5 < result.nested_test.chisq / R[name]["chisq"] < 1.6


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"prevalence": 0.1} | TO_RELAPSE, '"prevalence" cannot be combined with "time"'),
        ({"matched": "id", "weights": "w"}, '"matched" cannot be combined with "weights"'),
        ({"count": "w", "patient": "id"}, '"count" cannot be combined with "patient"'),
        ({"case_control": True, "thresholds": [0.1]}, 'with "thresholds"'),
        ({"patient": "id", "method": "flac"}, 'the method "flac"'),
        ({"weights": "age"}, 'both "weights" and a covariate'),
        ({"centre": "subcohort", "validation": SAMPLE}, 'with "validation"'),
        ({"count": "risk"}, "whole numbers"),
        ({"patient": "subcohort"}, "only 2 different values"),
        ({"matched": "edrel"}, "more than one case"),
        ({"centre": "twin"}, '"stage" adds nothing'),
        ({"patient": "id", "validation_rows": ["subcohort", "1"]}, "rows among both"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(settings, words):
    data = SAMPLE.assign(id=np.arange(len(SAMPLE)) // 2, twin=SAMPLE.stage)
    with pytest.raises(PredimpError, match=words):
        compare(data, **RELAPSE, resamples=0, **settings)


def test_the_score_and_the_centre_leave_the_models_with_their_settings():
    settings = Settings.of(SCORE | {"centre": "site"})
    assert (settings.old, settings.new) == (("risk",), ("risk", "histol"))
    assert settings.changed(centre=None, old_risk=None).given() == {
        "outcome": "rel",
        "new": ["histol"],
    }


@pytest.mark.parametrize(("name", "column"), [("patient", "id"), ("matched", "stratum")])
def test_an_identifier_written_as_na_is_missing(name, column):
    data, settings = STUDIES[name]
    lacking = data[column].isin(data[column].unique()[:5])
    text = data.assign(**{column: data[column].mask(lacking)}).to_csv(index=False, na_rep="NA")
    found = compare(Upload("r.csv", text.encode()), **settings, **PLAIN)
    expected = compare(data[~lacking], **settings, **PLAIN)
    assert found.size == expected.size
    assert found.nested_test == pytest.approx(expected.nested_test)


def test_a_counted_row_is_named_once():
    rows = pd.DataFrame({"y": [0, 1] * 3, "m": [0, 0, 1, 1, 999, 999], "n": [40, 9, 30, 25, 6, 5]})
    (question,) = questions(compare(rows, "y", new=["m"], count="n", resamples=0))
    assert "999 (rows 5 and 6)" in question.text


@pytest.mark.parametrize("design", [{"centre": "subcohort"}, {"old_risk": "risk"}])
def test_the_centre_and_the_score_are_not_screened_as_candidates(design):
    found = screen(WILMS[:600], "rel", candidates=["histol"], resamples=0, **design)
    assert [each.name for each in found.candidates] == ["histol"]


def test_a_subgroups_column_is_queried_for_its_own_faults_alone():
    data, settings = STUDIES["patient"]
    data = data.assign(sound=data.id % 2, coded=np.where(data.index < 6, 999, data.id % 3))
    result = compare(data, **settings, resamples=0)
    assert column_cautions(result, "sound") == []
    (caution,) = column_cautions(result, "coded")
    assert "a code for missing" in caution.text


def test_instability_and_the_mean_score_count_an_imputed_patient_once():
    data = LUNG.dropna(subset=DEATH["new"])
    data = data.assign(age=data.age.mask((data["ph.ecog"] > 1) & (data.index % 2 == 0)))
    result = compare(data, **DEATH, time="time", horizon=365, **PLAIN | {"resamples": 20})
    risks = patient_risks(result).new_risk
    assert result.imputations
    assert prediction_instability(result)["new"].risk.mean() == pytest.approx(risks.mean(), 0.01)
    mean_hazard = np.exp(np.log(-np.log1p(-risks)).mean())
    assert equation(result).baseline_survival == pytest.approx(np.exp(-mean_hazard), 0.001)
