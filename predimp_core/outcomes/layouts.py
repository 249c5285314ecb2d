"""Follow-up that other columns show to be laid out differently from one time for each patient."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.data.formulas import call
from predimp_core.data.names import names_a_duration, names_an_identifier, words_of
from predimp_core.data.options import ColumnOptions
from predimp_core.data.table import Table
from predimp_core.errors import Caution, PredimpError, Remedy
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.outcomes.spans import check_spans
from predimp_core.outcomes.time_units import unit_in_name
from predimp_core.text.phrases import counted, named, quoted

_START = re.compile(r"t?start|entry|enter(ed)?|enrol\w*|inclusion|begin|left|trunc\w*|in|from")
_FILLERS = {"t", "at", "to", "of", "study", "late", "delayed", "cohort"}
_NEARLY_ALL, _SEVERAL = 0.9, 5


def late_entry(
    table: Table, positions: Array, time: Array, options: OutcomeOptions, cells: ColumnOptions
) -> Iterator[Caution]:
    """`time` is that of the table's rows at these `positions`."""
    if options.time is None or options.entry is not None:
        return
    for start in _starts(table, options.time, cells):
        entry = start.values[positions] - (options.landmark or 0)
        if start.name not in cells.confirmed and _precedes(entry, time):
            yield Caution(
                f"{quoted(start.name)} looks like a late entry: {(entry > 0).sum():,} patients may "
                f"have come under observation only after {quoted(options.time)} began to count. "
                "They could not have been seen to have the event before then, so counting that "
                "time makes risks too low and distorts the effects.",
                (
                    Remedy("It is the time of entry", {"entry": start.name}),
                    Remedy("All were observed from time 0", {"confirmed": [start.name]}),
                ),
                withholds_verdict=True,
            )
            return


def check_layout(
    table: Table, options: OutcomeOptions, cells: ColumnOptions, others: Sequence[str]
) -> None:
    """Start-stop data, and spans that give no time. `others` are the further columns used."""
    check_spans(table, options, cells)
    if options.time is None or table.joined_by is not None:
        return
    stated = _numbers(table, [options.entry], cells) if options.entry else []
    starts = stated or _starts(table, options.time, cells)
    if not starts or not (stops := _numbers(table, [options.time], cells)):
        return
    (stop,) = stops
    free = [name for name in table.names if name not in others]
    for name in dict.fromkeys([*filter(names_an_identifier, table.names), *free[:1]]):
        patient = table.cells[table.position(name)].codes()
        order = np.lexsort((stop.values, patient))
        again = np.diff(patient[order]) == 0
        for start in starts:
            continued = again & (start.values[order][1:] == stop.values[order][:-1])
            if continued.sum() < max(_SEVERAL, again.sum() / 2):
                continue
            kept = {start.name: "first", stop.name: "last", options.outcome: "last"}
            raise PredimpError(
                f"The file is in start-stop (counting process) layout: its {len(patient):,} rows "
                f"are intervals from {quoted(start.name)} to {quoted(stop.name)}, of "
                f"{len(patient) - again.sum():,} patients in {quoted(name)}. A prediction is made "
                "once for each patient, from what is known at the start.",
                [
                    Remedy(
                        "Use each patient's first values, with their last time and status",
                        {"join_rows": name, "join_order": start.name, "join_keep": kept}
                        | ({"entry": start.name} if _starts_late(start, order, again) else {}),
                    )
                ],
            )


def _starts_late(start: Column, order: Array, again: Array) -> bool:
    return bool((start.values[order][np.append(True, ~again)] > 0).any())


def split_time(table: Table, time: str, outcome: str, cells: ColumnOptions) -> Caution | None:
    """The time may be in one column for those who had the event, and in another for the rest."""
    if not (found := _numbers(table, [time], cells)):
        return None
    own, status = found[0], table.column(outcome, cells)
    lacking = own.missing & ~status.missing

    def purity(rows: Array) -> float:
        counts = np.unique(status.values[rows & ~status.missing], return_counts=True)[1]
        return float(counts.max(initial=0) / max(counts.sum(), 1))

    if lacking.sum() < _SEVERAL or max(purity(lacking), purity(~own.missing)) < _NEARLY_ALL:
        return None
    names = [name for name in table.names if names_a_duration(name) and name not in cells.confirmed]
    for other in _numbers(table, names, cells):
        if (~other.missing[lacking]).mean() >= _NEARLY_ALL and other.missing.sum() >= _SEVERAL:
            # Where both are filled, the time of the event counts, and not that of the last visit.
            pair = [each.name for each in sorted((own, other), key=lambda c: -purity(~c.missing))]
            joined = f"Follow-up {unit_in_name(time) or 'time'}"
            while table.matches(joined):
                joined += "'"
            return Caution(
                f"The follow-up time seems to be split between {named(pair)}: "
                f"{counted(int(lacking.sum()), 'patient')} have it only in {quoted(other.name)}, "
                "and leaving them out would bias every risk.",
                (
                    Remedy(
                        "Use whichever is recorded",
                        {"derive": {joined: call("first", *pair)}, "time": joined},
                    ),
                    Remedy("They are different things", {"confirmed": [other.name]}),
                ),
            )
    return None


def _starts(table: Table, time: str, cells: ColumnOptions) -> list[Column]:
    """The columns whose names speak of a start on the scale of `time`, unlike "weight_at_entry"."""
    scale = {*words_of(time), *_FILLERS}

    def names_a_start(name: str) -> bool:
        words = words_of(name)
        rest = [word for word in words if not _START.fullmatch(word)]
        if re.fullmatch(r"_?(t|time)_?0", name.lower()):
            return True
        # "in" marks a start only as the last word: "time_in", but not "time in days".
        marked = len(rest) + words[:-1].count("in") < len(words)
        return marked and all(word in scale or names_a_duration(word) for word in rest)

    own = table.matches(time)
    names = [name for name in table.names if names_a_start(name) and table.matches(name) != own]
    return _numbers(table, names, cells)


def _precedes(entry: Array, time: Array) -> bool:
    recorded = ~np.isnan(entry)
    varies = len(np.unique(entry[entry > 0])) > 2
    return varies and bool((entry <= time)[recorded].mean() >= _NEARLY_ALL)


def _numbers(table: Table, names: Sequence[str], cells: ColumnOptions) -> list[Column]:
    """A column that cannot be read says nothing here. If it is used, its fault is raised later."""
    columns = []
    for name in names:
        with suppress(PredimpError):
            columns.append(table.column(name, cells))
    return [column for column in columns if column.kind == "number"]
