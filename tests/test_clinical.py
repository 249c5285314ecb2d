"""Thresholds, reclassification, subgroups and the tables that describe the patients."""

import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from references import BINARY, CASES, run_case
from report_cases import PIMA, case, cohort, read

from predimp_core import PredimpError, compare, robustness
from predimp_core.analysis.clinical import (
    classification,
    decision_curves,
    power_curve,
    reclassification,
)
from predimp_core.analysis.patient_risks import patient_risks
from predimp_core.analysis.subgroups import subgroups
from predimp_core.models.regression import Regression
from predimp_core.report import exhibits, table
from predimp_core.report.table import INDENT


def cells(result, key):
    return {row[0].lstrip(INDENT): list(row[1:]) for row in table(result, key).rows}


@pytest.mark.parametrize("name", BINARY)
def test_reclassification_matches_r(name):
    expected = CASES[name]["methods"]["flic"]["indices"]["nri_categorical"]
    found = reclassification(run_case(name), np.array(expected["cutoffs"]))
    assert found.events.tolist() == expected["table_events"]
    assert found.nonevents.tolist() == expected["table_nonevents"]


def test_the_counted_rows_agree_with_the_downloaded_risks():
    result = run_case("asah", resamples=50, thresholds=[0.2])
    risks = patient_risks(result)
    high = risks[["old_risk", "new_risk"]] >= 0.2
    old, new = high[risks.outcome == result.outcome.labels[1]].sum()
    rows = cells(result, "classification")
    assert rows["Events found, counted in these 113 patients"][:2] == [str(old), str(new)]
    assert "Events found, expected per 1,000" in rows
    assert (
        f"finds {old} of the events and the new model {new}" in classification(result)[0].sentence
    )


def test_supplied_risks_are_downloaded_as_they_were_given():
    percents = np.arange(1, 1000) / 10
    frame = pd.DataFrame({"y": np.resize([0, 1], 999), "a": percents, "b": percents[::-1]})
    risks = patient_risks(compare(frame, "y", old_risk="a", new_risk="b", resamples=0))
    assert risks.old_risk.tolist() == [thousandths / 1000 for thousandths in range(1, 1000)]


def test_many_cutoffs_give_a_table_of_moves():
    result = case("binary").rescored(cutoffs=np.arange(1, 13) / 20)
    events, shown = reclassification(result).events, table(result, "reclassification")
    moves = np.array([row[1:4] for row in shown.rows[1:14]], int).sum(axis=0)
    assert moves.tolist() == [np.tril(events, -1).sum(), events.trace(), np.triu(events, 1).sum()]


def test_weighted_reclassification_gives_the_categorical_nri():
    result = case("follow_up").rescored(cutoffs=[0.15, 0.3])
    events = reclassification(result).events
    net = (np.triu(events, 1).sum() - np.tril(events, -1).sum()) / events.sum()
    assert net == pytest.approx(result.indices["nri_categorical_events"].apparent)
    assert events.sum() / result.n == pytest.approx(
        CASES["rotterdam_cox"]["horizons"][0]["km_risk"]
    )


def test_classification_by_hand():
    data = pd.DataFrame(
        {
            "y": [1, 1, 1, 1, 0, 0, 0, 0, 0, 0],
            "old": [0.5, 0.3, 0.1, 0.1, 0.4, 0.3, 0.2, 0.1, 0.1, 0.1],
            "new": [0.5, 0.3, 0.2, 0.1, 0.4, 0.1, 0.1, 0.1, 0.1, 0.1],
        }
    )
    result = compare(data, "y", old_risk="old", new_risk="new", resamples=0)
    (found,) = classification(result, [0.2])
    expected = {
        "sensitivity": (2 / 4, 3 / 4),
        "specificity": (3 / 6, 5 / 6),
        "ppv": (2 / 5, 3 / 4),
        "npv": (3 / 5, 5 / 6),
        "treated": (0.5, 0.4),
        "true_positives": (0.2, 0.3),
        "false_positives": (0.3, 0.1),
        "net_benefit": (0.2 - 0.3 / 4, 0.3 - 0.1 / 4),
    }
    for key, value in found.measures.items():
        assert (value.old.apparent, value.new.apparent) == pytest.approx(expected[key])
    for words in ("400 have the event", "100 more events", "200 fewer false alarms", "+150.0"):
        assert words in found.sentence
    assert found.counts == {"treated": (5, 4), "true_positives": (2, 3), "false_positives": (3, 1)}
    assert np.isnan(classification(result, [0.9])[0].measures["ppv"].new.apparent)


@pytest.mark.parametrize("name", ["binary", "follow_up", "validated", "ridge"])
def test_net_benefit_is_the_same_wherever_it_is_shown(name):
    result = case(name)
    (threshold,) = result.settings.thresholds
    index, curves = result.indices[f"net_benefit_{threshold}"], decision_curves(result)
    expected = pytest.approx([index.apparent, index.estimate, index.lower, index.upper], abs=1e-5)
    assert np.array(curves.gain)[:, curves.thresholds.tolist().index(threshold)] == expected
    value = classification(result)[0].measures["net_benefit"]
    assert [value.apparent, value.estimate, value.lower, value.upper] == expected


def test_new_thresholds_and_betas_refit_nothing(monkeypatch):
    result = run_case("birthwt", method="ml", resamples=40, subgroup="race")
    robustness(result)  # its checks are other analyses, which new thresholds must not repeat
    monkeypatch.setattr(Regression, "refit", lambda *_, **__: pytest.fail("A model was refitted."))
    changed = result.rescored(thresholds=[0.35], betas=[0.77])
    assert all(exhibit.build(changed) for exhibit in exhibits(changed))
    assert power_curve(changed)[0.77] == changed.indices["power_idi_0.77"]
    assert power_curve(changed)[0.2].estimate == pytest.approx(
        result.indices["power_idi_0.2"].estimate
    )
    assert decision_curves(changed) is decision_curves(result)


