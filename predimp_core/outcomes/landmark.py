"""The time of prediction: which columns may come from after it, and who is still there at it."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.data.deriving import at_each_visit
from predimp_core.data.formulas import columns_in, dates_behind
from predimp_core.data.options import ColumnOptions
from predimp_core.data.table import Table
from predimp_core.data.visit_times import unit_of
from predimp_core.data.visits import SINGLE_PRECISION, Timing, Visits
from predimp_core.errors import PredimpError
from predimp_core.outcomes.column import plain_event
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.outcomes.time_units import unit_in_name
from predimp_core.outcomes.times import recorded_times
from predimp_core.text.phrases import number_text

_MOST_STATUSES = 6


def timing_of(values: Mapping[str, Any]) -> Timing:
    """From the values of the settings, which need not be complete."""
    derive, recode = values.get("derive", {}), values.get("recode", {})
    time, dates = values.get("time"), values.get("dates")
    start, end = dates or (None, time)
    unit = "days" if dates else values.get("time_unit") or (time and unit_in_name(time))
    if span := dates_behind(derive.get(time)):
        unit, start, _ = span
    covariates = {x for role in ("old", "new", "candidates") for x in values.get(role) or ()}
    results = list(filter(None, [values.get("outcome"), start, end, values.get("entry")]))
    for name in results:
        for expression in filter(None, [derive.get(name), *recode.get(name, ())]):
            results += [x for x in columns_in(expression) if x not in (*results, *covariates)]
    return Timing(tuple(results), end, start, unit, values.get("landmark"))


def landmark_unit(table: Table, values: Mapping[str, Any]) -> str | None:
    """That of the follow-up time, or else of the visits' times."""
    if (unit := timing_of(values).unit) or table.visits is None:
        return unit
    return "days" if table.visits.has_dates else unit_of(table.visits.name)


def gone_by_landmark(
    table: Table, options: OutcomeOptions, cells: ColumnOptions
) -> dict[str, Array]:
    """The rows of those for whom no prediction is made at the landmark, by the reason."""
    if options.landmark is None:
        return {}
    status, landmark = (
        table.column(options.outcome, cells),
        options.landmark * (1 + SINGLE_PRECISION),
    )
    if options.horizon is None:
        gone = dict(_outcome_known(table, options, cells, landmark))
    else:
        gone = dict(_follow_up_ended(table, status, options, cells, landmark))
    if visits := table.visits:
        unseen = np.isnan(visits.each(np.fmax, visits.in_time))
        gone["no visit by the landmark"] = unseen[visits.patients_in(table.row_numbers)]
    if gone and np.logical_or.reduce([status.missing, *gone.values()]).all():
        raise PredimpError(
            f"Nobody is still followed after the landmark {number_text(options.landmark)}. Choose "
            "an earlier one, and check its unit."
        )
    return gone


def outcome_times(table: Table, outcome: str, cells: ColumnOptions) -> Array | None:
    """With no follow-up time, the last visit at which each patient's outcome was recorded.

    None if the visits do not date it: it may stand on the first, or be copied to them all.
    """
    if (visits := table.visits) is None:
        return None
    recorded = ~at_each_visit(table, cells).column(outcome, cells).missing
    last = visits.each(np.fmax, recorded & ~visits.undated)
    came_back = visits.each(np.fmax, ~visits.undated) > visits.first
    at_first = (visits.each(np.fmin, recorded) <= visits.first)[came_back]
    said_so = any(cells.join_keep.get(x) == "last" for x in (outcome, *table.sources(outcome)))
    dated = not np.isnan(last).all() and (said_so or 2 * at_first.sum() < len(at_first))
    return last if dated else None


def _follow_up_ended(
    table: Table, status: Column, options: OutcomeOptions, cells: ColumnOptions, landmark: float
) -> Iterator[tuple[str, Array]]:
    rows = np.flatnonzero(~status.missing)
    names = filter(None, [options.time, options.entry, *(options.dates or ())])
    time, entry = recorded_times({name: table.column(name, cells, rows) for name in names}, options)
    ended, late = np.zeros((2, len(status.values)), bool)
    # A negative time is a fault, which is named when the times are read.
    ended[rows], status = (time >= 0) & (time <= landmark), status.as_categories()
    if len(status.levels) > _MOST_STATUSES:
        yield "follow-up ended by the landmark", ended
    else:
        for at, level in enumerate(status.levels):
            reason = f"follow-up ended by the landmark, with {status.name} = {level}"
            yield reason, ended & (status.values == at)
    if entry is not None:
        late[rows] = entry > landmark
        yield "came under observation only after the landmark", late


def _outcome_known(
    table: Table, options: OutcomeOptions, cells: ColumnOptions, landmark: float
) -> Iterator[tuple[str, Array]]:
    last = outcome_times(table, options.outcome, cells)
    if table.visits is None or last is None:
        return
    own = table.visits.patients_in(table.row_numbers)
    status = at_each_visit(table, cells).column(options.outcome, cells).as_categories()
    label = options.event or plain_event(status.levels)
    if label and (event := status.find_level(label)) is not None:
        had = _first_events(table.visits, status, event) <= landmark
        yield "had the event by the landmark", had[own]
    yield "no outcome recorded after the landmark", (last <= landmark)[own]


def _first_events(visits: Visits, status: Column, event: int) -> Array:
    """NaN for all, unless somebody's status changes: a copy on every row dates nothing."""
    first = visits.each(np.fmin, status.values == event)
    free = visits.each(np.fmin, ~status.missing & (status.values != event))
    return first if (free < first).any() else np.full_like(first, np.nan)
