"""Whom a remedy would leave out or leave blank, if they differ from the rest in outcome."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.cells import Cells
from predimp_core.data.deriving import compute
from predimp_core.data.formulas import conditions, parse
from predimp_core.data.numerals import parse_numeral, split_limit
from predimp_core.errors import Caution, PredimpError, Remedy
from predimp_core.patients.companions import Companions
from predimp_core.text.phrases import quoted, sentences

_MOST_CLASSES = 12
_CLEARLY = 2.5  # standard errors


def naming_losses(caution: Caution, companions: Companions) -> Caution:
    return replace(caution, text=sentences(caution.text, _losses(caution.remedies, companions)))


@contextmanager
def losses_named(companions: Companions) -> Iterator[None]:
    try:
        yield
    except PredimpError as error:
        if (losses := _losses(error.remedies, companions)) and losses not in str(error):
            error.args = (f"{error} {losses}",)
        raise


def _losses(remedies: Sequence[Remedy], companions: Companions) -> str:
    for remedy in remedies:
        with suppress(PredimpError):
            rows = _rows_lost(remedy, companions)
            if rows is not None and (difference := _difference(rows, companions)):
                return f"The choice {quoted(remedy.label)} can bias the result: {difference}."
    return ""


def _rows_lost(remedy: Remedy, companions: Companions) -> Array | None:
    table, changes = companions.table, remedy.changes
    if "recode" in changes:
        return None
    if added := conditions(changes.get("where"))[-1:]:
        passes = compute(table, parse(added[0]), companions.options, companions.positions, True)
        return passes.values == 0
    limited = [x for x, how in changes.get("detection_limit", {}).items() if how == "missing"]
    for name in (*changes.get("missing", ()), *limited):
        if name != companions.outcome:
            cells = table.cells[table.position(name)].take(companions.positions)
            return _holding(cells, changes.get("missing", {}).get(name))
    return None


def _holding(cells: Cells, texts: Sequence[str] | None) -> Array:
    """The cells that are one of these texts; with none given, those beyond a limit."""

    def key(text: str) -> float | str:
        return numeral.value if (numeral := parse_numeral(text)) else text.strip()

    shown, each = np.unique(cells.shown(), return_inverse=True)
    wanted = set(map(key, texts or ()))
    found = [key(x) in wanted if texts else bool(split_limit(x)) for x in shown.tolist()]
    return np.array(found, bool)[each]


def _difference(rows: Array, companions: Companions) -> str:
    outcome = companions.read(companions.outcome)
    if outcome is None or not 0 < rows.sum() < len(rows):
        return ""
    outcome = outcome.as_categories()
    if len(outcome.levels) > _MOST_CLASSES:
        return ""
    for level in reversed(range(len(outcome.levels))):
        has = outcome.values == level
        theirs, others = has[rows].mean(), has[~rows].mean()
        error = has.std() * np.sqrt(1 / rows.sum() + 1 / (~rows).sum())
        if abs(theirs - others) > _CLEARLY * error:
            return (
                f"{quoted(outcome.name)} is {quoted(outcome.levels[level])} for {theirs:.0%} of "
                f"those patients, against {others:.0%} of the rest"
            )
    return ""
