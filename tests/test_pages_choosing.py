"""Searching for the best marker or cut-off, from the pages."""

from paging import User

from predimp_core.ui.navigation import CHECKS, RESULT


def test_the_best_candidate_is_picked_and_set_beside_its_rivals():
    user = User().prepare(outcome="died", old=["age"], supplied="candidates")
    user.set(candidate_markers=["egfr", "troponin"]).compare()
    assert "(the best of 2 candidates)" in user.go(RESULT).text()
    text = user.go(CHECKS).text()
    assert "The candidates side by side" in text and "How often each candidate won" in text


def test_a_ranking_s_winner_opens_with_its_correction():
    user = User().prepare(outcome="died", old=["age"], new=["age", "sex"]).compare()
    user.go(CHECKS).unfold(checks_tab="Other markers").set(candidates=["egfr", "troponin"])
    ranked = user.click("Rank the candidates").jobs["result/screening"].value
    user.click("Open its full result")
    assert user.space.result.conclusion == ranked.answer and not user.space.out_of_date


def test_a_marker_is_split_at_the_best_value_or_at_a_typed_one():
    user = User().prepare(outcome="died", old=["age"], new=["age", "egfr"])
    assert user.set(form_egfr="High or low").space.choices.settings().split == {"egfr": "best"}
    assert user.set(split_egfr="60,5").space.choices.settings().split == {"egfr": 60.5}
    assert user.set(form_egfr="Line").space.choices.settings().split == {}
