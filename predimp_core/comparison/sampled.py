"""From the settings that say how a study was sampled to its `Sampling`."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from predimp_core.arrays import Array
from predimp_core.comparison.combinations import PLAIN_METHODS
from predimp_core.comparison.settings import Settings
from predimp_core.data.exclusion import Exclusion
from predimp_core.data.table import Table
from predimp_core.errors import PredimpError
from predimp_core.groups import Groups
from predimp_core.models.profile import Z_95
from predimp_core.outcomes.outcome import Outcome
from predimp_core.patients.order import in_order_of_appearance
from predimp_core.patients.sampled_rows import identities
from predimp_core.patients.sampling import Sampling, design_effect
from predimp_core.patients.selection import Patients
from predimp_core.resampling.plans import Plan
from predimp_core.text.phrases import counted, in_rows, quoted

FEWEST_CLUSTERS = 10


def sampling_of(table: Table, patients: Patients, outcome: Outcome, settings: Settings) -> Sampling:
    weight, clusters = None, None
    if settings.weights is not None:
        weight = table.column(settings.weights, settings).values[patients.positions]
    if settings.prevalence is not None:
        shares = np.array([1 - settings.prevalence, settings.prevalence])
        weight = (shares / outcome.counts)[outcome.observed]
    if name := settings.patient or settings.matched:
        clusters = in_order_of_appearance(identities(table, name, patients.positions))
        if (count := int(clusters.max()) + 1) < FEWEST_CLUSTERS:
            raise PredimpError(
                f"{quoted(name)} has only {counted(count, 'different value')} in the rows used. "
                f"At least {FEWEST_CLUSTERS} patients or sets are needed to judge chance. If it "
                'names hospitals, give it as "centre".'
            )
    if weight is not None:
        weight = _worth_in_patients(weight, outcome.observed)
    if settings.patient:
        weight = np.ones(len(outcome)) if weight is None else weight
        weight = weight / design_effect(outcome.observed, clusters)
    return Sampling(weight, clusters, outcome.observed if settings.by_outcome else None)


def plan_of(
    kind: type[Plan], outcome: Outcome, settings: Settings, parameters: int = 1, apart: int = 0
) -> Plan:
    """`apart` counts the centres' baselines that are fitted beside the `parameters`."""
    stretch = _small_sample_stretch(outcome, parameters + apart) if settings.robust or apart else 1
    resamples, adaptive = settings.planned_resamples, settings.resamples == "auto"
    tuned = settings.tunes_penalty
    return kind(
        outcome,
        resamples,
        settings.seed,
        parameters,
        stretch=stretch,
        adaptive=adaptive,
        tuned=tuned,
    )


def _small_sample_stretch(outcome: Outcome, parameters: int) -> float:
    """For a bootstrap of few patients, whose spread is too small and itself uncertain.

    It is t over z for the independent events, times sqrt(G / (G - k)) for G patients and k terms.
    """
    patients, df = _patients(outcome), max(independent_events(outcome) - 1, 3)
    lost = min(parameters / patients, 0.5)
    return float(stdtrit(df, 0.975) / Z_95 / np.sqrt(1 - lost))


def independent_events(outcome: Outcome) -> int:
    """The `limiting_count`, if a patient's rows together are worth no more than one."""
    return round(outcome.limiting_count * _patients(outcome) / len(outcome))


def size_text(outcome: Outcome) -> str:
    patients = counted(_patients(outcome), "patient")
    return (
        patients if _patients(outcome) == len(outcome) else f"{len(outcome):,} rows from {patients}"
    )


def _patients(outcome: Outcome) -> int:
    return len(outcome) if outcome.conditional else outcome.sampling.units(len(outcome))


def is_stratified(outcome: Outcome, settings: Settings, centres: int) -> bool:
    """Whether slopes are fitted within centres, in place of a term for each centre."""
    fewest = outcome.stratified_from
    usual = settings.method in PLAIN_METHODS and settings.tau != "tuned"
    return usual and fewest is not None and centres >= fewest


def by_identity_and_weight(table: Table, patients: Patients, settings: Settings) -> Patients:
    """Rows that are alike in all else then owe nothing to the file's order either."""
    for name in filter(None, [settings.weights, settings.patient, settings.matched]):
        patients = patients.take(
            np.argsort(identities(table, name, patients.positions), kind="stable")
        )
    return patients


def check_patients_stay_whole(
    table: Table, patients: Patients, held_out: Array, settings: Settings
) -> None:
    if settings.patient is None:
        return
    patient = identities(table, settings.patient, patients.positions)
    if split := len(np.intersect1d(patient[held_out], patient[~held_out])):
        raise PredimpError(
            f"{counted(split, 'patient has', 'patients have')} rows among both the development "
            "and the validation data, which would flatter the models. Mark all of a patient's "
            "rows alike."
        )


def in_whole_sets(
    table: Table, outcome: Outcome, patients: Patients, name: str
) -> tuple[Outcome, Patients]:
    """Set by set, without the sets that lack their case or all their controls."""
    sets = in_order_of_appearance(identities(table, name, patients.positions))
    cases = Groups(sets).sum(outcome.observed)
    if (several := cases[sets] > 1).any():
        raise PredimpError(
            f"{counted(int((cases > 1).sum()), 'set has', 'sets have')} more than one case in "
            f'{quoted(name)} ({in_rows(np.sort(patients.row_numbers[several]))}). "matched" needs '
            "one case in each set: check which value is the event. If patients were matched in "
            'groups, give "case_control", and put the matching factors in both models.'
        )
    whole = ((cases == 1) & (np.bincount(sets) > 1))[sets]
    if not whole.any():
        raise PredimpError(f"No value of {quoted(name)} has both a case and a control.")
    if not whole.all():
        reason = "its matched set lacks a case or a control"
        lost = Exclusion(name, np.sort(patients.row_numbers[~whole]), reason)
        patients = replace(patients, exclusions=(*patients.exclusions, lost))
    order = np.argsort(sets, kind="stable")
    rows = order[whole[order]]
    return replace(outcome, observed=outcome.observed[rows]), patients.take(rows)


def _worth_in_patients(weight: Array, observed: Array) -> Array:
    """Scaled so that the likelihood knows the event rate as well as the sample really does.

    Firth's penalty is then as strong beside the data as in a cohort, whatever the weights' unit.
    """
    weight = weight / weight.max()
    shares = np.bincount(observed, weight) / weight.sum()
    squared_residual = 1 - 2 * shares[observed] + shares @ shares
    return weight * (weight @ squared_residual) / (weight**2 @ squared_residual)
