"""The cut of an ordered scale at which curves are drawn."""

from functools import partial

from predimp_core.comparison.cuts import at_cut
from predimp_core.comparison.result import Result
from predimp_core.ui.controls import pick_one
from predimp_core.ui.workspace import workspace


def choose_cut(result: Result) -> None:
    if len(cuts := result.outcome.cuts) > 1:
        pick_one(
            "Count as the event",
            list(cuts),
            "cut",
            at_cut(result).settings.cut,
            partial(workspace().choices.set, "cut"),
            required=True,
            format_func=lambda cut: cuts.get(cut, cut),
            width=400,
            help="The models and the verdict use the whole scale, wherever you cut it here.",
        )
