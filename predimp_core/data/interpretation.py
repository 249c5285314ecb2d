"""Decide what a column is, and apply the user's choices about its cells."""

from dataclasses import replace
from typing import Any

import numpy as np

from predimp_core.data import labels
from predimp_core.data.categories import as_category
from predimp_core.data.cells import Cells
from predimp_core.data.column import RARE_LEVEL, Column
from predimp_core.data.date_formats import undo_date_format
from predimp_core.data.draft import Draft, draft_column
from predimp_core.data.measurements import as_number, holds_measurements
from predimp_core.data.numerals import Notation, parse_numeral
from predimp_core.data.options import ColumnOptions
from predimp_core.data.titres import read_titres
from predimp_core.errors import Caution, PredimpError, Remedy
from predimp_core.text.phrases import counted, in_rows, listed, named, number_text, quoted

# Excel turns groups such as 1-2 and 3-5 into dates, so a few repeated dates are categories.
_MOST_GROUPS_AS_DATES = 6
_PLAINLY_MISSING = (labels.MISSING | labels.MISSING_AMONG_NUMBERS) - labels.NON_ANSWERS


def interpret(
    name: str, cells: Cells, row_numbers: np.ndarray, notation: Notation, options: ColumnOptions
) -> Column:
    wants_number, wants_category = name in options.numeric, name in options.categorical
    if wants_number and wants_category:
        raise PredimpError(
            f"Column {quoted(name)} is set to be both numeric and categorical. Choose one."
        )
    draft = draft_column(name, cells, row_numbers, notation)
    codes = _apply_value_labels(draft, cells, wants_category, wants_number)
    _apply_corrections(draft, options, codes)
    _drop_as_missing(
        draft, labels.MISSING - {"null"} if _has_null_allele(draft) else labels.MISSING
    )
    cautions = _drop_formula_errors(draft)
    if not wants_category:
        undo_date_format(draft, wants_number)
    known: dict[str, Any] = {
        "date_order": options.date_order,
        "date_numbers": options.date_numbers.get(name),
        "partial_dates": name in options.partial_dates,
        "corrections": options.replace.get(name, {}),
    }

    if unit := options.date_numbers.get(name):
        draft.note(f"the numbers were read as dates in {unit}, as you chose")
    if name in options.partial_dates:
        draft.note("a month or a year alone was read as its middle, as you chose")

    declared = cells.declared_levels or tuple(codes.values())
    undecided = not (wants_category or declared or _graded_from_dash(draft))
    titres = (undecided or wants_number) and read_titres(draft)
    if (
        wants_number
        or titres
        or (undecided and (name in options.detection_limit or holds_measurements(draft)))
    ):
        _drop_as_missing(draft, labels.MISSING_AMONG_NUMBERS)
        column = replace(as_number(draft, options), **known)
        asked = _labelled_numbers(column, cells, wants_number)
        return replace(column, cautions=(*cautions, *asked))

    if not _dash_is_a_level(draft):
        _drop_as_missing(draft, labels.DASHES)
    column = as_category(draft, options.case_sensitive.get(name), declared)
    column = replace(column, codes=codes, cautions=cautions, **known)
    if (reference := options.categorical.get(name)) is not None and column.levels:
        return column.with_reference(reference)
    if not wants_category and (cells.declared_dates or _holds_dates(column)):
        return replace(column, kind="date")
    # A stray label as the reference would make every ratio of the column meaningless.
    common = np.flatnonzero(column.counts() >= RARE_LEVEL)
    if not declared and len(common) > 1 and common[0] > 0:
        return column.with_reference(column.levels[common[0]])
    return column


def _drop_as_missing(draft: Draft, keys: frozenset[str]) -> None:
    words = draft.having_key(keys)
    if spellings := sorted({draft.words[word] for word in words} - {""}):
        draft.note(f"{named(spellings, 10)} counted as missing")
    draft.drop(words)


def _apply_value_labels(
    draft: Draft, cells: Cells, wants_category: bool, wants_number: bool
) -> dict[str, str]:
    """Labelled codes are categories, but a label or two on a measurement leaves it a number."""
    if not cells.value_labels:
        return {}
    present = np.unique(draft.numbers[~np.isnan(draft.numbers)]).tolist()
    labelled = [code for code in present if code in cells.value_labels]
    if wants_number or (not wants_category and 2 * len(labelled) <= len(present)):
        for code in labelled:
            label = cells.value_labels[code]
            if labels.label_key(label) in _PLAINLY_MISSING:
                draft.write(draft.numbers == code, label)
        return {}
    for code in labelled:
        draft.write(draft.numbers == code, cells.value_labels[code])
    return {number_text(code): cells.value_labels[code] for code in labelled}


