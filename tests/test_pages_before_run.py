"""The panel before the run says what will happen, and one click changes it."""

import numpy as np
import pandas as pd
from paging import BASE, MESSY, User

from predimp_core import compare

DATA = pd.read_csv(MESSY / "base.csv")


def uploaded(data):
    return "study.csv", data.to_csv(index=False).encode()


def test_each_numbers_form_is_shown_and_one_click_changes_it():
    user = User().prepare()
    assert [user.widget(f"form_{name}").value for name in ("age", "troponin")] == ["Line", "Log"]
    user.set(form_troponin="Line", form_age="Curve").compare()
    expected = compare(DATA, **BASE, linear=["troponin"], splines={"age": 3}, resamples=0)
    assert user.space.result.nested_test == expected.nested_test
    assert user.go().click("Choose the forms for me").widget("form_troponin").value == "Log"


def test_one_click_frees_a_number_from_its_bounds_and_keeps_its_form():
    user = User().prepare(uploaded(DATA.assign(age=DATA.age.mask(DATA.index == 0, 5))))
    assert "are held there" in user.text() and user.widget("form_age").value == "Line"
    user.widget("unbound_age").click()
    assert "unbound_age" not in user.run().controls()
    assert user.space.choices.settings().linear == ("age",)


def test_whole_numbers_that_may_be_labels_can_become_categories_and_numbers_again():
    data = DATA.assign(marital=np.resize([1, 2, 3, 4], len(DATA)))
    user = User().prepare(uploaded(data), outcome="died", old=["marital"], new=["marital", "age"])
    assert "only label groups" in user.text()
    user.set(form_marital="Categories")
    assert user.space.choices.settings().categorical == {"marital": None}
    user.set(form_marital="Line")
    assert user.space.choices.settings().categorical == {}
    assert "only label groups" not in user.text()


def test_the_switch_says_how_many_patients_are_kept_or_lost():
    assert "imputing" not in User().prepare().controls()
    user = User().prepare(uploaded(DATA.assign(egfr=DATA.egfr.mask(DATA.index < 20))))
    assert (
        "150 patients" in user.text()
        and "20 patients lack a value, and will be kept" in user.text()
    )
    user.set(imputing=False)
    assert (
        "130 patients" in user.text()
        and "20 patients lack a value, and will be left" in user.text()
    )
    assert user.set(imputing=True).compare().space.result.n == 150
