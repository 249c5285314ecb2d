"""What the lessons compute, against hand calculations."""

import numpy as np
import pytest
from references import plain_prediction, run_case
from scipy import integrate, stats
from scipy.special import expit, logit

from predimp_core import PredimpError, compare
from predimp_core.data.samples import SAMPLES
from predimp_core.indices.attack import overconfident
from predimp_core.lessons import fake_marker, truth
from predimp_core.lessons.fake_marker_figures import (
    curves_chart,
    moving_risks_chart,
    strength_chart,
)
from predimp_core.lessons.noise import NullStudies, one_study, one_study_sentence
from predimp_core.lessons.rare_events import EXAMPLES, FITS, Accuracy, Group
from predimp_core.lessons.separation import TableFit
from predimp_core.lessons.simulation_figures import study_table
from predimp_core.simulation.study import simulate
from predimp_core.text.rounding import percent_text

ML, FIRTH, WEAK, TUNED, FLIC, FLAC, RIDGE = range(len(FITS))


def test_overconfidence_stretches_the_log_odds_about_the_mean_risk():
    risk = np.array([0.001, 0.2, 0.3, 0.7])
    centre = logit(risk.mean())
    expected = expit(centre + 2 * (logit(risk) - centre))
    assert overconfident(plain_prediction([0, 0, 1, 1], risk), 2).risk() == pytest.approx(expected)


@pytest.mark.parametrize("source", fake_marker.SOURCES)
def test_every_trick_fools_idi_and_not_log_loss(source):
    result = fake_marker.fitted(source)
    for trick in fake_marker.TRICKS.values():
        sweep = fake_marker.strength_sweep(result, trick)
        assert sweep.values["idi"][0] == pytest.approx(0, abs=1e-4)
        assert sweep.values["idi"][-1] > 0 > sweep.values["log_loss"][-1]
    attack = fake_marker.fake_marker(result, trick, 2)
    assert len(strength_chart(result, trick, attack, sweep).panels) in (5, 8)
    for draw in (curves_chart, moving_risks_chart):
        assert len(draw(result, trick, attack).panels) == 2
    assert (
        fake_marker.fake_marker(result, fake_marker.PUSH, 0.05)["idi"] == result.attack(0.05)["idi"]
    )


def test_a_push_is_said_to_help_only_if_the_other_proper_scores_agree():
    sample = next(each for each in SAMPLES if each.key == "asah")
    tipped = compare(sample.path, **sample.settings | {"shape": "linear", "resamples": 0}).attack()
    assert tipped["odds_idi"] > 0 > tipped["log_loss"]
    assert "no real gain" in tipped.caption and "happens to help" not in tipped.caption


def test_the_steps_of_the_hour_s_plan_show_what_it_says():
    result = fake_marker.fitted(fake_marker.SIMULATED)
    assert result.attack(0.03)["odds_idi"] < 0 < result.attack(0.03)["nri_continuous"]
    assert "too cautious" in result.attack(0.01).caption
    assert "false alarm" in one_study_sentence(one_study(200, 10, 0))
    assert "no evidence" in one_study_sentence(one_study(200, 10, 1))


def test_a_gain_that_comes_from_the_clip_alone_is_explained():
    result = run_case("enzymes3", multicategory=True)
    assert fake_marker.fake_marker(result, fake_marker.OVERCONFIDENT, 1)[
        "odds_idi"
    ] == pytest.approx(0)
    assert "beyond the limits" in result.attack(0).caption
    assert "beyond the limits" not in fake_marker.fitted(fake_marker.SIMULATED).attack(0.01).caption


@pytest.mark.parametrize("along_slope", [True, False])
def test_only_the_proper_indices_peak_at_the_truth(along_slope):
    peaks = truth.Peaks.of(1, 0, along_slope)
    values, positions = peaks.sweep.values, peaks.sweep.positions
    for key in ("odds_idi", "log_loss", "brier", "power_idi_0.3"):
        assert positions[values[key].argmax()] == pytest.approx(peaks.truth)
    assert values["delta_auc"] == pytest.approx(0, abs=1e-12)
    assert values["idi"].max() > 0.01
    assert "true model" in peaks.sentence


