"""The simulation study, against the published tables and against `compare`."""

import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from scipy.special import expit

from predimp_core import Cancelled, PredimpError, compare
from predimp_core.indices.index import evaluate
from predimp_core.indices.power import BETAS, DIDI_GRID, power_indices
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.weighted_sample import WeightedSample
from predimp_core.models.separation import separating_terms
from predimp_core.simulation.fits import fit_ml
from predimp_core.simulation.population import DataSets, Population
from predimp_core.simulation.published import Cell, beside_published
from predimp_core.simulation.scenarios import SimulationSettings
from predimp_core.simulation.scoring import FLIPPED_AUC, KEYS, score
from predimp_core.simulation.study import simulate


def scored(scenario, n, datasets, slopes=0.05, event_rate=0.5):
    design = SimulationSettings.of(scenario, n, datasets, 0, slopes, event_rate, 2)
    population = design.population()
    data = population.draw(datasets, n, np.random.default_rng(1))
    return data, dict(zip(KEYS, score(design, population, data)[0], strict=True))


@pytest.mark.parametrize("n", [100, 400, 1600])
@pytest.mark.parametrize("scenario", ["A", "A_prime", "B"])
def test_a_short_run_reproduces_the_published_row(scenario, n):
    cells = beside_published(simulate(scenario, n, datasets=1200, seed=n))
    assert len(cells) == 7
    # One data set of 1,200 with the other sign is many standard errors from a share of 99.98%.
    assert all(mean.gap < 3.5 for mean, _ in cells.values())
    assert all(s.gap < 3.5 or abs(s.ours - s.published) < 0.002 for _, s in cells.values())


def test_the_comparison_notices_the_slides_stated_variance():
    run = simulate("B", 1600, datasets=200, variance=1)
    assert beside_published(run) == {}
    idi = run.indices["idi"]
    assert not Cell(idi.mean, idi.mean_se, 0.0471, 4, idi.mean_se).agrees


def test_scenario_b_costs_what_its_error_rate_says():
    spread = 0.05 * np.sqrt(6)
    wrong = 2 * integrate.quad(lambda z: expit(-spread * z) * stats.norm.pdf(z), 0, 10)[0]
    new_loss = wrong * np.sqrt(9999) + (1 - wrong) / np.sqrt(9999)
    odds = simulate("B", 1600, datasets=500).indices["odds_idi"]
    assert odds.mean == pytest.approx(1 - new_loss, abs=3 * odds.mean_se)


@pytest.mark.parametrize(("scenario", "terms"), [("A", 2), ("A_prime", 3)])
def test_each_data_set_scores_as_compare_scores_it(scenario, terms):
    data, values = scored(scenario, 150, 3, slopes=[0.5, 0.3, -0.4], event_rate=0.25)
    for row in range(3):
        frame = pd.DataFrame(data.columns[row, 1:].T.astype(float), columns=list("abc"))
        frame["y"] = data.event[row]
        models = {"old": ["a"], "new": list("abc")[:terms], "method": "ml", "shape": "linear"}
        result = compare(frame, "y", **models, resamples=0)
        for key, value in result.indices.items():
            assert values[key][row] == pytest.approx(value.apparent, abs=2e-5), key


def test_a_gain_too_small_for_single_precision_keeps_its_sign():
    _, values = scored("A", 1600, 400, slopes=0)
    assert values["log_loss"].min() < 1e-7
    assert (values["log_loss"] > 0).all()  # a nested ML fit can only gain


def test_every_gain_has_the_sign_that_double_precision_gives():
    data, values = scored("A", 100, 2000)
    old, new = (fit_ml(data, np.zeros(terms), quick=False).coefficients for terms in (2, 3))
    cohort, precise = WeightedSample.of_events(data.event), data.precise()
    both = (RiskPrediction(cohort, precise.log_odds(each)) for each in (old, new))
    indices = power_indices(BETAS, DIDI_GRID)
    exact = evaluate(indices, *both)
    for index in indices:
        assert ((values[index.key] > 0) == (exact[index.key] > 0)).all(), index.key


def test_flipping_follows_the_medians():
    data, values = scored("B", 40, 200)
    old = data.precise().log_odds(fit_ml(data, np.zeros(2), quick=True).coefficients)
    new = np.where(data.columns[:, 1:].sum(axis=1) > 0, 0.9999, 0.0001)

    def area(risk, event):
        found = stats.mannwhitneyu(risk[event], risk[~event]).statistic
        found /= event.sum() * (~event).sum()
        return 1 - found if np.median(risk[~event]) > np.median(risk[event]) else found

    expected = [
        2 * (area(after, event) - area(expit(before), event))
        for before, after, event in zip(old, new, data.event, strict=True)
    ]
    assert values[FLIPPED_AUC.key] == pytest.approx(expected, abs=1e-9)
    assert not np.allclose(expected, 2 * values["delta_auc"])


