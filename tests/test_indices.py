"""Properties that every index must have, and hand calculations."""

import numpy as np
import pytest
from scipy.special import expit, logit, softmax

from predimp_core.indices.attack import pushed
from predimp_core.indices.auc import auc
from predimp_core.indices.catalogue import catalogue
from predimp_core.indices.index import evaluate
from predimp_core.indices.prediction import ClassPrediction, RiskPrediction
from predimp_core.indices.weighted_sample import Scorings, WeightedSample
from predimp_core.outcomes.multicategory import Multicategory

INDICES = catalogue(thresholds=[0.2, 0.4], cutoffs=[0.2, 0.5])
CLASS_INDICES = tuple(filter(Multicategory.has_index, catalogue()))
SEEDS = range(8)


def gains(event, old, new, weight=None):
    cohort = WeightedSample.of_events(event, weight)
    found = evaluate(INDICES, RiskPrediction(cohort, old), RiskPrediction(cohort, new))
    return {index.key: found[index.key] for index in INDICES}


def class_gains(classes, old, new, weight):
    cohort = WeightedSample(classes == np.arange(len(old) + 1)[:, None], weight)
    found = evaluate(CLASS_INDICES, ClassPrediction(cohort, old), ClassPrediction(cohort, new))
    return {index.key: found[index.key] for index in CLASS_INDICES}


def study(seed, n=80):
    """Rounded log-odds, so that there are ties within and between the models."""
    rng = np.random.default_rng(seed)
    old = rng.normal(-0.8, 1, n).round(1)
    new = (old + rng.normal(0, 0.6, n)).round(1)
    return rng, rng.random(n) < expit(new), old, new


def same(values):
    return pytest.approx(values, abs=1e-12)


@pytest.mark.parametrize("seed", SEEDS)
def test_identical_models_give_zero(seed):
    _, event, old, _ = study(seed)
    assert set(map(float, gains(event, old, old.copy()).values())) == {0}


@pytest.mark.parametrize("seed", SEEDS)
def test_swapping_the_models_flips_the_sign(seed):
    _, event, old, new = study(seed)
    assert gains(event, new, old) == same({k: -v for k, v in gains(event, old, new).items()})


@pytest.mark.parametrize("seed", SEEDS)
def test_counts_equal_repeated_rows_in_any_order(seed):
    rng, event, old, new = study(seed)
    counts = rng.poisson(1.5, len(event))
    rows = rng.permutation(np.repeat(np.arange(len(event)), counts))
    assert gains(event, old, new, counts * 1.0) == same(gains(event[rows], old[rows], new[rows]))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_batch_equals_its_members(seed):
    rng, event, old, new = study(seed)
    olds, news = (values + rng.normal(0, 0.3, (3, len(event))).round(1) for values in (old, new))
    weights = rng.poisson(1.5, (2, 3, len(event))) * 1.0
    batch = gains(event, olds, news, weights)
    for scoring, member in np.ndindex(2, 3):
        single = gains(event, olds[member], news[member], weights[scoring, member])
        assert {key: values[scoring, member] for key, values in batch.items()} == same(single)


@pytest.mark.parametrize("seed", SEEDS)
def test_weights_that_resamples_share_score_as_a_copy_for_each_would(seed):
    rng, event, old, new = study(seed)
    olds, news = (values + rng.normal(0, 0.3, (3, len(event))).round(1) for values in (old, new))
    own = rng.poisson(1.5, (3, len(event))) * 1.0
    shared = rng.uniform(1, 1 + seed % 2, (1, len(event)))
    cohort = Scorings(WeightedSample.of_events(event, own), WeightedSample.of_events(event, shared))
    found = evaluate(INDICES, RiskPrediction(cohort, olds), RiskPrediction(cohort, news))
    for key, values in gains(event, olds, news, np.stack([own, shared.repeat(3, 0)])).items():
        assert found[key] == same(values), key


@pytest.mark.parametrize("seed", SEEDS)
def test_a_cohort_scored_in_parts_equals_the_whole(seed, monkeypatch):
    rng, event, old, new = study(seed)
    weight, classes = rng.poisson(1.5, len(event)) * 1.0, np.arange(len(event)) % 3
    several = classes, np.stack([old, new]), np.stack([new, -old]), weight
    whole = gains(event, old, new, weight), class_gains(*several)
    monkeypatch.setattr("predimp_core.indices.index._CACHED_PATIENTS", 7)
    assert gains(event, old, new, weight) == same(whole[0])
    assert class_gains(*several) == same(whole[1])


