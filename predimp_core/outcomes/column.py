"""The outcome column as events or as classes."""

from collections.abc import Sequence

import numpy as np

from predimp_core.data import formulas
from predimp_core.data.codes import missing_codes
from predimp_core.data.column import Column
from predimp_core.data.labels import YES_NO, label_key, spellings_of_one, tidy
from predimp_core.data.numerals import parse_numeral
from predimp_core.errors import PredimpError, Remedy
from predimp_core.patients.selection import Patients
from predimp_core.text.phrases import counted, in_rows, listed, named, quoted

MIN_EVENTS = 3
MAX_CLASSES = 12
TWO_WAYS = (
    "A measurement can be analysed as ordered levels, or as yes or no at a clinical value, with an "
    'event such as ">= 7". Cutting it in two loses power: even at the median, it takes a third '
    "more patients."
)


def plain_event(levels: Sequence[str]) -> str | None:
    """The level that plainly is the event, as in 0/1, yes/no and true/false."""
    by_key = {label_key(level): level for level in levels}
    return next((by_key[yes] for yes, no in YES_NO if by_key.keys() == {yes, no}), None)


def binary_outcome(
    patients: Patients, outcome: str, event: str | None, *, follow_up: bool = False
) -> tuple[np.ndarray, str, str]:
    """Who had the event, the event's label and the other label.

    Over follow-up, every patient may have the event sooner or later.
    """
    # A stray value matters even in an incomplete row: it may be a total, or a third outcome.
    recorded = _recorded(patients, outcome).as_categories()
    if len(recorded.levels) > 2:
        raise _too_many_values(recorded, event, follow_up)
    if len(recorded.levels) == 1:
        meanings = [yes for yes, _ in YES_NO] if event is None else [event]
        if not follow_up or all(recorded.find_level(each) is None for each in meanings):
            raise _one_value(recorded)
        return np.ones(len(patients), bool), recorded.levels[0], "censored"
    chosen = plain_event(recorded.levels) if event is None else event
    level = None if chosen is None else recorded.find_level(chosen)
    if level is None:
        problem = "" if event is None else f", not {quoted(str(event))}"
        raise PredimpError(
            f"Outcome {quoted(outcome)} has the values {named(recorded.levels)}{problem}. "
            "Choose which of the two is the event.",
            event_remedies(recorded.levels),
        )
    event_label, other_label = recorded.levels[level], recorded.levels[1 - level]
    column = patients.columns[outcome].as_categories()
    is_event = np.array([label == event_label for label in column.levels], bool)
    had_event = is_event[column.values.astype(np.intp)]
    require_enough(outcome, had_event, "event", event_label)
    if not follow_up:
        require_enough(outcome, ~had_event, "non-event", other_label)
    return had_event, event_label, other_label


def require_enough(outcome: str, had: np.ndarray, noun: str, label: str) -> None:
    if (count := int(had.sum())) < MIN_EVENTS:
        raise PredimpError(
            f"Outcome {quoted(outcome)} has {counted(count, noun)} ({quoted(label)}) among "
            f"{counted(len(had), 'patient')}. Models cannot be compared with fewer than "
            f"{MIN_EVENTS}, and a reliable answer needs dozens."
        )


def event_remedies(levels: Sequence[str]) -> list[Remedy]:
    return [Remedy(f"The event is {level}", {"event": level}) for level in levels]


