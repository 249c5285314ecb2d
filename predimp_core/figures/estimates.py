"""Figures with a row for each index, term, subgroup, method or candidate."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from predimp_core.analysis.prediction import fitted_model
from predimp_core.arrays import Array
from predimp_core.comparison.attack import CLIP_NOTE, Attack
from predimp_core.comparison.effects import Coefficient
from predimp_core.comparison.estimates import Value
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import apparent_text, estimate_label, is_corrected, value_text
from predimp_core.errors import PredimpError
from predimp_core.figures.chart import Chart
from predimp_core.figures.marks import Axis, Bars, Panel, Points, log_ticks
from predimp_core.figures.theme import FAKE, MODEL_COLOURS, MODEL_LABELS, NEUTRAL, NEW
from predimp_core.indices.index import Index
from predimp_core.text.phrases import sentences
from predimp_core.text.rounding import ratio_text

_MOST_TERMS = 30
_OWN_SCALES = Axis(
    limits=(-1.08, 1.08), ticks={-0.6: "← worse", 0: "0", 0.6: "better →"}, grid=False
)
_OWN_SCALES_NOTE = "Each row has its own scale, so compare positions with zero, not between rows."
_GAMEABLE_NOTE = "* marks an index that can be gamed."


def rows_height(rows: int, each: int = 30) -> int:
    return 70 + each * rows


def interval_points(values: Sequence[Value], label: str = "", colour: str = NEW) -> Points:
    """Each value's estimate and interval, on a row of its own."""
    x, lower, upper = np.array([(v.estimate, v.lower, v.upper) for v in values]).T
    return Points(x, np.arange(len(values)), label, colour, lower, upper)


def apparent_points(values: Sequence[Value]) -> Points:
    x = np.array([value.apparent for value in values])
    return Points(x, np.arange(len(values)), "Apparent", NEUTRAL, hollow=True)


def indices_chart(result: Result) -> Chart:
    values = [value for value in result.indices.values() if value.index.part_of is None]
    scale = _row_scales([(v.apparent, v.estimate, v.lower, v.upper) for v in values])
    series = []
    if result.resampling.refitted:
        series.append(apparent_points(values))
    if is_corrected(result) or not series:
        label = estimate_label(result) + (", with 95% interval" if result.resampling.used else "")
        series.append(interval_points(values, label))
    rows = Axis(
        rows=[_starred(value.index) for value in values],
        notes=[
            f"Unstable; apparent {apparent_text(value)}"
            if value.unstable
            else value_text(value, result)
            for value in values
        ],
    )
    panel = Panel(_OWN_SCALES, rows, [replace(each, scale=scale) for each in series], verticals=[0])
    caption = sentences(_OWN_SCALES_NOTE, _GAMEABLE_NOTE)
    return Chart(
        "Gain of the new model on each index", caption, [panel], 1, rows_height(len(values))
    )


def attack_chart(attack: Attack) -> Chart:
    indices = [value.index for value in attack.real.values() if value.index.part_of is None]
    real = np.array([attack.real[index.key].apparent for index in indices])
    fake = np.array([attack[index.key] for index in indices])
    fake[~np.isfinite(fake)] = np.nan
    scale, rows = _row_scales(np.column_stack([real, fake])), np.arange(len(indices))
    bars = [
        Bars(real, rows - 0.18, "Real new model", NEW, scale=scale),
        Bars(fake, rows + 0.18, "Fake marker", FAKE, scale=scale),
    ]
    notes = [
        f"real {apparent_text(Value(true))}, fake {apparent_text(Value(false))}"
        for true, false in zip(real.tolist(), fake.tolist(), strict=True)
    ]
    panel = Panel(_OWN_SCALES, Axis(rows=[*map(_starred, indices)], notes=notes), bars, "", [0])
    caption = sentences(
        "Values are apparent.",
        _OWN_SCALES_NOTE,
        _GAMEABLE_NOTE,
        "The others favour a fake only by chance, or if the old risks were poorly calibrated."
        if any(attack[index.key] > 1e-9 for index in indices if not index.gameable)
        else "",
        CLIP_NOTE,
    )
    return Chart(attack.title, caption, [panel], 1, rows_height(len(indices), 34))


