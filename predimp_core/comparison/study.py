"""From a table and settings to the patients, outcomes and designs of one comparison."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from predimp_core.comparison.cautions import role_cautions, study_cautions
from predimp_core.comparison.combinations import check_combination
from predimp_core.comparison.dataset import (
    Dataset,
    check_layout,
    read_dataset,
    ready_to_fit,
    ready_to_score,
)
from predimp_core.comparison.designs import build_designs, without_many_centres
from predimp_core.comparison.missingness import obstacle
from predimp_core.comparison.ready_made import scale_notes, scale_of
from predimp_core.comparison.risk_checks import risk_cautions
from predimp_core.comparison.sampled import check_patients_stay_whole
from predimp_core.comparison.sampling_checks import sampling_cautions
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.validation import (
    IN_VALIDATION,
    about_validation,
    for_validation,
    read_tables,
)
from predimp_core.data.confirmations import (
    confirmation_notes,
    confirmed_in,
    tied_remedies,
    tied_to,
    unconfirmed,
)
from predimp_core.data.options import Names
from predimp_core.data.preparation import prepare_table
from predimp_core.data.table import Table
from predimp_core.design.matrix import Design
from predimp_core.errors import Caution, PredimpError
from predimp_core.files.reading import Source
from predimp_core.outcomes.outcome import Outcome
from predimp_core.patients.sampled_rows import as_sampled
from predimp_core.patients.selection import Patients, check_option_names, select_patients
from predimp_core.text.phrases import named, quoted


@dataclass(frozen=True)
class Study:
    """The models are fitted on `fitted` and scored on `scored`, which is usually the same.

    `designs` holds the old and the new model's design, and nothing for ready-made risks.
    `scored_matrices` are the same designs for the scored patients.
    `second_file` is the validation table, if one was given apart from the data.
    `not_imputed` says why incomplete patients were left out, if they were to be kept.
    """

    fitted: Dataset
    scored: Dataset
    designs: tuple[Design, ...]
    scored_matrices: tuple[np.ndarray, ...]
    cautions: tuple[Caution, ...]
    notes: tuple[str, ...]
    second_file: Table | None
    not_imputed: str = ""

    @property
    def validated(self) -> bool:
        """Whether the models are scored on other patients than they were fitted on."""
        return self.scored is not self.fitted

    def recorded(self, settings: Settings) -> Settings:
        """The settings to keep: each confirmation holds only for the values that were seen."""
        tables = dict.fromkeys([self.fitted.table, self.scored.table])
        tied = {"confirmed": (), "confirmed_values": tied_to(tables, settings)}
        return settings.model_copy(update=tied)


def prepare_study(data: Source, settings: Settings, validation: Source | None) -> Study:
    check_combination(vars(settings) | {"validation": validation is not None})
    table, second = read_tables(data, settings, validation)
    study = _prepare(table, second, settings, validation is not None)
    datasets = [study.fitted, study.scored] if study.validated else [study.fitted]
    if (reason := obstacle(datasets, study.designs, settings)) is None:
        return study
    complete = settings.changed(incomplete="exclude")
    study = _prepare(table, second, complete, validation is not None)
    text = f"Nothing was imputed, as {reason}. Only complete rows were analysed."
    return replace(study, notes=(*study.notes, text), not_imputed=text)


def _prepare(table: Table, second: Table | None, settings: Settings, own_file: bool) -> Study:
    """`own_file` says that the `second` table is not a sheet of the first one's workbook."""
    table = as_sampled(prepare_table(table, settings), settings, settings)
    stated, settings = settings, _confirming(table, settings)
    with _about(table):
        patients = _patients(table, settings)
        check_option_names(table, settings)
    held_out, theirs = None, settings
    if second is not None:
        with about_validation():
            theirs = stated.without_references().changed(date_order=stated.validation_date_order)
            second = as_sampled(prepare_table(second, theirs, lenient=True), theirs, theirs)
            theirs = _confirming(second, theirs)
            with _about(second):
                held_out = second, _patients(second, theirs)
    elif settings.validation_rows:
        marked = _marked(patients, *settings.validation_rows)
        check_patients_stay_whole(table, patients, marked, settings)
        patients, held_out = patients.take(~marked), (table, patients.take(marked))

    with _about(table):
        fitted = scored = read_dataset(table, patients, settings)
        designs = (
            () if settings.ready_made else build_designs(fitted, settings, held_out and held_out[1])
        )
        matrices = tuple(design.matrix for design in designs)
        if not held_out:
            fitted = scored = ready_to_score(fitted, without_many_centres(designs), settings)
        else:
            fitted = ready_to_fit(fitted, matrices, settings)
    cautions, notes = _findings(fitted, settings, designs)
    shaped = dict.fromkeys([*settings.log, *settings.splines, *settings.units])
    if idle := [name for name in shaped if name not in (*settings.old, *settings.new)]:
        notes.append(f"The logarithm, spline or unit set for {named(idle)} is in neither model.")
    if held_out:
        with about_validation(own_file=second is not None), _about(held_out[0]):
            scored = read_dataset(*held_out, theirs, fitted.outcome.labels)
            columns = scored.patients.filled().columns
            matrices = tuple(design.encode(columns) for design in designs)
            scored = ready_to_score(scored, matrices, theirs)
        cautions += _overlap((designs[1].matrix, fitted.outcome), (matrices[1], scored.outcome))
        known = {caution.text for caution in cautions}
        their_cautions, their_notes = _findings(scored, theirs, ())
        cautions += [for_validation(each) for each in their_cautions if each.text not in known]
        notes += [IN_VALIDATION + note for note in their_notes if note not in notes]
    return Study(
        fitted,
        scored,
        designs,
        matrices,
        tuple(cautions),
        tuple(dict.fromkeys(notes)),
        second if own_file else None,
    )


