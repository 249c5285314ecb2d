"""A follow-up's status column: which values are the event, competing events and censoring."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.codes import missing_codes
from predimp_core.data.column import Column
from predimp_core.data.labels import label_key, means_absence
from predimp_core.data.numerals import parse_numeral
from predimp_core.errors import Caution, PredimpError, Remedy
from predimp_core.outcomes.column import (
    MAX_CLASSES,
    MIN_EVENTS,
    event_remedies,
    plain_event,
    require_enough,
    spelling_remedy,
)
from predimp_core.outcomes.event import read_events
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.patients.selection import Patients
from predimp_core.text.phrases import counted, in_rows, listed, named, quoted

_OPPOSITE_OF_AN_EVENT = re.compile(
    r"cnsr|(?<![a-z])cens(?![a-z])|censor|censur|zensi|alive|living|survived|survivor|free|打ち?切り"
)
_STILL_AT_RISK = re.compile(
    r"cens|zens|alive|living|surviv|free|lost|follow|^no|^ned$|without|remission|ongoing|^f$|"
    r"^a$|^c$|leb|viv[oae]|lev|kein|sans|生存|打ち?切|なし|存活|생존|жив"
)
_ENDS_THE_RISK = re.compile(r"discharg|recover|cured|home|^died|^dead|entlass|退院|出院|死亡")


class Status(NamedTuple):
    """`labels` are those of censoring and of the event."""

    labels: tuple[str, ...]
    event: Array
    competing: Array
    competing_labels: tuple[str, ...] = ()


def evident_event(name: str, levels: Sequence[str]) -> str | None:
    """The value that plainly is the event. In a column such as CNSR or Alive, none is."""
    return None if _OPPOSITE_OF_AN_EVENT.search(name.casefold()) else plain_event(levels)


def read_status(
    patients: Patients, options: OutcomeOptions, fitted_labels: tuple[str, ...] | None
) -> Status:
    recorded = patients.recorded_outcome.as_categories()
    explained = bool(options.competing or options.censored)
    if len(recorded.levels) > MAX_CLASSES or (len(recorded.levels) <= 2 and not explained):
        if not (options.event or fitted_labels) and plain_event(recorded.levels):
            _require_evident_event(recorded)
        labels, observed = read_events(patients, options, fitted_labels, follow_up=True)
        return Status(labels, observed.astype(bool), np.zeros(len(observed), bool))
    if not explained and (merge := spelling_remedy(recorded, options.event)):
        raise PredimpError(
            f"Outcome {quoted(recorded.name)} has the values {_tally(recorded, recorded.levels)}, "
            "some of which seem to be spellings of one.",
            [merge],
        )
    event, competing_labels = _meanings(recorded, options, fitted_labels)
    column = patients.columns[options.outcome].as_categories()
    codes = column.values.astype(np.intp)
    had_event, competing = (
        np.isin(column.levels, each)[codes] for each in ([event], competing_labels)
    )
    require_enough(column.name, had_event, "event", event)
    others = listed([x for x in recorded.levels if x not in (event, *competing_labels)], last="or")
    return Status((others or "censored", event), had_event, competing, tuple(competing_labels))


def _require_evident_event(status: Column) -> None:
    if evident_event(status.name, status.levels) is None:
        raise PredimpError(
            f"The name {quoted(status.name)} suggests that "
            f"{quoted(str(plain_event(status.levels)))} may mark the patients without the event. "
            f"Its values are {_tally(status, status.levels)}. Choose which is the event.",
            event_remedies(status.levels),
        )


def _meanings(
    status: Column, options: OutcomeOptions, fitted_labels: tuple[str, ...] | None
) -> tuple[str, list[str]]:
    """The event and the competing events. A single value that is left over means censoring."""

    def found(values: Sequence[str], optional: bool) -> list[str]:
        levels = {value: status.find_level(value) for value in values}
        if (absent := [value for value, at in levels.items() if at is None]) and not optional:
            raise PredimpError(
                f"Outcome {quoted(status.name)} has no value {named(absent, last='or')}. "
                f"Its values are {named(status.levels, MAX_CLASSES)}."
            )
        return list(dict.fromkeys(status.levels[at] for at in levels.values() if at is not None))

    competing_labels, censored = (
        found(values, fitted_labels is not None) for values in (options.competing, options.censored)
    )
    wanted = fitted_labels[1] if fitted_labels else options.event
    stated = [*found([wanted] if wanted else [], False), *competing_labels, *censored]
    if twice := [level for level in status.levels if stated.count(level) > 1]:
        raise PredimpError(
            f"In {quoted(status.name)}, {named(twice)} can be only one of the event, a competing "
            "event and censoring."
        )
    left = [level for level in status.levels if level not in stated]
    if wanted:
        event = stated[0]
    elif len(left) == 1 and censored:
        event = left.pop()
    else:
        raise PredimpError(
            f"Outcome {quoted(status.name)} has the values {_tally(status, status.levels)}. Choose "
            "which is the event.",
            [*_stray_remedies(status, left), *event_remedies(left)],
        )
    if len(left) > 1 or (left and options.censored):
        raise _unexplained(status, event, left, first_question=not (competing_labels or censored))
    return event, competing_labels


def _unexplained(status: Column, event: str, left: list[str], first_question: bool) -> PredimpError:
    def meaning(censored: list[str]) -> Remedy:
        parts = {"censored": censored, "competing": [each for each in left if each not in censored]}
        changes = {name: levels for name, levels in parts.items() if levels}
        label = "; ".join(f"{name.capitalize()}: {listed(changes[name], 3)}" for name in changes)
        return Remedy(label, changes)

    choices = [[level] for level in left] if len(left) > 1 else []
    choices += [left] if first_question else [left, []]
    return PredimpError(
        f"Besides the event {quoted(event)}, outcome {quoted(status.name)} has "
        f"{_tally(status, left)}. Say what each means: censored, if the patient could still have "
        "had the event when last seen; or a competing event, such as death from another cause, "
        "after which they could not.",
        [*_stray_remedies(status, left), *map(meaning, choices)],
    )


def _stray_remedies(status: Column, levels: Sequence[str]) -> list[Remedy]:
    """For values that may be slips, or codes for unknown."""
    counts = dict(zip(status.levels, status.counts(), strict=True))
    codes = [status.levels[int(at)] for at in missing_codes(status)]
    if not (rare := [x for x in levels if counts[x] < MIN_EVENTS or x in codes]):
        return []
    return [status.as_missing(rare, f"Leave out rows with {listed(rare, 3)}")]


def _tally(status: Column, levels: Sequence[str]) -> str:
    def described(level: str) -> str:
        rows = status.row_numbers[status.values == status.levels.index(level)]
        where = f": {in_rows(np.sort(rows))}" if len(rows) < MIN_EVENTS else ""
        return f"{quoted(level)} ({counted(len(rows), 'patient')}{where})"

    return listed([described(level) for level in levels], MAX_CLASSES)


def doubtful_censoring(
    status: Column, event: str, options: OutcomeOptions, early: Array
) -> Iterator[Caution]:
    """ "Discharged" beside "Died". `early` marks those whose follow-up ended before the horizon."""
    if options.competing or options.censored or len(status.levels) != 2:
        return
    at = 1 - status.levels.index(event)
    other = status.levels[at]
    key, share = label_key(other), early[status.values == at].mean()
    plainly_censored = means_absence(other) or parse_numeral(other) or _STILL_AT_RISK.search(key)
    if share > (0 if _ENDS_THE_RISK.search(key) else 1 if plainly_censored else 1 / 3):
        yield Caution(
            f"In {quoted(status.name)}, {quoted(other)} counts as censored: as if those patients "
            f"could still have had the event unseen. {share:.0%} of them left before the horizon. "
            "If that ended their risk, as discharge does for death in hospital, every risk is too "
            "high. Say what it means.",
            (
                Remedy(f"{other} is a competing event", {"competing": [other]}),
                Remedy(f"{other} is censored", {"censored": [other]}),
            ),
            withholds_verdict=True,
        )
