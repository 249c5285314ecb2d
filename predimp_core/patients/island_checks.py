"""What to ask about a group of values that lies apart: a second unit, a filler, or real?"""

import re
from collections.abc import Iterator

import numpy as np

from predimp_core.data import formulas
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
_NEAR = 1.4
_OLDEST_SHOWN = 89  # de-identified files mask any age above this
_BARS = 30


def island_cautions(
    column: Column, companions: Companions, least_ratio: float = 1
) -> list[Caution]:
    """One question or none. `least_ratio` is how far apart the two groups' medians must be."""
    island = None if column.levels else find_island(column.values)
    if island is None or island.ratio < least_ratio or _was_chosen(column, island, companions):
        return []
    return [_question(column, island, companions)]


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
    name = formulas.name(column.name)
    those = f"those {'above' if island.above else 'below'} {number_text(island.cut)}"
    low, high = sorted(np.median(each) for each in (island.values, island.rest))
    if island.above and _OLDEST_SHOWN - 1 <= island.rest[-1] <= _OLDEST_SHOWN + 1 and low > 40:
        yield _recoding(column, island, f"They are masked ages: read {those} as 90", "90")
    if not island.above and 0 < island.values[-1] < VANISHING * island.rest[0]:
        yield _recoding(column, island, f"Read {those} as 0", "0")
    elif island.is_pile:
        return
    elif 35 < low < 40 and 95 < high < 104:
        meant = f"({name} - 32) / 1.8" if island.above else f"{name} * 1.8 + 32"
        scale = "Celsius" if island.above else "Fahrenheit"
        yield _recoding(column, island, f"Convert {those} to degrees {scale}", meant)
    else:
        verb, sign = ("Divide", "/") if island.above else ("Multiply", "*")
        for factor in map(number_text, _likely_factors(column.name, island.ratio)):
            yield _recoding(
                column, island, f"{verb} {those} by {factor}", f"{name} {sign} {factor}"
            )


def _likely_factors(name: str, ratio: float) -> list[float]:
    distance = {factor: abs(np.log(ratio / factor)) for factor in _FACTORS}
    near = sorted((x for x in _FACTORS if distance[x] < np.log(_NEAR)), key=distance.__getitem__)
    hinted = [x for x in near if _FACTORS[x] and re.search(_FACTORS[x], name.casefold())]
    return hinted[:1] or near[:3]
