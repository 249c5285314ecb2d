"""One visit in Chromium: what it keeps, over pages, faults and reloads, and from whom."""

import os
import re

import pandas as pd
import pytest
from browsing import NARROW, Visitor
from paging import BASE, FEW, MESSY, OLD
from walking import PAGES, STUDY, Walk, controls

from predimp_core.data.samples import SAMPLES
from predimp_core.ui.lessons.catalogue import NOISE, SIMULATION, TRUTH

PHONE = {"viewport": NARROW, "has_touch": True, "is_mobile": True}
SAMPLE = next(each for each in SAMPLES if each.key == "asah")
SMALL = {"outcome": "died", "old": ["age"], "new": ["age", "troponin"]}


def values(visitor, *keys):
    shown = controls(visitor)
    return [shown[key][1] for key in keys]


def compared(visitor):
    visitor.open()
    visitor.click(SAMPLE.title)
    return visitor


def can_remove(visitor):
    return visitor.page.get_by_role("button", name="Remove my data").is_visible()


def test_a_reload_restores_the_visit_for_that_tab_alone(browser, server, visitor):
    numbers = compared(visitor).page.locator(".cards").inner_text()
    visitor.reload()
    assert visitor.page.locator(".cards").inner_text() == numbers
    assert visitor.page.url == f"{server.url}/result"

    # Even with the first browser's address and cookies.
    other = Visitor(browser, server.url, storage_state=visitor.context.storage_state())
    other.open("result")
    assert "no result yet" in other.text() and not can_remove(other)
    other.leave()

    visitor.reload("lesson_separation")
    assert can_remove(visitor)
    visitor.go("Set up")
    assert values(visitor, *BASE) == [SAMPLE.settings[key] for key in BASE]
    visitor.click("Remove my data")
    visitor.click("Yes, remove them")
    visitor.reload("result")
    assert "no result yet" in visitor.text() and not can_remove(visitor)


def test_choices_outlast_files_that_cannot_be_read_or_do_not_fit(visitor, tmp_path):
    visitor.open()
    visitor.upload(MESSY / "code_999.csv")
    visitor.load(BASE | {"resamples": FEW})
    visitor.click("Compare the models")
    visitor.page.get_by_role("button", name=re.compile("as missing")).first.click()
    visitor.settle()
    visitor.go("Set up")
    visitor.click("Use other data")
    visitor.upload(MESSY / "truncated.xlsx")
    assert can_remove(visitor)
    frame = pd.read_csv(MESSY / "code_999.csv")
    frame.drop(columns="stage").to_csv(lacking := tmp_path / "lacking.csv", index=False)
    visitor.upload(lacking)
    assert 'has no column "stage"' in visitor.text()
    assert values(visitor, "outcome", "old") == ["died", ["age", "sex", "egfr"]]

    visitor.click("Use other data")
    frame.to_csv(renamed := tmp_path / "renamed.csv", index=False)
    visitor.upload(renamed)
    visitor.click("Check the data", None)
    visitor.click("How the file was read", "tab")
    visitor.fill("header_row", "999")
    visitor.click("Say how the file should be read", None)
    visitor.fill("header_row", "1")
    visitor.click("Advanced settings", None)
    assert values(visitor, *BASE) == ["died", OLD, BASE["new"]]
    assert "corrections to" in visitor.text()


def test_numbers_are_taken_as_they_were_typed(visitor):
    compared(visitor).click("Clinical use", "tab")
    for typed in ("30", "3, 7", "7,5", "10,20"):
        visitor.fill("thresholds", typed)
    assert values(visitor, "thresholds") == [["3%", "7%", "7.5%", "30%"]]
    visitor.click("Sensitivity, counts and risk categories", None)
    assert "Events found, counted in these 113 patients" in visitor.text()
    visitor.click("Calculator", "tab")
    age = next(key for key in controls(visitor) if key.startswith("patient_Age"))
    visitor.fill(age, "52,5")
    assert values(visitor, age) == ["52.5"]
    visitor.fill(age, "1,050")
    assert "1050 or 1.05 instead. What is shown is still for 52.5." in visitor.text()


