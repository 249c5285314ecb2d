"""The patient flow: who was read, left out and analysed."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from predimp_core.arrays import Array
from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.result import Result
from predimp_core.comparison.sampled import size_text
from predimp_core.data.formulas import columns_in
from predimp_core.outcomes.wording import Cite
from predimp_core.report.missing_tables import imputation_methods
from predimp_core.report.sampling import assumed_sampling, sampling_methods
from predimp_core.report.table import INDENT, TextTable
from predimp_core.report.visits import joining_methods, landmark_methods
from predimp_core.text.phrases import counted, in_rows, named, quoted
from predimp_core.text.rounding import percent


def flow_table(result: Result) -> TextTable:
    development, scored, rows = result.development, result.scored, []
    count = result.settings.count
    if not result.validated:
        rows += _selection(development, count) + _analysed("Analysed", development)
    elif result.settings.validation_rows:
        rows += _selection(development, count) + _analysed("Development", development)
        rows += _analysed("Validation", scored)
    else:
        for name, dataset in (("Development", development), ("Validation", scored)):
            rows += [[f"{name} data"], *_selection(dataset, count), *_analysed("Analysed", dataset)]
    caption = "Both models use the same patients."
    exclusions = (*development.patients.exclusions, *scored.patients.exclusions)
    if exclusions:
        first = "the first column that it lacks"
        if any(each.at_landmark for each in exclusions):
            first = "the first reason that applies"
        elif any(each.ineligible for each in exclusions):
            first = f"the first filter that it fails, or else {first}"
        caption += f" An excluded row is counted once, under {first}."
    return TextTable("Patient flow", caption, ["Step", "Patients", "Detail"], rows, (0, 2))


def _selection(dataset: Dataset, count: str | None) -> list[list[str]]:
    patients, table = dataset.patients, dataset.table
    rows = [
        [f"{INDENT}Excluded: {each.reason}", f"{each.count:,}", _where(each.row_numbers)]
        for each in patients.exclusions
    ]
    if table.joined_by is not None:
        before, joined = table.as_read.exclusions, table.joined_patients
        rows.insert(len(before), [f"Patients, joined by {table.joined_by}", f"{joined:,}", ""])
    if count is not None:
        at = len(table.exclusions) + (table.joined_by is not None)
        rows.insert(at, [f"Patients, as counted in {count}", f"{len(table.row_numbers):,}", ""])
    return [["Rows in the data", f"{patients.rows_in_file:,}", ""], *rows]


def _where(row_numbers: Array) -> str:
    return in_rows(np.unique(row_numbers)) if len(row_numbers) else ""


def _analysed(step: str, dataset: Dataset) -> list[list[str]]:
    n = len(dataset.outcome)
    imputed = int(dataset.patients.incomplete.sum())
    detail = f"{imputed:,} with an imputed value" if imputed else ""
    if (size := size_text(dataset.outcome)) != counted(n, "patient"):
        detail = size
    return [[step, f"{n:,}", detail]] + [
        [INDENT + label, f"{count:,}", percent(count / n)]
        for label, count in dataset.outcome.flow().items()
    ]


def flow_sentences(result: Result) -> Iterator[str]:
    development, scored = result.development, result.scored
    if result.validated:
        yield f"Development used {_size(development)}, and validation {_size(scored)}."
    else:
        yield f"We analysed {_size(development)}."
    same_table = development.table is scored.table
    datasets = [development] if same_table else [development, scored]
    exclusions = [each for dataset in datasets for each in dataset.patients.exclusions]
    if imputed := sum(
        int(each.incomplete.sum()) for each in {development.patients, scored.patients}
    ):
        yield f"Of these, {imputed:,} lacked a covariate, which was imputed."
    if gone := sum(each.count for each in exclusions if each.at_landmark):
        yield f"At the landmark, no prediction could be made for {counted(gone, 'other patient')}."
    if ineligible := sum(each.count for each in exclusions if each.ineligible) - gone:
        yield f"The data held {counted(ineligible, 'further row')} that did not qualify."
    if lost := sum(each.count for each in exclusions if not each.ineligible):
        yield f"Missing values excluded another {counted(lost, 'row')}."


def _size(dataset: Dataset) -> str:
    return f"{size_text(dataset.outcome)} ({dataset.outcome.size_detail})"


def selection_methods(result: Result, cite: Cite) -> Iterator[str]:
    yield from joining_methods(result)
    yield from _preparation(result)
    yield from landmark_methods(result, cite)
    yield from sampling_methods(result, cite)
    if result.imputations:
        yield next(imputation_methods(result, cite))
    else:
        yield "Both models used the same patients: those with no missing value."


def selection_details(result: Result, cite: Cite) -> Iterator[str]:
    yield from assumed_sampling(result)
    if result.imputations:
        yield from islice(imputation_methods(result, cite), 1, None)


def _preparation(result: Result) -> Iterator[str]:
    settings, table = result.settings, result.development.table
    filtered_by = columns_in(settings.where) if settings.where else []
    used = [*result.development.patients.columns, *filtered_by]
    used += [source for name in used for source in table.sources(name)]
    positions = {table.position(name) for name in used}
    for name, expression in table.derived.items():
        if table.position(name) in positions:
            yield f"We derived {quoted(name)} as {expression}."
    if settings.where:
        yield f"Rows were eligible if {settings.where}."
    if confirmed := [*settings.confirmed, *settings.confirmed_values]:
        yield f"Unusual values in {named(confirmed, 30)} were checked, and analysed as recorded."
