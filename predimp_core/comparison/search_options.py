"""What a search for the best marker or cut-off cannot be combined with."""

from collections.abc import Sequence

from predimp_core.design.options import TermOptions
from predimp_core.errors import PredimpError, Remedy
from predimp_core.models.methods import Method
from predimp_core.text.phrases import named, quoted

_UNSPLIT = Remedy("Split no marker", {"split": None})


def check_search(
    options: TermOptions,
    old: Sequence[str],
    new: Sequence[str],
    candidates: Sequence[str],
    method: Method,
) -> None:
    searched = [name for name, value in options.split.items() if value == "best"]
    if not (markers := {*candidates, *searched}):
        return
    if method.wide:
        raise PredimpError(
            f'A search for the best marker or cut-off cannot use the method "{method.key}", which '
            "is for many markers at once.",
            [Remedy("Use the usual method", dict.fromkeys(["method", *method.options]))],
        )
    if taken := [name for name in candidates if name in old or name not in new]:
        raise PredimpError(f"{named(taken)} is in the old model already, so it is no candidate.")
    if searched and len(markers) > 1:
        raise PredimpError(
            "One search can be allowed for at a time: for the best candidate, or for one marker's "
            "best cut-off. Give any other split a value.",
            [_UNSPLIT],
        )
    if searched and (candidates or searched[0] in old or set(new) != {*old, *searched}):
        raise PredimpError(
            f'To find the best cut-off of {quoted(searched[0])}, "new" must be the old model plus '
            "that marker alone. Put the other covariates in both models.",
            [_UNSPLIT],
        )
    for pair in (*options.interactions, *options.new_interactions):
        own = len(markers & set(pair))
        if own > (0 if searched else 1) or (not own and pair in options.new_interactions):
            raise PredimpError(
                f"The interaction of {named(pair)} cannot be part of this search. Remove it.",
                [_UNSPLIT] if searched else [],
            )
