"""The patient flow as a diagram."""

from collections.abc import Callable, Mapping
from textwrap import wrap

import numpy as np

from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.result import Result
from predimp_core.comparison.sampled import size_text
from predimp_core.figures.chart import Chart
from predimp_core.figures.marks import Axis, Boxes, Line, Panel
from predimp_core.figures.theme import shortened
from predimp_core.text.phrases import counted

Reword = Callable[[str], str]
_MOST_REASONS = 8
_LINE_PIXELS = 17
_GAP = 2.5  # in lines, as every height here is


def flow_diagram(result: Result, reword: Reword = str) -> Chart:
    """`reword` is applied to the name of each outcome."""
    development, scored = result.development, result.scored
    if not result.validated:
        sources = {"": {"Analysed": development}}
    elif development.table is scored.table:
        sources = {"": {"Development": development, "Validation": scored}}
    else:
        sources = {
            "Development data": {"Analysed": development},
            "Validation data": {"Analysed": scored},
        }
    drawn = [
        _panel(title, datasets, result.settings.count, reword)
        for title, datasets in sources.items()
    ]
    height = round(_LINE_PIXELS * max(lines for _, lines in drawn)) + 30
    caption = "Both models use the same patients."
    return Chart("Flow of patients", caption, [panel for panel, _ in drawn], 1, height)


def _panel(
    title: str, datasets: Mapping[str, Dataset], count: str | None, reword: Reword
) -> tuple[Panel, float]:
    """With its height. What was read is at the top, and exclusions branch off to the right."""
    first = next(iter(datasets.values()))
    read = [f"Rows in the data: {first.patients.rows_in_file:,}"]
    if first.table.joined_by is not None:
        joined = counted(first.table.joined_patients, "patient")
        read += _wrapped(f"(joined by {first.table.joined_by} into {joined})")
    if count is not None:
        read += _wrapped(f"(patients, as counted in {count}: {len(first.table.row_numbers):,})")
    excluded, ends = _excluded(first), [_analysed(*each, reword) for each in datasets.items()]
    places = [0.3] if len(ends) == 1 else [0.25, 0.75]
    trunk, branch = places[0] if excluded or len(ends) > 1 else 0.5, len(read) + _GAP
    places[0] = trunk
    branch += len(excluded) / 2 - 1
    fork = branch + len(excluded) / 2 + 1
    centre = fork + _GAP - 1 + max(map(len, ends)) / 2
    boxes = [(trunk, len(read) / 2, read)]
    boxes += [(x, centre, end) for x, end in zip(places, ends, strict=True)]
    paths = [[(trunk, 0.5), (trunk, fork), (x, fork), (x, centre)] for x in places]
    if excluded:
        boxes.append((0.72, branch, excluded))
        paths.append([(trunk, branch), (0.72, branch)])
    lines = [Line(path[:, 0], -path[:, 1], width=1.2) for path in map(np.array, paths)]
    x, y = np.array([(x, -y) for x, y, _ in boxes]).T
    texts = np.array(["\n".join(text) for *_, text in boxes], object)
    depth = centre + max(map(len, ends)) / 2 + 1
    axes = Axis(limits=(0, 1), hidden=True), Axis(limits=(-depth, 1), hidden=True)
    return Panel(*axes, [*lines, Boxes(x, y, details={"text": texts})], title), depth + 1


def _excluded(dataset: Dataset) -> list[str]:
    reasons = [each for each in dataset.patients.exclusions if each.count]
    if not reasons:
        return []
    lines = [f"Excluded: {sum(each.count for each in reasons):,}"]
    for each in reasons[:_MOST_REASONS]:
        lines += _wrapped(f"{shortened(each.reason, 120)} (n = {each.count:,})")
    others = sum(each.count for each in reasons[_MOST_REASONS:])
    return [*lines, f"other reasons (n = {others:,})"] if others else lines


def _analysed(step: str, dataset: Dataset, reword: Reword) -> list[str]:
    imputed = int(dataset.patients.incomplete.sum())
    lines = [f"{step}: {size_text(dataset.outcome)}"]
    lines += [f"(with an imputed value: {imputed:,})"] if imputed else []
    for label, count in dataset.outcome.flow().items():
        lines += _wrapped(f"{shortened(reword(label), 120)}: {count:,}")
    return lines


def _wrapped(text: str) -> list[str]:
    return wrap(text, 52)
