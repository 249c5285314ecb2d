"""The time of prediction on the page."""

from paging import User

from predimp_core.data.samples import SAMPLES
from predimp_core.ui.navigation import RESULT

SAMPLE = next(each for each in SAMPLES if each.key == "pbc_visits")
TIMED = ("outcome", "event", "competing", "censored", "time", "horizon", "horizon_unit")


def test_visits_lead_to_a_landmark_and_to_a_markers_course():
    user = User().upload(SAMPLE.path)
    assert "landmark" not in user.controls()
    user.space.choices.values |= {name: SAMPLE.settings[name] for name in TIMED} | {"resamples": 0}
    user.space.choices.kind = "competing_risks"
    user.run().set(old=["Age at enrolment"], new=["Age at enrolment", "Bilirubin"])
    user.compare().go(RESULT).click("They are visits: predict from the first")
    user.go().set(landmark=730)
    user.unfold(prepare_open=True, prepare_tab="New column")
    user.set(derive_first="Bilirubin", derive_course="slope").click("Add this column")
    user.unfold(prepare_tab="Several rows a patient").set(aging=["Bilirubin"], look_back_0=500)
    result = user.set(new=["Age at enrolment", "Bilirubin, slope"]).compare().space.result
    assert result.settings.derive == {"Bilirubin, slope": "slope(Bilirubin)"}
    assert (result.n, result.settings.look_back) == (278, {"Bilirubin": 500})


def test_a_marker_that_came_later_brings_up_the_landmark():
    user = User().prepare()
    assert "landmark" not in user.controls()
    user.set(known_later=["troponin"], landmark=30)
    assert user.space.choices.settings().landmark == 30
