"""Signs that the outcome or its time is not what it seems, or has leaked into a covariate."""

from collections.abc import Iterator, Sequence

import numpy as np

from predimp_core.data.codes import code_caution, located, missing_codes
from predimp_core.data.column import RARE_LEVEL, Column
from predimp_core.data.formulas import DURATIONS, Step, columns_of, parse, walk
from predimp_core.data.islands import find_island
from predimp_core.data.labels import spellings_of_one
from predimp_core.data.table import Table
from predimp_core.errors import Caution, Remedy
from predimp_core.text.phrases import named, quoted


def class_cautions(outcome: Column, explained: Sequence[str]) -> Iterator[Caution]:
    """`explained` are the values whose meaning the user has given."""
    if len(np.unique(outcome.values)) <= 2:
        return
    known = {outcome.find_level(each) for each in explained}
    level = {code: outcome.find_level(outcome.text_of(code)) for code in missing_codes(outcome)}
    if codes := [code for code in level if level[code] not in known]:
        yield code_caution(outcome, codes, "an outcome")
    for full, *short in spellings_of_one(outcome.levels):
        if known.isdisjoint(map(outcome.find_level, short)):
            yield Caution(
                f"Outcome {quoted(outcome.name)} has {named(short)} beside {quoted(full)}, "
                "analysed as different outcomes. If they mean the same, merge them.",
                (
                    outcome.reading("Merge them", dict.fromkeys(short, full)),
                    outcome.confirmation("They differ"),
                ),
                withholds_verdict=True,
            )


def time_cautions(time: Column, outcome: Column) -> Iterator[Caution]:
    if not (codes := missing_codes(time) or _far_fillers(time)):
        return
    theirs = outcome.values[np.isin(time.values, codes)]
    if len(theirs) < RARE_LEVEL or np.ptp(theirs) > 0:
        yield code_caution(time, codes, "a time")
        return
    yield Caution(
        f"Column {quoted(time.name)} has {located(time, codes)}, unlike its other values, and only "
        f"where {quoted(outcome.name)} is {quoted(outcome.text_of(theirs[0]))}. This looks like a "
        "filler, but counts as a time. Leaving those patients out would bias the result: put "
        "each one's real time in the file, or confirm that it lies past the horizon.",
        (time.confirmation("They were all followed past the horizon"),),
        withholds_verdict=True,
    )


def _far_fillers(time: Column) -> list[float]:
    """The end of a study piles up too, but not at ten times any other time."""
    island = None if time.levels else find_island(time.values)
    if island and island.is_pile and island.values[0] > 10 * island.rest[-1]:
        return np.unique(island.values).tolist()
    return []


def derived_copies(
    table: Table, results: Sequence[str], covariates: Sequence[str]
) -> Iterator[Caution]:
    """`results` are the outcome and its time. What shares a source with them gives them away."""
    if not table.derived:
        return
    for result in results:
        telling = {table.position(result), *map(table.position, table.sources(result))}
        telling -= _starts(table, result)
        for name in covariates:
            own = [name, *table.sources(name)]
            if shared := [each for each in own if table.position(each) in telling]:
                yield _copy(
                    name, result, shared[0], table.position(shared[0]) == table.position(result)
                )


def _starts(table: Table, name: str) -> set[int]:
    """The dates from which a time is counted. They are known when the prediction is made."""
    names = (table.names[table.position(each)] for each in (name, *table.sources(name)))
    steps = (
        step for each in names if each in table.derived for step in walk(parse(table.derived[each]))
    )
    starts = [
        column
        for step in steps
        if isinstance(step, Step) and step.operation in DURATIONS
        for column in columns_of(step.parts[0])
    ]
    return {table.position(each) for start in starts for each in (start, *table.sources(start))}


def _copy(name: str, result: str, shared: str, is_result: bool) -> Caution:
    if is_result:
        link = f"is derived from {quoted(result)}"
    elif shared == name:
        link = f"is what {quoted(result)} is derived from"
    else:
        link = f"is derived from {quoted(shared)}, as {quoted(result)} is"
    return Caution(
        f"Column {quoted(name)} {link}, so it gives away the outcome and counts as a copy of it. "
        "Remove it, or confirm that it was known before the outcome.",
        (Remedy("It was known before the outcome", {"confirmed": [name]}),),
        withholds_verdict=True,
    )
