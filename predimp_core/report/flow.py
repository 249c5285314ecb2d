"""The patient flow: who was read, left out and analysed."""

from collections.abc import Iterator

from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.result import Result
from predimp_core.report.table import INDENT, TextTable
from predimp_core.text.phrases import counted, in_rows
from predimp_core.text.rounding import percent


def flow_table(result: Result) -> TextTable:
    development, scored, rows = result.development, result.scored, []
    if not result.validated:
        rows += _selection(development) + _analysed("Analysed", development)
    elif result.settings.validation_rows:
        rows += _selection(development) + _analysed("Development", development)
        rows += _analysed("Validation", scored)
    else:
        for name, dataset in (("Development", development), ("Validation", scored)):
            rows += [[f"{name} data"], *_selection(dataset), *_analysed("Analysed", dataset)]
    caption = "Both models use the same patients."
    if development.patients.exclusions or scored.patients.exclusions:
        caption += " An excluded row is counted once, under the first column that it lacks."
    return TextTable("Patient flow", caption, ["Step", "Patients", "Detail"], rows, (0, 2))


def _selection(dataset: Dataset) -> list[list[str]]:
    patients = dataset.patients
    return [["Rows in the data", f"{patients.rows_in_file:,}", ""]] + [
        [f"{INDENT}Excluded: {each.reason}", f"{each.count:,}", in_rows(each.row_numbers)]
        for each in patients.exclusions
    ]


def _analysed(step: str, dataset: Dataset) -> list[list[str]]:
    n = len(dataset.outcome)
    return [[step, f"{n:,}", ""]] + [
        [INDENT + label, f"{count:,}", percent(count / n)]
        for label, count in dataset.outcome.flow().items()
    ]


def flow_sentences(result: Result) -> Iterator[str]:
    development, scored = result.development, result.scored
    if result.validated:
        yield f"Development used {_size(development)}, and validation {_size(scored)}."
    else:
        yield f"We analysed {_size(development)}."
    datasets = [development] if result.validation_table is None else [development, scored]
    if lost := sum(each.count for dataset in datasets for each in dataset.patients.exclusions):
        yield f"Missing values excluded another {counted(lost, 'row')}."


def _size(dataset: Dataset) -> str:
    return f"{counted(len(dataset.outcome), 'patient')} ({dataset.outcome.size_detail})"


def selection_methods(result: Result) -> Iterator[str]:
    yield "Both models used the same patients: those with no missing value in any analysed column."
