"""Ridge and lasso beyond yes/no outcomes: against glmnet, written objectives and brute force."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from references import FOLDER
from scipy.optimize import minimize
from scipy.special import expit

from predimp_core import PredimpError, compare
from predimp_core.analysis.selection import selection
from predimp_core.groups import Groups
from predimp_core.models.approximate_loo import LeaveOneOut
from predimp_core.models.family import Penalised
from predimp_core.models.solver import maximise
from predimp_core.outcomes import censoring_groups
from predimp_core.report.tables import coefficients_table

STORED = json.loads((FOLDER / "penalised_cox.json").read_text())
QUICK = {"shape": "linear", "resamples": 0}
KINDS = {
    "binary": {"outcome": "y"},
    "follow_up": {"outcome": "died", "time": "time", "horizon": 1.5},
    "competing": {"outcome": "cause", "event": 1, "competing": 2, "time": "time", "horizon": 1.5},
    "ordered": {"outcome": "grade", "ordinal": True},
}


def cohort(patients, markers, seed=0):
    """Only the first marker matters."""
    rng, names = np.random.default_rng(seed), [f"m{at}" for at in range(markers)]
    data = pd.DataFrame(rng.normal(size=(patients, 1 + markers)), columns=["a", *names])
    linear = 0.6 * data.a + 1.2 * data.m0
    latent, event = linear + rng.logistic(size=patients), rng.exponential(2 * np.exp(-linear))
    leaves = rng.exponential(4, patients)
    data = data.assign(y=latent > 0, grade=np.digitize(latent, [-1, 0, 1]), died=event < leaves)
    data["time"] = np.minimum(event, leaves)
    data["cause"] = np.where(data.died, 1, 2 * rng.integers(2, size=patients))
    return data, {"old": ["a"], "new": ["a", *names]}


def in_terms(result, role="new"):
    model = result.models[role].model
    return model.basis.in_terms(model.coefficients)[0]


@pytest.mark.parametrize("case", STORED["cases"])
def test_cox_coefficients_match_glmnet(case, monkeypatch):
    monkeypatch.setattr(censoring_groups, "_MOST_GROUPS", 1)
    stored, data = STORED["cases"][case], pd.read_csv(FOLDER / "data/pbc_competing.csv")
    options = {"old": stored["old"], "new": stored["new"], "time": "time", "horizon": 3000}
    if case == "fine_gray":
        data["time"] += np.arange(1, len(data) + 1) / 1000
        options["competing"] = 2
    elif case == "wide":
        data = pd.read_csv(FOLDER / "data/wide.csv").assign(**STORED["wide_outcome"])
        options["horizon"] = 20
    else:
        data["status"] = (data.status == 1).astype(int)
        options["entry"] = "entry" if case == "late_entry" else None
    for fit in stored["fits"]:
        penalty = {name: fit[name] for name in ("method", "penalty", "penalise_old")}
        found = in_terms(compare(data, "status", 1, fit_to="all", **options | penalty | QUICK))[1:]
        assert found == pytest.approx(fit["coef"], abs=1e-5), penalty
        assert (found == 0).tolist() == [value == 0 for value in fit["coef"]]


@pytest.mark.parametrize("method", ["ridge", "lasso"])
@pytest.mark.parametrize(("patients", "markers"), [(120, 4), (30, 40)])
def test_an_ordered_fit_maximises_its_written_objective(method, patients, markers):
    data, models = cohort(patients, markers)
    x = data[models["new"]].to_numpy()
    z, terms, weight = (x - x.mean(axis=0)) / x.std(axis=0), markers + 1, 0.08 * (1 + 1 / markers)

    def negated(values):
        """Each slope is the difference of two parts that cannot be negative."""
        up, down, cuts = np.split(values, [terms, 2 * terms])
        reached = expit((z @ (up - down))[:, None] + cuts[0] - np.append(0, cuts[1:].cumsum()))
        chances = -np.diff(reached, prepend=1, append=0)[np.arange(patients), data.grade]
        size = (up + down)[1:].sum() if method == "lasso" else ((up - down)[1:] ** 2).sum() / 2
        return weight * size - np.log(chances + 1e-300).mean()

    bounds = [(0, None)] * (2 * terms) + [(None, None), (0.01, None), (0.01, None)]
    start = np.append(np.zeros(2 * terms), [1, 1, 1])
    best = minimize(negated, start, bounds=bounds, tol=1e-13, options={"maxfun": 10**5}).x
    result = compare(data, **KINDS["ordered"], **models, method=method, penalty=0.08, **QUICK)
    slopes = in_terms(result)[0, 1:] * x.std(axis=0)
    assert slopes == pytest.approx(best[:terms] - best[terms : 2 * terms], abs=1e-4)


@pytest.mark.parametrize("kind", ["follow_up", "competing", "ordered", "repeated"])
def test_one_newton_step_is_close_to_leaving_out_each_patient(kind):
    data, models = cohort(80, 20)
    visits = Groups(np.arange(80) // 4) if kind == "repeated" else None
    result = compare(data, **KINDS.get(kind, KINDS["binary"]), **models, method="ridge", **QUICK)
    family = result.models["new"].model.family
    patient = np.arange(80) if visits is None else visits.code
    ridge, zero = 15.0 * np.diag(family.term_of_parameter > 0), np.zeros((1, family.size))
    objective = Penalised(family, ridge=ridge)
    others = family.resampled(1.0 * (patient != np.unique(patient)[:, None]))
    without = maximise(replace(objective, family=others), zero, 1e-12).theta
    theta = maximise(objective, zero, 1e-12).theta
    exact = family.basis.predict(family.by_term(without))[patient, np.arange(80)]
    apparent = family.loss(family.basis.predict(family.by_term(theta)), theta)
    optimism = LeaveOneOut(family, visits).loss(objective, theta) - apparent
    assert optimism == pytest.approx(family.loss(exact[None], theta) - apparent, rel=0.12)


@pytest.mark.parametrize("method", ["ridge", "lasso"])
@pytest.mark.parametrize("kind", ["follow_up", "ordered"])
@pytest.mark.parametrize("markers", [3, 70])
def test_a_resample_that_the_old_terms_separate_is_held_at_firths_fit(method, kind, markers):
    data, models = cohort(60, markers)
    worst, spared = np.flatnonzero(data.died & (data.grade == 3)), data.grade == 0
    carriers = [worst[0], *np.flatnonzero(spared & ~data.died)[:5]]
    data["a"] = np.isin(np.arange(60), carriers)
    options = KINDS[kind] | models | QUICK | {"method": method}
    result = compare(data, **options, penalty=1e9)
    kept = 1.0 * (result.development.patients.positions != worst[0])[None]
    old, new = (fitted.model.refit(kept) for fitted in result.models.values())
    assert old.separated.all() and new.separated.all()
    assert new.coefficients[..., :2] == pytest.approx(old.coefficients, abs=1e-4)
    tuned = compare(data, **options).models["new"].model.refit(kept)
    assert not tuned.unconverged.any()
    assert tuned.coefficients[..., 1] == pytest.approx(old.coefficients[..., 1], rel=0.6)


@pytest.mark.parametrize("kind", ["follow_up", "competing", "ordered"])
def test_the_lasso_finds_the_real_marker_and_says_how_often(kind):
    data, models = cohort(200, 30)
    result = compare(data, **KINDS[kind], **models, method="lasso", shape="linear", resamples=30)
    found = selection(result)
    assert result.verdict == "improved"
    assert (found.kept[0], found.shares["m0"], found.refits) == ("m0", 1, 30)
    assert np.median(list(found.shares.values())) < 0.5 and "a" not in found.shares
    table = coefficients_table(result)
    assert [row[-1] for row in (table.header, *table.rows[:2])] == ["How often kept", "", "100%"]


def test_only_a_refitted_lasso_has_a_selection():
    data, models = cohort(60, 3)
    for options in ({"method": "ridge", "resamples": 20}, {"method": "lasso", "resamples": 0}):
        with pytest.raises(PredimpError, match="needs a lasso that was refitted"):
            selection(compare(data, "y", **models, **options))


@pytest.mark.parametrize("kind", ["binary", "follow_up"])
def test_too_many_markers_raise_a_question_that_each_remedy_settles(kind):
    data, models = cohort(70, 14)
    options = KINDS[kind] | models | {"shape": "linear", "resamples": 20}
    asked = compare(data, **options)
    assert asked.verdict is None
    assert "far too few for 14 markers" in asked.cautions[0].text
    lasso, _, unshrunk = asked.cautions[0].remedies
    assert lasso.changes == {"method": "lasso"}
    for remedy in (lasso, unshrunk):
        assert compare(data, **options, **remedy.changes).verdict is not None


def test_no_question_is_asked_with_events_enough_or_with_no_lasso_to_offer():
    for patients, options in ((200, {}), (70, {"multicategory": True})):
        data, models = cohort(patients, 14)
        data["y"] = np.digitize(data.grade, [1, 3]) if options else data.y
        result = compare(data, "y", **models, **options, **QUICK)
        assert not any("far too few" in caution.text for caution in result.cautions)
