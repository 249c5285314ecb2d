"""Ridge, lasso and Firth with ridge: against glmnet, a general optimiser and brute force."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from references import FOLDER
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.wide_data import study
from predimp_core import PredimpError, compare
from predimp_core.arrays import precision
from predimp_core.models.approximate_loo import LeaveOneOut
from predimp_core.models.family import Penalised
from predimp_core.models.logistic import Logistic
from predimp_core.models.methods import METHODS, Request
from predimp_core.models.solver import maximise
from predimp_core.models.standardised import Standardised
from predimp_core.outcomes.binary import Binary

STORED = json.loads((FOLDER / "penalised.json").read_text())
SHAPES = [
    *((method, 80, 5) for method in ("flac", "firth_ridge", "ridge", "lasso", "firth_lasso")),
    *((method, 40, 90) for method in ("ridge", "lasso", "firth_ridge", "firth_lasso")),
]


def run(name, **options):
    case = STORED["cases"][name]
    return compare(
        FOLDER / case["data"], **{"resamples": 0, "shape": "linear"} | case["settings"] | options
    )


def estimates(result, role="new"):
    return np.array([each.estimate for each in result.models[role].coefficients])


def simulated(patients, terms, seed=0):
    rng = np.random.default_rng(seed)
    x = np.column_stack([np.ones(patients), rng.normal(size=(patients, terms))])
    return x, (rng.random(patients) < expit(x[:, 1] / 2 + 2 * x[:, 2])).astype(int)


def fit(method, x, y, old=1, **options):
    request = Request(Binary(("0", "1"), y), x, np.arange(x.shape[1]) > old, **options)
    return METHODS[method].fit(request)


def resampled(patients, size):
    return np.random.default_rng(1).multinomial(patients, np.full(patients, 1 / patients), size)


def in_terms(model, coefficients=None):
    return model.basis.in_terms(model.coefficients if coefficients is None else coefficients)


@pytest.mark.parametrize(
    "stored", STORED["shrinkage"], ids=lambda each: "-".join(map(str, list(each.values())[:4]))
)
def test_coefficients_match_glmnet(stored):
    options = {name: stored[name] for name in ("method", "penalty", "penalise_old")}
    found = estimates(run(stored["case"], **options))
    assert found == pytest.approx(stored["coef"], rel=1e-6, abs=1e-6)
    assert (found == 0).tolist() == [value == 0 for value in stored["coef"]]


@pytest.mark.parametrize(("name", "tau"), [("endometrial", 0.5), ("birthwt", 0.1)])
def test_firth_ridge_maximises_its_written_objective(name, tau):
    result = run(name, method="firth_ridge", penalty=0.02, tau=tau)
    x, y = result.models["new"].design.matrix[:, 1:], result.outcome.observed
    z = np.column_stack([np.ones(len(y)), (x - x.mean(axis=0)) / x.std(axis=0)])

    def negated(b):
        log_odds = z @ b
        likelihood = (y * log_odds - np.logaddexp(0, log_odds)).sum()
        log_det = np.linalg.slogdet((z.T * expit(log_odds) * expit(-log_odds)) @ z)[1]
        return -(likelihood + tau * log_det - len(y) * 0.02 * (b[1:] ** 2).sum() / 2)

    best = minimize(negated, np.zeros(z.shape[1]), jac="3-point", tol=1e-9).x
    assert estimates(result)[1:] * x.std(axis=0) == pytest.approx(best[1:], abs=1e-6)
    assert estimates(result)[0] + estimates(result)[1:] @ x.mean(axis=0) == pytest.approx(best[0])


@pytest.mark.parametrize(("method", "patients", "terms"), SHAPES)
@pytest.mark.parametrize("penalty", [0.03, None])
def test_a_fold_is_fitted_as_if_the_held_out_patients_did_not_exist(
    method, patients, terms, penalty
):
    x, y = simulated(patients, terms)
    model = pickle.loads(pickle.dumps(fit(method, x, y, penalty=penalty)))
    kept = np.arange(patients) % 5 != np.arange(5)[:, None]
    exact, quick = (model.refit(kept.astype(precision(quick))) for quick in (False, True))
    for rows, found in zip(kept, in_terms(model, exact.coefficients), strict=True):
        alone = fit(method, x[rows], y[rows], penalty=penalty)
        assert found == pytest.approx(in_terms(alone)[0], abs=1e-4)
    assert quick.coefficients == pytest.approx(exact.coefficients, abs=5e-3)
    assert not quick.unconverged.any()


@pytest.mark.parametrize(("method", "patients", "terms"), SHAPES)
def test_counts_equal_repeated_rows(method, patients, terms):
    x, y = simulated(patients, terms)
    model, counts = fit(method, x, y, penalty=0.03), resampled(patients, 4)
    refitted = in_terms(model, model.refit(counts.astype(float)).coefficients)
    for row, found in zip(counts, refitted, strict=True):
        repeated = fit(method, x.repeat(row, axis=0), y.repeat(row), penalty=0.03)
        assert found == pytest.approx(in_terms(repeated)[0], abs=1e-5)


@pytest.mark.parametrize(("method", "patients", "terms"), SHAPES)
def test_units_and_offsets_do_not_matter(method, patients, terms):
    x, y = simulated(patients, terms)
    changed = x.copy()
    changed[:, 1:4] = x[:, 1:4] * [1e9, 1e-9, 1] + [0, 0, 1e6]
    first, second = (fit(method, matrix, y) for matrix in (x, changed))
    expected = first.basis.predict(first.coefficients)
    assert second.basis.for_patients(changed).predict(second.coefficients) == pytest.approx(
        expected, abs=1e-6
    )
    assert second.coefficients @ second.basis.to_terms.T @ changed.T == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize(("method", "patients", "terms"), SHAPES[1:])
def test_the_tuned_penalty_reproduces_the_fit(method, patients, terms):
    x, y = simulated(patients, terms)
    tuned = fit(method, x, y)
    again = fit(method, x, y, penalty=tuned.penalty)
    assert again.coefficients == pytest.approx(tuned.coefficients, abs=1e-6)


@pytest.mark.parametrize(("patients", "terms", "strength"), [(100, 5, 2.0), (40, 90, 20.0)])
def test_one_newton_step_is_close_to_leaving_out_each_patient(patients, terms, strength):
    x, y = simulated(patients, terms)
    counts = resampled(patients, 1).astype(float)
    family = Logistic(Standardised.of_design(x), counts, y == 1)
    ridge, zero = strength * np.diag(np.arange(terms + 1) > 0), np.zeros((1, terms + 1))
    objective = Penalised(family, ridge=ridge)
    without = Penalised(family.resampled(counts * (1 - np.eye(patients))), ridge=ridge)
    log_odds = family.basis.predict(maximise(without, zero, 1e-12).theta).diagonal()
    exact = counts @ (np.logaddexp(0, log_odds) - y * log_odds)
    found = LeaveOneOut(family).loss(objective, maximise(objective, zero, 1e-12).theta)
    assert found == pytest.approx(exact, rel=0.03)


@pytest.mark.parametrize("method", ["ridge", "lasso"])
def test_copies_of_a_patient_do_not_vouch_for_each_other(method):
    x, _ = simulated(60, 30)
    y = np.arange(60) % 2
    model = fit(method, x, y, old=0)
    together = model.refit(np.full((1, 60), 4.0)).coefficients
    split = fit(method, x.repeat(4, axis=0), y.repeat(4), old=0).coefficients
    assert np.abs(together).sum() < np.abs(split).sum() / 5


@pytest.mark.parametrize("method", ["flac", "firth_ridge", "ridge", "lasso", "firth_lasso"])
@pytest.mark.parametrize("old", [1, 3])
def test_a_term_that_does_not_vary_gets_zero(method, old):
    x, y = simulated(80, 5)
    rare = [*np.flatnonzero(y)[:2], *np.flatnonzero(1 - y)[:2]]
    x[:, 3] = np.isin(np.arange(80), rare)
    model = fit(method, x, y, old=old)
    found = model.refit(np.array([1 - x[:, 3], np.ones(80)], np.float32))
    assert found.dropped_term.tolist() == [True, False]
    assert in_terms(model, found.coefficients)[0, 3] == pytest.approx(0, abs=1e-3)
    assert not found.unconverged.any()


@pytest.mark.parametrize("method", ["ridge", "lasso"])
def test_old_terms_are_penalised_only_if_asked_or_needed(method):
    plain = run("endometrial", method=method)
    assert plain.models["old"].model.penalty is None
    ml = run("endometrial", method="ml", old=["PI"], new=["PI", "EH"])
    assert estimates(plain, "old") == pytest.approx(estimates(ml))
    assert plain.nested_test is None
    assert np.isnan([each.lower for each in plain.models["new"].coefficients]).all()

    separated = run("endometrial", method=method, old=["NV", "PI"])
    asked = run("endometrial", method=method, old=["NV", "PI"], penalise_old=True)
    assert separated.models["old"].model.separation == [(1,)]
    for role in ("old", "new"):
        assert estimates(separated, role) == pytest.approx(estimates(asked, role))


@pytest.mark.parametrize("method", ["ridge", "lasso"])
@pytest.mark.parametrize("terms", [5, 90])
def test_a_fold_that_the_old_terms_separate_falls_back_on_firth(method, terms):
    x, y = simulated(80, terms)
    x[:, 1] = np.isin(np.arange(80), [*np.flatnonzero(y)[:5], y.argmin()])
    kept = np.arange(80) != y.argmin()
    counts = np.array([kept, np.ones(80)], float)
    model = fit(method, x, y, penalty=1e9)
    found = model.refit(counts)
    assert found.separated.tolist() == [True, False]
    expected = [fit("firth", x[kept, :2], y[kept]), fit("ml", x[:, :2], y)]
    assert in_terms(model, found.coefficients)[:, :2] == pytest.approx(
        np.vstack([in_terms(each) for each in expected]), abs=1e-5
    )
    tuned = fit(method, x, y).refit(counts)
    assert not tuned.unconverged.any()
    assert tuned.coefficients[0, 2] == pytest.approx(tuned.coefficients[1, 2], rel=0.5)


def test_a_copied_term_shares_its_coefficient():
    x, y = simulated(80, 2)
    copied = np.column_stack([x, x[:, 2], 0 * x[:, 2]])
    for method, equivalent in (("ridge", 0.025), ("lasso", 0.05)):
        single = in_terms(fit(method, x[:, [0, 2]], y, old=0, penalty=equivalent))[0]
        both = in_terms(fit(method, copied[:, [0, 2, 3, 4]], y, old=3, penalty=0.05))[0]
        assert [both[0], both[1] + both[2], both[3]] == pytest.approx([*single, 0], abs=1e-6)


def test_a_lasso_that_selects_nothing_is_the_old_model():
    result = run("pima", method="lasso", penalty=10, resamples=100)
    assert result.verdict == "no_evidence"
    for key in ("log_loss", "nri_continuous"):
        value = result.indices[key]
        assert [value.apparent, value.lower, value.upper] == pytest.approx([0, 0, 0], abs=1e-6)


@pytest.mark.parametrize("method", ["ml", "firth", "flac"])
def test_other_methods_point_to_ridge_and_lasso(method):
    with pytest.raises(PredimpError, match="ridge or lasso"):
        run("wide", method=method)


@pytest.mark.parametrize("method", ["ridge", "lasso"])
def test_thousands_of_terms(method):
    x, y = simulated(50, 3000)
    data = pd.DataFrame(x[:, 1:]).add_prefix("m")
    result = compare(data.assign(y=y), "y", old=[], new=list(data), method=method, resamples=20)
    assert result.resampling.kind == "cross_validation"
    assert result.resampling.unconverged == 0
    assert np.abs(estimates(result)[1:]).argmax() == 1


@pytest.mark.parametrize("method", ["ridge", "lasso"])
def test_wide_noise_is_not_taken_for_a_gain(method):
    found = study(method, "noise", trials=12, resamples=100)
    assert found["reported AUC"] == pytest.approx(found["true AUC"], abs=0.07)
    assert found["improved"] == 0


@pytest.mark.parametrize("method", ["ridge", "lasso"])
@pytest.mark.slow
def test_strong_markers_are_found_among_the_noise(method):
    found = study(method, "5 shifted", trials=12, resamples=400)
    assert found["improved"] > 0.5
    assert found["reported ΔAUC"] > 0.15
    assert found["true ΔAUC"] > 0.15


@pytest.mark.parametrize("method", ["ridge", "lasso"])
def test_a_few_carriers_with_no_event_get_no_huge_odds_ratio(method):
    """One event is expected among them, so chance alone does this in a third of studies."""
    x, _ = simulated(1000, 2)
    x[:, 2], y = np.arange(1000) < 50, (np.arange(1000) >= 980).astype(int)
    assert np.exp(in_terms(fit(method, x, y))[0, 2]) > 0.05
