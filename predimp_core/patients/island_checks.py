"""What to ask about a group of values that lies apart: a second unit, a filler, or real?"""

import re
from collections.abc import Iterator

import numpy as np

from predimp_core.data import formulas
from predimp_core.data.codes import FEW_VALUES
from predimp_core.data.column import Column
from predimp_core.data.histogram import histogram
from predimp_core.data.islands import VANISHING, Island, find_island
from predimp_core.errors import Caution, Remedy
from predimp_core.patients.companions import Companions
from predimp_core.text.phrases import counted, in_rows, number_text, quoted, sentences

# Between the usual units of a measurement. Its name only breaks a tie, as of 88.4 with 100.
_FACTORS = {
    10: "", 100: "", 1000: "", 1e6: "", 88.4: "[ck]reat|^s?cr", 88.57: "trig|^tg", 18.016: "gl[uy]",
    38.67: "chol|[hl]dl", 17.1: "bili", 59.48: "uric|urate", 2.54: "height", 2.2046: "weight",
    2.8: "urea|bun", 6.006: "urea", 4.008: "calcium", 7.5: "o2", 12: "age|month", 365.25: "age|day",
    30.4375: "day|month", 7: "week|gest", 24: "hour", 60: "min",
}  # fmt: skip
_NEAR = 1.5
_OLDEST_SHOWN = 89  # de-identified files mask any age above this
_BARS = 30


def island_cautions(
    column: Column, companions: Companions, least_ratio: float = 1
) -> list[Caution]:
    """One question or none. `least_ratio` is how far apart the two groups' medians must be."""
    if column.levels:
        return []
    if (island := find_island(column.values)) is None:
        return list(_unit_of_a_source(column, companions, least_ratio))
    if island.ratio < least_ratio or _was_chosen(column, island, companions):
        return []
    return [_question(column, island, companions)]


def _unit_of_a_source(
    column: Column, companions: Companions, least_ratio: float
) -> Iterator[Caution]:
    """Two units can overlap, as pounds and kilograms do, and show only when set side by side."""
    if not companions.sources or (read := companions.read(column.name)) is None:
        return
    if len(np.unique(read.values[positive := read.values > 0])) <= FEW_VALUES:
        return
    for group in companions.sources:
        theirs, others = (read.values[positive & rows] for rows in (group.rows, ~group.rows))
        if group.name == column.name or not FEW_VALUES <= len(theirs) <= len(others):
            continue
        low, middle, high = np.transpose(
            [np.quantile(x, [0.25, 0.5, 0.75]) for x in (theirs, others)]
        )
        ratio = middle.max() / middle.min()
        if ratio < max(2, least_ratio) or np.log(ratio) < 1.25 * np.log(high / low).max():
            continue
        name = formulas.name(column.name)
        test = f"{group.condition()} and not {formulas.call('missing', group.name)}"
        readings = {**dict(_conversions(column.name, *middle)), "Treat those as missing": '""'}
        yield Caution(
            f"Column {quoted(column.name)} has a median of {middle[0]:.4g} where {group.words}, "
            f"and of {middle[1]:.4g} elsewhere. This may be a second unit, and can make a useless "
            "marker seem to help. Say what those values are.",
            (
                *(column.recoding(x, f"{y} if {test} else {name}") for x, y in readings.items()),
                column.confirmation("The values are real"),
            ),
            withholds_verdict=True,
            picture=histogram(column, _BARS, log=np.nanmin(column.values) > 0),
        )
        return


def _was_chosen(column: Column, island: Island, companions: Companions) -> bool:
    """Whether the user has put this value in the place of blanks, or of a word such as ND."""
    value = _span(island.values)
    recodings = companions.options.recode.get(column.name, ())
    filled = any(each.startswith(f"{value} if missing(") for each in recodings)
    return filled or value in column.corrections.values()


