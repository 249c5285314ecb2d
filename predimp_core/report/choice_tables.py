"""Tables about a search: who won how often, the candidates side by side, and a cut-off."""

from math import isfinite

from predimp_core.analysis.cut_off import cut_off
from predimp_core.analysis.side_by_side import (
    MOST_MARKERS,
    Gains,
    MarkerTable,
    SideBySide,
    latest_side_by_side,
)
from predimp_core.comparison.estimates import Value
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import estimate_label, estimate_note
from predimp_core.design.terms import cut_text
from predimp_core.errors import PredimpError
from predimp_core.indices.threshold import RATES
from predimp_core.report.group_tables import gain_text
from predimp_core.report.table import INDENT, TextTable
from predimp_core.text.phrases import counted, number_text, quoted, sentences
from predimp_core.text.rounding import UNDEFINED, percent


def has_wins(result: Result) -> bool:
    return result.choice is not None and len(result.choice.wins) > 1


def wins_table(result: Result) -> TextTable:
    if (choice := result.choice) is None or not has_wins(result):
        raise PredimpError("No choice among candidates was repeated in resamples.")
    leading = list(dict.fromkeys([choice.winner, *choice.wins]))[:MOST_MARKERS]
    rows = [[name, percent(choice.wins[name])] for name in leading]
    if others := [share for name, share in choice.wins.items() if name not in leading]:
        rows.append([counted(len(others), "other"), percent(sum(others))])
    caption = f"{quoted(choice.winner)} won among all the patients."
    return TextTable("How often each candidate won", caption, ["Candidate", "Resamples won"], rows)


def side_by_side_table(result: Result, found: SideBySide | None = None) -> TextTable:
    found = found or latest_side_by_side(result)
    first, several, rows = found.tables[0], len(found.tables) > 1, []
    verdicts = []
    for table in found.tables:
        at = f"At a horizon of {number_text(table.horizon or 0)}"
        rows += [[at]] if several else []
        rows += _marker_rows(table, found.tried)
        verdicts.append(f"{at}: {table.sentence}" if several and table.sentence else table.sentence)
    labels = [value.index.label for value in first.best.values()]
    caption = sentences(
        *verdicts,
        "Gains are over the old model, from the same resamples, with 95% intervals. Only the first "
        "row allows for picking the best.",
        estimate_note(result),
        f"The last column is the best marker's {labels[0].lower()} over this one.",
        f"Its intervals are widened for {found.tried - 1:,} rivals (Bonferroni)."
        if found.tried > 2
        else "",
        f"The leading {MOST_MARKERS} are shown." if found.tried > MOST_MARKERS else "",
        "There are too few events, or too much overlap, for a model with all the candidates."
        if any(table.together is None for table in found.tables)
        else "",
    )
    header = ["Old model plus", *labels, "The best's lead"]
    return TextTable("The candidates side by side", caption, header, rows)


def _marker_rows(table: MarkerTable, tried: int) -> list[list[str]]:
    def row(label: str, gains: Gains, behind: Gains | None = None) -> list[str]:
        lead = gain_text(behind[table.key]) if behind else ""
        return [label, *map(gain_text, gains.values()), lead]

    rows = [row(f"The best of {tried:,}: {table.winner}", table.best)]
    rows += [row(INDENT + each.markers[0], each.gains, each.behind) for each in table.each]
    return rows + ([row(f"All {tried:,}", table.together.gains)] if table.together else [])


def cut_off_table(result: Result, marker: str | None = None) -> TextTable:
    found = cut_off(result, marker)
    rows = [[RATES[key], _share(x.apparent), _with_interval(x)] for key, x in found.rates.items()]
    true, false, missed, spared = found.counts
    caption = sentences(
        found.sentence,
        "The rates are those of the marker alone.",
        "Each resample searched for a cut-off of its own." if isfinite(found.lower) else "",
        f"Of the patients with a recorded value and a known outcome, it finds {true:,} of "
        f"{counted(true + missed, 'event')}, and clears {spared:,} of the {spared + false:,} "
        "others.",
    )
    header = ["Measure", "Apparent", f"{estimate_label(result)} (95% interval)"]
    return TextTable(f"{found.marker} cut at {cut_text(found.value)}", caption, header, rows)


def _share(value: float) -> str:
    return percent(value) if isfinite(value) else UNDEFINED


def _with_interval(value: Value) -> str:
    limits = f" ({_share(value.lower)} to {_share(value.upper)})" if isfinite(value.lower) else ""
    return _share(value.estimate) + limits
