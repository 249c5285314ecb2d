"""What compare() promises about its answer as a whole."""

import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from references import CASES, FOLDER, run_case
from scipy.special import expit

from predimp_core import Cancelled, PredimpError, compare
from predimp_core.comparison.settings import with_remedy
from predimp_core.stopping import obey

PIMA = pd.read_csv(FOLDER / "data/pima.csv")
MESSY_OLD = ["age", "sex", "stage", "egfr"]


def pima(data=PIMA, **options):
    case = CASES["pima"]
    arguments = {"old": case["old"], "new": case["new"], "resamples": 0} | options
    arguments.setdefault("shape", "linear")
    return compare(data, "type", **arguments)


def messy(name, **options):
    return compare(
        FOLDER.parent / "messy" / name, "died", 1, MESSY_OLD, [*MESSY_OLD, "troponin"], **options
    )


def apparent(result):
    return {key: value.apparent for key, value in result.indices.items()}


def test_the_dictionary_is_plain_json_and_the_frame_has_a_row_for_each_index():
    result = pima(resamples=100, thresholds=[0.2], cutoffs=[0.2, 0.5])
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert found["verdict"] == "improved"
    assert found["indices"]["net_benefit"] == found["indices"]["net_benefit_0.2"]
    frame = result.to_frame()
    assert frame.index[0] == "odds_idi"
    assert frame.loc["nri_categorical", "upper"] == found["indices"]["nri_categorical"]["upper"]
    assert (frame.lower <= frame.estimate).all() and (frame.estimate <= frame.upper).all()


def test_without_resamples_there_is_no_estimate_and_no_verdict():
    found = pima().to_dict()
    assert found["verdict"] is None
    assert [found["indices"]["idi"][key] for key in ("estimate", "lower", "upper")] == [None] * 3


@pytest.mark.parametrize("method", ["ml", "firth", "flic"])
@pytest.mark.parametrize("seed", range(3))
def test_row_order_units_and_offsets_change_nothing_apparent(method, seed):
    rng = np.random.default_rng(seed)
    changed = PIMA.sample(frac=1, random_state=seed)
    changed = changed.assign(glu=changed.glu * 1e-9, bmi=changed.bmi * 1e9, age=changed.age + 1e9)
    changed["bp"] *= -rng.uniform(0.1, 10)
    options = {"method": method, "thresholds": [0.3], "cutoffs": [0.2, 0.5]}
    assert apparent(pima(changed, **options)) == pytest.approx(apparent(pima(**options)), abs=1e-9)


def test_swapping_the_models_flips_the_sign_and_leaves_no_nested_test():
    forward = pima(resamples=100)
    back = pima(resamples=100, old=CASES["pima"]["new"], new=CASES["pima"]["old"])
    assert (back.verdict, back.nested_test) == ("worse", None)
    assert "marker" not in back.conclusion.headline
    for key, value in forward.indices.items():
        found = back.indices[key]
        flipped = [-value.estimate, -value.upper, -value.lower]
        assert [found.estimate, found.lower, found.upper] == pytest.approx(flipped, abs=1e-9)


def test_nesting_goes_by_column_space_and_not_by_name():
    data = PIMA.assign(total=PIMA.bmi + PIMA.glu)
    by_name = pima(data, old=["bmi"], new=["bmi", "glu"]).nested_test
    assert pima(data, old=["total"], new=["age", "glu"]).nested_test is None
    disguised = pima(data.assign(gap=PIMA.bmi - PIMA.glu), old=["bmi"], new=["total", "gap"])
    assert disguised.nested_test == pytest.approx(by_name)
    with pytest.raises(PredimpError, match=r'same in effect: "mmol".*"glu"'):
        pima(PIMA.assign(mmol=PIMA.glu / 18), old=["glu"], new=["mmol"])


