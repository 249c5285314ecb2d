"""The methods and the results in words, made from what was really run."""

from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from math import isfinite

from predimp_core.analysis.adequacy import new_information, sample_size
from predimp_core.analysis.calibration import calibration
from predimp_core.analysis.clinical import classification
from predimp_core.analysis.estimates import IndexValue
from predimp_core.analysis.instability import has_refits
from predimp_core.analysis.memo import once_per_fit
from predimp_core.analysis.result import Result
from predimp_core.analysis.rounding import decimals, estimate_text, fixed, p_text, significant
from predimp_core.analysis.study import Sample
from predimp_core.analysis.wording import (
    apparent_text,
    best,
    estimate_note,
    horizon_text,
    is_nil,
    percent,
    sentences,
)
from predimp_core.data.phrases import counted, listed, named, number_text, quoted
from predimp_core.errors import PredimpError
from predimp_core.outcomes.follow_up import FollowUp
from predimp_core.outcomes.outcome import Multicategory
from predimp_core.report.references import Citations
from predimp_core.report.tables import nested_test_name
from predimp_core.resampling.tasks import single_threaded_blas

_MOST_NAMES = 30
_REGRESSIONS = {
    "binary": ("logistic regressions", "separation"),
    "multicategory": ("multinomial logistic regressions", "multinomial"),
    "follow_up": ("Cox regressions with Efron's method for ties", "monotone"),
}
_FITS = {
    "ml": ("maximum likelihood", ()),
    "firth": ("Firth's penalised likelihood", ("firth",)),
    "flic": (
        "Firth's penalised likelihood with a corrected intercept (FLIC)",
        ("firth", "rare_events"),
    ),
    "flac": (
        "Firth's penalised likelihood with an added covariate (FLAC)",
        ("firth", "rare_events"),
    ),
    "firth_ridge": ("Firth's penalised likelihood with a ridge penalty", ("firth", "firth_ridge")),
    "ridge": ("likelihood with a ridge penalty", ("ridge",)),
    "lasso": ("likelihood with a lasso penalty", ("lasso",)),
}


def validation_statement(result: Result) -> str:
    if result.settings.ready_made:
        return (
            "The risks were supplied ready-made. This is an external validation only if neither "
            "model was developed on these patients."
        )
    if result.settings.validation_rows:
        return (
            "The models were validated on held-out rows of the same data. This is an external "
            "validation only if those patients come from another time or place."
        )
    if result.study.validated:
        return "The models were externally validated: fitted on one data set and scored on another."
    if not result.resampling.used:
        return "The models were not validated: all values are apparent, and so optimistic."
    return "The models were internally validated only: they have not been tested on other data."


def methods_paragraphs(result: Result, cite: Citations) -> list[str]:
    parts = (_design(result, cite), _evaluation(result, cite))
    return [sentences(*each) for each in parts]


def results_paragraphs(result: Result) -> list[str]:
    paragraphs = [sentences(*_patients(result), *_findings(result))]
    if result.settings.thresholds:
        paragraphs += [each.sentence for each in classification(result)[:5]]
    return paragraphs


@once_per_fit
def adequacy_sentences(result: Result) -> dict[str, str]:
    """Those of "new_information" and "sample_size" that apply."""
    found = {}
    for tool in (new_information, sample_size):
        with suppress(PredimpError), single_threaded_blas():
            found[tool.__name__] = tool(result).sentence
    return found


def _design(result: Result, cite: Citations) -> Iterator[str]:
    settings, outcome = result.settings, result.outcome
    name = quoted(settings.outcome)
    if isinstance(outcome, Multicategory):
        yield f"The outcome was {name}, with the classes {named(outcome.labels, _MOST_NAMES)}."
    elif isinstance(outcome, FollowUp):
        yield (
            f"The outcome was {name} = {outcome.labels[1]} {horizon_text(result)}, with times "
            f"taken from {quoted(str(settings.time))}."
        )
    else:
        yield f"The outcome was {name} = {outcome.labels[1]}."
    if settings.ready_made:
        yield (
            f"We compared the ready-made risks in {quoted(str(settings.old_risk))} (old model) "
            f"with those in {quoted(str(settings.new_risk))} (new model); nothing was fitted."
        )
    else:
        yield from _covariates(result, cite)
        yield from _fitting(result, cite)
    yield "Both models used the same patients: those with no missing value in any analysed column."
    if settings.validation_rows:
        column, value = settings.validation_rows
        yield (
            f"Patients with {quoted(column)} = {value} were held out: the models were fitted on "
            "the others and scored, unchanged, on them."
        )
    elif result.study.validated:
        yield "The models were fitted on one data set and scored, unchanged, on a second."


