"""From a table and settings to the patients, outcomes and designs of one comparison."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from predimp_core.comparison.cautions import role_cautions, study_cautions
from predimp_core.comparison.combinations import check_combination
from predimp_core.comparison.dataset import (
    Dataset,
    check_layout,
    read_dataset,
    with_censoring_terms,
    with_scoring_cautions,
)
from predimp_core.comparison.designs import build_designs, is_wide
from predimp_core.comparison.missingness import obstacle
from predimp_core.comparison.ready_made import scale_notes, scale_of
from predimp_core.comparison.risk_checks import risk_cautions
from predimp_core.comparison.sampled import check_patients_stay_whole
from predimp_core.comparison.sampling_checks import sampling_cautions
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.timing_checks import timing_cautions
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
from predimp_core.outcomes.landmark import gone_by_landmark, timing_of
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

    @property
    def datasets(self) -> tuple[Dataset, ...]:
        return (self.fitted, self.scored) if self.validated else (self.fitted,)

    @property
    def is_wide(self) -> bool:
        return is_wide(self.fitted.recorded.outcome, self.designs)

    def recorded(self, settings: Settings) -> Settings:
        """The settings to keep: each confirmation holds only for the values that were seen."""
        tables = dict.fromkeys([self.fitted.table, self.scored.table])
        tied = {"confirmed": (), "confirmed_values": tied_to(tables, settings)}
        return settings.model_copy(update=tied)


@dataclass(frozen=True)
class _Source:
    """A prepared table. Its `settings` list in `confirmed` the columns confirmed in this table."""

    table: Table
    settings: Settings
    context: Callable[[], AbstractContextManager[None]] = nullcontext

    @classmethod
    def of(cls, table: Table, settings: Settings, *, second: bool = False) -> Self:
        context = about_validation if second else nullcontext
        with context():
            prepared = as_sampled(
                prepare_table(table, settings, timing_of(vars(settings)), lenient=second),
                settings,
                settings,
            )
            confirmed = {"confirmed": confirmed_in(prepared, settings)}
        return cls(prepared, settings.model_copy(update=confirmed), context)

    @contextmanager
    def about(self) -> Iterator[None]:
        """An error says which table it is about, and its remedies hold for that one."""
        with self.context():
            try:
                yield
            except PredimpError as error:
                error.remedies = tied_remedies(self.table, error.remedies)
                raise

    def patients(self, impute: bool) -> Patients:
        table, settings = self.table, self.settings
        needed = settings.columns(Names.ESSENTIAL, Names.ALSO_COMPLETE)
        imputable = {name for name in settings.columns(Names.COVARIATES) if name not in needed}
        kept = (imputable, settings.auxiliary) if impute else ()
        with self.about():
            check_layout(table, settings)
            gone = gone_by_landmark(table, settings, settings)
            return select_patients(
                table, settings, settings.outcome, settings.required_columns, *kept, gone=gone
            )


class _Cohorts(NamedTuple):
    """The development patients and any validation patients, and the designs of the former."""

    datasets: list[Dataset]
    designs: tuple[Design, ...]


def prepare_study(data: Source, settings: Settings, validation: Source | None) -> Study:
    check_combination(vars(settings) | {"validation": validation is not None})
    sources = _sources(*read_tables(data, settings, validation), settings)
    cohorts = _read(sources, impute=settings.incomplete == "impute")
    second_file = None if validation is None else sources[1].table
    if (reason := obstacle(*cohorts, settings)) is None:
        return _study(sources, cohorts, second_file)
    not_imputed = f"Nothing was imputed, as {reason}. Only complete rows were analysed."
    return _study(sources, _read(sources, impute=False), second_file, not_imputed)


def _sources(table: Table, second: Table | None, settings: Settings) -> list[_Source]:
    """The development patients', and then any validation patients'."""
    first = _Source.of(table, settings)
    if second is not None:
        theirs = settings.without_references().changed(date_order=settings.validation_date_order)
        return [first, _Source.of(second, theirs, second=True)]
    if settings.validation_rows:
        return [first, replace(first, context=partial(about_validation, own_file=False))]
    return [first]


def _read(sources: Sequence[_Source], impute: bool) -> _Cohorts:
    first, settings = sources[0], sources[0].settings
    selected = first.patients(impute)
    with first.about():
        check_option_names(first.table, settings)
    held_out: Patients | None
    if len(sources) > 1 and sources[1].table is first.table:
        marked = _marked(selected, *settings.validation_rows or ())
        check_patients_stay_whole(first.table, selected, marked, settings)
        development, held_out = selected.take(~marked), selected.take(marked)
    else:
        development, held_out = selected, sources[1].patients(impute) if sources[1:] else None
    with first.about():
        fitted = read_dataset(first.table, development, settings)
        designs = () if settings.ready_made else build_designs(fitted, settings, held_out)
    if held_out is None:
        return _Cohorts([fitted], designs)
    with (theirs := sources[1]).about():
        scored = read_dataset(theirs.table, held_out, theirs.settings, fitted.outcome.labels)
    return _Cohorts([fitted, scored], designs)


def _study(
    sources: Sequence[_Source], cohorts: _Cohorts, second_file: Table | None, not_imputed: str = ""
) -> Study:
    (datasets, designs), settings, theirs = cohorts, sources[0].settings, sources[-1]
    validated = len(datasets) > 1
    with theirs.about():
        own = designs
        if validated:
            own = tuple(x.for_patients(datasets[1].patients.filled().columns) for x in designs)
        weighted = with_censoring_terms(datasets[-1], own, theirs.settings)
        scored = with_scoring_cautions(weighted, theirs.settings)
    fitted = with_censoring_terms(datasets[0], designs, settings) if validated else scored
    cautions, notes = _findings(fitted, settings, designs)
    shaped = dict.fromkeys([*settings.log, *settings.splines, *settings.units])
    if idle := [name for name in shaped if name not in (*settings.old, *settings.new)]:
        notes.append(f"The logarithm, spline or unit set for {named(idle)} is in neither model.")
    if validated:
        cautions += _overlap((designs[1].matrix, fitted.outcome), (own[1].matrix, scored.outcome))
        known = {caution.text for caution in cautions}
        their_cautions, their_notes = _findings(scored, theirs.settings, ())
        cautions += [for_validation(each) for each in their_cautions if each.text not in known]
        notes += [IN_VALIDATION + note for note in their_notes if note not in notes]
    return Study(
        fitted,
        scored,
        designs,
        tuple(design.matrix for design in own),
        tuple(cautions),
        tuple(filter(None, dict.fromkeys([*notes, not_imputed]))),
        second_file,
        not_imputed,
    )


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
    covariates = settings.columns(Names.COVARIATES)
    cautions = [
        *dataset.cautions,
        *role_cautions(dataset, settings),
        *timing_cautions(dataset, settings),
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
