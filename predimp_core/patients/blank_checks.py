"""Blanks that stand for a value, and unticked boxes that stand for a blank."""

import re
from collections.abc import Iterator

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data import formulas
from predimp_core.data.column import Column
from predimp_core.data.detection import cut_off_below, may_be_below_limit, stand_ins
from predimp_core.data.labels import label_key, means_absence, opposite
from predimp_core.data.numerals import parse_numeral, split_limit
from predimp_core.errors import Caution, Histogram, PredimpError, Remedy
from predimp_core.patients.companions import Companions, Group
from predimp_core.text.phrases import counted, quoted

_SEVERAL = 5
_NEIGHBOURS = 3
_FORM_STATUS = re.compile(r"complete\W*(?:column \d+\W*)?$|complete\?")
_CHECKBOX = re.compile(r"___|choice=")


def refuse_lone_tick(column: Column) -> None:
    """One value or nothing, as where only the patients with diabetes were marked."""
    present = column.values[~column.missing]
    blanks = len(column.values) - len(present)
    if not len(present) or blanks < max(_SEVERAL, len(present) / 20) or np.ptp(present):
        return
    tick = column.text_of(present[0])
    meant = opposite(tick)
    filled = f"first({formulas.name(column.name)}, {_constant(column, meant)})"
    raise PredimpError(
        f"Column {quoted(column.name)} is {quoted(tick)} in {counted(len(present), 'row')}, and "
        f"blank in the other {blanks:,}. Say what a blank means.",
        [
            column.recoding(f"A blank means {meant}", filled),
            column.confirmation("A blank is unknown"),
        ],
    )


def blank_by_design(name: str, companions: Companions) -> Iterator[Caution]:
    """Blank for a whole level of another column, as pack-years are for those who never smoked."""
    column = companions.read(name)
    if column is None or column.kind == "date":
        return
    blank = column.missing & companions.blank_in_file(name)
    if blank.sum() < _SEVERAL or (group := companions.group_within(blank, name)) is None:
        return
    inside, outside = blank[group.rows], blank[~group.rows]
    where = formulas.narrowed(companions.options.where, group.condition(inside=False))
    likely, unlikely = _meanings(column, group)
    test = f"missing({formulas.name(name)}) and {group.condition()}"

    def filling(meant: str, words: str) -> Remedy:
        expression = f"{_constant(column, meant)} if {test} else {formulas.name(name)}"
        return column.recoding(f"There, a blank means {words}", expression)

    yield Caution(
        f"Column {quoted(name)} is blank in {inside.mean():.0%} of the rows where {group.words}, "
        f"and in {outside.mean():.0%} of the others. Such a blank often stands for a value, or "
        "does not apply, and then the other patients cannot stand in for it. Say what it means.",
        (
            *(filling(*each) for each in likely.items()),
            Remedy(f"Leave out the rows where {group.words}", {"where": where}),
            *(filling(*each) for each in unlikely.items()),
            column.confirmation("The values are unknown"),
        ),
        withholds_verdict=True,
        picture=Histogram(
            f"Blanks in {name}: where {group.words}, and elsewhere",
            (int(inside.sum()), int(outside.sum())),
            (f"Where {group.words}", "Elsewhere"),
        ),
    )


def _meanings(column: Column, group: Group) -> tuple[dict[str, str], dict[str, str]]:
    """What the blank may stand for, with the words for it: the likely values, and the others."""
    if column.levels:
        absent = next(filter(means_absence, column.levels), "Not applicable")
        return {absent: absent}, {}
    values = column.values[~column.missing]
    if values.min() < 0 or values.max() == 0:
        return {}, {}
    if any(map(may_be_below_limit, (*group.levels, group.name))):
        stated = split_limit(group.levels[0])
        numeral = stated and parse_numeral(stated[1])
        return stand_ins(values, numeral.value if numeral else None), {}
    # Zero continues a count or a dose, but not an age at menarche.
    zero = {"0": "0"} if values.min() <= 2 * values.std() else {}
    below = dict(list(stand_ins(values).items())[:1]) if cut_off_below(values) else {}
    if all(map(means_absence, group.levels)) or values.min() == 0:
        return zero, below
    return below | zero, {}


def _constant(column: Column, text: str) -> str:
    return formulas.constant(text) if column.levels else text


def unfilled_form(box: Column, companions: Companions) -> Iterator[Caution]:
    """A checkbox is exported as 0 even where nobody opened its form."""
    if (unticked := _unticked(box)) is None:
        return
    table, own = companions.table, companions.table.position(box.name)
    boxes = _boxes_beside(own, unticked, companions)
    if own not in boxes or (len(boxes) < 2 and not _CHECKBOX.search(box.name)):
        return
    empty = np.logical_and.reduce(list(boxes.values()))
    for condition, words, rows, by_chance in _signs_of_no_form(min(boxes), max(boxes), companions):
        if rows.sum() < _SEVERAL or rows.all() or empty[rows].mean() < 0.95:
            continue
        # With no empty row elsewhere, the blank is a question that only a tick leads to.
        elsewhere = empty[~rows].mean()
        if elsewhere ** rows.sum() > by_chance or (elsewhere < 0.05 and "missing(" in condition):
            continue
        name = formulas.name(table.names[own])
        test = f"{condition} and {name} == {formulas.constant(unticked)}"
        yield Caution(
            f"Column {quoted(box.name)} is {quoted(unticked)}, with no box beside it ticked, "
            f"where {words} ({rows.mean():.0%} of rows). A checkbox is exported so even if its "
            "form was never filled in, and then it says nothing about the patient.",
            (
                box.recoding("There, treat it as missing", f'"" if {test} else {name}'),
                box.confirmation("They are real answers"),
            ),
            withholds_verdict=True,
        )
        return


def _unticked(column: Column) -> str | None:
    if column.levels:
        two = len(column.levels) <= 2
        return next(filter(means_absence, column.levels), None) if two else None
    return "0" if ((column.values == 0) | (column.values == 1)).all() else None


def _boxes_beside(own: int, unticked: str, companions: Companions) -> dict[int, Array]:
    """The unticked rows of each box in this one's run of columns. No box is ever blank."""
    names, boxes = companions.table.names, {}
    for run in (range(own, len(names)), range(own - 1, -1, -1)):
        for at in run[:30]:
            alike = names[at][:3] == names[own][:3]
            column = companions.read(names[at]) if alike else None
            if column is None or column.missing.any() or _unticked(column) != unticked:
                break
            boxes[at] = column.as_categories().values == column.find_level(unticked)
    return boxes


def _signs_of_no_form(
    first: int, last: int, companions: Companions
) -> Iterator[tuple[str, str, Array, float]]:
    """Each as a condition, in words and as rows, with the chance below which it is believed."""
    names = companions.table.names
    status = next((x for x in names[last + 1 :] if _FORM_STATUS.search(x.casefold())), None)
    if status and (column := companions.read(status)):
        column = column.as_categories()
        for at, level in enumerate(column.levels):
            if label_key(level) in ("0", "incomplete"):
                group = Group(status, (level,), column.values == at)
                yield group.condition(), group.words, group.rows, 0.05
    for name in (*names[max(first - _NEIGHBOURS, 0) : first], *names[last + 1 :][:_NEIGHBOURS]):
        if column := companions.read(name):
            blank = f"{quoted(name)} is blank"
            yield formulas.call("missing", name), blank, column.missing, 1e-4
