"""Time and peak memory of simulate(), beside a statsmodels loop that computes the same indices.

    python benchmarks/simulation.py [--n 100 400 1600] [--datasets 100000] [--loop 1000]

Each measurement runs in a fresh process. Memory is that process's peak above what it held after
its imports (Linux and macOS). The loop's indices are first checked against predimp's.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import statsmodels.api as sm
from scipy.special import expit, logit
from scipy.stats import rankdata

from predimp_core.indices.power import BETAS, DIDI_GRID
from predimp_core.simulation.scenarios import EVENT_RATE, SLOPES, VARIANCE, SimulationSettings
from predimp_core.simulation.scoring import KEYS, score
from predimp_core.simulation.study import simulate


def model_scores(event, risk):
    """Each index's term for one model, with higher being better."""
    q, rate = np.where(event, risk, 1 - risk), event.mean()
    events, others = event.sum(), (~event).sum()
    area = (rankdata(risk)[event].mean() - (events + 1) / 2) / others
    margin = (logit(risk) - logit(rate)) * np.where(event, 1, -1)
    power = {}
    for beta in DIDI_GRID:
        r = expit(margin / (1 - beta)) ** beta
        power[beta] = (r[event].mean() + r[~event].mean()) / beta
    flipped = np.median(risk[~event]) > np.median(risk[event])
    return {
        "odds_idi": -np.sqrt((1 - q) / q).mean(),
        "delta_auc": area,
        "flipped_double_delta_auc": 2 * (1 - area if flipped else area),
        "log_loss": np.log(q).mean(),
        "brier": -((1 - q) ** 2).mean(),
        **{f"power_idi_{beta}": power[beta] for beta in BETAS},
        "didi": np.mean(list(power.values())),
        **with_parts("idi", q, event),
        **with_parts("nri_event_rate", margin > 0, event),
    }


def with_parts(key, values, event):
    events, others = values[event].mean(), values[~event].mean()
    return {key: events + others, f"{key}_events": events, f"{key}_nonevents": others}


def loop_indices(matrix, event):
    old, new = (sm.Logit(event, matrix[:, :terms]).fit(disp=0).predict() for terms in (2, 3))
    before, after = model_scores(event, old), model_scores(event, new)
    moves = np.sign(new - old) * np.where(event, 1, -1)
    gains = {key: after[key] - before[key] for key in after}
    return gains | with_parts("nri_continuous", moves, event)


def statsmodels_loop(n, datasets):
    rng, rows = np.random.default_rng(0), []
    for _ in range(datasets):
        x = rng.normal(0, np.sqrt(VARIANCE), (n, 3))
        event = rng.random(n) < expit(x @ SLOPES)
        rows.append(list(loop_indices(np.column_stack([np.ones(n), x]), event).values()))
    return np.mean(rows, axis=0), np.mean(np.greater(rows, 0), axis=0)


def predimp(n, datasets):
    simulate("A", n, datasets)


def predimp_on_one_thread(n, datasets):
    with ThreadPoolExecutor(1) as executor:
        simulate("A", n, datasets, executor=executor)


def check_same_indices():
    design = SimulationSettings.of("A", 400, 5, 0, SLOPES, EVENT_RATE, VARIANCE)
    data = design.population().draw(5, 400, np.random.default_rng(0))
    ours = score(design, design.population(), data)[0].T
    for values, columns, event in zip(ours, data.precise().columns, data.event, strict=True):
        theirs = loop_indices(columns.T, event)
        np.testing.assert_allclose(values, [theirs[key] for key in KEYS], atol=2e-5)


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def measure(run, n, datasets):
    before, start = peak_megabytes(), time.perf_counter()
    run(n, datasets)
    return (time.perf_counter() - start) / datasets, peak_megabytes() - before


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, nargs="+", default=[100, 400, 1600])
    parser.add_argument("--datasets", type=int, default=100_000)
    parser.add_argument("--loop", type=int, default=1000, help="data sets for the slower loop")
    options = parser.parse_args()
    check_same_indices()
    print("Seconds per 1,000 data sets of scenario A\n")
    print("| Patients | statsmodels | predimp, one thread | predimp | Times as fast | Peak MB |")
    print("|---:|---:|---:|---:|---:|---:|")
    runs = (
        (statsmodels_loop, options.loop),
        (predimp_on_one_thread, max(options.datasets // 10, 1)),
        (predimp, options.datasets),
    )
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for n in options.n:
            (loop, _), (single, _), (ours, memory) = (
                pool.apply(measure, (run, n, datasets)) for run, datasets in runs
            )
            seconds = " | ".join(f"{1000 * each:.3f}" for each in (loop, single, ours))
            print(f"| {n:,} | {seconds} | {loop / ours:.0f} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    main()
