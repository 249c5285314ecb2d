"""Firth with lasso, Firth with ridge for wide data, and a tuned tau."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from test_penalised import fit, in_terms, run, simulated

from predimp_core import PredimpError, compare
from predimp_core.arrays import precision
from predimp_core.cli import main
from predimp_core.lessons.two_by_two import table_request
from predimp_core.models.logistic import summed_log_loss
from predimp_core.models.methods import METHODS, Request
from predimp_core.outcomes.binary import Binary
from predimp_core.patients.sampling import Sampling
from predimp_core.report.prose import further_methods
from predimp_core.report.references import Citations

TUNABLE = ["firth", "flic", "flac"]


def old_hat_values(x, y, tau):
    """Of Firth's fit, found by a general optimiser."""

    def weighted(b):
        return x * np.sqrt(expit(x @ b) * expit(-x @ b))[:, None]

    def negated(b):
        log_det = np.linalg.slogdet(weighted(b).T @ weighted(b))[1]
        return (np.logaddexp(0, x @ b) - y * (x @ b)).sum() - tau * log_det

    best = minimize(negated, np.zeros(x.shape[1]), jac="3-point", tol=1e-10).x
    return (np.linalg.qr(weighted(best))[0] ** 2).sum(axis=1)


@pytest.mark.parametrize(
    ("method", "terms", "tau", "free"),
    [
        ("firth_lasso", 6, 0.5, 3),
        ("firth_lasso", 6, 0.2, 1),
        ("firth_lasso", 60, 0.5, 3),
        ("firth_ridge", 60, 0.5, 3),
    ],
)
def test_the_combinations_maximise_their_written_objective(method, terms, tau, free):
    x, y = simulated(40, terms)
    x[:, 1] = y * (np.arange(40) % 3 == 0)  # an old term that separates the outcome
    model = fit(method, x, y, old=2, tau=tau, penalty=0.04, penalise_old=free == 1)
    z = np.column_stack([x[:, 0], (x[:, 1:] - x[:, 1:].mean(axis=0)) / x[:, 1:].std(axis=0)])
    pseudo, shrunk = tau * old_hat_values(z[:, :free], y, tau), terms + 1 - free
    strength = 40 * 0.04 * terms / shrunk
    both_signs = np.hstack([z, -z[:, free:]])

    def negated(b):
        """Each shrunk slope is the difference of two that cannot be negative."""
        log_odds, parts = both_signs @ b, b * (np.arange(len(b)) >= free)
        value = (1 + 2 * pseudo) @ np.logaddexp(0, log_odds) - (y + pseudo) @ log_odds
        slope = both_signs.T @ ((1 + 2 * pseudo) * expit(log_odds) - y - pseudo)
        if method == "firth_ridge":
            return value + strength * parts @ parts / 2, slope + strength * parts
        return value + strength * parts.sum(), slope + strength * (np.arange(len(b)) >= free)

    bounds = [(None, None)] * free + [(0, None)] * 2 * shrunk
    options = {"ftol": 0, "gtol": 1e-10}
    best = minimize(negated, np.zeros(len(bounds)), jac=True, bounds=bounds, options=options).x
    assert x @ in_terms(model)[0] == pytest.approx(both_signs @ best, abs=1e-5)


def test_firth_with_a_lasso_that_selects_nothing_is_firths_old_model():
    options = {"old": ["NV", "PI"], "new": ["NV", "PI", "EH"]}
    result = run("endometrial", method="firth_lasso", penalty=10, resamples=50, **options)
    firth = run("endometrial", method="firth", **options).models["old"].model
    assert in_terms(result.models["new"].model)[0] == pytest.approx([*in_terms(firth)[0], 0])
    assert result.alike
    assert result.resampling.separated == 0


def test_wide_data_give_both_models_the_wide_firth_with_ridge_and_the_methods_say_so():
    wide = run("wide", method="firth_ridge", resamples=20)
    old = wide.settings.old
    firth = run("wide", method="firth", old=[], new=old).models["new"].model
    assert in_terms(wide.models["old"].model) == pytest.approx(in_terms(firth))
    assert wide.resampling.kind == "cross_validation"
    assert "As predimp defines" in " ".join(further_methods(wide, Citations()))
    narrow = run("pima", method="firth_ridge")
    assert "As predimp defines" not in " ".join(further_methods(narrow, Citations()))


def test_the_left_out_loss_of_a_table_is_exact_however_sparse():
    """Without one of a cell's k patients, Firth gives that cell (k - 1 + tau) / (n - 1 + 2 tau)."""
    tables = np.array([[14, 1, 40, 5], [0, 9, 30, 1], [1, 1, 2, 0], [20, 20, 21, 19]], float)
    model = METHODS["firth"].fit(table_request(tau="tuned"))
    group = tables.reshape(-1, 2, 2).sum(axis=2).repeat(2, axis=1)
    losses = {}
    for tau, each in model.fits.items():
        chance = np.where(tables > 0, (tables - 1 + tau) / (group - 1 + 2 * tau), 1)
        losses[tau] = -(tables * np.log(chance)).sum(axis=1)
        log_odds = each.leaving_out(tables, tables.clip(max=1))[1]
        found = summed_log_loss(log_odds, model.family.event, tables)
        assert found == pytest.approx(losses[tau], abs=1e-4)
    best = np.array(list(losses))[np.argmin(list(losses.values()), axis=0)][:, None]
    risks = expit(model.basis.predict(model.refit(tables).coefficients))[:, 1::2]
    assert risks == pytest.approx((tables[:, 1::2] + best) / (group[:, 1::2] + 2 * best), abs=1e-5)
    assert len(set(best.ravel())) > 1


