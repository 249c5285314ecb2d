"""Whether the follow-up can answer a question about this horizon."""

from collections.abc import Iterator, Sequence

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.errors import Caution, PredimpError, Remedy
from predimp_core.models.timeline import ratio
from predimp_core.outcomes.clock import UNITS, Clock
from predimp_core.outcomes.course import Course
from predimp_core.text.phrases import counted, number_text, quoted

FEW = 10
_SMALLEST_GROUP, _SMALLEST_SHARE = 20, 0.05
_MOST_VALUES = 5
_UNLIKELY, _MUCH_OF_THE_RISK = 0.001, 0.2


def require_a_scorable_horizon(course: Course, horizon: float, clock: Clock) -> None:
    time, asked, last = course.time, clock.text(horizon), float(course.time.max())
    middle = clock.use_horizon(float(np.median(time)))
    if horizon > last:
        raise PredimpError(
            f"The horizon {asked} lies past the last follow-up in {clock.source}, "
            f"{clock.rough_text(last)}. Choose an earlier horizon, and check its unit.",
            middle,
        )
    if (cases := int((course.event & (time <= horizon)).sum())) < 2:
        first, latest = (clock.rough_text(at(time[course.event])) for at in (np.min, np.max))
        raise PredimpError(
            f"There {'is only 1 event' if cases else 'are no events'} by the horizon {asked}: "
            f"events in {clock.source} lie between {first} and {latest}. Choose a later horizon, "
            "and check its unit.",
            [*_larger_units(course, horizon, clock), *middle],
        )
    if course.known(horizon).sum() - cases < 2:
        raise PredimpError(
            f"Fewer than two patients are followed to the horizon {asked} in {clock.source} "
            "without an event. Choose an earlier horizon.",
            middle,
        )


def early_horizon(course: Course, horizon: float, clock: Clock) -> Iterator[Caution]:
    """So early a horizon is usually in the wrong unit."""
    times = course.time[course.event]
    if (cases := int((times <= horizon).sum())) < min(FEW, len(times) / 4):
        yield Caution(
            f"Only {cases} of the {len(times):,} events come {clock.within(horizon)}, and every "
            "index rests on those. Choose a later horizon, and check its unit.",
            (*_larger_units(course, horizon, clock), *clock.use_horizon(float(np.median(times)))),
            withholds_verdict=True,
        )


def _larger_units(course: Course, horizon: float, clock: Clock) -> Iterator[Remedy]:
    spoken = clock.spoken(horizon)
    for unit in ("years", "months"):
        meant = Clock(clock.source, clock.unit or "days", unit)
        larger = UNITS[unit] > UNITS[clock.spoken_unit or "days"]
        if (
            larger
            and np.sort(course.time[course.event])[1] <= meant.recorded(spoken) < course.time.max()
        ):
            label, changes = f"The horizon is {meant.length(spoken)}", {"horizon_unit": unit}
            if clock.unit is None:
                label, changes = f"{label}, and times are in days", changes | {"time_unit": "days"}
            yield Remedy(label, changes)


def thin_start(course: Course, horizon: float, clock: Clock) -> Iterator[Caution]:
    """With late entry, an event among the first few to enter speaks for the whole population."""
    if course.entry is None:
        return
    timeline = course.timeline
    at_risk = _at_risk(course)
    still_filling = at_risk < np.maximum.accumulate(at_risk) / 4
    ends = (timeline.leaving(course.ended) > 0) & (timeline.moments <= horizon)
    if len(thin := np.flatnonzero(ends & still_filling & (at_risk < FEW))):
        at = thin[at_risk[thin].argmin()]
        yield Caution(
            f"At the event at {clock.rough_text(timeline.moments[at])}, only "
            f"{counted(int(at_risk[at]), 'patient was', 'patients were')} under observation, so "
            "that one event moves every risk. Count time from a later start, by which more had "
            "entered.",
            withholds_verdict=bool(at_risk[at] < FEW / 2),
        )