def _covariates(result: Result, cite: Citations) -> Iterator[str]:
    old, new = (model.design for model in result.models.values())
    added = [name for name in new.covariates if name not in old.covariates]
    before, after = (named(d.covariates, _MOST_NAMES) or "no covariates" for d in (old, new))
    if added and set(old.covariates) <= set(new.covariates):
        yield f"The old model held {before}; the new model added {named(added, _MOST_NAMES)}."
    else:
        yield f"The old model held {before}; the new model held {after}."
    codings = {**old.codings, **new.codings}
    if logs := [
        quoted(name) + f" + {number_text(coding.shift)}" * bool(coding.shift)
        for name, coding in codings.items()
        if coding.shift is not None
    ]:
        yield f"We took the logarithm of {listed(logs, _MOST_NAMES)}."
    if splines := [f"{quoted(n)} ({len(c.knots)} knots)" for n, c in codings.items() if c.knots]:
        yield f"We used restricted cubic splines{cite('splines')} for {listed(splines, 12)}."
    for role, design in (("old", old), ("new", new)):
        if pairs := [
            f"{quoted(first)} with {quoted(second)}" for first, second in design.interactions
        ]:
            yield f"The {role} model included the interaction of {listed(pairs, _MOST_NAMES)}."


def _fitting(result: Result, cite: Citations) -> Iterator[str]:
    settings, method = result.settings, result.settings.fitting_method
    regression, firth_work = _REGRESSIONS[result.outcome.kind]
    fit, works = _FITS[method.key]
    strength = f", with a penalty weight of {settings.tau:g}" * ("tau" in settings.given())
    cited = cite(*works, *[firth_work] * (method.key == "firth"))
    yield f"The models were {regression}, fitted by {fit}{cited}{strength}."
    if "penalty" in method.options:
        penalties = [
            f"{significant(fitted.model.penalty)} in the {role} model"
            for role, fitted in result.models.items()
            if fitted.model.penalty
        ]
        source = "given" if settings.penalty else "tuned"
        again = not settings.penalty and result.experiment.plan.refits and result.resampling.used
        if penalties:
            yield (
                f"The penalty, as {source}, was {listed(penalties)}"
                f"{'; it was tuned again in every refit' * bool(again)}."
            )


def _evaluation(result: Result, cite: Citations) -> Iterator[str]:
    settings, classes = result.settings, result.settings.multicategory
    yield (
        f"We measured the gain by log loss, the Brier score, odds-IDI{cite('odds_idi')}"
        + (
            f" and Hand and Till's AUC{cite('hand_till')}."
            if classes
            else f", Power-IDI{cite('power_idi')} and the area under the ROC curve (AUC)."
        )
    )
    yield (
        f"{'The IDI is' if classes else 'The IDI and NRI are'} also given{cite('idi')}, although a "
        f"marker with no information can raise {'it' if classes else 'them'}{cite('gaming')}."
    )
    if isinstance(result.outcome, FollowUp):
        yield (
            "Patients were weighted by the inverse of their Kaplan-Meier probability of remaining "
            f"uncensored{cite('censoring')}, which assumes that censoring is unrelated to both "
            "covariates and outcome. Their use in odds-IDI is predimp's own extension."
        )
    kind, description = result.resampling.kind, result.resampling.description
    works = [kind] * (kind != "fixed_risks" and result.resampling.used > 0)
    first, _, rest = description.partition(". ")
    yield sentences(f"{first.removesuffix('.')}{cite(*works)}.", rest)
    if result.verdict and not result.experiment.alike:
        gain = (
            "Brier gain, as log loss was unstable"
            if result.indices["log_loss"].unstable
            else "log-loss gain"
        )
        yield f"The conclusion rests on the 95% interval of the {gain}."
    if result.nested_test:
        yield f"We also made a {nested_test_name(result)}."
    if result.delong:
        yield f"AUCs were compared by DeLong's test{cite('delong')}."
    yield (
        "Calibration was assessed by intercept, slope, the ratio of observed to expected events "
        f"and a restricted cubic spline of the predicted log-odds{cite('calibration')}."
    )
    if has_refits(result):
        yield "Intervals for calibration come from the percentiles of its optimism."
    if not classes:
        yield f"Clinical usefulness was assessed by net benefit{cite('net_benefit')}."
        if has_refits(result):
            yield f"The refits also show the instability of the risks{cite('instability')}."
    if settings.subgroup is not None:
        yield f"The same models were also scored within the groups of {quoted(settings.subgroup)}."
    if "sample_size" in adequacy_sentences(result):
        yield f"The sample size was checked against Riley's criteria{cite('sample_size')}."
    yield f"Analyses used predimp {version('predimp')} with seed {settings.seed}."


