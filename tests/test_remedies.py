"""A remedy settles its own finding, and a confirmation only the values that were seen."""

import numpy as np
import pandas as pd
import pytest
from reading_cases import FRAME, base_rows, upload, workbook

from predimp_core import PredimpError, Settings, compare, report
from predimp_core.analysis.settings_file import load_settings, save_settings
from predimp_core.comparison.settings import with_remedy
from predimp_core.comparison.study import prepare_study
from predimp_core.files.reading import Upload

MODELS = {"outcome": "died", "old": ["age"], "new": ["age", "egfr"], "resamples": 0}
CODED = FRAME.assign(egfr=FRAME.egfr.mask(FRAME.index < 5, 999))
OUTCOMES = (("No", "Yes"), ("0", "1"), ("Alive", "Dead"), ("1", "2"))
STRAYS = {
    "died": ["Y", "N", "Lost", "999", "D", "3", "Yes", "#REF!", "Total"],
    "egfr": ["6O", "<5", ">200", "999", "-99", "85 ml", "Inf", "1,467", "54000", "#DIV/0!"],
    "sex": ["Male", "Femal", "9", "Refused", "m"],
}


def findings(data, settings):
    """Each finding's text with its remedies, and the study if there is one."""
    try:
        study = prepare_study(data, Settings.of(settings), None)
    except PredimpError as error:
        return {str(error): error.remedies}, None
    return {caution.text: caution.remedies for caution in study.cautions}, study


def spoilt(rng):
    no, yes = OUTCOMES[rng.integers(len(OUTCOMES))]
    data = FRAME.astype(str).assign(died=np.where(FRAME.died, yes, no))
    for _ in range(rng.integers(1, 4)):
        name = rng.choice(["died", "died", "egfr", "sex"])
        data.loc[rng.choice(150, rng.choice([1, 4, 45])), name] = rng.choice(STRAYS[name])
    settings = MODELS | {"new": ["age", "egfr", "sex"], "shape": "linear"}
    if rng.random() < 0.3:
        settings |= {"derive": {"x": "egfr / age"}, "new": ["sex", "x"], "where": "egfr > 20"}
    if rng.random() < 0.7:
        settings["event"] = str(rng.choice(data.died.unique()))
    return data, settings


@pytest.mark.parametrize("seed", range(60))
def test_any_remedy_settles_its_own_finding_and_keeps_the_named_event(seed):
    rng = np.random.default_rng(seed)
    data, settings = spoilt(rng)
    had_event = set(np.flatnonzero(data.died == settings.get("event")))
    for _ in range(4):
        offered = [(text, r) for text, each in findings(data, settings)[0].items() for r in each]
        if not offered:
            break
        for text, remedy in offered:
            changed = with_remedy(settings, remedy.changes)
            after, study = findings(data, changed)
            assert text not in after, remedy
            assert not any("The setting" in each or "does not apply" in each for each in after)
            if study and changed.get("event") and "event is" not in remedy.label:
                patients, outcome = study.fitted.patients, study.fitted.outcome
                assert had_event.isdisjoint(patients.row_numbers[outcome.observed == 0] - 1), remedy
                dropped = [e.row_numbers - 1 for e in patients.exclusions if "died" in e.column]
                assert all(map(had_event.isdisjoint, dropped)), remedy
        remedy = offered[rng.integers(len(offered))][1]
        settings = with_remedy(settings, remedy.changes)
        had_event = set() if "event is" in remedy.label else had_event


def test_a_rare_event_is_kept_and_can_be_set_against_the_rest():
    data = FRAME.assign(died=["Home"] * 80 + ["Ward"] * 55 + ["Dead"] * 15)
    with pytest.raises(PredimpError) as caught:
        compare(data, event="Dead", **MODELS)
    settled = {
        r.label: with_remedy(MODELS | {"event": "Dead"}, r.changes) for r in caught.value.remedies
    }
    found = {label: compare(data, **settings) for label, settings in settled.items()}
    assert {label: (each.n, each.events) for label, each in found.items()} == {
        "Leave out rows with Ward": (95, 15),
        "Count Ward as Dead": (150, 70),
        "Count Ward as Home": (150, 15),
        "Dead against the rest": (150, 15),
        "Analyse as several classes": (150, None),
    }


def withheld(result):
    return any(caution.withholds_verdict for caution in result.cautions)


def test_a_confirmation_holds_for_the_values_seen_and_is_recorded():
    real = compare(CODED, **MODELS).cautions[0].remedies[1].changes
    other = CODED[:140]
    for confirming in (real, {"confirmed": ["egfr"]}):
        result = compare(CODED, **MODELS, **confirming)
        assert not withheld(result)
        assert any('confirmed "egfr"' in note for note in result.notes)
        assert "were checked, and analysed as recorded" in report.build_report(result).html()
        saved = load_settings(save_settings(result))
        assert not withheld(compare(CODED.assign(sex="F"), settings=saved))
        assert withheld(compare(other, settings=saved))
        assert not any("confirmed" in note for note in compare(other, settings=saved).notes)
        assert not withheld(compare(other, settings=saved, confirmed=["egfr"]))
    assert withheld(compare(other, **MODELS, **real))


def test_the_validation_data_need_a_confirmation_of_their_own():
    first, second = CODED[:75], CODED[75:].assign(egfr=lambda d: d.egfr.mask(d.index > 146, 999))
    settings = MODELS
    for opening in ('Column "egfr"', "In the validation data"):
        caution = compare(first, validation=second, **settings).cautions[0]
        assert caution.text.startswith(opening)
        settings = with_remedy(settings, caution.remedies[1].changes)
    assert not withheld(compare(first, validation=second, **settings))


def test_a_remedy_for_the_validation_data_leaves_the_first_file_alone():
    rows = base_rows()
    notes = [["a", "b", "c"], *[[1, 2, 3]] * 400]
    second = upload(workbook(Notes=notes, Patients=[rows[0], *rows[101:]]))
    with pytest.raises(PredimpError, match="In the validation data") as caught:
        compare(FRAME[:100], validation=second, **MODELS)
    (remedy,) = caught.value.remedies
    assert remedy.changes == {"validation_sheet": "Patients"}
    assert compare(FRAME[:100], validation=second, **MODELS, **remedy.changes).n == 50


def test_the_validation_data_have_their_own_decimal_mark_and_encoding():
    data = pd.DataFrame(
        {"died": FRAME.died, "age": FRAME.age, "СКФ": (FRAME.egfr / 10).round() + 0.125}
    )
    text = data[100:].to_csv(index=False, sep=";", decimal=",")
    models = MODELS | {"new": ["age", "СКФ"]}
    how = {"validation_encoding": "cp1251", "validation_decimal": ",", "decimal": "."}
    found = compare(data[:100], validation=Upload("b.csv", text.encode("cp1251")), **models, **how)
    assert (
        found.to_dict()["indices"]
        == compare(data[:100], validation=data[100:], **models).to_dict()["indices"]
    )