def test_the_event_rate_is_the_one_asked_for():
    population = Population.of([2.0, -1.0, 0.5], 0.07)
    events = population.draw(4, 100_000, np.random.default_rng(0)).event
    assert events.mean() == pytest.approx(0.07, abs=0.0015)


def test_separation_is_found_where_a_linear_programme_finds_it():
    population = Population.of([1.5, 1.5], 0.3)
    data = population.draw(120, 14, np.random.default_rng(0)).with_both_outcomes()
    expected = [
        bool(separating_terms(np.where(event, 1, -1)[:, None] * columns.T, np.arange(3)))
        for columns, event in zip(data.precise().columns, data.event, strict=True)
    ]
    fits = fit_ml(data, population.coefficients, quick=True)
    assert 20 < sum(expected) < 100
    assert fits.separated.tolist() == expected
    assert np.abs(fits.coefficients[fits.separated]).max() < 50


def test_a_separated_table_gets_half_added_to_each_cell():
    group = np.repeat([0.0, 1.0], 10)
    data = DataSets(np.stack([np.ones(20), group])[None], group[None] > 0)
    assert fit_ml(data, np.zeros(2), quick=True).coefficients[0, 1] == pytest.approx(np.log(21**2))


def test_awkward_data_sets_are_counted():
    run = simulate("A", n=10, datasets=2000, slopes=0, event_rate=0.1)
    assert run.one_outcome / 2000 == pytest.approx(0.9**10, abs=0.03)
    assert 0 < run.separated < run.scored == 2000 - run.one_outcome
    assert f"In {run.one_outcome} of 2,000" in run.cautions[0] and "separation" in run.cautions[1]
    assert np.isfinite(run.to_frame()["mean"]).all()
    with pytest.raises(PredimpError, match="both events and non-events"):
        simulate("A", n=10, datasets=2, event_rate=0.001)


def test_the_numbers_depend_on_the_seed_and_not_on_the_workers():
    def run(workers, seed):
        with ThreadPoolExecutor(workers) as executor:
            return simulate("A'", 400, 1000, seed, executor=executor).to_dict()["indices"]

    assert run(1, 5) == run(3, 5) != run(3, 6)


def test_monte_carlo_errors_match_the_spread_between_seeds():
    runs = [simulate("A", 50, 100, seed).indices["delta_auc"] for seed in range(60)]
    for name in ("mean", "share_positive"):
        spread = np.std([getattr(run, name) for run in runs], ddof=1)
        stated = np.mean([getattr(run, f"{name}_se") for run in runs])
        assert spread == pytest.approx(stated, rel=0.25)


def test_the_result_is_plain_json_even_for_one_data_set():
    found = json.loads(json.dumps(simulate("b", 50, 1).to_dict(), allow_nan=False))
    assert (found["scenario"], found["n"], found["slopes"]) == ("B", 50, [0.05] * 3)
    assert found["indices"]["odds_idi"]["share_positive"] == 0
    assert found["indices"]["odds_idi"]["mean_se"] is None


def test_memory_does_not_grow_with_the_data_sets():
    def peak(datasets):
        with ThreadPoolExecutor(1) as executor:
            tracemalloc.start()
            simulate("B", 400, datasets, executor=executor)
            found = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        return found

    few = peak(700)
    assert peak(7000) < 1.1 * few


def test_progress_is_reported_and_can_cancel():
    seen = []
    simulate("A", 400, 1000, progress=seen.append)
    assert seen == sorted(seen) and seen[-1] == 1

    def stop(share):
        raise Cancelled("Stopped.")

    with pytest.raises(Cancelled):
        simulate("A", 400, 100_000, progress=stop)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"scenario": "C"}, '"A_prime"'),
        ({"n": 5}, "from 10 to 200,000"),
        ({"n": 100.5}, "whole number"),
        ({"n": "400"}, '"n"'),
        ({"datasets": 0}, '"datasets"'),
        ({"seed": -1}, '"seed"'),
        ({"slopes": [0.1, 0.2]}, "2 values"),
        ({"slopes": [0.1, np.nan, 0]}, '"nan"'),
        ({"event_rate": 30}, '"event_rate"'),
        ({"n": 200_000, "datasets": 100_000}, "at most 10,000 data sets"),
    ],
)
def test_a_bad_setting_is_named(settings, words):
    with pytest.raises(PredimpError, match=words):
        simulate(**{"scenario": "A"} | settings)
