"""Ordered and measured outcomes, and a tuned tau, through the page."""

import numpy as np
from paging import FEW, User

from benchmarks.ordered import Scenario
from predimp_core import compare

MODELS = {"old": ["a"], "new": ["a", "marker"]}
LEVELS = ["None", "Mild", "Moderate", "Severe"]
DATA = Scenario(150, (), 0.8).draw(np.random.default_rng(0), 150).round(2)
DATA["grade"] = np.array(LEVELS)[np.digitize(DATA.y, [0.5, 1, 2])]


def prepared(outcome):
    return User().prepare(
        (
            "scale.csv",
            DATA.to_csv(index=False).encode(),
        ),
        outcome=outcome,
        **MODELS,
    )


def assert_same_as_api(user, outcome, **options):
    expected = compare(DATA, outcome, **MODELS, resamples=FEW, **options)
    assert user.space.result.conclusion == expected.conclusion


def test_the_order_is_confirmed_and_picking_a_cut_refits_nothing():
    user = prepared("grade").click("Analyse as ordered levels")
    assert user.widget("order").value == LEVELS
    assert_same_as_api(user.click("This order is right").compare(), "grade", order=LEVELS)
    assert "Gain at each cut of the scale" in user.unfold(result_tab="All indices").text()
    fits = user.space.result.models
    user.unfold(result_tab="Clinical use").set(cut="Severe")
    assert "Decision curves, for grade = Severe" in user.text()
    assert "ROC curves, for grade = Severe" in user.unfold(result_tab="Discrimination").text()
    assert user.space.result.models is fits
    assert not user.space.out_of_date
    user.go().click("Reverse it").compare()
    assert user.space.result.outcome.labels == tuple(LEVELS[::-1])


def test_a_measurement_is_cut_at_a_clinical_value_or_kept_whole():
    user = prepared("y")
    assert "Cutting loses power" in user.text()
    user.set(event_side="<", event_value="1,5")
    user.unfold(advanced_open=True, advanced_tab="Fitting method").set(tune_tau=True)
    assert_same_as_api(user.compare(), "y", event="< 1.5", tau="tuned")
    user.go().click("Analyse as ordered levels").set(tune_tau=False)
    assert_same_as_api(user.compare(), "y", ordinal=True)
