"""From a table with several rows a patient to its `Visits`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.data.dates import DAYS_IN, day_numbers
from predimp_core.data.options import ColumnOptions
from predimp_core.data.recoding import recode_columns
from predimp_core.data.table import Table
from predimp_core.data.visit_times import UNITS, in_order, scale_of, unit_of, visit_columns
from predimp_core.data.visits import Timing, Visits
from predimp_core.errors import PredimpError, Remedy
from predimp_core.text.phrases import named, number_text, quoted

_CALENDAR_YEARS = 1900
ALL_IN_TIME = Remedy("Every row was recorded before the prediction", {"join_all": True})


def read_visits(
    table: Table, patient: Array, first_rows: Array, options: ColumnOptions, timing: Timing
) -> Visits | None:
    """None if the rows have no time, as with two eyes."""
    table = recode_columns(table, options)
    names = [options.join_order] if options.join_order else _found(table, patient, options, timing)
    if not names:
        if timing.landmark is not None or options.look_back:
            raise PredimpError(
                "To tell what was known by the landmark, the rows need a time. Choose the column "
                'that holds each visit\'s time or date, as "join_order".',
                [replace(ALL_IN_TIME, changes={"join_all": True, "look_back": None})],
            )
        return None
    if len(names) > 1 and timing.landmark is not None:
        raise _which(names)
    visits, *others = (_visits(table, x, patient, first_rows, options, timing) for x in names)
    if any((other.in_time != visits.in_time).any() for other in others):
        raise _which(names)
    if timing.landmark is not None and not (visits.in_time & ~visits.undated).any():
        raise PredimpError(
            f"No visit lies at or before the landmark {number_text(timing.landmark)}: the "
            f"earliest in {quoted(visits.name)} is at {np.nanmin(visits.time):g}. Choose a later "
            "landmark, and check its unit."
        )
    return visits


def _found(table: Table, patient: Array, options: ColumnOptions, timing: Timing) -> list[str]:
    """Failing any other, a follow-up time that runs on from row to row is the visit's time."""
    others = {*timing.results, str(options.join_rows)} - {timing.start}
    taken = {at for name in others for at in table.matches(name)}
    if names := visit_columns(table, patient, options, taken):
        return names
    running = timing.end and options.join_keep.get(timing.end) == "last"
    return [timing.end] if timing.end and running and table.matches(timing.end) else []


def _which(names: list[str]) -> PredimpError:
    return PredimpError(
        f"{named(names, 4)} could each be the time of a visit. Say which tells when a row's values "
        "became known.",
        [*(Remedy(f"It is {name}", {"join_order": name}) for name in names[:4]), ALL_IN_TIME],
    )


def _visits(
    table: Table,
    name: str,
    patient: Array,
    first_rows: Array,
    options: ColumnOptions,
    timing: Timing,
) -> Visits:
    column = table.column(name, options)
    if column.missing.all():
        raise PredimpError(f"Column {quoted(name)} is empty, so it cannot order the rows.")
    time, from_start = _times(table, column, patient, options, timing)
    forms = _forms(patient, time, column.missing)
    opening = np.fmin(_earliest(time, patient), 0)
    time = np.where(forms, opening, time)
    has_dates = scale_of(column) == "date"
    return Visits(
        name, patient, first_rows, time, column.missing, has_dates, from_start, timing.landmark
    )


def _times(
    table: Table, column: Column, patient: Array, options: ColumnOptions, timing: Timing
) -> tuple[Array, bool]:
    """Each row's time, and whether it surely counts from the start of follow-up, in its unit."""
    scale, measured = scale_of(column), timing.landmark is not None
    if scale == "order" and measured:
        raise PredimpError(
            f"{quoted(column.name)} holds labels, such as {quoted(column.levels[0])}. A landmark "
            'needs the column of each visit\'s time or date, as "join_order".'
        )
    if scale == "time":
        own, time = unit_of(column.name), in_order(column)
        if own == "years" and _usual_start(time, patient) > _CALENDAR_YEARS:
            return time, False
        if own and timing.unit:
            return time * (UNITS[own] / UNITS[timing.unit]), True
        return time, bool(own) or _usual_start(time, patient) <= 0
    if scale == "date" and timing.start and table.matches(timing.start):
        start, days = day_numbers([table.column(timing.start, options), column])
        if not np.isnan(days - (start := _earliest(start, patient))).all():
            # Whoever lacks the start has no follow-up time, and is left out for that.
            start = np.where(np.isnan(start), _earliest(days, patient), start)
            return (days - start) / UNITS[timing.unit or "days"], True
    if not measured:
        return in_order(column), False
    if timing.end and not timing.unit:
        raise PredimpError(
            f"The visits have dates. To set them against {quoted(timing.end)}, say its unit.",
            [Remedy(f"It is in {each}", {"time_unit": each}) for each in DAYS_IN],
        )
    (days,) = day_numbers([column])
    return (days - _earliest(days, patient)) / UNITS[timing.unit or "days"], False


def _earliest(times: Array, patient: Array) -> Array:
    """For each row, its patient's."""
    return pd.Series(times).groupby(patient).transform("min").to_numpy()


def _usual_start(time: Array, patient: Array) -> float:
    """The median time of a first visit."""
    return float(pd.Series(time).groupby(patient).min().median())


def _forms(patient: Array, time: Array, undated: Array) -> Array:
    """The rows without a time that come first: every one, if most patients have such a form.

    Otherwise a date was forgotten, and the row is the first visit only if it opens the patient's
    rows in a file that runs forwards.
    """
    if not undated.any() or 2 * len(np.unique(patient[undated])) > patient.max() + 1:
        return undated
    forwards = not (pd.Series(time).groupby(patient).diff() < 0).any()
    alone = np.bincount(patient)[patient] == 1
    return undated & (alone | (forwards & ~pd.Index(patient).duplicated()))
