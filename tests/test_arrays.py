"""The quick sums and exponentials, each beside the plain calculation."""

import numpy as np
import pytest
from scipy.special import expit, log_expit

from predimp_core.arrays import (
    Odds,
    log_one_plus_exp,
    one_minus_exp,
    triangular_factor,
    weighted_sum,
    weighted_sums,
)

PRECISIONS = [np.float32, np.float64]


@pytest.mark.parametrize("runs", [0.5, 2, 16, 20.3])
def test_weighted_sums_in_runs_equal_the_dot_product(runs):
    values, weight = np.random.default_rng(0).random((2, 3, int(512 * runs)))
    assert weighted_sum(values[0], weight) == pytest.approx(weight @ values[0])
    assert weighted_sums(values.T.copy(), weight) == pytest.approx(weight @ values.T)


@pytest.mark.parametrize("precision", PRECISIONS)
def test_the_stand_ins_equal_numpys_log1p_and_expm1(precision):
    x = -np.r_[0, np.geomspace(1e-12, 1e4, 200), np.inf].astype(precision)
    rounding = 8 * float(np.finfo(precision).eps)
    assert log_one_plus_exp(x.copy()) == pytest.approx(np.log1p(np.exp(x)), abs=rounding)
    assert one_minus_exp(x.copy()) == pytest.approx(-np.expm1(x), rel=rounding, abs=0)


@pytest.mark.parametrize("precision", PRECISIONS)
def test_odds_give_what_scipy_does_however_far_out(precision):
    far = np.r_[0, np.geomspace(1e-6, 1e4, 200), np.inf]
    x = np.r_[-far, far].astype(precision)
    odds, rounding = Odds(x), 8 * float(np.finfo(precision).eps)
    relative = {"rel": rounding, "abs": 1e-26}
    assert odds.risk == pytest.approx(expit(x), **relative)
    assert odds.variance() == pytest.approx(expit(x) * expit(-x), **relative)
    assert odds.log_total() == pytest.approx(-log_expit(-x), rel=rounding, abs=rounding)


def test_a_factor_from_blocks_of_rows_is_that_of_the_whole():
    matrix = np.random.default_rng(0).normal(size=(20_000, 4))
    found = triangular_factor(len(matrix), matrix.__getitem__)
    assert np.abs(found) == pytest.approx(np.abs(np.linalg.qr(matrix, mode="r")))