@pytest.mark.parametrize("method", TUNABLE)
@pytest.mark.parametrize("seed", [0, 1])
def test_the_tuned_tau_is_nearly_as_good_as_the_best_by_leaving_out_each_patient(method, seed):
    x, y = simulated(90, 5, seed)
    y = y * (np.arange(90) % (1 + 3 * seed) == 0)
    model, exact = fit(method, x, y, tau="tuned"), {}
    for tau in (0.1, 0.2, 0.5, 1, 2, 5):
        fixed = fit(method, x, y, tau=tau)
        log_odds = fixed.basis.predict(fixed.refit(1 - np.eye(90)).coefficients).diagonal()
        exact[tau] = (np.logaddexp(0, log_odds) - y * log_odds).sum()
        if tau == model.penalty:
            assert model.coefficients == pytest.approx(fixed.coefficients)
    assert exact[model.penalty] < min(exact.values()) + 0.15


@pytest.mark.parametrize("method", TUNABLE)
def test_complete_separation_stops_at_a_finite_fit(method):
    x, _ = simulated(40, 2)
    x[:, 1] = np.arange(40) % 2
    model = fit(method, x[:, :2], x[:, 1].astype(int), tau="tuned")
    assert model.penalty == 0.1
    assert in_terms(model)[0, 1] == pytest.approx(2 * np.log(20.1 / 0.1), abs=1e-5)


@pytest.mark.parametrize("method", TUNABLE)
def test_each_fold_is_tuned_as_if_the_held_out_patients_did_not_exist(method):
    x, y = simulated(60, 5, seed=3)
    y[::4] = x[::4, 2] < 0  # only the first fold is rid of these patients
    kept = np.arange(60) % 4 != np.arange(4)[:, None]
    model = fit(method, x, y, tau="tuned")
    alone = [fit(method, x[rows], y[rows], tau="tuned") for rows in kept]
    assert len({each.penalty for each in alone}) > 1
    for quick, tolerance in ((False, 1e-4), (True, 0.02)):
        found = in_terms(model, model.refit(kept.astype(precision(quick))).coefficients)
        assert found == pytest.approx(np.vstack([*map(in_terms, alone)]), abs=tolerance)


@pytest.mark.parametrize(
    ("method", "tau"), [*((each, "tuned") for each in TUNABLE), ("firth_lasso", 0.5)]
)
def test_a_patient_split_into_weighted_rows_is_left_out_whole(method, tau):
    x, y = simulated(50, 8)
    whole = Request(Binary(("0", "1"), y), x, np.arange(9) > 1, tau)
    sampling = Sampling(np.full(200, 0.25), np.arange(50).repeat(4))
    outcome = Binary(("0", "1"), y.repeat(4), sampling=sampling)
    split = replace(whole, outcome=outcome, matrix=x.repeat(4, axis=0))
    first, second = (METHODS[method].fit(each) for each in (whole, split))
    assert second.penalty == pytest.approx(first.penalty)
    assert in_terms(second) == pytest.approx(in_terms(first), abs=1e-6)


def test_a_tuned_tau_keeps_firths_nested_test_even_with_imputation_and_gives_no_intervals():
    x, y = simulated(150, 3)
    data = pd.DataFrame(x[:, 1:], columns=list("abc")).assign(y=y)
    data.loc[::3, "b"] = np.nan
    models = {"old": ["a", "c"], "new": ["a", "c", "b"], "resamples": 20}
    tuned, usual = (compare(data, "y", **models, tau=tau) for tau in ("tuned", 0.5))
    assert tuned.imputations
    assert tuned.nested_test == usual.nested_test
    assert tuned.models["new"].to_frame().lower.isna().all()
    assert "tuned again in every refit" in " ".join(further_methods(tuned, Citations()))


def test_the_command_takes_a_tuned_tau_and_one_strength_is_tuned_at_a_time(tmp_path, capsys):
    x, y = simulated(80, 2)
    pd.DataFrame({"a": x[:, 1], "b": x[:, 2], "y": y}).to_csv(
        file := tmp_path / "x.csv", index=False
    )
    flags = "--outcome y --old a --new a b --resamples 0 --json --tau tuned"
    main(["compare", str(file), *flags.split()])
    assert '"tau": "tuned"' in capsys.readouterr().out
    with pytest.raises(PredimpError, match='A tuned "tau" needs'):
        run("pima", method="firth_ridge", tau="tuned")
    with pytest.raises(PredimpError, match='"tau" cannot be "auto"'):
        run("pima", tau="auto")
