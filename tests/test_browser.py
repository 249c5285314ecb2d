"""The dashboard in real Chromium. Each `visitor` also checks that no request leaves the machine."""

import io
import json
import zipfile
from html import escape, unescape

import pandas as pd
import pytest
from browsing import Visitor, running_server
from paging import BASE, FEW, MESSY
from references import CASES, FOLDER

from predimp_core import compare
from predimp_core.analysis.settings_file import load_settings
from predimp_core.data.samples import SAMPLES

MANIFEST = {
    case["file"]: case for case in json.loads((MESSY / "manifest.json").read_text(encoding="utf-8"))
}
SAMPLE = {sample.key: sample for sample in SAMPLES}


def cells(visitor, exhibit, first):
    """The rest of the row that begins with `first`."""
    rows = visitor.page.locator(f".st-key-exhibit_{exhibit} tr").all_inner_texts()
    return next(row.split("\t")[1:] for row in rows if row.split("\t")[0] == first)


def assert_shows(text, value):
    places = len(text.partition(".")[2])
    assert float(text.replace("−", "-")) == pytest.approx(value, abs=0.51 * 10**-places)


def test_from_upload_to_the_numbers_of_r_the_attack_and_the_report(visitor):
    case = CASES["pima"]
    visitor.open()
    visitor.upload(FOLDER / case["data"])
    models = {key: case[key] for key in BASE} | {"resamples": FEW}
    visitor.set_up(models)
    visitor.click("Covariates", "tab")
    visitor.click("Use straight lines", None)  # as R's models are
    visitor.click("Compare the models")
    assert "improves prediction" in visitor.page.locator(".headline").inner_text()
    from_r = case["methods"]["flic"]["indices"]
    visitor.click("All indices", "tab")
    visitor.click("Each model's own performance, and tests", None)
    assert_shows(cells(visitor, "indices", "Odds-IDI")[0], from_r["odds_idi"])
    assert_shows(cells(visitor, "indices", "ΔAUC")[0], from_r["auc"]["delta"])
    assert f"χ² = {case['methods']['firth']['nested_test']['chisq']:.2f}" in visitor.text()
    expected = compare(FOLDER / case["data"], **models, shape="linear")
    assert expected.conclusion.explanation in visitor.text()

    visitor.click("Fake marker", "link")
    visitor.page.get_by_role("slider").press("End")
    visitor.settle()
    visitor.click("The same as a table", None)
    assert "ε = 1)" in visitor.text()
    assert_shows(cells(visitor, "fake_marker", "Odds-IDI")[0], expected.attack(1)["odds_idi"])

    visitor.click("Report", "link")
    indices = pd.read_csv(io.BytesIO(visitor.download("Indices (CSV)")))
    assert indices.estimate.tolist() == pytest.approx(expected.to_frame().estimate.tolist())
    assert expected.conclusion.explanation in unescape(visitor.download("HTML report").decode())


def test_a_deep_link_on_a_fresh_server_gets_the_whole_dashboard(browser):
    with running_server() as fresh:
        visitor = Visitor(browser, fresh.url)
        visitor.open("fake_marker")
        assert "no result yet" in visitor.text()
        assert visitor.page.get_by_test_id("stSidebar").count() == 0
        visitor.click("Set up", "link")
        visitor.click(SAMPLE["simulated_useless_marker"].title)
        assert "no evidence" in visitor.page.locator(".headline").inner_text()
        visitor.leave()
        assert visitor.outside_requests == []
        assert "Error" not in fresh.console()


@pytest.mark.slow
def test_follow_up_from_upload_to_report_and_back_through_its_settings(visitor, tmp_path):
    pd.read_csv(SAMPLE["trace"].path)[::5].to_csv(path := tmp_path / "trace.csv", index=False)
    models = {"old": ["Age"], "new": ["Age", "Wall motion index"], "resamples": FEW}
    visitor.open()
    visitor.upload(path)
    visitor.load({"outcome": "Died"} | models)
    visitor.click("Analyse as follow-up")
    visitor.fill("horizon", "2.5")
    visitor.click("Compare the models")
    visitor.click("Clinical use", "tab")
    visitor.fill("thresholds", "12,5")
    follow_up = {"time": "Years of follow-up", "horizon": 2.5, "thresholds": [0.125]}
    expected = compare(path, "Died", **models, **follow_up)
    assert "Acting on risks of 12.5% or more" in visitor.text()
    visitor.click("Report", "link")
    word = zipfile.ZipFile(io.BytesIO(visitor.download("Word report")))
    assert expected.conclusion.explanation in word.read("word/document.xml").decode()
    (saved := tmp_path / "saved.json").write_bytes(visitor.download("Settings file"))
    assert load_settings(saved.read_bytes()) == expected.settings

    visitor.open()
    visitor.upload(path)
    visitor.click("Repeat an earlier analysis", None)
    visitor.upload(saved)
    assert visitor.page.locator(".st-key-horizon input").input_value() == "2.5"
    visitor.click("Compare the models")
    assert expected.conclusion.explanation in visitor.text()
    visitor.click("All indices", "tab")
    assert cells(visitor, "indices", expected.indices["net_benefit_0.125"].index.label)


