"""The outcome column as events or as classes."""

from collections.abc import Sequence

import numpy as np

from predimp_core.data.column import Column
from predimp_core.data.labels import YES_NO, label_key
from predimp_core.errors import PredimpError, Remedy
from predimp_core.patients.selection import Patients
from predimp_core.text.phrases import counted, in_rows, listed, named, quoted

MIN_EVENTS = 3
MAX_CLASSES = 12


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
        raise _too_many_values(recorded, follow_up)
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
            [Remedy(f"The event is {label}", {"event": label}) for label in recorded.levels],
        )
    event_label, other_label = recorded.levels[level], recorded.levels[1 - level]
    column = patients.columns[outcome].as_categories()
    is_event = np.array([label == event_label for label in column.levels], bool)
    had_event = is_event[column.values.astype(np.intp)]
    events = int(had_event.sum())
    for count, noun, label in (
        (events, "event", event_label),
        (len(had_event) - events, "non-event", other_label),
    )[: 1 if follow_up else 2]:
        if count < MIN_EVENTS:
            raise PredimpError(
                f"Outcome {quoted(outcome)} has {counted(count, noun)} ({quoted(label)}) among "
                f"{counted(len(had_event), 'patient')}. Models cannot be compared with fewer "
                f"than {MIN_EVENTS}, and a reliable answer needs dozens."
            )
    return had_event, event_label, other_label


def class_outcome(patients: Patients, outcome: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each patient's class as an index into the labels, whose first is the reference class."""
    column = patients.columns[outcome].as_categories()
    if len(column.levels) == 1:
        raise _one_value(column)
    if len(column.levels) > MAX_CLASSES:
        raise PredimpError(
            f"Outcome {quoted(outcome)} has {len(column.levels):,} different values "
            f"({named(column.levels, 3)}), like a measurement; the limit is {MAX_CLASSES} classes. "
            "Choose a column of classes, or group the values."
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


def _too_many_values(column: Column, follow_up: bool) -> PredimpError:
    opening = f"Outcome {quoted(column.name)} must have two values, but has {len(column.levels):,}"
    if len(column.levels) > MAX_CLASSES:
        return PredimpError(
            f"{opening} ({named(column.levels, 3)}). Choose a column that says whether the event "
            "happened, rather than a measurement."
        )
    counts = column.counts()
    order = np.argsort(-counts, kind="stable").tolist()
    main, extra = order[:2], order[2:]
    remedies = [_leave_out(column, extra)]
    texts = [column.levels[level] for level in extra]
    if column.name in texts:
        advice = "The column names appear again there. Delete that row."
    elif counts[extra].sum() == 1 and column.values[-1] == extra[0]:
        advice = "If that last row holds totals, delete it or leave it out."
    else:
        advice = "Leave those rows out, or count them with one of the two."
        remedies += [
            Remedy(
                f"Count {listed(texts, 3)} as {column.levels[level]}",
                {"replace": {column.name: dict.fromkeys(texts, column.levels[level])}},
            )
            for level in main
        ]
    if counts.min() >= MIN_EVENTS and not follow_up:
        advice += " Or analyse the outcome as several classes."
        remedies.append(Remedy("Analyse as several classes", {"multicategory": True}))
    usual = named([column.levels[level] for level in sorted(main)])
    return PredimpError(
        f"{opening}: besides {usual}, there is {_described(column, extra)}. {advice}", remedies
    )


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
    return Remedy(f"Leave out rows with {listed(texts, 3)}", {"missing": {column.name: texts}})
