"""From a table and settings to the patients, outcomes and designs of one comparison."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from predimp_core.analysis.settings import Settings
from predimp_core.data.cautions import study_cautions
from predimp_core.data.design import Design, build_design
from predimp_core.data.options import ReadOptions
from predimp_core.data.outcome_column import binary_outcome, class_outcome, plain_event
from predimp_core.data.patients import Patients, check_option_names, select_patients
from predimp_core.data.phrases import named, quoted
from predimp_core.data.reading import Source, read_table
from predimp_core.data.table import Table
from predimp_core.errors import Caution, PredimpError
from predimp_core.outcomes.follow_up import FollowUp, check_follow_up, latest_first
from predimp_core.outcomes.outcome import Binary, Multicategory, Outcome

_IN_VALIDATION = "In the validation data: "


@dataclass(frozen=True)
class Sample:
    """Complete patients of one table, in the order of `outcome`; `row_numbers` lead back."""

    table: Table
    patients: Patients
    outcome: Outcome


@dataclass(frozen=True)
class Study:
    """The models are fitted on `fitted` and scored on `scored`, which is usually the same sample.

    `designs` holds the old and the new model's design, and nothing for ready-made risks.
    `scored_matrices` are the same designs for the scored patients.
    `second_file` is the validation table, if one was given apart from the data.
    """

    fitted: Sample
    scored: Sample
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
    if settings.subgroup is not None:
        table.position(settings.subgroup)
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

    fitted = scored = _sample(table, patients, settings)
    designs = () if settings.ready_made else _designs(fitted.patients, settings)
    matrices = tuple(design.matrix for design in designs)
    cautions = _cautions(fitted, settings, designs)
    notes = [*patients.notes, *(note for design in designs for note in design.notes)]
    shaped = dict.fromkeys([*settings.log, *settings.splines, *settings.units])
    if idle := [name for name in shaped if name not in (*settings.old, *settings.new)]:
        notes.append(f"The logarithm, spline or unit set for {named(idle)} is in neither model.")
    if held_out:
        with _about_validation():
            scored = _sample(*held_out, settings, fitted.outcome.labels)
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


def _sample(
    table: Table, patients: Patients, settings: Settings, labels: tuple[str, ...] | None = None
) -> Sample:
    """`labels` are the fitted sample's, which a validation sample must share."""
    if settings.multicategory:
        codes, found = class_outcome(patients, settings.outcome)
        if labels is None:
            return Sample(table, patients, Multicategory(found, codes))
        column = patients.columns[settings.outcome]
        levels = [column.find_level(label) for label in labels]
        if None in levels or len(found) != len(labels):
            raise PredimpError(
                f"Outcome {quoted(settings.outcome)} has the classes {named(found)}, but the "
                f"models were fitted on {named(labels)}. They must be the same."
            )
        return Sample(table, patients, Multicategory(labels, np.argsort(np.array(levels))[codes]))
    wanted = _same_event(patients, labels) if labels else settings.event
    event, event_label, other_label = binary_outcome(
        patients, settings.outcome, wanted, follow_up=settings.time is not None
    )
    labels, observed = (other_label, event_label), event.astype(int)
    if settings.time is None or settings.horizon is None:
        return Sample(table, patients, Binary(labels, observed))
    time = patients.columns[settings.time]
    if time.kind != "number":
        raise PredimpError(
            f"Follow-up time {quoted(time.name)} must hold numbers, such as days since entry, but "
            f"holds {named(time.levels, 3)}."
        )
    order = latest_first(time.values, observed)
    outcome = FollowUp(labels, observed[order], time.values[order], settings.horizon)
    check_follow_up(outcome, time.name, patients.row_numbers[order])
    return Sample(table, patients.take(order), outcome)


def _same_event(patients: Patients, labels: tuple[str, ...]) -> str:
    """The fitted sample's event as the validation sample spells it: 1 and Yes are the same."""
    column = patients.recorded_outcome.as_categories()
    if len(column.levels) != 2 or column.find_level(labels[1]) is not None:
        return labels[1]
    if plain_event(labels) == labels[1] and (event := plain_event(column.levels)):
        return event
    raise PredimpError(
        f"Outcome {quoted(column.name)} has the values {named(column.levels)}, but the models "
        f"were fitted on {named(labels)}. Code it the same way in both files."
    )


def _designs(patients: Patients, settings: Settings) -> tuple[Design, ...]:
    def shared_pairs(covariates: tuple[str, ...]) -> list[tuple[str, str]]:
        return [pair for pair in settings.interactions if set(pair) <= set(covariates)]

    old_pairs = shared_pairs(settings.old)
    # A pair that fits neither model goes to the new one, which names what is missing.
    stray = [pair for pair in settings.interactions if pair not in old_pairs]
    new_pairs = [*shared_pairs(settings.new), *stray, *settings.new_interactions]
    wide = settings.fitting_method.wide
    old = build_design(patients, settings.old, settings, old_pairs, allow_wide=wide)
    new = build_design(patients, settings.new, settings, new_pairs, allow_wide=wide)
    return old, new


def _cautions(sample: Sample, settings: Settings, designs: tuple[Design, ...]) -> list[Caution]:
    patients, observed = sample.patients, sample.outcome.observed
    if follow_up := isinstance(sample.outcome, FollowUp):
        file_order = np.argsort(patients.positions)
        patients, observed = patients.take(file_order), observed[file_order]
    covariates = (*settings.old, *settings.new)
    return study_cautions(
        sample.table,
        patients,
        settings.outcome,
        observed,
        covariates,
        designs,
        settings,
        follow_up=follow_up,
    )


def _overlap(*samples: tuple[np.ndarray, Outcome]) -> list[Caution]:
    """Patients in both samples would make an apparent gain pass for a validated one."""
    ours, theirs = (
        pd.util.hash_pandas_object(pd.DataFrame(matrix).assign(y=outcome.observed), index=False)
        for matrix, outcome in samples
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