def ratio_rows(result: Result) -> dict[str, dict[str, Coefficient]]:
    """Each model's coefficient for each term that has a ratio, by the term's label."""
    rows: dict[tuple[str | None, str], dict[str, Coefficient]] = {}
    for role, model in result.models.items():
        for c in model.effects:
            if not np.isnan(c.ratio[0]):
                rows.setdefault((c.outcome_class, c.term.label), {})[role] = c
    classes = [None, *result.outcome.labels]
    return {
        label if outcome is None else f"{outcome}: {label}": rows[outcome, label]
        for outcome, label in sorted(rows, key=lambda key: classes.index(key[0]))
    }


def forest_chart(result: Result) -> Chart:
    fitted_model(result, "new", "A forest plot")
    every, name = ratio_rows(result), result.outcome.ratio_label
    if not every:
        raise PredimpError(f"No term has its own {name.lower()}: see the fitted shapes.")
    shown = list(every)
    if len(shown) > _MOST_TERMS:
        spreads = {
            term.label: spread
            for model in result.models.values()
            for term, spread in zip(model.design.terms, model.design.matrix.std(0), strict=True)
        }
        # A normal covariate's standard deviation is 0.74 of the step between its quartiles.
        effect = {
            label: max(abs(c.estimate) * spreads.get(c.term.label, 0.74) for c in pair.values())
            for label, pair in every.items()
        }
        largest = sorted(shown, key=effect.__getitem__, reverse=True)[:_MOST_TERMS]
        shown = [label for label in shown if label in largest and effect[label]] or largest
    series = []
    for role, offset in (("old", -0.17), ("new", 0.17)):
        rows = [row for row, label in enumerate(shown) if role in every[label]]
        if rows:
            x, lower, upper = np.clip([every[shown[r]][role].ratio for r in rows], 1e-12, 1e12).T
            style = MODEL_LABELS[role], MODEL_COLOURS[role]
            y = np.array(rows) + offset * np.array([len(every[shown[r]]) > 1 for r in rows])
            series.append(Points(x, y, *style, lower, upper, square=role == "old", size=7))
    axis = ratio_axis(name, [part for s in series for part in (s.x, s.lower, s.upper)])
    notes = [ratio_text(*every[n]["new"].ratio) if "new" in every[n] else "" for n in shown]
    with_intervals = any(np.isfinite(np.asarray(each.lower)).any() for each in series)
    caption = sentences(
        "Lines are 95% intervals." if with_intervals else "This method gives no valid intervals.",
        "The numbers are the new model's.",
        f"Each class is set against {result.outcome.labels[0]}."
        if None not in result.outcome.contrasts
        else "",
        f"Of {len(every):,} terms, these have the largest effects per standard deviation."
        if len(shown) < len(every)
        else "",
    )
    panel = Panel(axis, Axis(rows=shown, notes=notes), series, verticals=[1])
    return Chart(
        f"Forest plot of the {name.lower()}s", caption, [panel], 1, rows_height(len(shown), 28)
    )


def ratio_axis(title: str, values: Sequence[Array | None]) -> Axis:
    logs = np.log(np.concatenate([[1.0], *(part for part in values if part is not None)]))
    low, high = np.nanmin(logs), np.nanmax(logs)
    margin = 0.05 * (high - low) or 0.2
    limits = float(np.exp(low - margin)), float(np.exp(high + margin))
    return Axis(f"{title} (log scale)", limits, log=True, ticks=log_ticks(*limits))


def _starred(index: Index) -> str:
    return index.label + (" *" if index.gameable else "")


def _row_scales(rows: Sequence[Sequence[float]] | Array) -> Array:
    largest = np.nan_to_num(np.abs(rows)).max(axis=1)
    return np.where(largest > 1e-12, largest, 1)
