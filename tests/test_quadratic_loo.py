"""Tuning a penalty on a quadratic likelihood, against refitting without each patient."""

from dataclasses import replace

import numpy as np
import pytest
from test_panels import KINDS, QUICK, cohort

from predimp_core import compare
from predimp_core.groups import Groups
from predimp_core.models import quadratic_loo
from predimp_core.models.approximate_loo import LeaveOneOut
from predimp_core.models.family import Penalised
from predimp_core.models.quadratic_loo import Quadratic
from predimp_core.models.ridge import RidgePath, diagonal
from predimp_core.models.solver import maximise

PATIENTS = 400


def fitted(data, models, kind="binary", method="ridge"):
    return compare(data, **KINDS[kind], **models, method=method, **QUICK).models["new"].model


def expanded(family, visits=None):
    """Whether it may be, the quadratic in the markers, and their ridge path."""
    markers = family.term_of_parameter > 1
    peak = maximise(Penalised(family), np.zeros((1, family.size)), 1e-12).theta
    ample, loss = Quadratic.around(peak, np.flatnonzero(markers), LeaveOneOut(family, visits))
    return ample[0], loss, RidgePath(family, diagonal(1.0 * markers[None]), markers.sum()[None])


@pytest.mark.parametrize("kind", [*KINDS, "repeated"])
def test_its_loss_follows_the_penalty_as_that_of_leaving_out_each_patient_does(kind):
    data, models = cohort(PATIENTS, 5)
    models["old"], models["new"] = ["m0"], ["m0", "m1", "m2", "m3", "m4"]
    visits = Groups(np.arange(PATIENTS) // 2) if kind == "repeated" else None
    family = fitted(data, models, "binary" if visits else kind).family
    ample, loss, path = expanded(family, visits)
    patient = np.arange(PATIENTS) if visits is None else visits.code
    others = family.resampled(1.0 * (patient != np.unique(patient)[:, None]))
    exact, found = [], []
    for strength in np.array([[1e-3], [100], [1e5]]):
        theta = path.fit(strength, loss.peak, 1e-12)[0]
        without = maximise(replace(path.objective(strength), family=others), theta, 1e-6).theta
        exact += [family.loss(family.linear(without)[None, patient, np.arange(PATIENTS)], theta)]
        slopes, inverse = path.fit_quadratic(loss, strength, loss.unshrunk)
        found += [loss.loss(slopes, inverse)]
        assert slopes == pytest.approx(theta[:, loss.positions], abs=0.003)
    assert ample
    assert np.ptp(exact) > 1
    assert np.subtract(found, found[0]) == pytest.approx(np.subtract(exact, exact[0]), rel=0.15)


@pytest.mark.parametrize("flaw", ["rare", "wild", "copied"])
def test_it_is_not_trusted_with_a_marker_that_few_patients_inform(flaw):
    data, models = cohort(PATIENTS, 3)
    assert expanded(fitted(data, models).family)[0]
    data["m2"] = {
        "rare": np.arange(PATIENTS) < 8,
        "wild": data.m2.where(data.index > 0, 50),
        "copied": data.m1 + 1e-4 * data.m2,
    }[flaw]
    assert not expanded(fitted(data, models).family)[0]


@pytest.mark.parametrize("method", ["ridge", "lasso", "firth_ridge", "firth_lasso"])
def test_it_shrinks_as_a_fit_at_every_strength_would(method, monkeypatch):
    data, models = cohort(3000, 4)
    data["y"] = data.y.where(data.index < 600, data.y[::-1].to_numpy())  # weak effects
    by_quadratic = fitted(data, models, method=method)
    monkeypatch.setattr(quadratic_loo, "_MOST_VARIANCE", 0)
    by_fits = fitted(data, models, method=method)
    assert by_fits.penalty > 1e-3
    assert by_quadratic.penalty == pytest.approx(by_fits.penalty, rel=0.1)
    assert by_quadratic.coefficients == pytest.approx(by_fits.coefficients, abs=0.002)
