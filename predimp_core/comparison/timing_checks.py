"""Signs that something from after the time of prediction has got into the models."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.settings import Settings
from predimp_core.data.names import names_a_duration, words_of
from predimp_core.data.options import Names
from predimp_core.data.table import Table
from predimp_core.data.visit_times import names_a_visit_time, visit_columns
from predimp_core.data.visits import Visits
from predimp_core.errors import Caution, PredimpError, Remedy
from predimp_core.outcomes.landmark import outcome_times, timing_of
from predimp_core.outcomes.time_units import TimeUnits
from predimp_core.text.phrases import counted, in_rows, named, number_text, quoted

_NEARLY_ALL = 0.9
_SOON = 0.05  # of the horizon


def timing_cautions(dataset: Dataset, settings: Settings) -> Iterator[Caution]:
    yield from _known_later(dataset.table, settings)
    if settings.patient and (visit := visit_time_of(dataset, settings, settings.patient)):
        yield _visits_as_patients(settings.patient, visit)
    if visits := dataset.table.visits:
        yield from _undated(dataset.table, visits)
        if settings.horizon is not None:
            yield from _late_first_visits(dataset, visits, settings)
            yield from _other_scale(visits, settings)
    if settings.landmark is not None and settings.horizon is None:
        yield from _undated_outcome(dataset, settings, settings.landmark)


def visit_time_of(dataset: Dataset, settings: Settings, identifier: str) -> str | None:
    """The column that times a patient's rows, if they are visits with one follow-up between them.

    Rows that each have a follow-up, or an outcome, of their own are predictions of their own.
    """
    table, timing = dataset.table, timing_of(vars(settings))
    if table.joined_by is not None:
        return None
    patient = pd.factorize(table.cells[table.position(identifier)].codes())[0]
    for name in settings.dates or [settings.time or settings.outcome]:
        values = pd.Series(dataset.patients.columns[name].values)
        each = values.groupby(patient[dataset.patients.positions])
        if not (each.nunique()[each.size() > 1] == 1).mean() >= _NEARLY_ALL:
            return None
    taken = {table.position(name) for name in (identifier, *timing.results)}
    return next(iter(visit_columns(table, patient, settings, taken)), None)


def from_the_first_visit(identifier: str, visit: str, **changes: None) -> Remedy:
    joined = {"join_rows": identifier, "join_order": visit}
    return Remedy("They are visits: predict from the first", joined | changes)


def _visits_as_patients(identifier: str, visit: str) -> Caution:
    return Caution(
        f"Each patient's rows are visits, timed in {quoted(visit)}, and share one outcome. So far "
        "every visit counts as the start, so later values predict what had already happened, and "
        "those who stayed longest count most. Predict from one time: the first visit, or a later "
        '"landmark".',
        (
            from_the_first_visit(identifier, visit, patient=None),
            Remedy("Every row was known at the start", {"confirmed": [visit]}),
        ),
        withholds_verdict=True,
    )


def known_by_landmark(table: Table, settings: Settings) -> bool:
    """With no visits to show when a late value became known, the landmark says so."""
    return bool(settings.landmark) and table.visits is None


def _known_later(table: Table, settings: Settings) -> Iterator[Caution]:
    used = settings.columns(Names.COVARIATES, Names.ESSENTIAL)
    late = [name for name in settings.known_later if name in used]
    if late and not known_by_landmark(table, settings):
        yield Caution(
            f"You said that {named(late)} became known only after the time of prediction. What "
            "happens later tells of the outcome itself: only those who survive can get a "
            "transplant, so even a useless one seems to protect. Take it out of the models, or "
            'set a "landmark": the time by which it was known for everybody. The prediction is '
            "then made at that time, for those still free of the event.",
            (
                *_measured_by(table, settings, late),
                Remedy("It was known in time after all", {"known_later": None}),
            ),
            withholds_verdict=True,
        )


def _measured_by(table: Table, settings: Settings, late: list[str]) -> Iterator[Remedy]:
    """A landmark from each column that may say when the marker was measured, as "crp_day" does."""
    analysed = {table.position(x) for x in settings.columns(Names.COVARIATES, Names.ESSENTIAL)}
    markers = [set(words_of(name)) for name in late]
    for at, name in enumerate(table.names if table.visits is None else ()):
        about_it = names_a_duration(name) and any(x < set(words_of(name)) for x in markers)
        if at not in analysed and (about_it or names_a_visit_time(name)):
            with suppress(PredimpError):
                column = table.column(name, settings)
                if not column.levels and (last := np.nanmax(column.values, initial=0)) > 0:
                    label = f"Predict from {number_text(last)}, the latest in {name}"
                    yield Remedy(label, {"landmark": float(last)})


def _undated(table: Table, visits: Visits) -> Iterator[Caution]:
    if (unplaced := np.isnan(visits.time)).any():
        yield Caution(
            f"{quoted(visits.name)} is missing in {in_rows(table.as_read.row_numbers[unplaced])}. "
            "Such a row may be from after the prediction, so only its outcome was used."
        )


def _late_first_visits(dataset: Dataset, visits: Visits, settings: Settings) -> Iterator[Caution]:
    """Whoever is first seen on day 200 was sure to live that long."""
    table, timing = dataset.table, timing_of(vars(settings))
    its_end = table.matches(visits.name) == table.matches(str(timing.end))
    if settings.landmark is not None or not visits.from_start or settings.entry or its_end:
        return
    own = visits.patients_in(table.row_numbers[dataset.patients.positions])
    first = visits.each(np.fmin, visits.in_time)[own]
    late = first > _SOON * TimeUnits.of(settings).recorded(settings.horizon or 0)
    if late.any():
        yield Caution(
            f"For {counted(int(late.sum()), 'patient')}, the first visit in {quoted(visits.name)} "
            f"lies well after the start of follow-up, by up to {np.nanmax(first):g}. Its values "
            'were not known at the start. Set a "landmark" by which most patients had been seen.',
            (
                *([Remedy("Leave those patients out", {"landmark": 0})] * bool((first <= 0).any())),
                Remedy("Follow-up counts from the first visit", {"confirmed": [visits.name]}),
            ),
            withholds_verdict=True,
        )


def _other_scale(visits: Visits, settings: Settings) -> Iterator[Caution]:
    """Visits 1 to 9 all seem to come before day 730."""
    if settings.landmark is None:
        return
    name, end = visits.name, quoted(str(timing_of(vars(settings)).end))
    if visits.has_dates:
        if not visits.from_start:
            yield Caution(
                f"The landmark was counted from each patient's first date in {quoted(name)}. If "
                f'{end} counts from an earlier day, give its two "dates" in its place.'
            )
        return
    steps = pd.Series(visits.time).sort_values().groupby(visits.patient).diff().dropna()
    numbered = not names_a_visit_time(name) and (steps == 1).mean() >= _NEARLY_ALL
    if numbered or 4 * np.nanmax(visits.time) < settings.landmark:
        yield Caution(
            f"{quoted(name)} runs only from {np.nanmin(visits.time):g} to "
            f"{np.nanmax(visits.time):g}, so it may number the visits, or have another unit than "
            f"{end}. Later values would then count as known by the landmark. Choose the column of "
            "each visit's time or date.",
            (Remedy("They are on the same scale", {"confirmed": [name]}),),
            withholds_verdict=True,
        )


def _undated_outcome(dataset: Dataset, settings: Settings, landmark: float) -> Iterator[Caution]:
    table, outcome = dataset.table, settings.outcome
    remedies = [Remedy("Every outcome came after the landmark", {"confirmed": [outcome]})]
    who = ""
    if visits := table.visits:
        own = visits.patients_in(table.row_numbers[dataset.patients.positions])
        unseen = int((~(visits.each(np.fmax, ~visits.undated)[own] >= landmark)).sum())
        if not unseen or outcome_times(table, outcome, settings) is not None:
            return
        who = f", and {counted(unseen, 'patient was', 'patients were')} last seen before it"
        remedies.append(Remedy("It came at the last visit", {"join_keep": {outcome: "last"}}))
    yield Caution(
        f"The file does not say whether {quoted(outcome)} was settled by the landmark{who}. "
        "Whoever had the event, or had left, by then must be left out. Give a follow-up time, or "
        "keep only the others as eligible rows.",
        tuple(remedies),
        withholds_verdict=True,
    )
