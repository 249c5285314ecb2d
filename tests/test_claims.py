"""Each sentence about a result is held against the numbers that stand beside it."""

import re
from collections import Counter
from functools import cache

import numpy as np
import pandas as pd
import pytest
from report_cases import cohort
from scipy.special import expit

from predimp_core import PredimpError, compare, how_much, plan, robustness
from predimp_core.analysis.clinical import classification, reclassification
from predimp_core.analysis.patient_risks import patient_risks
from predimp_core.analysis.shifted_interval import shifted_intervals
from predimp_core.comparison.estimates import index_measure
from predimp_core.data.options import Needs
from predimp_core.data.samples import SAMPLES
from predimp_core.report import build_report, table
from predimp_core.report.blocks import Items, Numbered, Text
from predimp_core.report.table import TextTable

SAMPLE = {sample.key: sample for sample in SAMPLES}
STUDIES = [*SAMPLE, *range(6)]
THRESHOLDS = [0.15, 0.3]
AB = {"outcome": "y", "old": ["a"], "new": ["a", "b"]}


def random_study(seed):
    rng = np.random.default_rng([seed, 5])
    n = rng.choice([150, 250, 400])
    frame = pd.DataFrame({"a": rng.normal(size=n), "b": rng.normal(size=n)})
    frame["grade"] = rng.choice([0, 0.5, 1], n, p=[0.85, 0.1, 0.05])
    linear = -1 + 0.7 * frame.a + frame.grade + [0, 0.25, 0.5, 0.9][seed % 4] * frame.b
    options = {"outcome": "y", "old": ["a", "grade"], "new": ["a", "grade", "b"]}
    frame["y"] = rng.binomial(1, expit(linear))
    if seed % 3 == 1:
        event, leaves = rng.exponential(np.exp(-linear)), rng.exponential(2, n)
        frame = frame.assign(y=(event <= leaves).astype(int), time=np.minimum(event, leaves))
        options |= {"time": "time", "horizon": 1}
    if seed % 5 == 2:
        frame.loc[: n // 5, "b"] = np.nan
    return frame, options


def thinned(sample):
    """Fewer patients, and none imputed, as the checks would take too long. Events stay enough."""
    frame = pd.read_csv(sample.path, keep_default_na=False, na_values="")
    step = 1 if sample.key in ("mgus", "pbc_visits") else len(frame) // 300 + 1
    return frame[::step], {**sample.settings, "incomplete": "exclude"}


@cache
def study(name):
    data, options = thinned(SAMPLE[name]) if name in SAMPLE else random_study(name)
    result = compare(data, **options, resamples=20)
    return result.rescored(thresholds=THRESHOLDS) if result.offers(Needs.RISK) else result


def found_in(text, pattern):
    return [float(each.replace(",", "")) for each in re.search(pattern, text).groups()]


def printed(report):
    for block in report.printed:
        if isinstance(block, Text):
            yield block.text
        elif isinstance(block, Items):
            yield from block.items
        else:
            yield f"{block.label} {block.content.title}. {block.note}"
            if isinstance(block.content, TextTable):
                yield from map(" ".join, [block.content.header, *block.content.rows])


@pytest.mark.parametrize("name", STUDIES)
def test_the_verdict_gives_the_deciding_gain_as_a_share_of_the_old_error(name):
    result = study(name)
    gain = result.indices["brier" if result.indices["log_loss"].unstable else "log_loss"]
    pattern = r"be ([\d.]+)% (\w+) \(95% interval ([\d.]+)% ?(higher|lower)? to ([\d.]+)% (\w+)\)"
    middle, side, low, low_side, high, high_side = re.search(
        pattern, result.conclusion.explanation
    ).groups()
    said = (middle, side), (low, low_side or high_side), (high, high_side)
    falls = [float(size) * {"lower": 1, "higher": -1}[way] for size, way in said]
    expected = 100 * np.array([gain.estimate, gain.lower, gain.upper]) / gain.old.estimate
    assert falls == pytest.approx(expected, abs=0.051)
    assert (np.sign(falls) == np.sign(expected)).all()


@pytest.mark.parametrize("name", STUDIES)
def test_the_checks_count_verdicts_and_sizes_as_their_table_shows_them(name):
    result = study(name)
    found, (own, *rows) = robustness(result), table(result, "robustness").rows
    rows = [row for row in rows if row[-1] != "Not counted"]
    same, total = found_in(found.sentence, r"verdict held in (\d+) of (\d+) check")
    assert (same, total) == (sum(row[2] == own[2] for row in rows), len(rows))
    assert found.verdict_holds == (same == total) == ("The verdict was" not in found.sentence)
    if found.gained:
        (kept,) = found_in(found.sentence, r"half the gain in (\d+)")
        ours, *falls = (float(row[1].split()[0].replace("−", "-")) for row in (own, *rows))
        by_brier = table(result, "robustness").caption.count("the Brier gain was compared")
        assert sum(x > ours / 2 + 0.08 for x in falls) - by_brier <= kept
        assert kept <= sum(x > ours / 2 - 0.08 for x in falls) + by_brier
    else:
        better = sum(row[2] == "Improved" for row in rows)
        assert f"{better or 'none'} showed an improvement" in found.sentence


@pytest.mark.parametrize("name", STUDIES)
def test_a_plan_is_for_a_gain_that_matters_or_is_declined(name):
    result = study(name)
    try:
        found = plan(result)
    except PredimpError as error:
        assert re.search("cannot tell a gain from chance|under the smallest gain", str(error))
        assert result.verdict != "improved" or "under the smallest" in str(error)
        return
    assert result.nested_test.p < 0.05
    said = found_in(found.sentence, r"by ([\d.]+)%, ([\d,]+) patients.* from ([\d,]+) to ([\d,]+)")
    assert said == pytest.approx([100 * found.gain, found.patients, found.fewest, found.most], 0.05)
    assert found.gain >= 0.01 and found.fewest <= found.patients <= found.most
    # To be shown, twice the total gain in log loss must come to a chi-square of some 15 to 60.
    assert 15 < 2 * found.patients * found.gain * result.indices["log_loss"].old.estimate < 90


def test_noise_a_tiny_gain_and_centres_get_no_plan():
    with pytest.raises(PredimpError, match="cannot tell"):
        plan(study("simulated_useless_marker"))
    with pytest.raises(PredimpError, match="under the smallest gain that matters"):
        plan(study("asah"), smallest_gain=0.2)
    with pytest.raises(PredimpError, match="do not allow for centres"):
        plan(
            compare(cohort(240).assign(site=np.arange(240) % 4), **AB, centre="site", resamples=20)
        )


@pytest.mark.parametrize("name", [x for x in STUDIES if x not in ("liver_enzymes", "cholangitis")])
def test_counts_and_weighted_numbers_follow_from_the_download(name):
    result = study(name)
    risks = patient_risks(result)
    event = risks.outcome.astype(str) == result.outcome.labels[1]
    if result.offers(Needs.FOLLOW_UP):
        event &= risks.time <= result.outcome.horizon
    weight = risks.get("weight", pd.Series(1.0, risks.index))
    for found in classification(result):
        high = [risks[column] >= found.threshold for column in ("old_risk", "new_risk")]
        expected = [(x & who).sum() for who in (event, ~event & (weight > 0)) for x in high]
        pattern = r"finds (\S+) of the events and the new model (\S+); .* (\S+) and ([\d,]+)\."
        assert found_in(found.counted, pattern) == expected
    top = (risks.old_risk >= THRESHOLDS[1]) & (risks.new_risk >= THRESHOLDS[1])
    assert reclassification(result).events[2, 2] == pytest.approx(weight[top & event].sum())
    assert ("not counts" in table(result, "reclassification").caption) == ("weight" in risks)


@pytest.mark.parametrize("name", STUDIES)
def test_the_size_of_the_gain_is_worded_by_its_limits_and_at_every_threshold(name):
    result = study(name)
    size, auc = how_much(result), result.indices["delta_auc"].upper
    assert "too few" not in size.sentence
    assert "not ruled out" not in size.sentence or min(auc, size.largest_gain) >= 0.01
    assert "is small" not in size.sentence or max(auc, size.largest_gain) < 0.01
    for threshold in result.settings.thresholds:
        assert f"Acting from a risk of {100 * threshold:g}%" in size.sentence


@pytest.mark.parametrize("name", STUDIES)
def test_a_form_is_credited_to_the_settings_only_if_they_gave_it(name):
    assert "The settings" not in [row[2] for row in table(study(name), "forms").rows]


def test_a_form_that_was_set_is_credited_to_the_settings():
    result = compare(cohort(200), **AB, linear=["b"], resamples=0)
    assert [row[2] for row in table(result, "forms").rows] == ["The rule", "The settings"]


def test_the_shifted_interval_is_the_percentile_interval_less_the_optimism():
    result = compare(cohort(200), **AB, resamples=41)
    gain = result.indices["log_loss"]
    own = np.sort(result.experiment.run(index_measure([gain.index]))[1]["log_loss"][0])
    found = shifted_intervals(result)["log_loss"]
    expected = own[[1, 39]] - (gain.apparent - gain.estimate)
    assert [found.lower, found.upper] == pytest.approx(expected, abs=1e-6)


def test_a_sample_s_report_is_short_says_things_once_and_claims_no_more():
    result = study("pbc").rescored(thresholds=[])
    report = build_report(result)
    texts = list(printed(report))
    assert len(" ".join(texts).split()) < 4000
    main = texts[: next(at for at, text in enumerate(texts) if text.startswith("Table 1 "))]
    assert len(" ".join(main).split()) < 1100 and "Harrell's C was" in " ".join(main)
    said = Counter(each for text in texts for each in re.split(r"(?<=\.) ", text))
    assert [each for each, times in said.items() if times > 1 and len(each.split()) > 8] == []
    (tripod,) = (x for x in report.blocks if isinstance(x, Numbered) and x.key == "tripod")
    where = {row[0]: row[2] for row in tripod.content.rows}
    assert all("author must" in where[item] for item in ("16", "20b"))
    assert "further methods" in where["13"] and "imbalance" in " ".join(texts)


def test_the_author_s_name_for_the_outcome_replaces_its_code():
    frame = cohort(120).rename(columns={"y": "status", "a": "age", "b": "troponin"})
    named = {"outcome_name": "Death in hospital, from the registry", "resamples": 0}
    report = build_report(compare(frame, "status", old=["age"], new=["age", "troponin"], **named))
    text = " ".join(each for each in printed(report) if "compare(" not in each)
    assert "The outcome was Death in hospital." in text and "added troponin." in text
    assert not re.search(r'status"? = |"age"', text)
