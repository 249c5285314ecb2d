"""Ask before judging a panel of markers by a fit that must overfit it."""

from collections.abc import Iterator

from predimp_core.comparison.combinations import SHRINKING_METHODS
from predimp_core.comparison.sampled import independent_events
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import Study
from predimp_core.errors import Caution, PredimpError, Remedy
from predimp_core.models.centres import FEW_CENTRES

_PANEL = 10
_EVENTS_PER_MARKER = 3


def too_many_markers(study: Study, settings: Settings) -> Iterator[Caution]:
    """A method that the user chose is their answer, so only the default withholds the verdict."""
    method, outcome = settings.fitting_method, study.fitted.recorded.outcome
    markers = len(set(settings.new) - set(settings.old))
    if method.wide or markers < _PANEL or study.designs[0].baselines > FEW_CENTRES:
        return
    if independent_events(outcome) >= _EVENTS_PER_MARKER * markers:
        return
    if not (remedies := list(_shrinking(settings))):
        return
    if undecided := settings.method is None:
        remedies.append(Remedy("Fit them all without shrinkage", {"method": method.key}))
    yield Caution(
        f"{outcome.scarcity}, which is far too few for {markers:,} markers. Fitted without "
        "shrinkage, their noise can hide a real gain. The lasso keeps only those that help; ridge "
        "suits many small effects.",
        tuple(remedies),
        withholds_verdict=undecided,
    )


def _shrinking(settings: Settings) -> Iterator[Remedy]:
    """Those of the lasso and ridge that this study allows."""
    for key, name in zip(SHRINKING_METHODS, ("the lasso", "ridge"), strict=True):
        changes = {"method": key} | ({"tau": None} if "tau" in settings.given() else {})
        try:
            settings.changed(**changes)
        except PredimpError:
            continue
        yield Remedy(f"Use {name}", changes)