def test_the_numbers_do_not_depend_on_the_executor_but_do_on_the_seed():
    expected = pima(resamples=600).to_dict()
    spawn = multiprocessing.get_context("spawn")
    for pool in (ThreadPoolExecutor(1), ProcessPoolExecutor(2, mp_context=spawn)):
        with pool:
            assert pima(resamples=600, executor=pool).to_dict() == expected
    assert pima(resamples=600, seed=1).to_dict()["indices"] != expected["indices"]


def test_progress_rises_to_one_and_can_cancel():
    shares = []
    pima(resamples=600, progress=shares.append)
    assert shares == sorted(shares) and shares[-1] == pytest.approx(1)

    def cancel(share):
        if share > 0.15:
            raise Cancelled("Cancelled.")

    with pytest.raises(Cancelled):
        pima(resamples=100_000, progress=cancel)


def test_work_that_takes_no_progress_stops_when_its_thread_is_told_to():
    result = pima(resamples=600)  # a lone batch would outlive the stop, and this test

    def cancel():
        raise Cancelled("Cancelled.")

    with (
        ThreadPoolExecutor(1, initializer=obey, initargs=[cancel]) as pool,
        pytest.raises(Cancelled),
    ):
        pool.submit(result.rescored, thresholds=[0.2]).result()


def test_new_thresholds_and_betas_equal_a_fresh_run_and_refit_nothing(monkeypatch):
    options = {"thresholds": [0.1, 0.3], "cutoffs": [0.25], "betas": [0.3, 0.7]}
    expected, first = pima(resamples=300, **options).to_dict(), pima(resamples=300, cutoffs=[0.5])
    monkeypatch.delattr("predimp_core.models.regression.Regression.refit")
    assert first.rescored(**options).to_dict() == expected


@pytest.mark.parametrize(
    ("epsilon", "idi", "odds_idi"), [(0.05, 0.03823, -0.01660), (1, 0.22325, -27.7605)]
)
def test_the_attack_fools_idi_and_nri_but_not_odds_idi(epsilon, idi, odds_idi):
    """The expected values are from a separate calculation on R's fit."""
    attack = run_case("rotterdam_5y", method="ml").attack(epsilon)
    found = [attack[key] for key in ("idi", "nri_continuous", "odds_idi")]
    assert found == pytest.approx([idi, 0.76463, odds_idi], abs=6e-5)
    assert "IDI and Continuous NRI" in attack.caption and "negative" in attack.caption


@pytest.mark.parametrize("name", ["pima", "rotterdam_5y"])
def test_a_real_marker_improves_prediction(name):
    result = run_case(name, resamples=1000)
    assert result.verdict == "improved"
    assert result.indices["odds_idi"].lower > 0


QUICK = {"betas": [], "didi_grid": [0.5], "resamples": 200}


@pytest.mark.parametrize("markers", [1, 4])
@pytest.mark.slow
def test_noise_added_to_real_data_is_rarely_an_improvement(markers):
    data, old = pd.read_csv(FOLDER / "data/birthwt.csv"), CASES["birthwt"]["old"]
    rng, names = np.random.default_rng(markers), [f"noise{i}" for i in range(markers)]
    verdicts = []
    for trial in range(100):
        data[names] = rng.normal(size=(len(data), markers))
        verdicts.append(compare(data, "low", 1, old, old + names, seed=trial, **QUICK).verdict)
    assert verdicts.count("improved") <= 5


@pytest.mark.slow
def test_a_useful_normal_marker_is_usually_found_and_rarely_unstable():
    rng, results = np.random.default_rng(0), []
    for trial in range(150):
        data = pd.DataFrame(rng.normal(size=(300, 3)), columns=["a", "b", "marker"])
        data["y"] = rng.random(300) < expit(-1 + data @ np.array([0.7, 0.5, 0.7]))
        results.append(
            compare(data, "y", None, ["a", "b"], ["a", "b", "marker"], seed=trial, **QUICK)
        )
    assert np.mean([result.verdict == "improved" for result in results]) >= 0.7
    assert np.mean([result.indices["odds_idi"].unstable for result in results]) <= 0.05


