"""From a table and settings to the patients, outcomes and designs of one comparison."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from predimp_core.comparison.cautions import study_cautions
from predimp_core.comparison.dataset import Dataset, read_dataset
from predimp_core.comparison.designs import build_designs
from predimp_core.comparison.settings import Settings
from predimp_core.data.options import Names, ReadOptions
from predimp_core.data.table import Table
from predimp_core.design.matrix import Design
from predimp_core.errors import Caution, PredimpError
from predimp_core.files.reading import Source, read_table
from predimp_core.outcomes.outcome import Outcome
from predimp_core.patients.selection import Patients, check_option_names, select_patients
from predimp_core.text.phrases import named, quoted

_IN_VALIDATION = "In the validation data: "


@dataclass(frozen=True)
class Study:
    """The models are fitted on `fitted` and scored on `scored`, which is usually the same.

    `designs` holds the old and the new model's design, and nothing for ready-made risks.
    `scored_matrices` are the same designs for the scored patients.
    `second_file` is the validation table, if one was given apart from the data.
    """

    fitted: Dataset
    scored: Dataset
    designs: tuple[Design, ...]
    scored_matrices: tuple[np.ndarray, ...]
    cautions: tuple[Caution, ...]
    notes: tuple[str, ...]
    second_file: Table | None

    @property
    def validated(self) -> bool:
        """Whether the models are scored on other patients than they were fitted on."""
        return self.scored is not self.fitted


def prepare_study(data: Source, settings: Settings, validation: Source | None) -> Study:
    table = read_table(data, settings)
    patients = _complete_patients(table, settings)
    check_option_names(table, settings)
    held_out, second = None, None
    if validation is not None:
        if settings.ready_made or settings.validation_rows:
            raise PredimpError(
                '"validation" applies neither to ready-made risks nor beside "validation_rows".'
            )
        with _about_validation():
            second = read_table(validation)
            held_out = second, _complete_patients(second, settings.without_references())
    elif settings.validation_rows:
        marked = _marked(patients, *settings.validation_rows)
        patients, held_out = patients.take(~marked), (table, patients.take(marked))

    fitted = scored = read_dataset(table, patients, settings)
    designs = () if settings.ready_made else build_designs(fitted, settings)
    matrices = tuple(design.matrix for design in designs)
    cautions = _cautions(fitted, settings, designs)
    notes = [*patients.notes, *(note for design in designs for note in design.notes)]
    shaped = dict.fromkeys([*settings.log, *settings.splines, *settings.units])
    if idle := [name for name in shaped if name not in (*settings.old, *settings.new)]:
        notes.append(f"The logarithm, spline or unit set for {named(idle)} is in neither model.")
    if held_out:
        with _about_validation():
            scored = read_dataset(*held_out, settings, fitted.outcome.labels)
            matrices = tuple(design.encode(scored.patients.columns) for design in designs)
        cautions += _overlap((designs[1].matrix, fitted.outcome), (matrices[1], scored.outcome))
        known = {caution.text for caution in cautions}
        cautions += [
            replace(caution, text=_IN_VALIDATION + caution.text)
            for caution in _cautions(scored, settings, ())
            if caution.text not in known
        ]
        notes += [_IN_VALIDATION + note for note in scored.patients.notes if note not in notes]
    return Study(
        fitted, scored, designs, matrices, tuple(cautions), tuple(dict.fromkeys(notes)), second
    )


def _complete_patients(table: Table, settings: Settings) -> Patients:
    return select_patients(table, settings, settings.outcome, settings.required_columns)


def _marked(patients: Patients, name: str, value: str) -> np.ndarray:
    column = patients.columns[name].as_categories()
    level = column.find_level(value)
    if level is None or len(column.levels) == 1:
        raise PredimpError(
            f"To mark validation patients, column {quoted(name)} must be {quoted(value)} for some "
            f"complete rows and not for others. Its values are {named(column.levels)}."
        )
    return column.values == level


def _cautions(dataset: Dataset, settings: Settings, designs: tuple[Design, ...]) -> list[Caution]:
    covariates = settings.columns(Names.COVARIATES)
    return study_cautions(
        dataset.table, dataset.patients, dataset.outcome, covariates, designs, settings
    )


def _overlap(*datasets: tuple[np.ndarray, Outcome]) -> list[Caution]:
    """Patients in both data sets would make an apparent gain pass for a validated one."""
    ours, theirs = (
        pd.util.hash_pandas_object(pd.DataFrame(matrix).assign(y=outcome.observed), index=False)
        for matrix, outcome in datasets
    )
    shared = int(theirs.isin(ours).sum())
    # Coarse values match by chance about as often as they repeat within the development data.
    share, by_chance = shared / len(theirs), ours.duplicated(keep=False).mean()
    if shared < 5 or share <= 0.05 + 2 * by_chance + 3 * np.sqrt(by_chance / len(theirs)):
        return []
    text = (
        f"{shared:,} of the {len(theirs):,} validation patients equal a development patient in "
        "every analysed value. Scoring the models on patients that they were fitted to flatters "
        "the new one. Remove them from one of the two, or run without validation data."
    )
    return [Caution(text, withholds_verdict=share > 0.5)]


@contextmanager
def _about_validation() -> Iterator[None]:
    try:
        yield
    except PredimpError as error:
        # How the first file is read must not change on account of the second.
        reading = ReadOptions.model_fields.keys()
        remedies = [remedy for remedy in error.remedies if not reading & remedy.changes.keys()]
        raise PredimpError(f"{_IN_VALIDATION}{error}", remedies) from error
