"""The validation data: reading them, and keeping their faults apart from the first file's."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from predimp_core.comparison.settings import Settings
from predimp_core.data.options import ValidationOptions
from predimp_core.data.table import Table, sheet_remedies
from predimp_core.errors import Caution, PredimpError, Remedy
from predimp_core.files.reading import Source, Upload, read_table
from predimp_core.text.phrases import quoted

IN_VALIDATION = "In the validation data: "


def read_tables(
    data: Source, settings: Settings, validation: Source | None
) -> tuple[Table, Table | None]:
    """The data, and the validation data if they are a file or a sheet of their own."""
    table = read_table(data, settings).as_read
    if validation is None and settings.validation_sheet is None:
        return table, None
    if settings.ready_made or settings.validation_rows:
        raise PredimpError(
            '"validation" and "validation_sheet" apply neither to ready-made risks nor beside '
            '"validation_rows".'
        )
    if validation is not None:
        with about_validation():
            return table, read_table(validation, settings.validation_reading)
    if table.workbook is None:
        raise PredimpError(
            f'{table.name} has no other sheet, so "validation_sheet" needs a validation file.',
            [Remedy("Do without validation data", {"validation_sheet": None})],
        )
    with about_validation():
        second = read_table(Upload(table.name, table.workbook), settings.validation_reading)
    sheet = str(second.assumed.sheet)
    if sheet == table.assumed.sheet:
        raise PredimpError(
            f"Sheet {quoted(sheet)} cannot serve both to fit and to validate the models. Choose "
            "the sheet to fit them on.",
            sheet_remedies([each for each in table.sheets if each != sheet]),
        )
    # The caution about a second table in the workbook has been answered.
    return replace(table, cautions=()), second


@contextmanager
def about_validation(own_file: bool = True) -> Iterator[None]:
    try:
        yield
    except PredimpError as error:
        remedies = _their_own(error.remedies) if own_file else error.remedies
        raise PredimpError(f"{IN_VALIDATION}{error}", remedies) from error


def for_validation(caution: Caution) -> Caution:
    return replace(
        caution, text=IN_VALIDATION + caution.text, remedies=_their_own(caution.remedies)
    )


def _their_own(remedies: Sequence[Remedy]) -> tuple[Remedy, ...]:
    """How the first file is read must not change on account of the second."""

    def theirs(name: str) -> str:
        own = ValidationOptions.PREFIX + name
        return own if own in ValidationOptions.model_fields else name

    return tuple(
        replace(each, changes={theirs(name): value for name, value in each.changes.items()})
        for each in remedies
    )
