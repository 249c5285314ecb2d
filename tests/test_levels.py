"""Reading an outcome as the levels of a scale, or as a measurement cut in two."""

import numpy as np
import pytest
from ordered_cases import cohort, run

from predimp_core import PredimpError
from predimp_core.analysis.settings_file import load_settings, save_settings
from predimp_core.comparison.settings import with_remedy
from predimp_core.report import figure


def test_words_need_their_order_and_the_remedy_gives_the_numbers_result():
    data = cohort(shares=(0.3, 0.3, 0.2, 0.2))
    words = data.assign(y=np.array(["Absent", "Mild", "Moderate", "Severe"])[data.y])
    with pytest.raises(PredimpError, match='Give their "order"') as raised:
        run(words)
    result = run(words, cut="moderate", **raised.value.remedies[0].changes)
    assert result.nested_test == pytest.approx(run(data).nested_test)
    assert list(result.outcome.cuts.values())[1] == "y = Moderate or Severe"
    assert load_settings(save_settings(result).encode()) == result.settings
    forward, backward = (
        run(data, order=order).models["new"].coefficients[-1]
        for order in ([0, 1, 2, 3], [3, 2, 1, 0])
    )
    assert [backward.estimate, backward.lower] == pytest.approx([-forward.estimate, -forward.upper])


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda y: y, {"order": [0, 1, 2]}, '"3", "4", "5" and "6", which the order'),
        (lambda y: y, {"cut": 0}, 'no cut at "0"'),
        (lambda y: y, {"event": 1}, '"event" does not apply to an ordered outcome'),
        (lambda y: y, {"method": "flic"}, '"flic" for an ordered outcome'),
        (lambda y: y, {"tau": "tuned"}, "needs a yes/no outcome"),
        (lambda y: y, {"multicategory": True}, '"ordinal" does not apply'),
        (lambda y: 0 * y, {}, "needs at least two levels"),
        (lambda y: (y.index < 2) * 1, {}, "2 patients at its highest level"),
        (lambda y: y, {"ordinal": False, "event": "> 6"}, "no patient has over 6"),
    ],
)
def test_faults_get_a_clear_message(change, options, words):
    data = cohort()
    with pytest.raises(PredimpError, match=words):
        run(data.assign(y=change(data.y)), **options)


def test_a_rare_level_joins_its_smaller_neighbour_in_both_data_sets():
    data = cohort(100).assign(y=np.repeat(list("abcde"), [40, 2, 20, 37, 1]))
    fresh = cohort(60, seed=1).assign(y=np.repeat(list("abde"), [20, 1, 20, 19]))
    result = run(data, order=list("abcde"), validation=fresh, resamples=50)
    assert result.development.outcome.tally()["classes"] == {"a": 40, "b or c": 22, "d or e": 38}
    assert result.outcome.counts.tolist() == [20, 1, 39]
    assert result.resampling.skipped == 0
    assert any('giving "b or c" and "d or e"' in note for note in result.notes)


@pytest.mark.parametrize(
    ("measure", "levels"),
    [
        (lambda y: y, 20),
        (lambda y: np.ceil(8 * y), None),
        (lambda y: np.maximum(y - 1.2, 0) * 1e-7, None),
        (lambda y: -np.minimum(y, 1.5), None),
    ],
)
def test_a_measurement_is_grouped_into_levels_that_their_labels_describe(measure, levels):
    data = cohort(400, ()).assign(y=lambda d: measure(d.y + d.a.abs() / 1000))
    result = run(data, validation=data.assign(a=data.a + 1))
    outcome, values = result.outcome, result.scored.patients.columns["y"].values
    assert 5 < len(outcome.labels) == (levels or len(outcome.labels)) <= 20
    assert outcome.counts.tolist() == result.development.outcome.counts.tolist()
    assert outcome.observed.tolist() == np.digitize(values, [*map(float, outcome.cuts)]).tolist()
    tied = np.unique(values, return_counts=True)[1].max()
    assert levels is None or outcome.counts.tolist() == [20] * 20
    assert tied < 100 or tied in outcome.counts
    assert any("grouped by their quantiles" in note for note in result.notes)


def test_a_cut_between_a_measurements_bounds_goes_to_the_nearest_and_is_named():
    data = cohort(100, ()).assign(y=np.arange(100))
    assert figure(run(data, cut=27.5), "roc").title == "ROC curves, for y = 30 or more"


def test_imputation_does_not_move_the_quantiles():
    data = cohort(400, ())
    gappy = data.assign(b=data.b.mask((data.y > data.y.median()) & (data.index % 5 == 0)))
    result = run(gappy, incomplete="impute")
    assert result.imputations
    assert result.experiment.outcome.labels == result.outcome.labels == run(data).outcome.labels


def test_a_measurement_is_offered_two_ways_and_the_cut_one_says_what_it_loses():
    data = cohort(200, ())
    with pytest.raises(PredimpError, match="loses power") as raised:
        run(data, ordinal=False)
    assert run(data, **with_remedy({}, raised.value.remedies[0].changes)).outcome.kind == "ordered"
    median = data.y.quantile(0.5, "higher")
    for event, had in ((f"≥ {median}", data.y >= median), ("<0.5", data.y < 0.5)):
        cut, plain = run(data, ordinal=False, event=event), run(data.assign(y=had), ordinal=False)
        assert cut.nested_test == pytest.approx(plain.nested_test)
        times = 1 / (3 * had.mean() * (1 - had.mean()))
        assert any(f"about {times:.1f} times the patients" in note for note in cut.notes)


def test_a_comma_in_the_events_value_is_not_guessed():
    data = cohort(200, ()).assign(y=10 * np.arange(200))
    with pytest.raises(PredimpError, match="could separate thousands") as raised:
        run(data, ordinal=False, event=">= 1,000")
    assert run(data, ordinal=False, **raised.value.remedies[0].changes).events == 100
    assert run(data, ordinal=False, event=">= 999,5").events == 100


def test_a_rare_level_that_only_incomplete_patients_have_stops_nothing():
    data = cohort()
    rare = data.index < 2
    result = run(data.assign(y=data.y.mask(rare, 7), b=data.b.mask(rare)))
    assert result.nested_test == pytest.approx(run(data[~rare]).nested_test)