def test_without_an_event_there_is_no_auc():
    event = np.array([[0, 0, 0], [0, 1, 0], [0, 0, 0]])
    scores = np.tile([0.0, 1, 2], (3, 1))
    found = auc(RiskPrediction(WeightedSample.of_events(event), scores))
    assert found == pytest.approx([np.nan, 0.5, np.nan], nan_ok=True)
    assert np.isnan(auc(RiskPrediction(WeightedSample.of_events(event[0]), scores[0])))


def test_rounding_makes_ties_but_closely_packed_risks_do_not():
    cohort = WeightedSample.of_events(np.arange(4000) >= 2000)
    packed = np.linspace(0, 0.004, 4000, dtype=np.float32)
    rounded = np.where(cohort.event, np.nextafter(np.float32(2), 3), 2).astype(np.float32)
    assert [auc(RiskPrediction(cohort, each)) for each in (packed, rounded)] == [1, 0.5]


@pytest.mark.parametrize("seed", SEEDS)
def test_two_classes_equal_the_binary_indices(seed):
    rng, event, old, new = study(seed)
    weight = rng.poisson(1.5, len(event)) * 1.0
    found, binary = class_gains(event, old[None], new[None], weight), gains(event, old, new, weight)
    assert list(found) == ["odds_idi", "delta_auc", "log_loss", "brier", "idi"]
    assert found == same({key: binary[key] for key in found})


@pytest.mark.parametrize("seed", SEEDS)
def test_three_classes_follow_the_definitions(seed):
    rng = np.random.default_rng(seed)
    classes, counts = np.arange(45) % 3, rng.poisson(1.5, 45)
    old, new = rng.normal(size=(2, 2, 45))
    rows = np.repeat(np.arange(45), counts)

    def by_definition(log_odds):
        y, p = classes[rows], softmax(np.vstack([np.zeros(45), log_odds]), axis=0).T[rows]
        q = p[np.arange(len(y)), y]
        pairs = [(a, b) for a in range(3) for b in range(3) if a != b]
        wins = [np.sign(p[y == a, a][:, None] - p[y == b, a]).mean() / 2 + 0.5 for a, b in pairs]
        return np.array(
            [
                -np.mean(p.prod(axis=1) ** (1 / 3) / q),
                np.mean(wins),
                np.log(q).mean(),
                -((p - np.eye(3)[y]) ** 2).sum(axis=1).mean() / 2,
                (sum(q[y == a].mean() for a in range(3)) - 1) / 2,
            ]
        )

    found = class_gains(classes, old, new, counts * 1.0)
    assert list(found.values()) == same(by_definition(new) - by_definition(old))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_true_model_beats_every_distortion_unless_the_index_can_be_gamed(seed):
    """Each patient counts as an event and a non-event by their true risk: no sampling error."""
    rng = np.random.default_rng(seed)
    truth = np.tile(rng.normal(-0.8, 1.2, 300), 2)
    event = np.arange(600) >= 300
    weight = expit(np.where(event, truth, -truth))
    true = RiskPrediction(WeightedSample.of_events(event, weight), truth)
    distortions = [a + b * truth for a in (-0.5, 0, 0.5) for b in (0.5, 1, 2) if (a, b) != (0, 1)]
    distortions += [pushed(true, epsilon).log_odds for epsilon in (0.02, 0.2, 1)]
    distortions.append(truth + np.tile(rng.normal(0, 0.3, 300), 2))
    found = [gains(event, truth, distorted, weight) for distorted in distortions]
    for index in INDICES:
        best = max(each[index.key] for each in found)
        if index.gameable:
            assert best > 1e-3, index.key
        else:
            blind_spots = index.caveat or index.key.startswith("net_benefit")
            assert best < (1e-12 if blind_spots else -1e-5), index.key


def test_four_patients_by_hand():
    event = np.array([1, 1, 0, 0])
    found = gains(event, logit([0.5, 0.5, 0.5, 0.2]), logit([0.8, 0.2, 0.2, 0.2]))
    assert found["odds_idi"] == same((1 + 1 + 1 + 0.5) / 4 - (0.5 + 2 + 0.5 + 0.5) / 4)
    assert found["delta_auc"] == same(0.75 - 0.75)
    assert found["idi_nonevents"] == same(0.15)
    assert (found["nri_event_rate_events"], found["nri_event_rate_nonevents"]) == same((-0.5, 0.5))
    # A risk equal to the threshold is treated, so at 20% both models treat everybody.
    assert found["net_benefit_0.2"] == same(0)
    assert found["net_benefit_0.4"] == same(1 / 4 - (2 / 4 - 1 / 4 * 0.4 / 0.6))


def test_a_risk_that_rounds_to_one_keeps_its_loss():
    found = gains(np.array([0, 1]), np.array([50.0, 0]), np.array([40.0, 0]))
    assert found["log_loss"] == pytest.approx(5)
    assert found["odds_idi"] == pytest.approx((np.exp(25) - np.exp(20)) / 2)
