"""In the Methods: how each patient's rows were joined, and when the prediction was made."""

from collections.abc import Iterator

from predimp_core.comparison.result import Result
from predimp_core.outcomes.landmark import landmark_unit, outcome_times
from predimp_core.outcomes.wording import Cite
from predimp_core.text.phrases import listed, named, quoted


def joining_methods(result: Result) -> Iterator[str]:
    settings, table = result.settings, result.development.table
    if table.joined_by is None:
        return
    keep = settings.join_keep
    kept = [f"the {end} value of {quoted(name)}" for name, end in keep.items() if end != "any"]
    where_differing = f", using {listed(kept, 30)}" if kept else ""
    yield f"Each patient's rows were joined by {quoted(table.joined_by)}{where_differing}."
    if settings.join_all:
        yield "We took it that every row was recorded before the time of prediction."
    if table.visits is None:
        return
    if settings.landmark is None:
        yield (
            f"The prediction was made at the first visit in {quoted(table.visits.name)}, and a "
            "predictor that it lacked counted as missing."
        )
    if timeless := [name for name, end in keep.items() if end == "any"]:
        yield f"We took {named(timeless, 30)} as known from the start, whichever visit had it."


def landmark_methods(result: Result, cite: Cite) -> Iterator[str]:
    settings, table = result.settings, result.development.table
    if settings.landmark is None:
        return
    unit = landmark_unit(table, vars(settings))

    def length(time: float) -> str:
        return f"{time:g} {unit.removesuffix('s') if time == 1 else unit}" if unit else f"{time:g}"

    who = ", for the patients who were then still followed and free of the event"
    if settings.horizon:
        who += "; time and the horizon counted from it"
    elif outcome_times(table, settings.outcome, settings) is None:
        who = ", and we took it that every outcome came after it"
    when = f"{length(settings.landmark)}{cite('landmark')}"
    yield f"The prediction was made at a landmark of {when}{who}."
    if visits := table.visits:
        origin = ", from the first" if visits.has_dates and not visits.from_start else ""
        yield (
            f"Visits were timed by {quoted(visits.name)}{origin}. No later one supplied a "
            "predictor, and each had its latest value by then, unless stated."
        )
        for name, limit in settings.look_back.items():
            yield f"A latest {quoted(name)} older than {length(limit)} counted as missing."