def test_a_run_outlasts_a_reload_and_a_lost_connection_and_says_when_it_is_overtaken(
    visitor, holding
):
    visitor.open()
    visitor.upload(MESSY / "base.csv")
    visitor.load(SMALL)
    page = visitor.page
    page.add_init_script(
        """window.sockets = [];
        window.WebSocket = class extends WebSocket {
            constructor(...given) { super(...given); sockets.push(this); }
        };"""
    )
    with holding("compare"):
        page.get_by_role("button", name="Compare the models").click()
        page.get_by_text("Comparing the models").wait_for()
        page.reload()
        page.get_by_text("Comparing the models").wait_for()
        page.evaluate("window.sockets.at(-1).close()")
        page.wait_for_function(
            """window.sockets.length > 1 && window.sockets.at(-1).readyState == 1
                && document.querySelector('[data-test-connection-state=CONNECTED]')"""
        )
        page.get_by_text("Several classes").click()
        page.get_by_text("as they were before your change").wait_for()
        visitor.click("Cancel")
    assert "before your last change has ended without a result" in visitor.text()


@pytest.mark.slow
def test_each_lesson_keeps_its_own_view_and_back_returns_to_it(visitor):
    visitor.open("lesson_noise?n=100&view=Many+studies")
    visitor.go(SIMULATION.title)
    visitor.click("B: says only 0 or 1", None)
    assert "−46.592" in visitor.text()  # published for 400 patients and the usual slopes
    visitor.go(TRUTH.title)
    visitor.click("Peaks along the intercept", None)
    assert values(visitor, "lesson_truth_slope2") == ["1.0"]
    for lesson, words in ((SIMULATION, "−46.592"), (NOISE, "studies of noise")):
        visitor.page.go_back()
        visitor.page.get_by_role("heading", name=lesson.question).wait_for()
        visitor.settle()
        assert words in visitor.text()
    assert "n=100" in visitor.page.url


@pytest.mark.parametrize("seed", range(int(os.environ.get("PREDIMP_WALKS", 1))))
@pytest.mark.slow
def test_a_random_walk_meets_no_crash_no_stale_number_and_no_value_that_it_did_not_set(
    visitor, checks, holding, seed
):
    compared(visitor).page.get_by_text("The verdict held in").wait_for()
    walk, moves = Walk(visitor, seed, holding), int(os.environ.get("PREDIMP_MOVES", 1))
    walk.go("Fake marker")
    walk.change("epsilon")
    walk.tour(moves)
    visitor.page.set_viewport_size(NARROW)
    walk.go("Set up")
    while not walk.out_of_date:
        walk.change("new")
    walk.tour(moves)
    assert {page for page, _ in walk.seen} >= set(PAGES) - {"Result"}
    assert walk.marked == set(STUDY[1:])


def test_on_a_phone_panels_stack_nothing_overflows_and_a_swipe_scrolls(browser, server):
    visitor = Visitor(browser, server.url, **PHONE)
    page = visitor.page
    visitor.open("lesson_noise?view=Many+studies")
    page.locator(".js-plotly-plot .nsewdrag").first.wait_for()
    boxes = [each.bounding_box() for each in page.locator(".js-plotly-plot .nsewdrag").all()]
    assert len(boxes) == 3 and all(box["width"] > 250 for box in boxes)
    page.locator(".js-plotly-plot .nsewdrag").first.scroll_into_view_if_needed()
    before = page.locator(".js-plotly-plot .nsewdrag").first.bounding_box()
    start = {"x": 200, "y": before["y"] + before["height"] / 2}
    touch = visitor.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 5]):
        point = start | {"y": start["y"] - 30 * step}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    visitor.settle()
    assert page.locator(".js-plotly-plot .nsewdrag").first.bounding_box()["y"] < before["y"] - 50

    compared(visitor).click("Models", "tab")
    labels = page.locator(".st-key-exhibit_forest .annotation-text")
    labels.first.wait_for()
    for box in (each.bounding_box() for each in labels.all()):
        assert 0 <= box["x"] < box["x"] + box["width"] <= 390
    assert page.evaluate(
        "[...document.querySelectorAll('.sheet')].every(each => each.scrollWidth <= 390)"
    )
    visitor.leave()
