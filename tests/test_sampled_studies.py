"""Repeated patients, centres, weights, counts, matched sets and a published score."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from references import FOLDER
from scipy.special import expit

from predimp_core import PredimpError, Settings, compare, equation, predict_patient
from predimp_core.analysis.calibration import calibration
from predimp_core.analysis.centres import leave_centres_out, pool
from predimp_core.analysis.clinical import classification, decision_curves, reclassification
from predimp_core.analysis.patient_risks import patient_risks
from predimp_core.analysis.published_score import as_supplied
from predimp_core.analysis.settings_file import load_settings, save_settings
from predimp_core.cli import main
from predimp_core.comparison.settings import with_remedy
from predimp_core.models.basis import Basis
from predimp_core.models.family import Penalised
from predimp_core.models.groups import Groups
from predimp_core.models.scores import row_scores
from predimp_core.report import exhibits, table
from predimp_core.report.findings import results_paragraphs
from predimp_core.report.prose import methods_paragraphs
from predimp_core.report.references import Citations

CASES = Path(__file__).parent / "cases"
R = json.loads((FOLDER / "sampled.json").read_text())
EYES, SETS, WILMS, LUNG = (
    pd.read_csv(FOLDER / "data" / f"{name}.csv")
    for name in ("diabetic", "infert", "nwtco", "lung_centres")
)
EYES = EYES.assign(group=EYES.id % 5)
WILMS = WILMS.assign(risk=expit(-3 + 0.4 * WILMS.stage + 0.005 * WILMS.age))
SAMPLE = WILMS.query("rel == 1 or subcohort == 1").assign(w=lambda d: 6 - 5 * d.rel)
LUNG = LUNG.assign(group=LUNG.inst % 4, entry=LUNG.time // 4 * (1 - LUNG.index % 2))
PLAIN = {"method": "ml", "shape": "linear", "resamples": 0}


def models(outcome, old, marker, **more):
    return {"outcome": outcome, "old": old, "new": [*old, marker]} | more


BY_EYE = models("status", ["age", "risk"], "trt", patient="id")
RELAPSE = models("rel", ["age", "stage"], "histol")
DEATH = models("died", ["age", "sex"], "ph.ecog")
SCORE = {"outcome": "rel", "old_risk": "risk", "new": ["histol"]}
TIMED, TO_RELAPSE = {"time": "time", "horizon": 40}, {"time": "edrel", "horizon": 1000}
STUDIES = {
    "patient": (EYES, BY_EYE),
    "patient_cox": (EYES, BY_EYE | TIMED),
    "weights": (SAMPLE, RELAPSE | {"weights": "w"}),
    "weights_cox": (SAMPLE, RELAPSE | TO_RELAPSE | {"weights": "w"}),
    "prevalence": (SAMPLE, RELAPSE | {"prevalence": 0.14}),
    "centre": (LUNG, DEATH | {"centre": "group"}),
    "centre_cox": (LUNG, DEATH | {"centre": "inst", "time": "time", "horizon": 365}),
    "centre_entry": (
        LUNG,
        DEATH | {"centre": "inst", "time": "time", "horizon": 365, "entry": "entry"},
    ),
    "centre_patient_cox": (EYES, BY_EYE | TIMED | {"centre": "group"}),
    "matched": (SETS, models("case", ["induced"], "spontaneous", matched="stratum")),
    "score": (WILMS, SCORE),
    "score_cox": (WILMS, SCORE | TO_RELAPSE),
}


def run(name, **more):
    data, settings = STUDIES[name]
    return compare(data, **settings | more)


def in_centres(count, size, effect=0.0, seed=0):
    rng = np.random.default_rng(seed)
    site, (x, m) = np.arange(count * size) % count, rng.normal(size=(2, count * size))
    level = np.linspace(-1, 1, count)[site]
    y = rng.random(len(x)) < expit(-0.5 + level + x + effect * m)
    return pd.DataFrame({"hospital": site, "x": x, "m": m + level, "y": 1 * y})


def questions(result):
    return [each for each in result.cautions if each.withholds_verdict]


def answered(data, settings, label):
    """The result after choosing this answer to the one question that is asked."""
    first = compare(data, **settings)
    (question,) = questions(first)
    assert first.verdict is None
    (remedy,) = (each for each in question.remedies if label in each.label)
    result = compare(data, **with_remedy(settings, remedy.changes))
    assert questions(result) == []
    return result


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
    assert "known at the time of prediction" in methods_paragraphs(result, Citations())[1]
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
    family, theta = (fitted := fit.models["new"].model.fit).family, 0.8 * fitted.peak.theta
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
    result = compare(sets, **STUDIES["matched"][1], resamples=0)
    assert [each.count for each in result.development.patients.exclusions] == [1, 2]
    chances = patient_risks(result).new_chance_in_sample
    assert chances.groupby(
        sets.stratum[sets.stratum != 1].to_numpy()
    ).sum().tolist() == pytest.approx([1] * 82)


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


def test_a_covariate_known_later_withholds_the_verdict():
    settings = RELAPSE | {"known_later": ["histol"], "resamples": 0}
    assert "landmark" in compare(WILMS, **settings).cautions[0].text
    answered(WILMS, settings, "known in time")


@pytest.mark.parametrize("name", ["weights", "prevalence", "centre", "centre_cox", "patient"])
def test_gaps_are_imputed_or_said_not_to_be(name):
    data, settings = STUDIES[name]
    marker = settings["new"][-1]
    result = compare(
        data.assign(**{marker: data[marker].mask(data.index % 9 == 0)}),
        **settings,
        **PLAIN | {"resamples": 20},
    )
    assert bool(result.imputations) != (name == "patient")
    assert any("Nothing was imputed" in note for note in result.notes) == (name == "patient")
    assert 0.5 < result.nested_test.chisq / R[name]["chisq"] < 1.6


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"prevalence": 0.1} | TO_RELAPSE, '"prevalence" cannot be combined with "time"'),
        ({"matched": "id", "weights": "w"}, '"matched" cannot be combined with "weights"'),
        ({"count": "w", "patient": "id"}, '"count" cannot be combined with "patient"'),
        ({"case_control": True, "thresholds": [0.1]}, 'with "thresholds"'),
        ({"patient": "id", "method": "lasso"}, 'the method "lasso"'),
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
    assert (settings.old, settings.new) == (("site", "risk"), ("site", "risk", "histol"))
    assert settings.changed(centre=None, old_risk=None).given() == {
        "outcome": "rel",
        "new": ["histol"],
    }
