"""Each patient's time and entry, from columns of numbers or of dates."""

from collections.abc import Mapping, Sequence

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.data.dates import days_between
from predimp_core.data.visits import SINGLE_PRECISION
from predimp_core.errors import PredimpError
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.outcomes.time_units import TimeUnits
from predimp_core.patients.selection import Patients
from predimp_core.text.phrases import named, quoted

_SAME_TIME = 1e-9


def check_time_options(options: OutcomeOptions, covariates: Sequence[str]) -> None:
    if options.time is not None and options.dates:
        raise PredimpError('Give either "time" or "dates", which stands in its place.')
    if (options.time is None and not options.dates) or options.horizon is None:
        raise PredimpError(
            'Follow-up data needs both "time", the column of follow-up times (or "dates" in its '
            'place), and "horizon", the time by which risk is predicted.'
        )
    if options.dates and options.time_unit not in (None, "days"):
        raise PredimpError('The time between "dates" is in days. Leave "time_unit" out.')
    end = options.dates[1] if options.dates else str(options.time)
    if end in (options.outcome, options.entry, *covariates, *(options.dates or ())[:1]):
        raise PredimpError(
            f"{quoted(end)} is the follow-up time, so it cannot also be the outcome, the start or "
            "a covariate."
        )


def recorded_times(
    columns: Mapping[str, Column], options: OutcomeOptions
) -> tuple[Array, Array | None]:
    """The end of follow-up and any entry, as counted from its start."""
    if options.dates:
        start, end = (columns[name] for name in options.dates)
        time = days_between(start, end)
    else:
        time = _numbers(columns[str(options.time)], "Follow-up time")
    if options.entry is None:
        return time, None
    column = columns[options.entry]
    # Beside dates that are stored as numbers, such as 20240131, no count of days is so large.
    dated = options.dates and (
        column.kind != "number"
        or (start.kind == "number" and np.nanmin(column.values) > np.nanmax(time))
    )
    return time, days_between(start, column) if dated else _numbers(column, "The time of entry")


def read_times(
    patients: Patients, options: OutcomeOptions, time_units: TimeUnits, horizon: float
) -> tuple[Array, Array | None]:
    """An entry is -inf for a patient observed from the start, and all are None if everybody was.

    Times count from any landmark, by which all these patients had entered.
    """
    (time, entry), rows = recorded_times(patients.columns, options), patients.row_numbers
    if (negative := time < 0).any():
        first = _first(negative, rows)
        raise PredimpError(
            f"Follow-up time, taken from {time_units.source}, is negative in row {rows[first]} "
            f"({time[first]:g}), and in {negative.sum()} in all. Correct the dates that it was "
            "computed from, or their order."
        )
    if entry is None or options.landmark is not None:
        return _without_rounding_errors(time - (options.landmark or 0), horizon), None
    time, entry = _without_rounding_errors(np.stack([time, entry]), horizon)
    if (unseen := (entry >= time) & (entry > 0)).any():
        first = _first(unseen, rows)
        raise PredimpError(
            f"Entry in {quoted(str(options.entry))} must come before the end of follow-up, on the "
            f"same scale, but in row {rows[first]} it is {entry[first]:g} and the end is "
            f"{time[first]:g}. That is so in {unseen.sum()} in all. Correct these rows, or leave "
            "out patients who were never under observation."
        )
    return time, np.where(entry > 0, entry, -np.inf) if (entry > 0).any() else None


def _numbers(column: Column, role: str) -> Array:
    if column.kind != "number":
        advice = (
            ' For dates, give "dates": the first and the last.' if column.kind == "date" else ""
        )
        raise PredimpError(
            f"{role} {quoted(column.name)} must hold numbers, such as days since diagnosis, but "
            f"holds {named(column.levels, 3)}.{advice}"
        )
    return column.values


def _first(faulty: Array, row_numbers: Array) -> int:
    return int(np.flatnonzero(faulty)[row_numbers[faulty].argmin()])


def _without_rounding_errors(times: Array, horizon: float) -> Array:
    """A spreadsheet's 1.9999999999999 is 2: ties decide who is at risk, and who is censored."""
    times = np.where(np.abs(times - horizon) <= SINGLE_PRECISION * horizon, horizon, times)
    distinct, position = np.unique(times, return_inverse=True)
    opens = np.append(True, np.diff(distinct) > _SAME_TIME * np.abs(distinct[1:]))
    return distinct[opens][np.cumsum(opens) - 1][position]
