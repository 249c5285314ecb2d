"""What can spoil a study without stopping it."""

from collections.abc import Iterator, Sequence

import numpy as np

from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.sampled import independent_events
from predimp_core.comparison.settings import Settings
from predimp_core.data.codes import code_caution, missing_codes
from predimp_core.data.date_numbers import written_out
from predimp_core.data.formulas import columns_in
from predimp_core.data.options import ColumnOptions, Names
from predimp_core.data.table import Table
from predimp_core.design.collinearity import first_dependency
from predimp_core.design.matrix import Design
from predimp_core.errors import Caution
from predimp_core.outcomes.outcome import Outcome
from predimp_core.outcomes.spans import reversed_dates
from predimp_core.outcomes.status import doubtful_censoring
from predimp_core.outcomes.time_units import TimeUnits
from predimp_core.outcomes.times import read_times
from predimp_core.patients.blank_checks import blank_by_design, unfilled_form
from predimp_core.patients.companions import Companions
from predimp_core.patients.covariate_checks import covariate_cautions
from predimp_core.patients.island_checks import island_cautions
from predimp_core.patients.losses import naming_losses
from predimp_core.patients.outcome_checks import class_cautions, derived_copies, time_cautions
from predimp_core.patients.selection import Patients
from predimp_core.text.phrases import counted, listed, named, quoted

EVENTS_PER_TERM = 10
SHARE_LOST = 0.1
_MOST_SHOWN = 10
_MOST_BOXES = 100
# What is left of a term's standard deviation when others explain 99% of its variance.
_NEARLY_COLLINEAR = 0.1


def study_cautions(
    table: Table,
    patients: Patients,
    outcome: Outcome,
    design_columns: Sequence[str],
    designs: Sequence[Design],
    options: ColumnOptions,
) -> list[Caution]:
    """Those that withhold the verdict come first."""
    file_order = np.argsort(patients.positions)
    classes = outcome.observed[file_order].astype(np.intp)
    if (np.diff(file_order) < 0).any():
        patients = patients.take(file_order)
    cautions = [*table.cautions]
    cautions += [caution for column in patients.columns.values() for caution in column.cautions]
    companions = Companions(table, options, patients.outcome)
    by_covariate = [
        caution
        for name in dict.fromkeys(design_columns)
        for recorded in [~patients.columns[name].missing]
        for caution in covariate_cautions(
            patients.columns[name].take(recorded),
            outcome.name,
            classes[recorded],
            name in options.confirmed,
            companions,
        )
    ]
    cautions += _shortened([naming_losses(each, companions) for each in by_covariate])
    for design in designs:
        # Candidates may be nearly the same, as no model holds two of them.
        cautions += () if design.candidates else _near_collinearity(design)
    cautions += _few_events(outcome, designs)
    cautions += _rows_lost(table, patients)
    distinct = {caution.text: caution for caution in cautions}
    return sorted(distinct.values(), key=lambda caution: not caution.withholds_verdict)


def role_cautions(dataset: Dataset, settings: Settings) -> Iterator[Caution]:
    """About blanks, the outcome, its time, and the columns that act through an expression."""
    companions = Companions(dataset.table, settings, settings.outcome)
    for check in (_results, _censoring, _blanks, _sources, _durations):
        for caution in check(dataset, settings, companions):
            yield naming_losses(caution, companions)


def _results(dataset: Dataset, settings: Settings, companions: Companions) -> Iterator[Caution]:
    table, columns = dataset.table, dataset.patients.columns
    outcome = columns[settings.outcome]
    explained = filter(None, [settings.event, *settings.competing, *settings.censored])
    yield from class_cautions(outcome, list(explained))
    for name in filter(None, [settings.time, settings.entry]):
        yield from time_cautions(columns[name], outcome)
    results = filter(None, [outcome.name, settings.time, settings.dates and settings.dates[1]])
    yield from derived_copies(table, list(results), settings.columns(Names.COVARIATES))
    if not missing_codes(outcome):
        yield from island_cautions(outcome, companions)
    if settings.ready_made:
        for name in filter(None, [settings.old_risk, settings.new_risk]):
            # One strong predictor splits real risks in two, but not by a factor near 100.
            yield from island_cautions(columns[name], companions, least_ratio=50)


def _censoring(dataset: Dataset, settings: Settings, _: Companions) -> Iterator[Caution]:
    status = dataset.patients.columns[settings.outcome]
    if settings.horizon is not None and status.levels:
        patients, units = dataset.patients, TimeUnits.of(settings)
        horizon = units.recorded(settings.horizon)
        early = read_times(patients, settings, units, horizon)[0] < horizon
        yield from doubtful_censoring(status, dataset.outcome.labels[1], settings, early)