def _labelled_numbers(column: Column, cells: Cells, wants_number: bool) -> tuple[Caution, ...]:
    """A label on a number may name the end of a scale, or say that it is no measurement at all."""
    found = {code: text for code, text in cells.value_labels.items() if code in column.values}
    refusals = {
        c: text for c, text in found.items() if labels.label_key(text) in labels.NON_ANSWERS
    }
    # Whoever asks for the numbers of a scale knows that its points have labels.
    if not (doubtful := refusals if refusals or wants_number else found):
        return ()
    rows = {code: counted(int((column.values == code).sum()), "row") for code in doubtful}
    described = [f"{number_text(code)} as {quoted(found[code])} ({rows[code]})" for code in rows]
    caution = Caution(
        f"Column {quoted(column.name)} holds numbers, but the file labels {listed(described)}. "
        "Treat such a code as missing, or confirm that it is a real value.",
        (
            column.as_missing([number_text(code) for code in doubtful]),
            column.confirmation("The values are real"),
        ),
        withholds_verdict=True,
    )
    return (caution,)


def _apply_corrections(draft: Draft, options: ColumnOptions, codes: dict[str, str]) -> None:
    missing = options.missing.get(draft.name, ())
    corrections = dict.fromkeys(missing, "") | options.replace.get(draft.name, {})
    if not corrections:
        return
    keep_case = options.case_sensitive.get(draft.name, False)
    gone = {labels.label_key(text, keep_case) for text in missing}
    for text, meant in corrections.items():
        if labels.label_key(meant, keep_case) in gone:
            corrections[text] = ""
    keys = [labels.label_key(word, keep_case) for word in draft.words]
    # Every cell is found before any is changed, so that two values can be swapped.
    found = {}
    for text in corrections:
        key = labels.label_key(codes.get(text, text), keep_case)
        rows = draft.rows_with(word for word, each in enumerate(keys) if each == key)
        found[text] = rows | (draft.numbers == _typed_number(text))
    for text, rows in found.items():
        if rows.any():
            meant = corrections[text]
            draft.write(rows, meant)
            if not np.isnan(value := _typed_number(meant)):
                draft.resolve({len(draft.words) - 1: value})
            reading = quoted(meant) if meant else "missing"
            where = in_rows(draft.row_numbers[rows])
            draft.note(f"{quoted(text)} ({where}) was read as {reading}, as you chose")


def _typed_number(text: str) -> float:
    numeral = parse_numeral(text)
    return numeral.value if numeral else np.nan


def _drop_formula_errors(draft: Draft) -> tuple[Caution, ...]:
    words = draft.having_key(labels.FORMULA_ERRORS)
    if not words:
        return ()
    caution = Caution(
        f"Column {quoted(draft.name)} has the spreadsheet error {draft.describe(words)}, which "
        f"counts as missing in {counted(int(draft.rows_with(words).sum()), 'row')}. "
        "Mend the formula if the value is known.",
        (Remedy("Accept as missing", {"missing": {draft.name: [draft.words[w] for w in words]}}),),
    )
    draft.drop(words)
    return (caution,)


def _has_null_allele(draft: Draft) -> bool:
    """A deleted gene, such as GSTM1, is recorded as null or present."""
    others = {draft.keys[word] for word in draft.remaining()} - labels.MISSING
    return len(others) == 1 and others <= {"present", "positive", "non-null", "wildtype", "wt"}


def _dash_is_a_level(draft: Draft) -> bool:
    """It is on a scale such as -/+/++, or as the only alternative to one other value."""
    others = {draft.keys[word] for word in draft.remaining()} - labels.DASHES
    on_a_scale = any(key.strip("()0123456789") in ("+", "++", "+++", "±", "+/-") for key in others)
    alone = len(others) == 1 and bool(np.isnan(draft.numbers).all())
    return on_a_scale or alone or _graded_from_dash(draft)


def _graded_from_dash(draft: Draft) -> bool:
    """A dipstick's -, +1, +2 or a stain's -, weak, strong."""
    if not draft.having_key(labels.DASHES):
        return False
    grades = set(draft.keys) - labels.DASHES - labels.MISSING
    return bool(grades) and grades <= {"+1", "+2", "+3", "+4", "weak", "moderate", "strong"}


def _holds_dates(column: Column) -> bool:
    sample = column.levels[:: len(column.levels) // 200 + 1]
    if sum(map(labels.looks_like_date, sample)) <= 0.8 * len(sample):
        return False
    return len(column.levels) > min(_MOST_GROUPS_AS_DATES, int(column.counts().sum()) // 2)