def unseen_start(
    course: Course, horizon: float, clock: Clock, covariates: Sequence[Column]
) -> Iterator[Caution]:
    """Weights cannot supply the early events of a kind of patient who always enters late."""
    if course.entry is None:
        return
    moments, free = course.timeline.moments, course.kaplan_meier(course.ended)

    def risk_by(time: float) -> float:
        return 1 - free[moments <= time].min(initial=1)

    for description, chosen in _kinds_of_patient(covariates, len(course.time)):
        if chosen.sum() < _smallest_group(course):
            continue
        first = course.entry[chosen].min()
        by_chance = np.mean(course.entry >= first) ** chosen.sum()
        if by_chance < _UNLIKELY and risk_by(first) > _MUCH_OF_THE_RISK * risk_by(horizon):
            yield Caution(
                f"None of the {chosen.sum():,} {description} came under observation before "
                f"{clock.rough_text(first)}, when much of the risk had passed. So their risk "
                f"{clock.within(horizon)} cannot be checked. Count time from each patient's "
                "entry instead, or leave that covariate out.",
                withholds_verdict=True,
            )
            return


def short_follow_up(
    course: Course, horizon: float, clock: Clock, covariates: Sequence[Column], withhold: bool
) -> Iterator[Caution]:
    """Weights cannot make up for a kind of patient of whom hardly any reach the horizon.

    This counts patients, since a model of censoring can smooth such a gap over.
    """
    least = _smallest_group(course)

    def is_short(group: Course) -> bool:
        followed = int(group.at_risk(horizon).sum())
        return followed + _unseen_survivors(group, horizon) >= max(least, FEW * followed + 1)

    short = {
        description: group
        for description, chosen in _kinds_of_patient(covariates, len(course.time))
        if chosen.sum() >= least and (course.at_risk(horizon) & chosen).sum() < FEW
        if is_short(group := course.take(chosen))
    }
    if not short:
        return
    description, group = next(iter(short.items()))
    # The latest time at which each of these groups still has enough under observation.
    enough = [each.timeline.moments[_at_risk(each) >= FEW] for each in short.values()]
    offered = min(float(times[times < horizon].max(initial=0)) for times in enough)
    scorable = (course.event & (course.time <= offered)).sum() >= FEW
    followed = int(group.at_risk(horizon).sum())
    yield Caution(
        f"Of the {len(group.time):,} {description}, {f'only {followed}' if followed else 'none'} "
        f"could be followed to the horizon of {clock.text(horizon)}, and "
        f"{group.lost(horizon).sum():,} were censored before it. Too few are left to stand in for "
        "them, so the gain at this horizon cannot be told. Choose an earlier one.",
        tuple(clock.use_horizon(offered) if scorable else ()),
        withholds_verdict=withhold,
    )


def _smallest_group(course: Course) -> float:
    return max(_SMALLEST_GROUP, _SMALLEST_SHARE * len(course.time))


def _at_risk(course: Course) -> Array:
    return course.timeline.at_risk(np.ones(len(course.time)))


def _unseen_survivors(course: Course, horizon: float) -> float:
    """How many of those censored early would have reached the horizon, by Kaplan-Meier."""
    timeline, after = course.timeline, course.kaplan_meier(course.ended)
    at_horizon = after[timeline.moments < horizon].min(initial=1)
    return float(timeline.leaving(course.lost(horizon)) @ ratio(at_horizon, after))


def _kinds_of_patient(covariates: Sequence[Column], size: int) -> Iterator[tuple[str, Array]]:
    yield "patients", np.ones(size, bool)
    for column in covariates:
        name, values = quoted(column.name), column.values
        if column.kind != "number" or len(np.unique(values[~column.missing])) <= _MOST_VALUES:
            categories = column.as_categories()
            for at, level in enumerate(categories.levels):
                yield f"patients whose {name} is {level}", categories.values == at
            continue
        for share in (0.5, 0.2, 0.1):
            low, high = np.nanquantile(values, [share, 1 - share], method="nearest")
            yield f"patients whose {name} is {number_text(high)} or more", values >= high
            yield f"patients whose {name} is {number_text(low)} or less", values <= low
