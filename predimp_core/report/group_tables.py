"""Tables that set groups of patients, or several comparisons, side by side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from predimp_core.analysis.gain_by_cut import gain_by_cut
from predimp_core.analysis.method_comparison import MethodComparison
from predimp_core.analysis.screening import Screening
from predimp_core.analysis.subgroups import FEW, subgroups
from predimp_core.analysis.variants import Variant, cautions_among
from predimp_core.arrays import Array
from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.estimates import IndexValue
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import (
    VERDICT_LABELS,
    apparent_text,
    compared_keys,
    estimate_note,
    gains_note,
    is_nil,
)
from predimp_core.data.column import Column
from predimp_core.data.options import Names, Needs
from predimp_core.errors import PredimpError
from predimp_core.indices.catalogue import catalogue
from predimp_core.indices.weighted_sample import EVENTS
from predimp_core.outcomes.outcome import Outcome
from predimp_core.report.table import INDENT, TextTable
from predimp_core.text.phrases import sentences
from predimp_core.text.rounding import UNDEFINED, decimals, fixed, interval_text, p_text, percent

_MOST_COUNTED = 5  # a number with this few values is described like a category
_MOST_CANDIDATES = 10  # of more, only the winner is described
_LABELS = {index.key: index.label for index in catalogue()}


def baseline_table(result: Result) -> TextTable:
    """The patients that the models were fitted on, or whose ready-made risks were scored."""
    title = "Development patients" if result.validated else "Patients"
    return _baseline(result, result.development, f"{title} by outcome")


def validation_baseline_table(result: Result) -> TextTable:
    if not result.validated:
        raise PredimpError("There are no separate validation patients to describe.")
    return _baseline(result, result.scored, "Validation patients by outcome")


def subgroups_table(result: Result, column: str | None = None) -> TextTable:
    groups, with_events = subgroups(result, column), result.offers(Needs.EVENT)
    scored = [group.indices for group in groups]
    keys = compared_keys([result.indices, *scored])
    events = [f"{result.outcome.classes.sum():,}"] if with_events else []
    rows = [["All patients", f"{result.n:,}", *events, *_gains(result.indices, keys)]]
    for group in groups:
        events = [f"{group.counts[1]:,}"] if with_events else []
        label = group.label + (" †" if group.small else "")
        rows.append([label, f"{group.n:,}", *events, *_gains(group.indices, keys)])
    caption = sentences(
        "The same two models are scored in each group.",
        estimate_note(result),
        "Brackets hold 95% intervals. Groups differ by chance too, and no test compares them."
        if result.resampling.used
        else "",
        f"† Fewer than {FEW} patients have one of the outcomes, so intervals are rough; with none, "
        "the group is not scored."
        if any(group.small for group in groups)
        else "",
        gains_note([{key: result.indices[key] for key in keys}, *scored]),
        result.outcome.indices_note,
    )
    header = [
        "Group",
        "Patients",
        *(["Events"] if with_events else []),
        *map(_LABELS.__getitem__, keys),
    ]
    title = f"Gain by {column or result.settings.subgroup}, in numbers"
    return TextTable(title, caption, header, rows)


def cuts_table(result: Result) -> TextTable:
    found = gain_by_cut(result)
    keys, scored = list(found[0].indices), [each.indices for each in found]
    rows = [["Whole scale", "", *_gains(result.indices, keys)]]
    rows += [[each.label, f"{each.events:,}", *_gains(each.indices, keys)] for each in found]
    caption = sentences(
        "The same two models are scored as yes or no at each cut.",
        estimate_note(result),
        "Brackets hold 95% intervals." if result.resampling.used else "",
        gains_note(scored),
    )
    header = ["Event", "Patients with it", *map(_LABELS.__getitem__, keys)]
    return TextTable("Gain at each cut, in numbers", caption, header, rows)


def methods_table(comparison: MethodComparison) -> TextTable:
    title = "Fitting methods in numbers"
    return variants_table(title, comparison.sentence, "Method", comparison.variants, False)


def screening_table(screening: Screening) -> TextTable:
    title = "Candidate markers in numbers"
    return variants_table(title, screening.sentence, "Candidate", screening.candidates, True)


def variants_table(
    title: str, sentence: str, first: str, variants: Sequence[Variant], adjusted: bool
) -> TextTable:
    scored = [each.indices for each in variants]
    keys = compared_keys(scored)
    rows = [
        [
            each.label,
            *_gains(each.indices, keys),
            *(p_text(p, named=False) for p in [each.p, *([each.adjusted_p] if adjusted else [])]),
            _verdict(each),
        ]
        for each in variants
    ]
    header = [
        first,
        *map(_LABELS.__getitem__, keys),
        "p",
        *(["Adjusted p"] if adjusted else []),
        "Verdict",
    ]
    caption = sentences(sentence, cautions_text(variants), gains_note(scored))
    return TextTable(title, caption, header, rows, (0, len(header) - 1))


def cautions_text(variants: Sequence[Variant]) -> str:
    return sentences(*(caution.text for caution in cautions_among(variants)))


def _verdict(variant: Variant) -> str:
    if variant.problem:
        return "Not analysed"
    return "Withheld: see caution" if variant.unsettled else VERDICT_LABELS[variant.verdict]


def _gains(indices: Mapping[str, IndexValue], keys: Sequence[str]) -> list[str]:
    return [gain_text(indices[key]) if indices else UNDEFINED for key in keys]


def gain_text(value: IndexValue) -> str:
    if value.unstable:
        return "Unstable"
    if is_nil(value):
        return "0"
    if np.isnan(value.estimate):
        return apparent_text(value) + (" (apparent)" if np.isfinite(value.apparent) else "")
    limits = interval_text(value)
    estimate = fixed(value.estimate, decimals(value), signed=True)
    return estimate if limits == UNDEFINED else f"{estimate} ({limits})"


def _baseline(result: Result, dataset: Dataset, title: str) -> TextTable:
    settings, outcome = result.settings, dataset.outcome
    groups = [np.ones(len(outcome.observed), bool)]
    by_outcome = _as_analysed(outcome)
    groups += by_outcome.values()
    rows = [["Patients", *(f"{chosen.sum():,}" for chosen in groups)]]
    marking = (settings.outcome, *(settings.validation_rows or ())[:1], *(settings.dates or ()))
    covariates = settings.columns(Names.COVARIATES)
    if result.choice and len(settings.candidates) > _MOST_CANDIDATES:
        covariates = [*settings.old, result.choice.winner]
    for name in dict.fromkeys([*covariates, *settings.columns(Names.ESSENTIAL)]):
        if name not in marking or name in covariates:
            column = dataset.patients.columns[name]
            if unit := settings.measured_in.get(name):
                column = replace(column, name=f"{name} ({unit})")
            rows += [] if column.kind == "date" else described(column, groups)
    header = ["Characteristic", "All", *by_outcome]
    caption = sentences(
        "Values are medians (quartiles) or counts (%).",
        "Groups are by the state at the horizon, and a competing event counts as no such event."
        if Needs.FOLLOW_UP in outcome.offers
        else "",
    )
    return TextTable(title, caption, header, rows)


def _as_analysed(outcome: Outcome) -> dict[str, Array]:
    """With follow-up, by the state at the horizon and not by that at the last contact."""
    if Needs.FOLLOW_UP not in outcome.offers:
        return {outcome.predicted(label): rows for label, rows in outcome.groups().items()}
    event = outcome.classes == EVENTS
    groups = {
        "No such event": outcome.known & ~event,
        outcome.subject: outcome.known & event,
        "Not followed to the horizon": ~outcome.known,
    }
    return {label: rows for label, rows in groups.items() if rows.any()}


def described(column: Column, groups: Sequence[Array]) -> Iterator[list[str]]:
    """A column's rows in a table of groups. Missing values are counted, and then left aside."""
    missing = column.missing
    yield from _recorded(column, [rows & ~missing for rows in groups])
    if missing.any():
        yield [f"{INDENT}missing", *(f"{(rows & missing).sum():,}" for rows in groups)]


