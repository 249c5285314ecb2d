"""The old and the new model's design."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.ready_made import scale_of
from predimp_core.comparison.sampled import independent_events, is_stratified
from predimp_core.comparison.settings import Settings
from predimp_core.data.column import Column
from predimp_core.data.options import Names, Needs
from predimp_core.design.codes import may_be_codes
from predimp_core.design.matrix import Design, build_design, check_varies_within, with_centres
from predimp_core.design.shapes import Budget, choose_forms
from predimp_core.design.supplied import SuppliedRisk
from predimp_core.design.terms import INTERCEPT, Form
from predimp_core.errors import PredimpError, Remedy
from predimp_core.groups import Groups
from predimp_core.imputation.stack import imputations_for
from predimp_core.limits import MAX_TERMS, check_memory
from predimp_core.models.centres import FEW_CENTRES
from predimp_core.outcomes.outcome import Outcome
from predimp_core.patients.selection import Patients
from predimp_core.text.phrases import counted, quoted

_FEWEST_IN_A_CENTRE = 4


def build_designs(
    dataset: Dataset, settings: Settings, held_out: Patients | None
) -> tuple[Design, ...]:
    """A covariate has the same form in both. It must suit the `held_out` patients too."""
    patients, outcome = dataset.patients.filled(), dataset.outcome
    budget = Budget(independent_events(outcome), len(patients), len(outcome.contrasts))
    models = settings.old, settings.new
    each_added = [(*settings.old, name) for name in settings.candidates]
    fitted = [settings.old, *(each_added or [settings.new])]
    supplied = _supplied_form(patients, settings)
    options = settings.model_copy(update={"linear": (*settings.linear, *supplied)})
    later = None if held_out is None else held_out.filled().columns
    forms = choose_forms(options, patients.columns, fitted, budget, later) | supplied

    def shared_pairs(covariates: tuple[str, ...]) -> list[tuple[str, str]]:
        return [pair for pair in settings.interactions if set(pair) <= set(covariates)]

    old_pairs = shared_pairs(settings.old)
    # A pair that fits neither model goes to the new one, which names what is missing.
    stray = [pair for pair in settings.interactions if pair not in old_pairs]
    new_pairs = [*shared_pairs(settings.new), *stray, *settings.new_interactions]
    wide = settings.fitting_method.wide
    # Before the designs take any room, and again once their bends and products are known.
    widths = {name: max(len(column.levels) - 1, 1) for name, column in patients.columns.items()}
    _check_memory(dataset, settings, max(sum(widths[x] for x in model) for model in models))
    build = partial(build_design, patients, forms=forms)
    old = build(settings.old, settings, old_pairs, allow_wide=wide or bool(settings.old_learner))
    any_width = wide or bool(settings.candidates or settings.new_learner)
    new = build(settings.new, settings, new_pairs, allow_wide=any_width)
    designs = old, replace(new, candidates=settings.candidates)
    _check_memory(dataset, settings, max(design.slopes for design in designs))
    centres = None if settings.centre is None else patients.columns[settings.centre]
    if centres is not None:
        _check_centres(dataset, settings, centres)
    # Building each candidate's own design also checks its rank.
    for design in (each for pool in designs for each in pool.each_model(patients.columns)):
        if settings.matched and (sets := outcome.sampling.clusters) is not None:
            check_varies_within(design, Groups(sets), settings.matched)
        if centres is not None and not wide:
            check_varies_within(design, Groups(centres.values.astype(int)), centres.name)
    return designs if centres is None else tuple(with_centres(x, centres) for x in designs)


def is_wide(outcome: Outcome, designs: Sequence[Design]) -> bool:
    """Whether a model can fit its data almost perfectly, which defeats the bootstrap."""
    return any(design.slopes >= outcome.fitted_count for design in designs)


def _check_memory(dataset: Dataset, settings: Settings, slopes: int) -> None:
    patients, outcome = dataset.patients, dataset.outcome
    rows = len(patients) + (imputations_for(patients) - 1) * int(patients.incomplete.sum())
    centres = len(patients.columns[settings.centre].levels) if settings.centre else 0
    together = len(outcome.reported([INTERCEPT] * min(slopes + 1, MAX_TERMS)))
    check_memory(rows, 1 + slopes + centres / 2, len(outcome.labels), together)


def _check_centres(dataset: Dataset, settings: Settings, centres: Column) -> None:
    count, name = len(centres.levels), quoted(centres.name)
    if not 2 <= count <= len(centres.values) / _FEWEST_IN_A_CENTRE:
        raise PredimpError(
            f"Column {name} has {counted(count, 'different value')} among "
            f'{len(centres.values):,} patients. "centre" needs at least 2 centres, with '
            f"{_FEWEST_IN_A_CENTRE} or more patients in each on average."
        )
    if count > FEW_CENTRES and not is_stratified(dataset.outcome, settings, count):
        # Only where the outcome has a stratified fit is the method the cause.
        cause = dataset.outcome.description
        if dataset.outcome.stratified_from is not None:
            tuned = settings.tau == "tuned"
            cause = 'a tuned "tau"' if tuned else f'the method "{settings.method}"'
        raise PredimpError(
            f'"centre" cannot be combined with {cause} beyond {FEW_CENTRES} centres, and '
            f"{name} has {count:,}. Group the centres, by region for example."
        )


def _supplied_form(patients: Patients, settings: Settings) -> dict[str, Form]:
    """That of a published risk. Points are a number like any other."""
    if (name := settings.score) is None:
        return {}
    if (scale := scale_of(patients.columns[name], settings)) == "points":
        return {}
    supplied = SuppliedRisk(scale, Needs.FOLLOW_UP in settings.outcome_type.offers)
    if name in (*settings.log, *settings.splines, *settings.units):
        raise PredimpError(
            f"{quoted(name)} holds risks, and enters as their {supplied.words}. It cannot also "
            "have a logarithm, a spline or a unit.",
            [Remedy("Use it as points instead", {"risk_scale": {name: "points"}})],
        )
    return {name: Form(supplied=supplied)}


def possible_codes(patients: Patients, settings: Settings) -> list[str]:
    """The covariates whose form the user has left open, and whose numbers may be labels."""
    return [
        name
        for name in settings.columns(Names.COVARIATES)
        if settings.shape == "auto"
        and not (settings.pins(name) or name in (*settings.numeric, *settings.split))
        if name != settings.score and may_be_codes(patients.columns[name])
    ]