def test_power_idi_reaches_its_two_limits():
    power = truth.PowerLimits.of(1.8, 0.5, beta=1e-5)
    assert power.here == pytest.approx(power.near_zero, abs=1e-4)
    assert truth.PowerLimits.of(1.8, 0.5, 0.99).here == pytest.approx(power.near_one, abs=1e-3)
    assert power.near_zero < power.near_one < -0.01


@pytest.mark.parametrize(("exponent", "best"), [(-0.25, 2), (-0.5, 1), (-1, 0.5)])
def test_an_exponent_rewards_the_log_odds_over_twice_its_size(exponent, best):
    assert truth.Exponent.of(exponent).best == best


def test_the_true_risks_cost_less_than_a_coin_toss():
    reference, intercept = truth.Reference.of(3, 0), truth.true_prediction().log_odds.mean()

    def mean(function):
        def term(z):
            return function(expit(intercept + truth.TRUE_SLOPE * z)) * stats.norm.pdf(z)

        return integrate.quad(term, -8, 8)[0]

    assert mean(lambda p: p) == pytest.approx(truth.EVENT_RATE)
    assert reference.true_here == pytest.approx(mean(lambda p: 2 * np.sqrt(p * (1 - p))))
    assert reference.true_loss[0] == pytest.approx(2 * np.sqrt(0.3 * 0.7))
    assert reference.true_loss.max() < 1 < reference.distorted_here


def test_one_patients_costs():
    losses = [loss[-1] for loss in truth.PatientLosses.of(0.2).losses.values()]
    assert losses == pytest.approx([2, np.log2(5), 4 * 0.8**2, 1.6])


def test_noise_gains_on_the_fitting_data_what_it_loses_in_new_patients():
    studies = NullStudies.run(patients=400, markers=3, seed=0)
    values, expected = studies.values, 3 / (2 * 400)
    assert values["log_loss"].mean() == pytest.approx(expected, rel=0.12)
    assert values["log_loss/population"].mean() == pytest.approx(-expected, rel=0.15)
    assert np.mean(values["ratio_p"] < 0.05) == pytest.approx(0.05, abs=0.025)
    assert np.mean(values["delong_p"] < 0.05) < 0.02
    assert np.mean(values["delta_auc"] > 0) > 0.8


def test_one_study_of_noise_is_corrected_downwards():
    gain = one_study(patients=400, markers=10, seed=0).indices["log_loss"]
    assert gain.apparent - gain.estimate == pytest.approx(10 / 400, rel=0.2)  # Akaike's penalty


@pytest.mark.parametrize(
    ("table", "ml"),
    [
        ([[0, 10], [10, 0]], np.inf),
        ([[0, 10], [7, 3]], np.inf),
        ([[999, 0], [0, 1]], 0),
        ([[3, 10], [7, 3]], 70 / 9),
    ],
)
def test_a_tables_curves_are_its_profile_likelihoods(table, ml):
    fit = TableFit.of(table)
    (b, a), (d, c) = np.array(table) + 0.5
    assert np.exp([fit.ml, fit.firth]) == pytest.approx([ml, a * d / (b * c)])
    intercept = np.linspace(-30, 30, 12_001)[:, None]
    log_odds = np.stack(np.broadcast_arrays(intercept + fit.log_ratios[::10], intercept), axis=-1)
    for curve, counts in ((fit.likelihood, np.array(table)), (fit.penalised, np.add(table, 0.5))):
        loss = np.logaddexp(0, log_odds) @ counts[:, 0] + np.logaddexp(0, -log_odds) @ counts[:, 1]
        least = counts.sum(axis=1) @ stats.entropy(counts, axis=1)
        assert curve[::10] == pytest.approx(np.exp(least - loss.min(axis=0)), abs=1e-4)
    at_limits = np.interp([fit.lower, fit.upper], fit.log_ratios, fit.penalised)
    assert at_limits == pytest.approx(0.1465, abs=1e-3)


