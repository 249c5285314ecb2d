"""The old and the new model's design."""

from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.settings import Settings
from predimp_core.design.matrix import Design, build_design


def build_designs(dataset: Dataset, settings: Settings) -> tuple[Design, ...]:
    patients = dataset.patients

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