def _durations(dataset: Dataset, settings: Settings, _: Companions) -> Iterator[Caution]:
    for name, column in dataset.patients.columns.items():
        if name in settings.derive and name != settings.entry:
            yield from reversed_dates(column, settings.derive[name], settings.where)


def _blanks(dataset: Dataset, settings: Settings, companions: Companions) -> Iterator[Caution]:
    table, patients = dataset.table, dataset.patients
    left_out = {each.column for each in patients.exclusions}
    covariates = settings.columns(Names.COVARIATES)
    for name in (settings.outcome, *covariates[:_MOST_BOXES]):
        yield from unfilled_form(patients.columns[name], companions)
    for name in covariates:
        if name in left_out or patients.columns[name].missing.any():
            for each in table.sources(name) or [name]:
                yield from blank_by_design(each, companions)


def _sources(dataset: Dataset, settings: Settings, companions: Companions) -> Iterator[Caution]:
    table, columns = dataset.table, dataset.patients.columns
    filtered_by = columns_in(settings.where) if settings.where else []
    sources = [each for name in (*columns, *filtered_by) for each in table.sources(name)]
    # A ratio blurs its parts' second unit. Dates, also if they are numbers, have their own checks.
    measured = {x for name in settings.columns(Names.COVARIATES) for x in table.sources(name)}
    measured -= settings.date_numbers.keys()
    for name in dict.fromkeys(each for each in (*filtered_by, *sources) if each not in columns):
        column = table.column(name, companions.options, np.sort(dataset.patients.positions))
        if codes := missing_codes(column):
            yield code_caution(column, codes)
        elif name in measured and not written_out(column).levels:
            yield from island_cautions(column, companions)


def _shortened(cautions: list[Caution]) -> list[Caution]:
    """Hundreds of markers must not bury the findings that withhold the verdict."""
    mild = [caution for caution in cautions if not caution.withholds_verdict]
    if len(mild) <= _MOST_SHOWN + 1:
        return cautions
    more = Caution(
        f"There are {len(mild) - _MOST_SHOWN:,} more findings like these among the covariates. "
        "Check each column in the review of the data."
    )
    return [*(each for each in cautions if each.withholds_verdict), *mild[:_MOST_SHOWN], more]


def _near_collinearity(design: Design) -> Iterator[Caution]:
    """The terms of one spline or category, and interactions, are correlated by construction."""
    positions, start = [], 1
    for coding in design.codings.values():
        if len(coding.levels) <= 2 and coding.terms[0].kind != "centre":
            positions.append(start)
        start += len(coding.terms)
    size = len(design.matrix)
    if not 2 <= len(positions) <= min(size // 3, 500):
        return
    sample = design.matrix[:: size // 20_000 + 1, positions]
    varying = np.ptp(sample, axis=0) > 0
    if found := first_dependency(sample[:, varying], _NEARLY_COLLINEAR):
        names = [design.terms[i].columns[0] for i in np.array(positions)[varying]]
        yield Caution(
            f"{quoted(names[found[0]])} can be calculated almost exactly from "
            f"{named([names[i] for i in found[1]])} (they are nearly collinear), so their "
            "separate coefficients mean little. If they measure the same thing, keep one."
        )


def _few_events(outcome: Outcome, designs: Sequence[Design]) -> Iterator[Caution]:
    terms = max((design.slopes for design in designs), default=0)
    if (fewest := independent_events(outcome)) < EVENTS_PER_TERM * terms:
        worth = (
            f", worth as few as {fewest:,} in different patients,"
            if fewest < outcome.limiting_count
            else ""
        )
        yield Caution(
            f"{outcome.scarcity}{worth} for {counted(terms, 'model term')}, or "
            f"{fewest / terms:.2g} per term. With fewer than {EVENTS_PER_TERM}, models tend "
            "to overfit."
        )


def _rows_lost(table: Table, patients: Patients) -> Iterator[Caution]:
    apart = [each for each in patients.exclusions if each.blank or each.ineligible]
    exclusions = [each for each in patients.exclusions if each not in apart]
    exclusions.sort(key=lambda each: -each.count)
    lost = sum(each.count for each in exclusions)
    total = len(table.row_numbers) + sum(each.count for each in table.exclusions)
    total -= sum(each.count for each in apart)
    if lost > SHARE_LOST * total:
        causes = listed([f"{each.count:,} for {quoted(each.column)}" for each in exclusions], 4)
        yield Caution(
            f"{lost:,} of {counted(total, 'patient')} ({lost / total:.0%}) were left out for "
            f"missing values: {causes}. The result may be biased if they differ from the rest."
        )