def class_outcome(patients: Patients, outcome: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each patient's class as an index into the labels, whose first is the reference class."""
    column = patients.columns[outcome].as_categories()
    if len(column.levels) == 1:
        raise _one_value(column)
    if len(column.levels) > MAX_CLASSES:
        raise PredimpError(
            f"Outcome {quoted(outcome)} has {len(column.levels):,} different values "
            f"({named(column.levels, 3)}), like a measurement; the limit is {MAX_CLASSES} classes. "
            "Choose a column of classes, or analyse a measurement as ordered levels.",
            [Remedy("Analyse as ordered levels", {"ordinal": True, "multicategory": None})],
        )
    counts = column.counts()
    if rare := np.flatnonzero(counts < MIN_EVENTS).tolist():
        raise PredimpError(
            f"Outcome {quoted(outcome)} has too few patients in class {_described(column, rare)}. "
            f"Each class needs at least {MIN_EVENTS}. Merge it with another, or leave it out.",
            [_leave_out(column, rare)],
        )
    return column.values.astype(np.intp), column.levels


def _recorded(patients: Patients, outcome: str) -> Column:
    return patients.recorded_outcome if outcome == patients.outcome else patients.columns[outcome]


def _one_value(column: Column) -> PredimpError:
    return PredimpError(
        f"Outcome {quoted(column.name)} is {quoted(column.levels[0])} for all "
        f"{counted(len(column.values), 'patient')}. Patients with and without the event are both "
        "needed. If a blank means no event, write that in the file."
    )


def spelling_remedy(column: Column, event: str | None = None) -> Remedy | None:
    """Merges Y with Yes and N with No, under the event's spelling if it is one of them."""
    named_level = None if event is None else column.find_level(event)
    same: dict[str, str] = {}
    for group in spellings_of_one(column.levels):
        kept = next((x for x in group if column.levels.index(x) == named_level), group[0])
        same |= {spelling: kept for spelling in group if spelling != kept}
    pairs = listed([f"{spelling} as {kept}" for spelling, kept in same.items()])
    return column.reading(f"Count {pairs}", same) if same else None


def _too_many_values(column: Column, event: str | None, follow_up: bool) -> PredimpError:
    """No remedy drops the event that was named, or merges it into another value."""
    opening = f"Outcome {quoted(column.name)} must have two values, but has {len(column.levels):,}"
    wanted = None if event is None else column.find_level(event)
    numbers = all(map(parse_numeral, column.levels))
    other_kind = {} if event is None else {"event": None}
    ordered = Remedy("Analyse as ordered levels", {"ordinal": True} | other_kind)
    if len(column.levels) > MAX_CLASSES:
        remedies = [] if wanted is None or follow_up else [_against_the_rest(column, wanted)]
        advice = "Choose a column that says whether the event happened."
        if not follow_up and numbers:
            advice += f" {TWO_WAYS}"
            remedies.append(ordered)
        return PredimpError(f"{opening} ({named(column.levels, 3)}). {advice}", remedies)
    if merge := spelling_remedy(column, event):
        return PredimpError(
            f"{opening}: {named(column.levels, MAX_CLASSES)}. Some look like two spellings of one.",
            [merge],
        )
    counts, codes = column.counts(), [int(code) for code in missing_codes(column)]
    # With no event named, a yes among the values is the likeliest.
    yeses = (column.find_level(yes) for yes, _ in YES_NO) if event is None else [wanted]
    first = next((level for level in yeses if level is not None), None)
    order = sorted(range(len(counts)), key=lambda at: (at != first, at in codes, -counts[at]))
    main, extra = order[:2], order[2:]
    remedies = [_leave_out(column, extra)]
    texts = [column.levels[level] for level in extra]
    if column.name in texts:
        advice = "The column names appear again there. Delete that row."
    elif counts[extra].sum() == 1 and column.values[-1] == extra[0]:
        advice = "If that last row holds totals, delete it or leave it out."
    elif coded := [level for level in extra if level in codes]:
        advice = f"{named([column.levels[at] for at in coded])} looks like a code for missing."
        remedies = [_leave_out(column, coded)]
    else:
        advice = "Leave those rows out, or count them with one of the two."
        remedies += [
            column.reading(f"Count {listed(texts, 3)} as {meant}", dict.fromkeys(texts, meant))
            for meant in (column.levels[level] for level in main)
        ]
        if not follow_up:
            classes = np.flatnonzero(counts >= MIN_EVENTS).tolist() if wanted is None else [wanted]
            remedies += [_against_the_rest(column, level) for level in classes[:4]]
        if counts.min() >= MIN_EVENTS and not follow_up:
            advice += " Or set one class against the rest, or analyse them as several classes."
            several = {"multicategory": True} | other_kind
            remedies.append(Remedy("Analyse as several classes", several))
        if not follow_up and (numbers or event is None) and (counts[extra] >= MIN_EVENTS).any():
            advice += " If they form a scale, analyse them as ordered levels."
            remedies.append(ordered)
    usual = named([column.levels[level] for level in sorted(main)])
    return PredimpError(
        f"{opening}: besides {usual}, there is {_described(column, extra)}. {advice}", remedies
    )


def _against_the_rest(column: Column, level: int) -> Remedy:
    label = column.levels[level]
    name = tidy(f"{column.name} is {label}")
    derive = {name: f"{formulas.name(column.name)} == {formulas.constant(label)}"}
    return Remedy(f"{label} against the rest", {"derive": derive, "outcome": name, "event": "1"})


def _described(column: Column, levels: list[int]) -> str:
    rows = [column.row_numbers[column.values == level] for level in levels]
    return listed(
        [
            f"{quoted(column.levels[level])} ({counted(len(each), 'patient')}: {in_rows(each)})"
            for level, each in zip(levels, rows, strict=True)
        ]
    )


def _leave_out(column: Column, levels: list[int]) -> Remedy:
    texts = [column.levels[level] for level in levels]
    return column.as_missing(texts, f"Leave out rows with {listed(texts, 3)}")
