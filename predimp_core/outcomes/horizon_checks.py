"""Whether the follow-up can answer a question about this horizon."""

from collections.abc import Iterator, Sequence

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.errors import Caution, PredimpError, Remedy
from predimp_core.models.timeline import ratio
from predimp_core.outcomes.survival_data import SurvivalData
from predimp_core.outcomes.time_units import UNITS, TimeUnits
from predimp_core.text.phrases import counted, number_text, quoted

FEW = 10
_SMALLEST_GROUP, _SMALLEST_SHARE = 20, 0.05
_MOST_VALUES = 5
_UNLIKELY, _MUCH_OF_THE_RISK = 0.001, 0.2


def require_a_scorable_horizon(
    survival: SurvivalData, horizon: float, time_units: TimeUnits
) -> None:
    time, asked, last = (
        survival.time,
        time_units.text(horizon),
        float(survival.time.max()),
    )
    middle = time_units.use_horizon(float(np.median(time)))
    if horizon > last:
        raise PredimpError(
            f"The horizon {asked} lies past the last follow-up in {time_units.source}, "
            f"{time_units.rough_text(last)}. Choose an earlier horizon, and check its unit.",
            middle,
        )
    if (cases := int((survival.event & (time <= horizon)).sum())) < 2:
        first, latest = (time_units.rough_text(at(time[survival.event])) for at in (np.min, np.max))
        raise PredimpError(
            f"There {'is only 1 event' if cases else 'are no events'} by the horizon {asked}: "
            f"events in {time_units.source} lie between {first} and {latest}. Choose a later "
            "horizon, and check its unit.",
            [*_larger_units(survival, horizon, time_units), *middle],
        )
    if survival.known(horizon).sum() - cases < 2:
        raise PredimpError(
            f"Fewer than two patients are followed to the horizon {asked} in {time_units.source} "
            "without an event. Choose an earlier horizon.",
            middle,
        )


def early_horizon(
    survival: SurvivalData, horizon: float, time_units: TimeUnits
) -> Iterator[Caution]:
    """So early a horizon is usually in the wrong unit."""
    times = survival.time[survival.event]
    if (cases := int((times <= horizon).sum())) < min(FEW, len(times) / 4):
        yield Caution(
            f"Only {cases} of the {len(times):,} events come {time_units.within(horizon)}, and "
            "every index rests on those. Choose a later horizon, and check its unit.",
            (
                *_larger_units(survival, horizon, time_units),
                *time_units.use_horizon(float(np.median(times))),
            ),
            withholds_verdict=True,
        )


def _larger_units(
    survival: SurvivalData, horizon: float, time_units: TimeUnits
) -> Iterator[Remedy]:
    spoken = time_units.spoken(horizon)
    for unit in ("years", "months"):
        meant = TimeUnits(time_units.source, time_units.unit or "days", unit)
        larger = UNITS[unit] > UNITS[time_units.spoken_unit or "days"]
        if (
            larger
            and np.sort(survival.time[survival.event])[1]
            <= meant.recorded(spoken)
            < survival.time.max()
        ):
            label, changes = f"The horizon is {meant.length(spoken)}", {"horizon_unit": unit}
            if time_units.unit is None:
                label, changes = f"{label}, and times are in days", changes | {"time_unit": "days"}
            yield Remedy(label, changes)


def thin_start(survival: SurvivalData, horizon: float, time_units: TimeUnits) -> Iterator[Caution]:
    """With late entry, an event among the first few to enter speaks for the whole population."""
    if survival.entry is None:
        return
    timeline = survival.timeline
    at_risk = _at_risk(survival)
    still_filling = at_risk < np.maximum.accumulate(at_risk) / 4
    ends = (timeline.leaving(survival.ended) > 0) & (timeline.moments <= horizon)
    if len(thin := np.flatnonzero(ends & still_filling & (at_risk < FEW))):
        at = thin[at_risk[thin].argmin()]
        yield Caution(
            f"At the event at {time_units.rough_text(timeline.moments[at])}, only "
            f"{counted(int(at_risk[at]), 'patient was', 'patients were')} under observation, so "
            "that one event moves every risk. Count time from a later start, by which more had "
            "entered.",
            withholds_verdict=bool(at_risk[at] < FEW / 2),
        )


