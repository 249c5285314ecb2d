"""Long labels are cut to fit a figure, but never so that two of them read the same."""

from collections.abc import Iterable
from dataclasses import replace

from predimp_core.figures.marks import Drawing
from predimp_core.figures.theme import shortened

_CONTEXT = 8  # letters kept on either side of where two labels part


def told_apart(labels: Iterable[str]) -> dict[str, str]:
    """Each label's short form."""
    alike: dict[str, list[str]] = {}
    for label in dict.fromkeys(labels):
        alike.setdefault(shortened(label), []).append(label)
    short: dict[str, str] = {}
    for cut, group in alike.items():
        parting = (at for at, x in enumerate(zip(*group, strict=False)) if len(set(x)) > 1)
        start = max(next(parting, 0) - _CONTEXT, 0)
        windows = [f"{x[:12]}…{x[start : start + 2 * _CONTEXT]}…{x[-12:]}" for x in group]
        if len(set(map(shortened, windows))) < len(group) or "…" not in cut:
            windows = [f"{shortened(cut, 38)} ({number})" for number in range(1, len(group) + 1)]
        short |= dict(zip(group, windows if len(group) > 1 else [cut], strict=True))
    return short


def with_short_labels(chart: Drawing) -> Drawing:
    rows = told_apart(row for panel in chart.panels for row in panel.y.rows)
    titles = told_apart(panel.title for panel in chart.panels)
    names = told_apart(each.label for panel in chart.panels for each in panel.series)
    panels = [
        replace(
            panel,
            y=replace(panel.y, rows=[rows[row] for row in panel.y.rows]),
            series=[replace(each, label=names[each.label]) for each in panel.series],
            title=titles[panel.title],
        )
        for panel in chart.panels
    ]
    return replace(chart, panels=panels)
