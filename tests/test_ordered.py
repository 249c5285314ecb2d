"""Ordered outcomes: against polr, a general optimiser, the yes/no analysis and exact sums."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from ordered_cases import PLAIN, cohort, run
from references import FOLDER
from scipy.optimize import minimize
from scipy.special import expit, logit

from benchmarks.ordered import MODELS, study
from predimp_core import PredimpError, compare, equation, fitted_shape, how_much, predict_patient
from predimp_core.analysis.calibration import calibration
from predimp_core.analysis.clinical import classification, decision_curves
from predimp_core.analysis.gain_by_cut import gain_by_cut
from predimp_core.analysis.patient_risks import patient_risks
from predimp_core.analysis.subgroups import subgroups
from predimp_core.arrays import precision
from predimp_core.comparison.cuts import at_cut
from predimp_core.indices.index import evaluate
from predimp_core.indices.losses import BRIER, LOG_LOSS, ODDS_IDI
from predimp_core.indices.ordered import OrderedPrediction
from predimp_core.indices.weighted_sample import WeightedSample
from predimp_core.models.methods import METHODS, Request
from predimp_core.models.parallel_slopes import parallel_slopes_p
from predimp_core.patients.sampling import Sampling
from predimp_core.report import build_report, exhibits, figure
from predimp_core.report.blocks import Numbered

STORED = json.loads((FOLDER / "ordered.json").read_text())


def stored(name, **options):
    case = STORED[name]
    settings = case["settings"] | PLAIN | {"method": "ml"} | options
    if name == "housing":
        settings |= {"categorical": {"Infl": "High", "Cont": "High"}, "confirmed": ["Infl", "Cont"]}
    return compare(FOLDER / case["data"], **settings)


@pytest.mark.parametrize("name", STORED)
def test_ml_fits_and_indices_match_polr(name):
    result, expected = stored(name), STORED[name]
    fitted, cuts = result.models["new"], len(expected["intercepts"])
    frame = fitted.to_frame()
    assert result.n == expected["n"]
    estimates = [*expected["intercepts"], *expected["slopes"]]
    assert frame.estimate.tolist() == pytest.approx(estimates, abs=1e-5)
    for column in ("lower", "upper"):  # polr interpolates its profile
        assert frame[column][cuts:].tolist() == pytest.approx(expected[column], abs=1e-4)
    to_terms = np.kron(np.eye(cuts), fitted.model.basis.to_terms)
    errors = np.sqrt((to_terms @ fitted.model.covariance @ to_terms.T).diagonal()).reshape(cuts, -1)
    assert [*errors[0, 1:], *errors[:, 0]] == pytest.approx(expected["se"], rel=1e-4)
    assert result.nested_test.chisq == pytest.approx(expected["chisq"], abs=1e-6)
    found = {key: value.apparent for key, value in result.indices.items()}
    found["cut_log_loss"] = np.mean([x.indices["log_loss"].apparent for x in gain_by_cut(result)])
    assert {key: found[key] for key in expected["gains"]} == pytest.approx(
        expected["gains"], abs=1e-6
    )
    first = patient_risks(result).filter(like="new_risk").iloc[0]
    assert first.tolist() == pytest.approx(expected["first_patient"], abs=1e-6)


def written_objective(parameters, x, y, tau):
    """Of the first intercept, the logarithms of the gaps, and the slopes, from the definition."""
    cuts = y.max()
    gaps = np.exp(parameters[1:cuts])
    intercepts = np.r_[np.inf, parameters[0] - np.r_[0, gaps.cumsum()], -np.inf]
    pick = np.eye(cuts + 2)[:, 1:-1]
    sides = [
        (expit(intercepts[at] + x @ parameters[cuts:]), np.hstack([pick[at], x]))
        for at in (y, y + 1)
    ]
    chance = sides[0][0] - sides[1][0]
    scores = sum(s * (r * (1 - r) / chance)[:, None] * z for s, (r, z) in zip((1, -1), sides))  # noqa: B905
    information = scores.T @ scores
    for sign, (risk, z) in zip((1, -1), sides, strict=True):
        information -= sign * (z.T * risk * (1 - risk) * (1 - 2 * risk) / chance) @ z
    return np.log(chance).sum() + tau * (np.linalg.slogdet(information)[1] + 2 * np.log(gaps).sum())


@pytest.mark.parametrize(("tau", "separated"), [(0.5, False), (0.1, False), (0.5, True)])
def test_firths_fit_maximises_its_written_objective(tau, separated):
    data = cohort(60, (0.3, 0.1, 0.3, 0.3))
    if separated:
        data["marker"] = ((data.y == 3) & (data.a > 0)).astype(float)
    result = run(data, tau=tau)
    x, y = data[MODELS["new"]].to_numpy(), data.y.to_numpy()
    best = minimize(
        lambda b: -written_objective(b, x, y, tau), np.zeros(7), jac="3-point", tol=1e-9
    ).x
    expected = [*(best[0] - np.r_[0, np.exp(best[1:3]).cumsum()]), *best[3:]]
    frame = result.models["new"].to_frame()
    assert frame.estimate.tolist() == pytest.approx(expected, abs=1e-5)
    assert np.isfinite(frame[["lower", "upper"]][3:]).all(axis=None)
    assert result.models["new"].model.separation == ([(4,)] if separated else [])
    if separated:
        with pytest.raises(PredimpError, match="There is separation"):
            run(data, method="ml")


@pytest.mark.parametrize("method", ["ml", "firth"])
def test_two_levels_give_the_yes_no_result(method):
    data = cohort(shares=(0.7, 0.3))
    options = {"method": method, "resamples": 100, "thresholds": [0.3], "cutoffs": [0.2, 0.5]}
    ordered, binary = run(data, **options), run(data, ordinal=False, **options)
    pd.testing.assert_frame_equal(*(x.models["new"].to_frame() for x in (ordered, binary)))
    assert ordered.nested_test == pytest.approx(binary.nested_test)
    assert list(ordered.indices) == list(binary.indices)
    for key, value in ordered.indices.items():
        other = binary.indices[key]
        assert value.apparent == pytest.approx(other.apparent, abs=1e-9)
        assert [value.lower, value.upper] == pytest.approx([other.lower, other.upper], abs=1e-4)
    assert ordered.attack(0.1).fake == pytest.approx(binary.attack(0.1).fake, abs=1e-9)


@pytest.mark.parametrize("index", [ODDS_IDI, LOG_LOSS, BRIER], ids=lambda index: index.key)
def test_the_expected_loss_is_least_at_the_true_probabilities_and_only_there(index):
    """Exact: one patient at each level, weighted by its true probability, under every forecast."""
    grid = [each for each in product(range(1, 10), repeat=4) if sum(each) == 12]
    predictions = np.array(grid) / 12
    reached = 1 - predictions.cumsum(axis=1)[:, :-1]
    log_odds = logit(reached)[:, :, None].repeat(4, axis=2)
    for at, truth in enumerate(predictions):
        people = WeightedSample(np.eye(4, dtype=bool), truth)
        true, other = (OrderedPrediction(people, each) for each in (log_odds[at], log_odds))
        found = evaluate([index], true, other)
        assert np.delete(found[index.key], at).max() < -1e-4
        if index is ODDS_IDI:
            least = np.mean(2 * np.sqrt(reached[at] * (1 - reached[at])))
            assert found["odds_idi/old"] == pytest.approx(least)


def test_the_attack_raises_the_idi_but_not_the_proper_scores():
    result = run(cohort(2000))
    for epsilon in (0.05, 1):
        attack = result.attack(epsilon)
        assert attack["idi"] > 0 > max(attack[key] for key in ("odds_idi", "log_loss", "brier"))
        assert np.isfinite(list(attack.fake.values())).all()


def test_quick_refits_are_close_and_a_resample_may_lack_a_middle_level():
    result = run(cohort(80))
    model, level = result.models["new"].model, result.outcome.observed
    frequencies = np.random.default_rng(0).poisson(1, (20, 80)).astype(float)
    frequencies[0] = level != 5
    exact, quick = (model.refit(frequencies.astype(precision(quick))) for quick in (False, True))
    assert quick.coefficients == pytest.approx(exact.coefficients, abs=0.02)
    assert not (exact.unconverged | quick.unconverged).any()
    assert (np.diff(exact.coefficients[..., 0]) < 0).all()


def test_a_large_cohort_fitted_in_parts_is_a_small_one_with_weights():
    small = run(cohort(100)).development.outcome
    matrix = np.column_stack([np.ones(100), np.random.default_rng(1).normal(size=(100, 2))])
    weighted = replace(small, sampling=Sampling(np.full(100, 340.0)))
    repeated = replace(small, observed=np.tile(small.observed, 340))
    first, second = (
        METHODS["firth"].fit(Request(outcome, rows, np.zeros(3, bool), tau=10))
        for outcome, rows in ((weighted, matrix), (repeated, np.tile(matrix, (340, 1))))
    )
    assert first.coefficients == pytest.approx(second.coefficients, abs=1e-8)


def test_curves_at_a_cut_are_those_of_its_risks_supplied_as_yes_no_ones():
    data, fresh = cohort(), cohort(seed=1)
    result = run(data, validation=fresh, cut=3, thresholds=[0.4])
    risks = patient_risks(result)
    upper = {r: sum(risks[f"{r}_risk_{level}"] for level in range(3, 7)) for r in ("old", "new")}
    supplied = compare(
        fresh.assign(**upper), "y", ">= 3", old_risk="old", new_risk="new", resamples=0
    )
    assert gain_by_cut(result)[2].events == supplied.events
    for key, value in gain_by_cut(result)[2].indices.items():
        assert value.apparent == pytest.approx(supplied.indices[key].apparent)
    assert decision_curves(result).gain.apparent == pytest.approx(
        decision_curves(supplied).gain.apparent
    )
    assert calibration(result)[1].slope.apparent == pytest.approx(
        calibration(supplied)[1].slope.apparent
    )
    assert classification(result)[0].counts == classification(supplied, [0.4])[0].counts
    assert figure(result, "roc").title == "ROC curves, for y = 3 or more"
    other = replace(result, settings=result.settings.changed(cut="5"))
    assert calibration(other)[1].slope != calibration(result)[1].slope


def test_the_corrected_net_benefit_is_the_mean_of_those_at_the_cuts():
    result = run(cohort(), resamples=100, thresholds=[0.4])
    cuts = [at_cut(result, cut) for cut in result.outcome.cuts]
    by_cut = [classification(each)[0].measures["net_benefit"].estimate for each in cuts]
    assert np.mean(by_cut) == pytest.approx(result.indices["net_benefit_0.4"].estimate, abs=1e-6)


def test_the_corrected_auc_gain_is_the_mean_of_those_at_the_cuts():
    result = run(cohort(), resamples=100)
    by_cut = [each.indices["delta_auc"].estimate for each in gain_by_cut(result)]
    assert np.mean(by_cut) == pytest.approx(result.indices["delta_auc"].estimate, abs=1e-6)


def test_the_equation_the_calculator_and_the_shape_agree():
    result, patient = run(cohort(), cut=2), {"a": 0.5, "b": -1.0, "c": 0.2, "marker": 1.5}
    chances = np.array(list(predict_patient(result, patient).new.values()))
    score, *risks = equation(result).text.replace("\n    ", " ").split("\n")
    known = {"exp": np.exp, "score": eval(score.partition("=")[2], {}, patient)}
    written = [eval(line.partition(" = ")[2], known) for line in risks]
    assert written == pytest.approx(1 - chances.cumsum()[:-1], abs=1e-4)
    (curve,) = fitted_shape(result, "marker", values=[1.5], at=patient).curves
    assert curve.risk == pytest.approx(chances[2:].sum())


def test_scoring_in_parts_and_a_cut_at_a_time_changes_no_index(monkeypatch):
    result = run(cohort(), thresholds=[0.4])
    monkeypatch.setattr("predimp_core.indices.index._CACHED_PATIENTS", 64)
    monkeypatch.setattr("predimp_core.indices.ordered._CACHED_CELLS", 1)
    found = evaluate(result.settings.indices, *result.predictions())
    for key, value in result.indices.items():
        assert found[key].item() == pytest.approx(value.apparent, abs=1e-12)


def test_the_check_of_proportional_odds_holds_its_level():
    p, groups, outcome = [], [[1], [2], [3, 4]], run(cohort()).outcome
    for seed in range(100):
        data = cohort(200, seed=seed)
        level, matrix = data.y.to_numpy(), np.column_stack([np.ones(200), data[MODELS["new"]]])
        model = METHODS["ml"].fit(Request(replace(outcome, observed=level), matrix, matrix[0] < 0))
        p += [*parallel_slopes_p(model.basis, model.coefficients[0], groups, level, Sampling())]
    assert np.mean(np.array(p) < 0.05) < 0.09
    assert np.mean(p) == pytest.approx(0.5, abs=0.06)


def test_a_clear_failure_of_proportional_odds_offers_several_classes():
    data = cohort(600, (0.3, 0.3, 0.2, 0.2), spread=0.8)
    result = run(data, cut=2, splines={"marker": 5})
    (caution,) = result.cautions
    assert 'not proportional for "marker":' in caution.text
    settings = result.settings.changed(**caution.remedies[0].changes)
    several = compare(data, settings=settings)
    assert several.outcome.kind == "multicategory"
    assert several.indices["log_loss"].new.apparent < result.indices["log_loss"].new.apparent


def test_the_report_has_every_exhibit_for_a_measurement_with_a_bend_weights_and_centres():
    data = cohort(300, ()).assign(site=lambda d: np.where(d.index < 40, "small", "large"))
    data = data.assign(y=data.y * np.exp(data.marker**2 / 2), w=1 + data.index % 2)
    options = {"resamples": 30, "shape": "auto", "thresholds": [0.4], "subgroup": "site"}
    options |= {"weights": "w", "centre": "site"}
    result = run(data, betas=[0.3], didi_grid=[0.5], **options)
    made = {
        block.key: block
        for block in build_report(result, whole=True).blocks
        if isinstance(block, Numbered)
    }
    assert set(made) == {each.key for each in exhibits(result)} | {"tripod", "remark"}
    assert {"cuts", "decision", "instability", "power_idi", "shapes", "attack"} <= set(made)
    assert len(made["baseline"].content.header) <= 7
    assert all(group.indices for group in subgroups(result) if group.counts[0] * group.counts[-1])


def test_noise_is_not_taken_for_a_gain():
    options = {"resamples": 100, "betas": [], "didi_grid": [0.5]}
    verdicts = {run(cohort(100, slope=0, seed=seed), **options).verdict for seed in range(10)}
    assert "improved" not in verdicts


def test_the_whole_scale_finds_a_marker_more_often_than_its_halves():
    found = study("7 levels, n 120, slope 0.8", 10, 100)
    assert found["improved"] > found["improved, cut in two"]


def test_the_patients_to_test_are_those_for_the_event_at_the_cut():
    result = run(cohort(400), cut=5, thresholds=[0.2], resamples=50)
    (needed,), (at_cut,) = how_much(result).tests_needed, classification(result)
    assert needed.patients == pytest.approx(1 / at_cut.measures["net_benefit"].estimate)
    assert "20% that y = 5 or more," in needed.sentence
