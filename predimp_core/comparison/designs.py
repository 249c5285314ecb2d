"""The old and the new model's design."""

from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.settings import Settings
from predimp_core.data.options import Names
from predimp_core.design.codes import may_be_codes
from predimp_core.design.matrix import Design, build_design
from predimp_core.design.shapes import Budget, choose_forms
from predimp_core.patients.selection import Patients


def build_designs(
    dataset: Dataset, settings: Settings, held_out: Patients | None
) -> tuple[Design, ...]:
    """A covariate has the same form in both. It must suit the `held_out` patients too."""
    patients, outcome = dataset.patients.filled(), dataset.outcome
    budget = Budget(outcome.limiting_count, len(patients), len(outcome.contrasts))
    later = None if held_out is None else held_out.filled().columns
    forms = choose_forms(settings, patients.columns, (settings.old, settings.new), budget, later)

    def shared_pairs(covariates: tuple[str, ...]) -> list[tuple[str, str]]:
        return [pair for pair in settings.interactions if set(pair) <= set(covariates)]

    old_pairs = shared_pairs(settings.old)
    # A pair that fits neither model goes to the new one, which names what is missing.
    stray = [pair for pair in settings.interactions if pair not in old_pairs]
    new_pairs = [*shared_pairs(settings.new), *stray, *settings.new_interactions]
    wide = settings.fitting_method.wide
    old = build_design(patients, settings.old, settings, old_pairs, forms=forms, allow_wide=wide)
    new = build_design(patients, settings.new, settings, new_pairs, forms=forms, allow_wide=wide)
    return old, new


def possible_codes(patients: Patients, settings: Settings) -> list[str]:
    """The covariates whose form the user has left open, and whose numbers may be labels."""
    return [
        name
        for name in settings.columns(Names.COVARIATES)
        if settings.shape == "auto" and not (settings.pins(name) or name in settings.numeric)
        if may_be_codes(patients.columns[name])
    ]