def test_a_new_threshold_and_its_classification_share_one_pass(monkeypatch):
    result = run_case("pima", resamples=50).rescored(thresholds=[0.35])
    monkeypatch.delattr("predimp_core.resampling.experiment.Experiment.run")
    (found,) = classification(result)
    assert found.measures["net_benefit"].lower == result.indices["net_benefit_0.35"].lower


def test_kept_curves_are_freed_with_their_result():
    result = run_case("birthwt")
    kept = weakref.ref(decision_curves(result))
    del result
    gc.collect()
    assert kept() is None


@pytest.mark.parametrize("wrong", [[20], [], [0]])
def test_impossible_thresholds_are_refused(wrong):
    for tool in (classification, reclassification):
        with pytest.raises(PredimpError, match=r"thresholds|cutoffs"):
            tool(case("binary"), wrong)


def test_a_subgroup_equals_its_patients_scored_alone():
    data = read("pima")
    data["site"] = np.resize(["north", "south", None], len(data))
    data.loc[data.index[data["type"] == "No"][:4], "site"] = "healthy"
    data.loc[:1, "site"] = "tiny"
    result = compare(data, **PIMA, subgroup="site", resamples=100)
    groups = {group.label: group for group in subgroups(result)}
    assert set(groups) == {"healthy", "north", "south", "tiny", "Not recorded"}
    assert not groups["healthy"].indices and groups["tiny"].small
    assert sum(group.n for group in groups.values()) == result.n
    risks = patient_risks(result)[data["site"] == "south"]
    alone = compare(risks, "outcome", old_risk="old_risk", new_risk="new_risk", resamples=0)
    for key, value in groups["south"].indices.items():
        assert value.apparent == pytest.approx(alone.indices[key].apparent)
        assert value.lower < value.estimate < value.upper


def test_a_subgroups_only_event_may_be_among_the_patients_who_could_have_differed():
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "m"])
    data["y"] = data.index.isin(data.m.nlargest(20).index[::5])
    data["site"] = np.where(data.y, data.y.cumsum(), data.index % 4 + 1)
    for group in subgroups(compare(data, "y", old=["a"], new=["a", "m"], resamples=50), "site"):
        auc = group.indices["delta_auc"]
        assert group.counts[1] == 1
        if auc.old.apparent == auc.new.apparent == 1:  # one event that both models rank first
            assert auc.estimate == 0 and np.isnan(auc.lower)
        else:
            assert auc.lower < auc.estimate < auc.upper


def test_one_subgroup_of_everybody_is_the_whole_result():
    data = read("enzymes3").assign(site="only")
    models = {"old": ["log_AST"], "new": ["log_AST", "log_ALT"]}
    result = compare(data, "diagnosis", **models, multicategory=True, resamples=40)
    (group,) = subgroups(result, "site")
    for key in ("log_loss", "delta_auc"):
        value, whole = group.indices[key], result.indices[key]
        assert (value.estimate, value.lower) == pytest.approx(
            (whole.estimate, whole.lower), abs=1e-6
        )


def test_subgroups_follow_patients_who_were_sorted_by_time():
    data = read("rotterdam")
    models = {"old": ["age"], "new": ["age", "grade"], "time": "dtime", "horizon": 1826}
    result = compare(data, "death", **models, subgroup="chemo", resamples=0)
    early = data[(data["death"] == 1) & (data["dtime"] <= 1826)]
    expected = early.groupby("chemo").size().tolist()
    assert [group.counts[1] for group in subgroups(result)] == expected


def test_numbers_are_cut_into_thirds_and_too_many_groups_are_refused():
    data = cohort(300).assign(rank=np.arange(1, 301), name=[f"p{i}x" for i in range(300)])
    result = compare(data, "y", old=["a"], new=["a", "b"], resamples=0)
    found = [(group.label, group.n) for group in subgroups(result, "rank")]
    assert found == [("rank ≤ 100", 100), ("rank > 100 to 200", 100), ("rank > 200", 100)]
    with pytest.raises(PredimpError, match='"name" has 300 groups'):
        subgroups(result, "name")


def test_baseline_table():
    data, found = read("birthwt"), cells(run_case("birthwt_validate"), "baseline")
    assert found["Patients"] == ["189", "130", "59"]
    low, middle, high = data["lwt"][data["low"] == 1].quantile([0.25, 0.5, 0.75])
    assert found["lwt"][2] == f"{middle:.0f} ({low:.0f} to {high:.0f})"
    assert found["smoke = 1"] == ["74 (39.2%)", "44 (33.8%)", "30 (50.8%)"]
    assert found["black"][0] == "26 (13.8%)"


def test_patient_flow_adds_up():
    data = read("pima")
    data.loc[[3, 8], "glu"] = np.nan
    found = cells(compare(data, **PIMA, resamples=0, incomplete="exclude"), "flow")
    steps = ("Rows in the data", "Excluded: glu is missing", "Analysed")
    assert [found[step][0] for step in steps] == ["532", "2", "530"]
    assert found["Excluded: glu is missing"][1] == "rows 4 and 9"
    assert cells(case("follow_up"), "flow")["Censored before the horizon"][0] == "145"
    everybody = cells(case("follow_up"), "follow_up")["All patients"]
    assert everybody[2:5] == ["2,084", "753", "145"] and everybody[5].startswith("25.6%")
