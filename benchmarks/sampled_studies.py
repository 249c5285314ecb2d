"""Coverage, false findings and cost for each way of sampling.

    python benchmarks/sampled_studies.py --studies 500 --resamples 200
    python benchmarks/sampled_studies.py --cost

Prints the tables of docs/evidence.md. The true gain is that of each study's fitted models in a
large new sample from the population.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from timeit import repeat
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from scipy.special import expit

from predimp_core import Result, Settings, compare
from predimp_core.design.matrix import plain_columns
from predimp_core.indices.catalogue import catalogue

Rng = np.random.Generator
NEW_PATIENTS = 40_000
HORIZON = 1.0
NOISE = [f"noise{at}" for at in range(24)]
# The other indices have no say in the verdict, and would double the time.
DECIDING = tuple(x for x in catalogue() if x.key in ("log_loss", "brier", "odds_idi"))


def outcomes(rng: Rng, frame: pd.DataFrame, linear: Any, luck: Any = None) -> pd.DataFrame:
    """`y` is the event by the horizon; `time` and `status` are its censored follow-up."""
    luck = rng.random(len(frame)) if luck is None else luck
    time = np.log1p(-luck) / np.log1p(-expit(linear))
    lost = rng.uniform(0.5, 3, len(frame))
    return frame.assign(
        y=1 * (time <= HORIZON), time=np.minimum(time, lost), status=1 * (time <= lost)
    )


def cohort(rng: Rng, effect: float, size: int, base: float = -1.0) -> pd.DataFrame:
    frame = pd.DataFrame(rng.normal(size=(size, 2)), columns=["x", "m"])
    return outcomes(rng, frame, base + 0.8 * frame.x + effect * frame.m)


def visits(
    rng: Rng, effect: float, size: int, same: bool = False, rare: bool = False
) -> pd.DataFrame:
    """Eight rows a patient. With `same`, they share the outcome, and else only a frailty."""
    patient = np.arange(size).repeat(8)
    own = rng.normal(size=(3, size))[:, patient]
    x, m = own[:2] if same else 0.9 * own[:2] + 0.44 * rng.normal(size=(2, len(patient)))
    frame = pd.DataFrame({"id": patient, "x": x, "m": 2.0 * (m > 1.4) if rare else m})
    linear = -1 + 0.8 * x + effect * frame.m + (0 if same else 1.5 * own[2])
    return outcomes(rng, frame, linear, rng.random(size)[patient] if same else None)


def centres(rng: Rng, effect: float, size: int, count: int = 5) -> pd.DataFrame:
    """The marker reads higher in the centres whose patients fare worse."""
    centre = np.arange(size) % count
    level = np.linspace(-1, 1, count)[centre]
    x, m = rng.normal(size=(2, size))
    frame = pd.DataFrame({"site": centre, "x": x, "m": m + level})
    return outcomes(rng, frame, -1 + level + 0.8 * x + effect * m)


def rare_cohort(rng: Rng, effect: float, size: int) -> pd.DataFrame:
    return cohort(rng, effect, size, base=-3.2)


def case_cohort(rng: Rng, effect: float, size: int, event: str = "y") -> pd.DataFrame:
    frame = rare_cohort(rng, effect, size)
    chance = np.where(frame[event] == 1, 1, 0.1)
    return frame.assign(w=1 / chance)[rng.random(size) < chance]


def case_control(rng: Rng, effect: float, size: int) -> pd.DataFrame:
    return rare_cohort(rng, effect, 40 * size).groupby("y").head(size)


def matched(rng: Rng, effect: float, size: int, members: int = 3) -> pd.DataFrame:
    x, m = rng.normal(size=(2, size, members)) + rng.normal(size=(2, size, 1))
    case = (0.8 * x + effect * m + rng.gumbel(size=x.shape)).argmax(axis=1)
    y = 1 * (np.arange(members) == case[:, None])
    return pd.DataFrame(
        {"set": np.arange(size).repeat(members), "x": x.ravel(), "m": m.ravel(), "y": y.ravel()}
    )


def scored(rng: Rng, effect: float, size: int) -> pd.DataFrame:
    """The published risk is too high and too extreme."""
    frame = cohort(rng, effect, size)
    return frame.assign(risk=expit(1.5 * frame.x))


def with_gaps(rng: Rng, effect: float, size: int) -> pd.DataFrame:
    frame = case_cohort(rng, effect, size)
    return frame.assign(m=frame.m.mask(rng.random(len(frame)) < expit(-1 + frame.x)))


def panel(rng: Rng, effect: float, size: int) -> pd.DataFrame:
    """More markers than events, of which only `m` can matter."""
    noise = pd.DataFrame(rng.normal(size=(size, len(NOISE))), columns=NOISE)
    return cohort(rng, effect, size, base=-1.3).join(noise)


def lacking(draw: Callable, rng: Rng, effect: float, size: int, by: str = "") -> pd.DataFrame:
    """Events lack the marker about twice as often. With `by`, those rows lack it together."""
    frame = draw(rng, effect, size)
    luck = rng.random(len(frame))[frame[by] if by else slice(None)]
    return frame.assign(m=frame.m.mask(luck < expit(-1.6 + frame.y + 0.5 * frame.x)))


@dataclass(frozen=True)
class Design:
    label: str
    draw: Callable[[Rng, float, int], pd.DataFrame]
    size: int
    settings: dict[str, Any]
    population: Callable[[Rng, float, int], pd.DataFrame] | None = None
    effect: float = field(default=0.6)

    def run(self, frame: pd.DataFrame, **more: Any) -> Result:
        models = {"outcome": "y", "old": ["x"], "new": ["x", "m"]}
        return compare(frame, **models | self.settings | more)


TIMED = {"outcome": "status", "time": "time", "horizon": HORIZON}
BY_PATIENT, BY_SITE = {"patient": "id"}, {"centre": "site"}
DESIGNS = {
    "visits": Design("30 patients, 8 visits each", visits, 30, BY_PATIENT),
    "copies": Design("30 patients, 8 equal rows each", partial(visits, same=True), 30, BY_PATIENT),
    "rare": Design(
        "120 patients, 8 equal rows, marker in 8%",
        partial(visits, same=True, rare=True),
        120,
        BY_PATIENT,
    ),
    "visits_cox": Design("30 patients, 8 rows, follow-up", visits, 30, BY_PATIENT | TIMED),
    "centres": Design("5 centres of 80", centres, 400, BY_SITE),
    "centres_cox": Design("5 centres of 80, follow-up", centres, 400, BY_SITE | TIMED),
    "small": Design("60 centres of 8", partial(centres, count=60), 480, BY_SITE),
    "weights": Design("Case-cohort of 2,000", case_cohort, 2000, {"weights": "w"}, rare_cohort),
    "weights_cox": Design(
        "The same, follow-up",
        partial(case_cohort, event="status"),
        2000,
        {"weights": "w"} | TIMED,
        rare_cohort,
    ),
    "gaps": Design(
        "Case-cohort, marker 35% imputed", with_gaps, 2000, {"weights": "w"}, rare_cohort
    ),
    "prevalence": Design("100 cases, 100 controls", case_control, 100, {}, rare_cohort),
    "matched": Design("50 sets of 3", matched, 50, {"matched": "set"}),
    "score": Design(
        "Published risk, 300 patients", scored, 300, {"old": None, "new": ["m"], "old_risk": "risk"}
    ),
}


def _with_gaps_by_outcome(design: Design, by: str = "") -> Design:
    draw, label = partial(lacking, design.draw, by=by), f"{design.label}, with gaps"
    return replace(design, label=label, draw=draw, population=design.draw)


_PANEL = {"new": ["x", "m", *NOISE], "method": "ridge"}
DESIGNS |= {
    "visits_gaps": _with_gaps_by_outcome(DESIGNS["visits"]),
    "copies_gaps": _with_gaps_by_outcome(
        Design("80 patients, 8 equal rows each", partial(visits, same=True), 80, BY_PATIENT), "id"
    ),
    "matched_gaps": _with_gaps_by_outcome(Design("80 sets of 3", matched, 80, {"matched": "set"})),
    "small_gaps": _with_gaps_by_outcome(
        Design("40 centres of 8", partial(centres, count=40), 320, BY_SITE)
    ),
    "panel_gaps": _with_gaps_by_outcome(
        Design("25 markers, 80 patients", panel, 80, _PANEL, effect=1.2)
    ),
}


def true_gain(result: Result, new: pd.DataFrame, columns: dict) -> float:
    losses = []
    for fitted in result.models.values():
        linear = fitted.linear_predictor(fitted.design.encode(columns))[0]
        if result.settings.matched:
            odds = pd.Series(np.exp(linear))
            chance = (odds / odds.groupby(new["set"]).transform("sum")).to_numpy()
            losses.append(-np.log(np.where(new.y, chance, 1 - chance)).mean())
        else:
            losses.append(np.logaddexp(0, (1 - 2 * new.y) * result.outcome.log_odds(linear)).mean())
    return losses[0] - losses[1]


def measure(key: str, effect: float, studies: int, resamples: int, seed: int) -> dict[str, float]:
    design, rng = DESIGNS[key], np.random.default_rng([seed, list(DESIGNS).index(key)])
    new = (design.population or design.draw)(rng, effect, NEW_PATIENTS)
    if "patient" in design.settings:
        new = new[::8].reset_index(drop=True)
    more = {"prevalence": new.y.mean()} if key == "prevalence" else {}
    columns, rows = plain_columns(dict(new.items())), []
    for _ in range(studies):
        with mock.patch.object(Settings, "indices", DECIDING):
            result = design.run(design.draw(rng, effect, design.size), resamples=resamples, **more)
        gain, truth = result.indices["log_loss"], true_gain(result, new, columns)
        rows.append(
            {
                "covered": np.nan if gain.unstable else float(gain.lower <= truth <= gain.upper),
                "unstable": gain.unstable,
                "improved": result.verdict == "improved",
                "informative": result.verdict == "informative",
                "withheld": result.verdict is None,
                "not imputed": result.study.not_imputed != "",
            }
        )
    return (100 * pd.DataFrame(rows).mean()).round(1).to_dict()


def cost() -> None:
    rng = np.random.default_rng(0)
    many, sets = centres(rng, 0.6, 10_000, 500), matched(rng, 0.6, 5000)
    repeated, sample = visits(rng, 0.6, 1250), case_cohort(rng, 0.6, 60_000)
    print("| Design | Times a plain run |\n|---|---|")
    for label, frame, base, settings in (
        ("1,250 patients, 8 rows each", repeated, {}, BY_PATIENT),
        ("30 centres", centres(rng, 0.6, 10_000, 30), {}, BY_SITE),
        ("500 centres", many, {}, BY_SITE),
        ("500 centres, follow-up", many, TIMED, BY_SITE),
        ("Weights", sample, {}, {"weights": "w"}),
        ("Prevalence", sample, {}, {"prevalence": 0.06}),
        ("5,000 matched sets", sets, {}, {"matched": "set"}),
    ):
        seconds = []
        for chosen in (base, base | settings):
            run = partial(Design(label, cohort, 0, chosen).run, frame)
            seconds.append(min(repeat(run, timer=time.process_time, number=1, repeat=3)))
        print(f"| {label} | {seconds[1] / seconds[0]:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS))
    parser.add_argument("--studies", type=int, default=500)
    parser.add_argument("--resamples", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cost", action="store_true")
    arguments = parser.parse_args()
    if arguments.cost:
        cost()
        return
    print(
        "| Design | Noise: covered | improved | informative | Useful: covered | improved "
        "| Unstable | No verdict | Not imputed |"
    )
    print("|---" * 9 + "|")
    for key in arguments.designs:
        noise, useful = (
            measure(key, effect, arguments.studies, arguments.resamples, arguments.seed)
            for effect in (0, DESIGNS[key].effect)
        )
        cells = [
            noise["covered"],
            noise["improved"],
            noise["informative"],
            useful["covered"],
            useful["improved"],
        ]
        cells += [
            (noise[name] + useful[name]) / 2 for name in ("unstable", "withheld", "not imputed")
        ]
        print(
            f"| {DESIGNS[key].label} | {' | '.join(f'{cell:.1f}' for cell in cells)} |", flush=True
        )


if __name__ == "__main__":
    main()