@pytest.mark.parametrize("table", [[[0, 0], [3, 4]], [[5, 0], [7, 0]]])
def test_a_table_with_nothing_to_compare_says_so(table):
    with pytest.raises(PredimpError, match="at least one"):
        TableFit.of(table)


def test_rare_events_match_the_closed_forms():
    accuracy = Accuracy.of(EXAMPLES["Rare events"], penalty=0.01)
    a, b = np.meshgrid(np.arange(16), np.arange(46))
    chance = stats.binom.pmf(a, 15, 0.45) * stats.binom.pmf(b, 45, 0.05)
    whole = (a % 15 > 0) & (b % 45 > 0)
    assert accuracy.separated == pytest.approx(chance[~whole].sum(), abs=1e-6)
    assert accuracy.bias[ML, 1:] == pytest.approx(0, abs=1e-6)
    for row, tau, used in ((ML, 0, whole), (FIRTH, 0.5, a >= 0), (WEAK, 0.1, a >= 0)):
        risks = (a[used] + tau) / (15 + 2 * tau), (b[used] + tau) / (45 + 2 * tau)
        miss = logit(risks[0]) - logit(risks[1]) - logit(0.45) + logit(0.05)
        bias, square = np.average([miss, miss**2], axis=1, weights=chance[used])
        assert accuracy.bias[row, 0] == pytest.approx(bias, abs=1e-5)
        assert accuracy.error[row, 0] == pytest.approx(np.sqrt(square), abs=1e-5)
    assert accuracy.bias[FIRTH, 2] == pytest.approx((2.25 + 0.5) / 46 - 0.05, abs=1e-6)
    # FLIC and FLAC get the mean risk right, though not each group's.
    assert accuracy.bias[[FLIC, FLAC], 1:] @ [15, 45] == pytest.approx(0, abs=1e-4)
    assert accuracy.bias[RIDGE, 0] < accuracy.bias[FIRTH, 0]
    assert accuracy.error[RIDGE, 0] < accuracy.error[FIRTH, 0]


def test_the_strong_effect_separates_as_often_as_in_the_talk():
    accuracy = Accuracy.of(EXAMPLES["A strong effect"], penalty=0.01)
    assert accuracy.separated == pytest.approx(1 - (1 - 0.9**30) ** 2, abs=1e-6)
    assert accuracy.separated == pytest.approx(791 / 10_000, abs=0.006)


def test_with_the_intercept_alone_only_firth_biases_the_risk():
    accuracy = Accuracy.of([Group(0.1, 30)], penalty=0.01)
    assert accuracy.bias[[ML, FLIC, FLAC], 1] == pytest.approx(0, abs=1e-6)
    assert accuracy.bias[[FIRTH, RIDGE], 1] == pytest.approx(3.5 / 31 - 0.1, abs=1e-6)
    assert abs(accuracy.bias[FIRTH, 0]) < 0.005 < -accuracy.bias[ML, 0]


def test_the_table_shows_published_values_only_at_their_settings():
    header, rows = study_table(simulate("A", 100, 50))
    assert rows[3][header.index("Published mean")] == "0.01431 (corrected)"
    header, rows = study_table(simulate("A", 100, 50, event_rate=0.2))
    assert {len(header), *map(len, rows)} == {3}


def test_a_share_is_never_rounded_to_all_or_nothing():
    shown = [percent_text(share) for share in (0, 1e-5, 0.1, 0.99999, 1)]
    assert shown == ["0%", "under 0.1%", "10%", "over 99.9%", "100%"]