def _question(column: Column, island: Island, companions: Companions) -> Caution:
    rows = column.row_numbers[island.holds(column.values)]
    conversions = list(_readings(column, island))
    side = f"{'above' if island.above else 'below'} {number_text(island.cut)}"
    if island.is_pile:
        missing = column.as_missing([number_text(x) for x in np.unique(island.values)])
        cause = "a filler for a value that is not known"
    else:
        missing = _recoding(column, island, f"Treat those {side} as missing", '""')
        cause = "a second unit, or a filler"
    text = sentences(
        f"Column {quoted(column.name)} is {_span(island.values)} in {counted(len(rows), 'row')} "
        f"({in_rows(rows)}), far from its other values, {_span(island.rest)}.",
        _goes_with(column.name, island, companions),
        f"This may be {cause}, and can make a useless marker seem to help. Say what they are.",
    )
    log = VANISHING < 1 / island.ratio < 0.1 and np.nanmin(column.values) > 0
    return Caution(
        text,
        (*conversions, missing, column.confirmation("The values are real")),
        withholds_verdict=True,
        picture=histogram(column, _BARS, log),
    )


def _span(ordered: np.ndarray) -> str:
    return " to ".join(dict.fromkeys(f"{end:.7g}" for end in ordered[[0, -1]]))


def _goes_with(name: str, island: Island, companions: Companions) -> str:
    column = companions.read(name)
    group = column and companions.group_within(island.holds(column.values), name)
    return f"They go with the rows where {group.words}." if group else ""


def _recoding(column: Column, island: Island, label: str, meant: str) -> Remedy:
    name = formulas.name(column.name)
    test = f"{name} {'>' if island.above else '<'} {number_text(island.cut)}"
    return column.recoding(label, f"{meant} if {test} else {name}")


def _readings(column: Column, island: Island) -> Iterator[Remedy]:
    """What the values may stand for, the likeliest first."""
    those = f"those {'above' if island.above else 'below'} {number_text(island.cut)}"
    theirs, others = (float(np.median(each)) for each in (island.values, island.rest))
    if island.above and abs(island.rest[-1] - _OLDEST_SHOWN) <= 1 and others > 40:
        yield _recoding(column, island, f"They are masked ages: read {those} as 90", "90")
    if not island.above and 0 < island.values[-1] < VANISHING * island.rest[0]:
        yield _recoding(column, island, f"Read {those} as 0", "0")
    elif not island.is_pile and min(theirs, others) > 0:
        for label, meant in _conversions(column.name, theirs, others, those):
            yield _recoding(column, island, label, meant)


def _conversions(
    column: str, theirs: float, others: float, those: str = "those"
) -> Iterator[tuple[str, str]]:
    """Labels and expressions that would bring a group's median to that of the others."""
    name, above = formulas.name(column), theirs > others
    low, high = sorted((theirs, others))
    if 35 < low < 40 and 95 < high < 104:
        scale, meant = ("C", f"({name} - 32) / 1.8") if above else ("F", f"{name} * 1.8 + 32")
        yield f"Convert {those} to °{scale}", meant
    elif "a1c" in column.casefold() and 4 < low < 12 and 20 < high < 110:
        down, up = f"{name} / 10.929 + 2.15", f"({name} - 2.15) * 10.929"
        yield f"Convert {those} to {'%' if above else 'mmol/mol'}", down if above else up
    else:
        verb, sign = ("Divide", "/") if above else ("Multiply", "*")
        for factor in map(number_text, _likely_factors(column, high / low)):
            yield f"{verb} {those} by {factor}", f"{name} {sign} {factor}"


def _likely_factors(name: str, ratio: float) -> list[float]:
    distance = {factor: abs(np.log(ratio / factor)) for factor in _FACTORS}
    near = sorted((x for x in _FACTORS if distance[x] < np.log(_NEAR)), key=distance.__getitem__)
    hinted = [x for x in near if _FACTORS[x] and re.search(_FACTORS[x], name.casefold())]
    return hinted[:1] or sorted(near, key=lambda factor: bool(_FACTORS[factor]))[:3]
