"""Each interval against a calculation by hand, and the coverage that its widening buys."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from predimp_core import compare
from predimp_core.resampling.intervals import (
    cross_validated,
    optimism_corrected,
    percentile,
    ruled_by_a_few,
)

# 41 values, so the 2.5% and 97.5% points are the second and the last but one.
EVEN = np.arange(-20.0, 21)
SKEWED = np.r_[-10, -10, [-1] * 36, -4, 30, 30.0]  # mean 0; arms 10 and 30


def corrected(own, original, unbounded=False):
    with np.errstate(divide="ignore"):
        found = optimism_corrected(np.array([100.0]), own[:, None], original[:, None], unbounded)
    return [value.item() for value in found[1:]]


def test_percentiles_stand_as_they_are_for_risks_that_were_not_fitted():
    assert percentile(np.float64(3), EVEN) == pytest.approx((3, 3, -19, 19))


def test_the_estimate_is_the_apparent_value_less_the_mean_optimism():
    assert corrected(EVEN + 107, np.full(41, 102.0)) == pytest.approx([95, 95 - 19, 95 + 19])


def test_the_arms_on_the_original_patients_are_added_in_quadrature():
    arm = (19**2 + 9.5**2) ** 0.5
    assert corrected(EVEN, EVEN / 2) == pytest.approx([100, 100 - arm, 100 + arm])


def test_the_longer_arm_is_stretched_by_at_most_15_percent():
    assert corrected(SKEWED, np.zeros(41)) == pytest.approx([100, 90, 100 + 1.15 * 30])
    mild = np.r_[-9, -9, [0] * 36, -4, 11, 11.0]  # (11 - 9) / (11 + 9) is a tenth
    assert corrected(mild, np.zeros(41)) == pytest.approx([100, 91, 100 + 1.1 * 11])


def test_widening_stops_at_129_percent_of_the_percentile_interval():
    assert corrected(EVEN, 2 * EVEN) == pytest.approx([100, 100 - 1.29 * 19, 100 + 1.29 * 19])


def test_an_unbounded_index_is_winsorised_and_stretched_by_a_fifth():
    wild = np.r_[EVEN[:-1], 1e9]
    assert corrected(wild, np.zeros(41), True) == pytest.approx([100, 77.2, 122.8])


def test_cross_validation_doubles_nadeau_and_bengios_variance():
    """Two repeats of five folds, with a sample variance of 10/9; t(4, 0.975) is 2.776445."""
    margin = 2.776445 * (2 * 10 / 9 * (1 / 10 + 1 / 4)) ** 0.5
    found = cross_validated(np.float64(9), np.array([1.0, 3] * 5), folds=5)
    assert found == pytest.approx((9, 2, 2 - margin, 2 + margin))


def test_a_few_resamples_rule_once_the_mean_is_four_tenths_of_the_interval_from_the_median():
    one = np.arange(41) == 0
    assert not ruled_by_a_few(EVEN, EVEN - one * 41 * 38 * 0.39)
    assert ruled_by_a_few(EVEN, EVEN - one * 41 * 38 * 0.41)


def covers(seed, patients, slopes, **options):
    """Whether the interval holds the fitted models' log-loss gain in 20,000 new patients."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(patients + 20_000, len(slopes)))
    risk = expit(x @ slopes - 0.8)
    data = pd.DataFrame(x[:patients]).add_prefix("x")
    names = list(data)
    data["y"] = rng.random(patients) < risk[:patients]
    options |= {"betas": [], "didi_grid": [0.5], "resamples": 200, "shape": "linear"}
    result = compare(data, "y", old=names[:1], new=names, **options)
    losses = []
    for model in result.models.values():
        intercept, *fitted = (each.estimate for each in model.coefficients)
        log_odds = intercept + x[patients:, : len(fitted)] @ fitted
        losses.append(np.mean(np.logaddexp(0, log_odds) - risk[patients:] * log_odds))
    gain = result.indices["log_loss"]
    return gain.lower <= losses[0] - losses[1] <= gain.upper


@pytest.mark.slow
def test_the_widened_interval_covers_the_gain_of_weak_markers():
    assert np.mean([covers(seed, 120, [0.7, 0.35, 0.35, 0]) for seed in range(200)]) >= 0.92


@pytest.mark.slow
def test_the_cross_validated_interval_covers_the_gain_of_a_lasso():
    slopes = [0.7, 1.5, 1.5, *[0] * 27]
    assert np.mean([covers(seed, 50, slopes, method="lasso") for seed in range(40)]) >= 0.9
