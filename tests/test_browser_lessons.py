"""Move a control on each lesson in Chromium, and check a number."""

import re

import pytest

PROJECTOR = {"width": 1280, "height": 720}


@pytest.fixture
def pupil(visitor):
    visitor.page.set_viewport_size(PROJECTOR)
    return visitor


def nudge(pupil, key, steps):
    thumb = pupil.page.locator(f"[class*=st-key-lesson_][class*='_{key} ']").get_by_role("slider")
    for _ in range(abs(steps)):
        thumb.press("ArrowRight" if steps > 0 else "ArrowLeft")


def sentence_with(pupil, words):
    """The sentence, once it holds these words. It must fit on the projector below its figure."""
    sentence = pupil.page.locator(".notice", has_text=words)
    sentence.wait_for()
    pupil.page.locator(".js-plotly-plot .main-svg").first.wait_for()
    pupil.settle()
    box = sentence.bounding_box()
    assert 400 < box["y"] + box["height"] <= PROJECTOR["height"]
    return sentence.inner_text()


def link_of(pupil):
    pupil.click("Link to this view", role=None)
    return pupil.page.get_by_test_id("stCode").filter(has_text="?").inner_text().strip()


@pytest.mark.slow
def test_no_push_gains_nothing(pupil):
    pupil.open("lesson_attack?epsilon=0.01")
    sentence_with(pupil, "above zero on IDI and Continuous NRI")
    nudge(pupil, "epsilon", -1)
    sentence_with(pupil, "IDI 0 against")


@pytest.mark.slow
def test_the_exponent_and_the_link_that_restores_it(pupil):
    pupil.open("lesson_truth?stray=private")
    pupil.click("Why the exponent is −½", role=None)
    sentence_with(pupil, "least at 2.00 times")
    nudge(pupil, "exponent", -3)
    sentence_with(pupil, "least at 1.25 times")  # 1 / (2 x 0.4)
    link = link_of(pupil)
    assert link.startswith(f"{pupil.url}/lesson_truth?") and "private" not in link
    pupil.open(link.removeprefix(f"{pupil.url}/"))
    sentence_with(pupil, "least at 1.25 times")


@pytest.mark.parametrize(
    "view", ["lesson_noise?n=1600&markers=2&seed=4", "lesson_rare_events?risk_B1=9&ridge=0.02"]
)
@pytest.mark.slow
def test_a_link_restores_every_kind_of_control(pupil, view):
    def sentence_at(address):
        pupil.open(address)
        return pupil.page.locator(".notice").inner_text()

    chosen = sentence_at(view)
    link = link_of(pupil)
    assert sentence_at(link.removeprefix(f"{pupil.url}/")) == chosen
    assert sentence_at(view.partition("?")[0]) != chosen
    assert "n=" not in view or "1,600 patients" in chosen


@pytest.mark.slow
def test_more_noise_gains_more(pupil):
    pupil.open("lesson_noise?view=Many+studies&markers=9")
    before = sentence_with(pupil, "studies of noise")
    nudge(pupil, "markers", 1)
    pupil.page.get_by_text(before).wait_for(state="detached")
    median = re.search(r"median \+([\d.]+)", sentence_with(pupil, "studies of noise"))[1]
    assert 0.02 < float(median) < 0.035  # about markers / 2n


@pytest.mark.slow
def test_the_simulation_shows_progress_and_its_published_row(pupil, holding):
    pupil.open("lesson_simulation")
    pupil.click("B: says only 0 or 1", role=None)
    sentence_with(pupil, "Odds-IDI prefers it in 0% of 1,000")
    assert "−46.592" in pupil.text()
    with holding("simulate"):
        nudge(pupil, "datasets", 1)
        pupil.page.get_by_text("Simulating: ").wait_for()
        pupil.click("Cancel")
    assert "Stopped" in pupil.text()


@pytest.mark.slow
def test_filling_the_empty_cell_ends_the_separation(pupil):
    pupil.open("lesson_separation?events_A=inf")
    assert "Firth's odds ratio is 45.0" in sentence_with(pupil, "quasi-complete separation")
    pupil.fill("lesson_separation_nonevents_A", "3")
    sentence_with(pupil, "finds an odds ratio: 7.78")  # 10 x 7 / (3 x 3)


@pytest.mark.slow
def test_more_patients_separate_less_often(pupil):
    pupil.open("lesson_separation?events_B=5")
    pupil.click("Next: Which fit is best when events are rare?", role="link")
    sentence_with(pupil, "In 10% of studies")
    nudge(pupil, "n_B1", 1)
    sentence_with(pupil, "In 7.7% of studies")  # 0.95^50