def unseen_start(
    survival: SurvivalData, horizon: float, time_units: TimeUnits, covariates: Sequence[Column]
) -> Iterator[Caution]:
    """Weights cannot supply the early events of a kind of patient who always enters late."""
    if survival.entry is None:
        return
    moments, free = survival.timeline.moments, survival.kaplan_meier(survival.ended)

    def risk_by(time: float) -> float:
        return 1 - free[moments <= time].min(initial=1)

    for description, chosen in _kinds_of_patient(covariates, len(survival.time)):
        if chosen.sum() < _smallest_group(survival):
            continue
        first = survival.entry[chosen].min()
        by_chance = np.mean(survival.entry >= first) ** chosen.sum()
        if by_chance < _UNLIKELY and risk_by(first) > _MUCH_OF_THE_RISK * risk_by(horizon):
            yield Caution(
                f"None of the {chosen.sum():,} {description} came under observation before "
                f"{time_units.rough_text(first)}, when much of the risk had passed. So their risk "
                f"{time_units.within(horizon)} cannot be checked. Count time from each patient's "
                "entry instead, or leave that covariate out.",
                withholds_verdict=True,
            )
            return


def short_follow_up(
    survival: SurvivalData,
    horizon: float,
    time_units: TimeUnits,
    covariates: Sequence[Column],
    withhold: bool,
) -> Iterator[Caution]:
    """Weights cannot make up for a kind of patient of whom hardly any reach the horizon.

    This counts patients, since a model of censoring can smooth such a gap over.
    """
    least = _smallest_group(survival)

    def is_short(group: SurvivalData) -> bool:
        followed = int(group.at_risk(horizon).sum())
        return followed + _unseen_survivors(group, horizon) >= max(least, FEW * followed + 1)

    short = {
        description: group
        for description, chosen in _kinds_of_patient(covariates, len(survival.time))
        if chosen.sum() >= least and (survival.at_risk(horizon) & chosen).sum() < FEW
        if is_short(group := survival.take(chosen))
    }
    if not short:
        return
    description, group = next(iter(short.items()))
    # The latest time at which each of these groups still has enough under observation.
    enough = [each.timeline.moments[_at_risk(each) >= FEW] for each in short.values()]
    offered = min(float(times[times < horizon].max(initial=0)) for times in enough)
    scorable = (survival.event & (survival.time <= offered)).sum() >= FEW
    followed = int(group.at_risk(horizon).sum())
    yield Caution(
        f"Of the {len(group.time):,} {description}, {f'only {followed}' if followed else 'none'} "
        f"could be followed to the horizon of {time_units.text(horizon)}, and "
        f"{group.lost(horizon).sum():,} were censored before it. Too few are left to stand in for "
        "them, so the gain at this horizon cannot be told. Choose an earlier one.",
        tuple(time_units.use_horizon(offered) if scorable else ()),
        withholds_verdict=withhold,
    )


def _smallest_group(survival: SurvivalData) -> float:
    return max(_SMALLEST_GROUP, _SMALLEST_SHARE * len(survival.time))


def _at_risk(survival: SurvivalData) -> Array:
    return survival.timeline.at_risk(np.ones(len(survival.time)))


def _unseen_survivors(survival: SurvivalData, horizon: float) -> float:
    """How many of those censored early would have reached the horizon, by Kaplan-Meier."""
    timeline, after = survival.timeline, survival.kaplan_meier(survival.ended)
    at_horizon = after[timeline.moments < horizon].min(initial=1)
    return float(timeline.leaving(survival.lost(horizon)) @ ratio(at_horizon, after))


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
