"""In Chromium: removed data are gone, no number is stale, and nothing typed is ignored."""

from browsing import NARROW
from paging import BASE, FEW, MESSY, OLD
from walking import controls

from predimp_core.data.samples import SAMPLES
from predimp_core.ui.lessons.catalogue import SEPARATION

SAMPLE = {sample.key: sample for sample in SAMPLES}


def loaded(visitor, **settings):
    visitor.open()
    visitor.upload(MESSY / "base.csv")
    visitor.load(BASE | {"resamples": FEW} | settings)


def served(visitor, address):
    return visitor.context.request.get(address).ok


def test_removal_is_asked_for_and_ends_every_download_and_tab(visitor):
    page = visitor.page
    page.set_viewport_size(NARROW)
    visitor.open()
    visitor.click(SAMPLE["endometrial"].title)
    page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_test_id("stSidebar").hover()
    page.get_by_test_id("stSidebarCollapseButton").click()  # it fails if the button is covered
    visitor.go("Report")
    assert page.get_by_test_id("stSidebar").get_attribute("data-collapsed") == "true"
    with page.expect_popup() as opened:
        page.evaluate("window.open(location.href)")  # as a duplicated tab, it has the same key
    risks = opened.value.get_by_role("button", name="Patients' risks")
    risks.wait_for()
    visitor.click("Remove my data")
    with opened.value.expect_download() as download:
        risks.click()
    assert served(visitor, download.value.url)
    visitor.click("Yes, remove them")
    assert not served(visitor, download.value.url)
    opened.value.get_by_text("no result yet").wait_for()
    risks.wait_for(state="detached")
    opened.value.close()


def test_expiry_ends_a_download(visitor, holding):
    visitor.open()
    visitor.click(SAMPLE["endometrial"].title)
    visitor.go("Report")
    visitor.download("Patients' risks")
    assert served(visitor, visitor.download_address)
    with holding("expired." + visitor.page.evaluate("sessionStorage.predimp")):
        visitor.page.goto("about:blank")
        for _ in range(300):
            if not served(visitor, visitor.download_address):
                break
            visitor.page.wait_for_timeout(100)
    assert not served(visitor, visitor.download_address)
    visitor.reload("result")
    assert "no result yet" in visitor.text()


def test_a_click_uses_what_the_box_shows_or_stops_at_the_box(visitor, holding):
    loaded(visitor, case_control=True, prevalence=0.1)
    visitor.click("Prepare the data", None)
    visitor.choose("filter_column", "age")
    visitor.fill("filter_number", "50")
    visitor.type("filter_number", "55")
    visitor.click("Keep these rows")
    assert "Keep the rows where age >= 55" in visitor.text()

    visitor.type("prevalence", "1 in 20")
    visitor.click("Compare the models")
    assert '"1 in 20" is not a number' in visitor.text()
    assert visitor.page.evaluate("document.activeElement.value") == "1 in 20"
    compare = visitor.page.get_by_role("button", name="Compare the models")
    overtaken = visitor.page.get_by_text("as they were before your change")
    with holding("compare"):
        visitor.type("prevalence", "7")
        compare.click()
        visitor.page.get_by_text("Comparing the models: ").wait_for()
        visitor.type("prevalence", "5%")
        visitor.page.keyboard.press("Enter")
        overtaken.wait_for()
        compare.click()  # it must not wait for the run that it replaces
        overtaken.wait_for(state="detached")
    visitor.settle()
    visitor.go("Report")
    assert b'"prevalence": 0.05' in visitor.download("Settings file")


def test_a_slip_loses_no_choice_and_a_correction_of_no_cell_is_pointed_out(visitor):
    loaded(visitor, replace={"age": {"6O": "60"}})
    assert 'No cell of "age" says "6O"' in visitor.text()
    visitor.click("Remove it")
    assert "corrections to" not in visitor.text()
    visitor.page.locator(".st-key-outcome input").press("Escape")
    visitor.click("Add my marker to a published score", None)
    assert [controls(visitor)[key][1] for key in ("outcome", "new")] == ["died", ["troponin"]]
    visitor.click("Fit them from my columns", None)
    visitor.choose("outcome", "sex")
    assert "sex" not in controls(visitor)["old"][1]
    visitor.choose("outcome", "died")
    assert [controls(visitor)[key][1] for key in ("old", "new")] == [OLD, BASE["new"]]


def test_lessons_outlast_a_reload_refuse_a_value_between_steps_and_lead_with_words(visitor):
    visitor.page.set_viewport_size(NARROW)
    visitor.open("lesson_separation?events_A=7")
    visitor.reload("lesson_attack?epsilon=0.014")
    assert "is not on offer" in visitor.text()
    sentence, figure = (visitor.page.locator(each) for each in (".notice", ".js-plotly-plot"))
    assert sentence.bounding_box()["y"] < figure.bounding_box()["y"]
    visitor.go(SEPARATION.title)
    assert controls(visitor)["lesson_separation_events_A"][1] == "7"
