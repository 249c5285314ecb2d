"""How long each view of each lesson takes to redraw in Chromium after a control is moved.

    python benchmarks/lessons.py [--moves 5]

The time runs from the key press to the first frame after Plotly has drawn the new figure. It
includes Streamlit's own wait for further key presses.
"""

import argparse
import statistics
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from browsing import Visitor, launch, running_server

VIEWS = (
    ("lesson_attack", "epsilon"),
    ("lesson_attack?view=The+risks+moving", "epsilon"),
    ("lesson_attack?view=ROC+and+calibration", "epsilon"),
    ("lesson_truth", "slope"),
    ("lesson_truth?view=Power-IDI+at+its+limits", "beta"),
    ("lesson_truth?view=The+reference+value+1", "slope"),
    ("lesson_noise", "markers"),
    ("lesson_noise?view=DeLong's+test", "markers"),
    ("lesson_simulation", "rate"),
    ("lesson_separation", "events_B"),
    ("lesson_rare_events", "n_B1"),
)
# Plotly puts its data on the element when it starts to draw, and blocks until it has finished.
WATCH = """() => {
    const data = () => JSON.stringify(document.querySelector('.js-plotly-plot')?.data);
    const before = data();
    window.redraw = new Promise(resolve => addEventListener('keydown', event => {
        const look = () => [undefined, before].includes(data())
            ? setTimeout(look, 10)
            : requestAnimationFrame(() => resolve(performance.now() - event.timeStamp));
        look();
    }, {once: true, capture: true}));
}"""


def redraw_seconds(visitor, key):
    visitor.page.evaluate(WATCH)
    visitor.page.locator(f".st-key-{key} input").press("ArrowUp")
    seconds = visitor.page.evaluate("window.redraw") / 1000
    visitor.settle()
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moves", type=int, default=5, choices=range(1, 8))
    moves = parser.parse_args().moves
    print("| View | Median seconds | Slowest |\n|---|---:|---:|")
    with sync_playwright() as playwright, running_server() as server:
        visitor = Visitor(launch(playwright), server.url, viewport={"width": 1280, "height": 720})
        for path, name in VIEWS:
            visitor.open(path)
            visitor.page.locator(".js-plotly-plot .main-svg").first.wait_for()
            key = f"{path.partition('?')[0]}_{name}"
            seconds = [redraw_seconds(visitor, key) for _ in range(moves)]
            print(f"| {path} | {statistics.median(seconds):.2f} | {max(seconds):.2f} |", flush=True)


if __name__ == "__main__":
    main()