def _recorded(column: Column, groups: Sequence[Array]) -> Iterator[list[str]]:
    values, recorded = column.values, column.values[~column.missing]
    if column.kind == "number" and len(np.unique(recorded)) > _MOST_COUNTED:
        quartiles = [_quartiles(values[rows]) for rows in groups]
        _, low, high = _quartiles(recorded)
        shown = np.array([each for each in quartiles if each])
        places = _places(shown, high - low or float(recorded.std()))
        cells = ([fixed(number, places) for number in each] for each in quartiles)
        yield [column.name, *("{} ({} to {})".format(*x) if x else UNDEFINED for x in cells)]
        return
    column = column.as_categories()
    size = len(column.levels)
    counts = [np.bincount(column.values[rows].astype(int), minlength=size) for rows in groups]
    zero_or_one = column.levels == ("0", "1")
    if not zero_or_one:
        yield [column.name, *[""] * len(groups)]
    for at in range(zero_or_one, size):
        label = f"{column.name} = 1" if zero_or_one else INDENT + column.levels[at]
        yield [label, *(_count(each[at], each.sum()) for each in counts)]


def _quartiles(values: Array) -> list[float]:
    """The median first; nothing for no values."""
    return np.quantile(values, [0.5, 0.25, 0.75]).tolist() if len(values) else []


def _count(count: int, total: int) -> str:
    return f"{count:,} ({percent(count / total)})" if total else UNDEFINED


def _places(values: Array, spread: float) -> int:
    """Enough to show the spread, and no more than the values have."""
    most = int(np.clip(1 - np.floor(np.log10(spread)), 0, 12))
    return next((places for places in range(most) if (values == values.round(places)).all()), most)
