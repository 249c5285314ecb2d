"""How often does the 95% interval cover the fitted models' true gain in new patients?

    python benchmarks/interval_coverage.py --datasets 300 --resamples 200

Prints the coverage of the gains, for docs/evidence.md.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from unittest import mock

import numpy as np
import pandas as pd
from scenarios import HELD_OUT, RARE, SHAPES, TUNING, Scenario

from predimp_core import PredimpError
from predimp_core.resampling.experiment import Experiment
from predimp_core.resampling.tasks import single_threaded_blas

LABELS = {
    "odds_idi": "Odds-IDI",
    "log_loss": "Log loss",
    "brier": "Brier",
    "delta_auc": "ΔAUC",
    "idi": "IDI",
    "nri_continuous": "Continuous NRI",
}
GROUPS = {
    "tuning": ("Tuning scenarios", TUNING),
    "held_out": ("Held-out scenarios", HELD_OUT),
    "shapes": ("Shapes", SHAPES),
    "rare": ("Rare markers", RARE),
}


def trial(scenario: Scenario, seed: list[int], resamples: int) -> dict[str, float]:
    frame = scenario.draw(np.random.default_rng(seed), scenario.patients)
    # Power-IDI is not under study here, and is the costliest index.
    fewer = {} if scenario.kind == "multicategory" else {"betas": [], "didi_grid": [0.5]}
    spy = mock.patch.object(
        Experiment, "summarise", autospec=True, side_effect=Experiment.summarise
    )
    try:
        with spy as summarise:
            result = scenario.compare(frame, resamples=resamples, seed=seed[-1], **fewer)
    except PredimpError:
        return {"refused": 1}
    resampled = summarise.call_args_list[0].args[2]
    keys = [key for key in LABELS if key in result.indices]
    found = {"improved": result.verdict == "improved"}
    found["informative"] = result.verdict == "informative"
    found["unstable"] = result.indices["odds_idi"].unstable
    for key, truth in scenario.true_gains(result, keys).items():
        if not (value := result.indices[key]).unstable:
            found[key] = value.lower <= truth <= value.upper
            plain = np.ptp(np.quantile(resampled[key][0], [0.025, 0.975]))
            if result.resampling.kind == "bootstrap" and plain:
                found[f"{key} width"] = (value.upper - value.lower) / plain
    return found


def study(numbered: tuple[int, Scenario], datasets: int, resamples: int) -> pd.Series:
    number, scenario = numbered
    with single_threaded_blas(), np.errstate(all="ignore"):
        trials = [trial(scenario, [2027, number, i], resamples) for i in range(datasets)]
    frame = pd.DataFrame(trials).astype(float)
    summary = frame.reindex(columns=[*LABELS, "improved", "informative", "unstable"]).mean()
    summary["width"] = frame.filter(like="width").mean().max()
    summary["refused"] = frame.get("refused", pd.Series()).sum()
    summary["stable"] = (frame["unstable"] == 0).sum()
    return summary


def row(name: str, summary: pd.Series) -> str:
    def percent(key: str) -> str:
        return "–" if np.isnan(summary[key]) else f"{100 * summary[key]:.1f}"

    cells = [f"**{percent(k)}**" if summary[k] < 0.9 else percent(k) for k in LABELS]
    cells.append("–" if np.isnan(summary["width"]) else f"{summary['width']:.2f}")
    cells += map(percent, ("unstable", "informative", "improved"))
    refused = f" ({summary['refused']:.0f} refused)" if summary["refused"] >= 1 else ""
    return f"| {name}{refused} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=1000)
    parser.add_argument("--resamples", type=int, default=500)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    run = partial(study, datasets=arguments.datasets, resamples=arguments.resamples)
    numbers = {each: at for at, each in enumerate(chain(*(x for _, x in GROUPS.values())))}
    chosen = [GROUPS[key] for key in arguments.groups]
    header = ["Scenario", *LABELS.values(), "Width", "Unstable", "Informative", "Improved"]
    with ProcessPoolExecutor(arguments.workers) as pool:
        summaries = pool.map(
            run, [(numbers[replace(x, straight=False)], x) for _, group in chosen for x in group]
        )
        for title, scenarios in chosen:
            print(f"\n### {title}\n\n| {' | '.join(header)} |\n|---|{'---:|' * (len(header) - 1)}")
            found = []
            for scenario, summary in zip(scenarios, summaries, strict=False):
                print(row(str(scenario), summary), flush=True)
                found.append(summary)
            frame = pd.DataFrame(found)
            mean = frame.mean()
            # Odds-IDI has an interval only where it is stable.
            mean["odds_idi"] = (frame.odds_idi * frame.stable).sum() / frame.stable.sum()
            mean[["unstable", "informative", "improved", "refused"]] = np.nan
            print(row("Mean", mean))


if __name__ == "__main__":
    main()
