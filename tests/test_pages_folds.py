"""Folded controls and answers say what holds."""

from paging import User

from predimp_core import cut_off
from predimp_core.ui.navigation import RESULT


def test_the_cut_off_is_stated_once_above_its_table():
    user = User().prepare(outcome="died", old=["age"], new=["age", "egfr"])
    user.set(form_egfr="High or low").compare().go(RESULT).unfold(cut_off_open=True)
    found, text = cut_off(user.space.result), user.text()
    assert text.count("counts as positive") == 1
    assert text.index("counts as positive") < text.index(f"egfr cut at {found.value:g}")


def test_no_regression_is_named_when_both_models_are_learners():
    user = User().prepare().unfold(advanced_open=True, advanced_tab="Fitting method")
    assert "(FLIC) ·" in user.set(new_learner="forest").text()
    assert "(FLIC) ·" not in user.set(old_learner="forest").text()


def test_a_learner_is_offered_no_cut_off():
    user = User().prepare(outcome="died", old=["age"], new=["age", "egfr"])
    assert "High or low" in user.widget("form_egfr").options
    user.unfold(advanced_open=True, advanced_tab="Fitting method").set(new_learner="forest")
    assert "High or low" not in user.widget("form_egfr").options


def test_a_spline_starts_with_the_same_knots_from_either_control():
    by_button = User().prepare().set(form_age="Curve")
    advanced = User().prepare().unfold(advanced_open=True).set(splines=["age"])
    for user in (by_button, advanced):
        assert user.space.choices.settings().splines == {"age": 3}