def odds_idi_by_seed(name):
    return [run_case(name, resamples=1000, seed=seed).indices["odds_idi"] for seed in range(5)]


def test_odds_idi_under_separation_is_steady_across_seeds():
    values = odds_idi_by_seed("endometrial")
    width = np.mean([value.upper - value.lower for value in values])
    assert np.ptp([value.estimate for value in values]) < 0.2 * width


def test_odds_idi_of_raw_skewed_markers_is_unstable_with_every_seed():
    assert all(value.unstable for value in odds_idi_by_seed("asah"))


def test_stray_codes_make_odds_idi_unstable_and_withhold_the_verdict():
    found = messy("code_999.csv", shape="linear").to_dict()
    odds_idi = found["indices"]["odds_idi"]
    assert odds_idi["apparent"] == pytest.approx(0.07, abs=0.005)
    assert (odds_idi["unstable"], odds_idi["estimate"], odds_idi["lower"]) == (True, None, None)
    assert found["verdict"] is None
    assert any("unstable" in text and '"egfr" (row' in text for text in found["cautions"])


def test_the_logarithm_on_offer_steadies_a_skewed_marker():
    (caution,) = (
        each for each in messy("base.csv", shape="linear").cautions if "unstable" in each.text
    )
    (remedy,) = caution.remedies
    assert (
        not messy("base.csv", **with_remedy({"shape": "linear"}, remedy.changes))
        .indices["odds_idi"]
        .unstable
    )


def test_one_mislabelled_patient_makes_odds_idi_unstable_without_any_extreme_value():
    rng = np.random.default_rng(3)
    data = pd.DataFrame(rng.uniform(-1, 1, (200, 2)), columns=["a", "marker"])
    data["y"] = data.marker > 0
    row = data.marker.idxmax()
    data.loc[row, "y"] = False
    result = compare(data, "y", None, ["a"], ["a", "marker"], resamples=300, shape="linear")
    assert result.indices["odds_idi"].unstable
    assert any("nearly impossible" in c.text and str(row + 1) in c.text for c in result.cautions)


def test_unusual_resamples_are_counted():
    """A patient is absent from a resample of 150 with probability (149/150)^150 = 0.367."""
    account = messy("rare_level_one_patient.csv").resampling
    assert account.dropped_term == pytest.approx(367, abs=50)
    data = pd.DataFrame({"x": np.arange(60) % 7, "y": np.arange(60) < 3})
    account = compare(data, "y", None, [], ["x"]).resampling
    assert account.used + account.skipped == 1000
    assert account.skipped == pytest.approx(1000 * 0.95**60, abs=22)


def test_as_many_terms_as_events_are_cross_validated():
    account = messy("five_events.csv").resampling
    assert (account.kind, account.folds, account.used) == ("cross_validation", 5, 50)


def test_a_lasso_that_keeps_no_marker_gains_exactly_nothing():
    result = pima(method="lasso", penalty=1, resamples=100)
    assert result.verdict == "no_evidence"
    assert {value.estimate for value in result.indices.values()} == {0}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"new": CASES["pima"]["old"][::-1]}, "same"),
        ({"method": "bayes"}, '"bayes".*"flic"'),
        ({"method": "ml", "tau": 0.1}, '"tau" does not apply'),
        ({"thresholds": [20]}, "thresholds.*Write 20% as 0.2"),
        ({"resamples": 10**7}, "resamples.*100000"),
        ({"resamples": 5}, "at least 20"),
        ({"resample": 100}, 'no setting "resample"'),
        ({"log": ["glucose"]}, 'no column "glucose"'),
        ({"time": "skin"}, "horizon"),
        ({"multicategory": True, "cutoffs": [0.2]}, '"cutoffs" does not apply'),
        ({"multicategory": True, "method": "flic"}, '"flic" for an outcome with several classes'),
        ({"old_risk": "ped", "new_risk": "bmi"}, '"old" does not apply'),
    ],
)
def test_a_bad_setting_is_named(options, words):
    with pytest.raises(PredimpError, match=words):
        pima(**options)