def _confirming(table: Table, settings: Settings) -> Settings:
    """From here on, `confirmed` lists the columns whose values in this table were confirmed."""
    return settings.model_copy(update={"confirmed": confirmed_in(table, settings)})


@contextmanager
def _about(table: Table) -> Iterator[None]:
    try:
        yield
    except PredimpError as error:
        error.remedies = tied_remedies(table, error.remedies)
        raise


def _patients(table: Table, settings: Settings) -> Patients:
    check_layout(table, settings)
    names = settings.outcome, settings.required_columns
    if settings.incomplete == "exclude":
        return select_patients(table, settings, *names)
    needed = settings.columns(Names.ESSENTIAL, Names.ALSO_COMPLETE)
    imputable = {name for name in settings.columns(Names.COVARIATES) if name not in needed}
    return select_patients(table, settings, *names, imputable, settings.auxiliary)


def _marked(patients: Patients, name: str, value: str) -> np.ndarray:
    column = patients.columns[name].as_categories()
    level = column.find_level(value)
    if level is None or len(column.levels) == 1:
        raise PredimpError(
            f"To mark validation patients, column {quoted(name)} must be {quoted(value)} for some "
            f"complete rows and not for others. Its values are {named(column.levels)}."
        )
    return column.values == level


def _findings(
    dataset: Dataset, settings: Settings, designs: tuple[Design, ...]
) -> tuple[list[Caution], list[str]]:
    table, patients = dataset.table, dataset.patients
    covariates = [name for name in settings.columns(Names.COVARIATES) if name != settings.centre]
    cautions = [
        *dataset.cautions,
        *role_cautions(dataset, settings),
        *sampling_cautions(dataset, settings),
        *risk_cautions(dataset, settings),
        *study_cautions(table, patients, dataset.outcome, covariates, designs, settings),
    ]
    notes = [*patients.notes, *(note for design in designs for note in design.notes)]
    for name in filter(None, [settings.old_risk, settings.new_risk]):
        notes += scale_notes(name, scale_of(patients.columns[name], settings))
    confirmed = settings.confirmed
    return unconfirmed(table, cautions, confirmed), notes + confirmation_notes(confirmed)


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
