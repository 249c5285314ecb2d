"""Take the manual's pictures from the dashboard, in Chromium: python docs/pictures/take.py"""

import io
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, sync_playwright

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))

from browsing import ROOT, Visitor, launch, running_server  # noqa: E402

# So tall that nothing scrolls, and a picture is a band of the window.
WINDOW = {"width": 1000, "height": 2600}
MARGIN = 10
COLOURS = 64
HAEMORRHAGE = {"outcome": "Outcome", "event": "Poor", "old": ["Age"]}


def take(visitor: Visitor, name: str, first: Locator, last: Locator) -> None:
    """The band from the top of `first` to the bottom of `last`."""
    last.wait_for()
    visitor.page.mouse.move(0, 0)
    visitor.settle()
    start, end = first.bounding_box(), last.bounding_box()
    top, bottom = start["y"] - MARGIN, end["y"] + end["height"] + MARGIN
    band = {"x": 0, "y": top, "width": WINDOW["width"], "height": bottom - top}
    picture = Image.open(io.BytesIO(visitor.page.screenshot(clip=band))).convert("RGB")
    picture.quantize(COLOURS, Image.Quantize.MAXCOVERAGE).save(HERE / f"{name}.png", optimize=True)


def exhibit(visitor: Visitor, key: str) -> Locator:
    """Once it has been drawn."""
    found = visitor.page.locator(f".st-key-exhibit_{key}")
    found.locator("table, .main-svg").first.wait_for()
    return found


def run_haemorrhage(visitor: Visitor, **settings: object) -> None:
    visitor.open()
    visitor.upload(ROOT / "sample_data/asah.csv")
    visitor.load(HAEMORRHAGE | settings)
    visitor.click("Compare the models")
    exhibit(visitor, "decision")


def take_all(visitor: Visitor) -> None:
    text = visitor.page.get_by_text
    visitor.open()
    visitor.click("Myocardial infarction")
    checks = visitor.page.get_by_test_id("stExpander").filter(has_text="The verdict held")
    take(visitor, "result", text("predicting").first, checks)
    visitor.fill("thresholds", "30")
    take(visitor, "clinical_use", exhibit(visitor, "per_thousand"), exhibit(visitor, "decision"))
    visitor.go("Set up")
    take(visitor, "setup", text("2. Outcome"), text("Adds Wall motion index."))

    run_haemorrhage(visitor, candidates=["S100B", "NDKA", "WFNS grade"])
    visitor.go("Further checks")
    table = exhibit(visitor, "side_by_side")
    take(visitor, "candidates", table, table)

    run_haemorrhage(visitor, new=["Age", "S100B"], split={"S100B": "best"})
    visitor.click("Which value to call high", None)
    take(visitor, "cut_off", text("Which value to call high"), exhibit(visitor, "cut_off"))


if __name__ == "__main__":
    with running_server() as server, sync_playwright() as playwright:
        take_all(Visitor(launch(playwright), server.url, viewport=WINDOW))