@pytest.mark.slow
def test_several_classes_from_upload_to_report(visitor):
    case = CASES["enzymes3"]
    models = {key: case[key] for key in BASE} | {"resamples": FEW}
    visitor.open()
    visitor.upload(FOLDER / case["data"])
    visitor.load(models)
    visitor.click("Analyse as several classes")
    visitor.click("Compare the models")
    expected = compare(FOLDER / case["data"], **models, multicategory=True)
    assert expected.conclusion.explanation in visitor.text()
    assert visitor.page.get_by_role("tab", name="Clinical use").count() == 0
    visitor.click("Report", "link")
    assert expected.conclusion.explanation in unescape(visitor.download("HTML report").decode())


@pytest.mark.slow
def test_files_as_people_save_them(visitor):
    clean = compare(MESSY / "base.csv", **BASE, resamples=FEW).conclusion.explanation
    visitor.open()
    visitor.upload(MESSY / "base.csv")
    visitor.load(BASE | {"resamples": FEW})
    for file in (
        *("semicolon_decimal_comma.csv", "utf16_tabs.txt", "cover_sheet.xlsx", "title_rows.csv"),
        *("code_999.csv", "below_detection_limit.csv"),
    ):
        visitor.click("Set up", "link")
        visitor.click("Use other data")
        visitor.upload(MESSY / file)
        visitor.click("Compare the models")
        shown = visitor.text()
        assert file in shown
        assert all(each.lower() in shown.lower() for each in MANIFEST[file].get("words", [clean]))
    visitor.click("Use half the limit")
    visitor.click("Patients", "tab")
    assert "was read as 0.005, as you chose" in visitor.text()


def test_names_and_values_that_look_like_markup_appear_as_typed(visitor, tmp_path):
    case = MANIFEST["names_with_markup.csv"]
    odd = "![x](x.png) :material/home: **b** `c`"
    frame = pd.read_csv(MESSY / case["file"])
    frame[case["outcome"]] = frame[case["outcome"]].map({0: "<i>no</i>", 1: odd})
    frame.to_csv(path := tmp_path / "_a_ [b].csv", index=False)
    visitor.open()
    visitor.upload(path)
    visitor.set_up({key: case[key] for key in BASE} | {"resamples": FEW})
    visitor.click("Check the data", None)
    assert all(name in visitor.text() for name in [*frame.columns, path.name, odd])
    visitor.click("Compare the models")
    remedies = visitor.page.locator("[class*=st-key-remedy] button:visible")
    labels = [text.replace("\u2060", "") for text in remedies.all_inner_texts()]
    remedies.nth(labels.index(f"The event is {odd}")).click()
    visitor.settle()
    visitor.click("Calculator", "tab")
    assert all(name in visitor.text() for name in case["new"])
    visitor.click("Models", "tab")
    visitor.page.locator(".js-plotly-plot .ytick text").first.wait_for()
    ticks = " ".join(visitor.page.locator(".js-plotly-plot .ytick text").all_text_contents())
    assert all(name in ticks for name in case["new"])
    visitor.page.locator(".st-key-save_coefficients button:visible").click()
    assert "'=troponin+1" in visitor.download("Numbers as CSV").decode()
    visitor.page.keyboard.press("Escape")
    visitor.click("Report", "link")
    assert escape("<b>sex</b>") in visitor.download("HTML report").decode()


def test_long_work_survives_a_click_and_can_be_cancelled(visitor, holding):
    visitor.open()
    visitor.click(SAMPLE["asah"].title)
    earlier = visitor.page.locator(".cards").inner_text()
    visitor.click("Set up", "link")
    visitor.page.locator(".st-key-form_S100B").get_by_text("Line", exact=True).click()
    visitor.settle()
    with holding("compare"):
        visitor.page.get_by_role("button", name="Compare the models").click()
        visitor.page.get_by_text("Comparing the models: ").wait_for()
        visitor.page.get_by_role("link", name="Result").click()
        visitor.page.get_by_role("heading", name="Result").wait_for()
        visitor.click("Cancel")
    assert "was stopped" in visitor.text() and "have changed" in visitor.text()
    assert visitor.page.locator(".cards").inner_text() == earlier


def test_the_checks_hold_nothing_up_and_arrive_by_themselves(visitor, checks, holding):
    visitor.open()
    with holding("robustness"):
        visitor.click(SAMPLE["asah"].title)
        visitor.click("Patients", "tab")
        assert "Checking whether this holds" in visitor.text() and "Patient flow" in visitor.text()
    visitor.page.get_by_text("The verdict held in").wait_for()


def test_visitors_share_neither_results_nor_download_addresses(browser, server, visitor):
    other, addresses = Visitor(browser, server.url), set()
    for each in (visitor, other):
        each.open("result")
        assert "no result yet" in each.text()
        each.click("Set up", "link")
        each.click(SAMPLE["endometrial"].title)
        each.click("Report", "link")
        assert each.download("Patients' risks").count(b"\n") == 1 + 79
        addresses.add(each.download_address)
    other.leave()
    assert len(addresses) == 2
