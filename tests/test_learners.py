"""Machine learning for either model: judged on held-out folds, and never saved as code."""

import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.learners import COVARIATES, cohort
from predimp_core import PredimpError, compare, equation
from predimp_core.analysis.settings_file import load_settings, save_settings
from predimp_core.models.learners import LEARNERS, Training, own_learner
from predimp_core.report.catalogue import exhibits
from predimp_core.report.prose import further_methods, methods_paragraphs
from predimp_core.report.references import Citations

SAME = {"old": COVARIATES, "new": COVARIATES, "resamples": 100}


def data(patients=300, interaction=0.0):
    return cohort(np.random.default_rng(5), patients, interaction)


def test_boosting_finds_a_strong_interaction():
    result = compare(data(500, 3), "y", **SAME, new_learner="boosting")
    assert result.conclusion.headline == "The new model improves prediction."
    assert (result.resampling.kind, result.resampling.used) == ("cross_validation", 10)
    methods = " ".join(methods_paragraphs(result, Citations()))
    assert "The old model was a logistic regression" in methods
    assert "The new model was gradient boosting" in methods
    with pytest.raises(PredimpError, match="a learner has no coefficients"):
        equation(result, "new")


def test_a_forest_gives_its_training_patients_no_better_risks_than_others():
    rng, noise = np.random.default_rng(0), data(200)
    features, classes = noise[COVARIATES].to_numpy(), rng.integers(2, size=200)
    training = Training(features, classes, np.ones(200, bool), np.arange(200) % 3)
    own, others = training.scores(LEARNERS["forest"], 0, rng.normal(size=(50, 4)))
    assert np.corrcoef(own[0] + 1e-9 * features[:, 0], classes)[0, 1] < 0.2
    assert others.shape == (1, 50) and others.std() < 0.3


@pytest.mark.parametrize("classes", [2, 3])
def test_a_logistic_classifier_scores_as_the_regression_does(classes):
    frame = data(600)
    frame["y"] = frame.y * (1 + (classes == 3) * (frame.d + frame.b.values[::-1] > 0))
    options = SAME | {"multicategory": classes == 3, "shape": "linear"}
    gain = compare(frame, "y", **options, new_learner=LogisticRegression()).indices["log_loss"]
    assert gain.estimate == pytest.approx(0, abs=0.005)


def test_a_classifier_without_risks_is_recalibrated_to_the_true_ones():
    frame = data(6000)
    features, truth = frame[COVARIATES].to_numpy(), -0.7 + frame[["a", "b", "c"]] @ [0.8, 0.5, 0.4]
    training = Training(features, frame.y.to_numpy(int), np.ones(6000, bool), np.arange(6000) % 3)
    found = training.scores(own_learner(RidgeClassifier()), 0).others[0]
    assert np.polyfit(truth, found, 1) == pytest.approx([1, 0], abs=0.1)


def test_memorising_repeated_and_imputed_patients_gains_nothing():
    once = data(120).assign(id=range(120), y=np.arange(120) % 2)
    once.loc[::9, "b"] = np.nan
    options = SAME | {"patient": "id", "new_learner": KNeighborsClassifier(1)}
    result = compare(once.loc[once.index.repeat(3)], "y", **options)
    assert result.imputations and result.verdict == "no_evidence"
    own = result.indices["delta_auc"].new
    assert max(own.estimate, own.apparent) < 0.62
    assert "The outcome was left out" in " ".join(further_methods(result, Citations()))


class Spy(ClassifierMixin, BaseEstimator):
    seen = []  # noqa: RUF012

    def fit(self, x, y):
        self.seen.append(set(x[:, 0]))
        return self

    def decision_function(self, x):
        return x[:, 0]


def test_no_held_out_patient_reaches_the_learner():
    result = compare(data(100), "y", **SAME, new_learner=Spy(), shape="linear")
    values, in_folds = result.designs[1].matrix[:, 1], Spy.seen[3:]
    for fold, drawn in enumerate(result.experiment.plan.draw(0)):
        assert set.union(*in_folds[3 * fold : 3 * fold + 3]) == set(values[drawn > 0])


@pytest.mark.parametrize("validated", [False, True])
def test_every_exhibit_is_built_with_a_learner_for_both_models(validated):
    frame = data(240)
    frame.loc[::15, "b"] = np.nan
    options = {"old_learner": (learner := GaussianNB()), "new_learner": learner, "resamples": 20}
    second = frame[140:] if validated else None
    result = compare(frame[:140], "y", old=["b"], new=["b", "a"], **options, validation=second)
    assert 'adding "a"' in result.conclusion.headline.lower()
    assert all(exhibit.build(result).title for exhibit in exhibits(result))
    assert " ".join(methods_paragraphs(result, Citations())).count("own GaussianNB") == 2


def test_a_settings_file_holds_only_the_name_of_a_classifier():
    result = compare(data(), "y", **SAME, new_learner=GaussianNB())
    text = save_settings(result)
    assert json.loads(text)["settings"]["new_learner"] == "python:GaussianNB"
    with pytest.raises(PredimpError, match='give it again as "new_learner"'):
        compare(data(), settings=load_settings(text))
    again = compare(data(), settings=load_settings(text), new_learner=GaussianNB())
    assert json.dumps(again.to_dict()) == json.dumps(result.to_dict())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"new_learner": "os.system"}, "There is no learner"),
        ({"new_learner": LinearRegression()}, "There is no learner"),
        ({"new_learner": GaussianNB}, "an instance of"),
        ({"time": "d", "horizon": 1}, "does not apply to follow-up"),
        ({"prevalence": 0.1}, 'cannot be combined with "prevalence"'),
        ({"old_learner": "forest"}, "are the same"),
        ({"new": []}, "needs covariates"),
        ({"where": "a < -1"}, "at least 10 patients"),
        ({"new_learner": KNeighborsClassifier(999)}, "could not be fitted"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(options, words):
    with pytest.raises(PredimpError, match=words):
        compare(data(), "y", **SAME | {"new_learner": "forest"} | options)


def test_scikit_learn_is_not_imported_with_the_package():
    code = "import sys, predimp_core.api; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