def _patients(result: Result) -> Iterator[str]:
    study = result.study
    if study.validated:
        yield f"Development used {_size(study.fitted)}, and validation {_size(study.scored)}."
    else:
        yield f"We analysed {_size(study.fitted)}."
    samples = [study.fitted, *[study.scored] * (study.scored.table is not study.fitted.table)]
    if lost := sum(each.count for sample in samples for each in sample.patients.exclusions):
        yield f"Missing values excluded another {counted(lost, 'row')}."


def _size(sample: Sample) -> str:
    outcome = sample.outcome
    n, counts = len(outcome.observed), outcome.counts.tolist()
    if isinstance(outcome, Multicategory):
        detail = listed([f"{c:,} {x}" for x, c in zip(outcome.labels, counts, strict=True)], 20)
    elif isinstance(outcome, FollowUp):
        detail = (
            f"{counted(counts[1], 'event')}, {outcome.classes.sum():,} of them by the horizon; "
            f"{outcome.censored_early.sum():,} censored before it"
        )
    else:
        detail = f"{counted(counts[1], 'event')}, {percent(counts[1] / n)}"
    return f"{counted(n, 'patient')} ({detail})"


def _findings(result: Result) -> Iterator[str]:
    indices = result.indices
    yield estimate_note(result)
    if result.experiment.alike:
        yield "The two fitted models gave every patient the same risk, so every gain is zero."
    area = indices["delta_auc"]
    assert area.old and area.new
    places = max(decimals(area), 3) if area.upper > area.lower else 3
    before, after = (fixed(best(each, result), places) for each in (area.old, area.new))
    yield (
        f"The AUC was {before} for the old model and {after} for the new, a difference of "
        f"{_gain(area, result)}."
    )
    if result.delong and isfinite(result.delong.p):
        yield f"DeLong's test gave {p_text(result.delong.p)}."
    yield (
        f"The log-loss gain was {_gain(indices['log_loss'], result)} and odds-IDI was "
        f"{_gain(indices['odds_idi'], result)}."
    )
    if indices["log_loss"].unstable:
        yield f"The Brier gain was {_gain(indices['brier'], result)}."
    if test := result.nested_test:
        yield (
            f"The {nested_test_name(result)} gave χ² = {fixed(test.chisq, 2)} on {test.df} df, "
            f"{p_text(test.p)}{', in the development patients' * result.study.validated}."
        )
    if not (result.settings.multicategory or result.experiment.alike):
        slopes = [best(each.slope, result) for each in calibration(result)]
        old, new = (fixed(slope, 2) if isfinite(slope) else "undefined" for slope in slopes)
        yield f"The calibration slope was {old} for the old model and {new} for the new."
    yield result.conclusion.headline
    yield validation_statement(result)


def _gain(value: IndexValue, result: Result) -> str:
    if value.unstable:
        return f"unstable (apparent value {apparent_text(value)})"
    if not isfinite(best(value, result)):
        return "undefined"
    if is_nil(value):
        return "0"
    return estimate_text(value) if result.resampling.used else apparent_text(value)
