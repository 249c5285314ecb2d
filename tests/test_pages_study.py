"""The step "Your study", and a published score, on the page."""

import pytest
from paging import User
from test_sampled_studies import CASES, LUNG, SAMPLE, SETS, WILMS

from predimp_core.outcomes.matched import Matched
from predimp_core.ui.navigation import RESULT


def prepared(frame, **values):
    return User().prepare(("study.csv", frame.to_csv(index=False).encode()), **values)


def tabs(user):
    return [each.label for each in user.go(RESULT).app.tabs]


def test_cases_and_controls_show_risks_only_with_a_prevalence():
    user = prepared(SAMPLE.drop(columns="w"), outcome="rel", old=["age"], new=["age", "histol"])
    user.set(sampled="case_control").compare()
    assert {"Calibration", "Clinical use", "Calculator"}.isdisjoint(tabs(user))
    user.go().set(prevalence="14").compare()
    assert user.space.result.settings.prevalence == 0.14 and "Calculator" in tabs(user)
    user.go().set(sampled="cohort")
    assert user.space.current_order().settings.plain_cohort


def test_matched_sets_need_their_column():
    user = prepared(SETS, outcome="case", new=["spontaneous"], sampled="matched").compare()
    assert "Choose the column that names the matched sets" in user.text()
    user.set(matched="stratum").compare()
    assert "83 matched sets" in user.space.result.outcome.size_detail
    user.go().unfold(advanced_open=True, advanced_tab="Fitting method")
    assert user.widget("method").options == [each.label for each in Matched.methods()]


def test_an_answer_about_repeats_shows_in_the_step():
    user = User().prepare(CASES / "repeats.tsv", outcome="died", old=["age"], new=["age", "score"])
    user.compare().go(RESULT).click("Keep every row, and allow for the repeats")
    assert user.go().widget("patient").value == "cases.submitter_id"
    assert "712 rows from 120 patients" in user.text()


def test_centres_get_a_tab_and_a_late_covariate_stops_the_verdict():
    user = prepared(LUNG, outcome="died", old=["age"], new=["age", "ph.ecog"], centre="group")
    user.set(known_later=["ph.ecog"]).compare()
    assert user.space.result.verdict is None and "Centres" in tabs(user)


@pytest.mark.parametrize(("score", "scale"), [("risk", None), ("stage", "points")])
def test_a_marker_is_added_to_a_published_score(score, scale):
    user = prepared(WILMS[::8], outcome="rel", old=["age"], supplied="score")
    user.set(old_risk=score, new=["histol"], old_scale=scale).compare()
    assert user.space.result.settings.new == (score, "histol")
    assert user.space.result.settings.old == (score,)
    user.go().set(supplied="columns", new=["age", "histol"])
    assert user.space.current_order().settings.score is None
