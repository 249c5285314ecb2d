"""The methods in words, made from what was really run."""

from collections.abc import Iterator
from importlib.metadata import version

from predimp_core.analysis.adequacy import adequacy_sentences
from predimp_core.analysis.alternatives import alternatives, bendable
from predimp_core.analysis.instability import has_refits
from predimp_core.analysis.robustness import has_checks
from predimp_core.analysis.shifted_interval import has_shifted_intervals
from predimp_core.analysis.subgroups import groups_of
from predimp_core.comparison.cuts import at_cut
from predimp_core.comparison.result import Result
from predimp_core.data.options import Needs
from predimp_core.errors import PredimpError
from predimp_core.report.authors import study_sentences
from predimp_core.report.flow import selection_details, selection_methods
from predimp_core.report.forms import codings_of, form_rule, form_sentences
from predimp_core.report.names import paper_style
from predimp_core.report.references import Citations
from predimp_core.report.tables import nested_test_name
from predimp_core.text.phrases import listed, named, quoted, sentences
from predimp_core.text.rounding import significant

_MOST_NAMES = 30


def methods_paragraphs(result: Result, cite: Citations) -> list[str]:
    parts = study_sentences(result), _design(result, cite), _evaluation(result, cite)
    return [paper_style(result)(sentences(*each)) for each in parts]


def further_methods(result: Result, cite: Citations) -> list[str]:
    """What a reviewer may ask for, and a reader can do without."""
    parts = (
        (form_rule(result), *_fitting_details(result), *selection_details(result, cite)),
        _checks(result, cite),
        _intervals(result, cite),
    )
    return [sentences(*each) for each in parts]


def _design(result: Result, cite: Citations) -> Iterator[str]:
    settings = result.settings
    yield result.outcome.definition
    if settings.ready_made:
        yield (
            f"We compared the ready-made risks in {quoted(str(settings.old_risk))} (old model) "
            f"with those in {quoted(str(settings.new_risk))} (new model); nothing was fitted."
        )
    else:
        yield from _covariates(result, cite)
        yield from _fitting(result, cite)
    yield from result.steps_methods
    yield from selection_methods(result, cite)
    if settings.validation_rows:
        column, value = settings.validation_rows
        yield (
            f"Patients with {quoted(column)} = {value} were held out: the models were fitted on "
            "the others and scored, unchanged, on them."
        )
    elif result.validated:
        yield "The models were externally validated: fitted on one data set and scored on another."


def _covariates(result: Result, cite: Citations) -> Iterator[str]:
    old, new = result.designs
    added = [name for name in new.covariates if name not in old.covariates]
    before, after = (named(d.covariates, _MOST_NAMES) or "no covariates" for d in (old, new))
    if set(old.covariates) == set(new.covariates):
        yield f"Both models included {before}."
    elif set(old.covariates) <= set(new.covariates):
        yield f"The old model included {before}; the new model added {named(added, _MOST_NAMES)}."
    else:
        yield f"The old model included {before}; the new model included {after}."
    codings, choice = codings_of(result), result.choice
    for name, coding in codings.items():
        if coding.cut is not None:
            yield f"{quoted(name)} entered as {coding.levels[1]} against below."
            yield (
                choice.methods
                if choice and choice.cut is not None and name == choice.winner
                else ""
            )
    if choice and choice.cut is None:
        yield choice.methods
        yield f"The candidates were {named(result.settings.candidates, _MOST_NAMES)}."
    yield from form_sentences(codings, cite)
    for role, design in (("old", old), ("new", new)):
        if pairs := [
            f"{quoted(first)} with {quoted(second)}" for first, second in design.interactions
        ]:
            yield f"The {role} model included the interaction of {listed(pairs, _MOST_NAMES)}."


def _fitting(result: Result, cite: Citations) -> Iterator[str]:
    settings, method = result.settings, result.settings.fitting_method
    if settings.old_learner and settings.new_learner:
        return
    outcome = result.outcome
    strength = ""
    if settings.tau == "tuned":
        strength = ", with a penalty weight chosen by approximate leave-one-out log loss"
    elif "tau" in settings.given():
        strength = f", with a penalty weight of {settings.tau:g}"
    cited = cite(*method.works, *([outcome.firth_work] if method.cites_outcome else []))
    subject = f"The models were {outcome.regression}"
    if settings.has_learner:
        role = "new" if settings.old_learner else "old"
        subject = f"The {role} model was a {outcome.regression.removesuffix('s')}"
    yield f"{subject}, fitted{outcome.fitted_to} by {method.wording}{cited}{strength}."


def _fitting_details(result: Result) -> Iterator[str]:
    if not result.models:
        return
    settings, method = result.settings, result.settings.fitting_method
    yield result.fitting_note
    yield method.remark(result.models["new"].model)
    further = " further" if settings.weights or settings.by_outcome else ""
    yield f"No{further} adjustment was made for imbalance between the outcomes."
    if "penalty" in method.options or settings.tau == "tuned":
        penalties = [
            f"{significant(fitted.model.penalty)} in the {role} model"
            for role, fitted in result.models.items()
            if fitted.model.penalty
        ]
        source = "given" if settings.penalty else "tuned"
        again = not settings.penalty and result.resampling.refitted and result.resampling.used
        if penalties:
            yield (
                f"The penalty, as {source}, was {listed(penalties)}"
                f"{'; it was tuned again in every refit' if again else ''}."
            )


def _evaluation(result: Result, cite: Citations) -> Iterator[str]:
    yield from result.outcome.scoring_methods(cite)
    kind, description = result.resampling.kind, result.resampling.description
    works = [kind] if result.resampling.refitted and result.resampling.used > 0 else []
    yield f"{description.partition('. ')[0].removesuffix('.')}{cite(*works)}."
    if result.verdict and not result.alike:
        gain = (
            "Brier gain, as log loss was unstable"
            if result.indices["log_loss"].unstable
            else "log-loss gain"
        )
        yield f"The verdict rests on the 95% interval of the {gain}."
    if result.nested_test:
        yield f"Association with the outcome was assessed by a {nested_test_name(result)}."
        if result.choice:
            adjusted = f"by Westfall and Young's method{cite('westfall_young')}"
            first = ", after Bartlett's correction" if result.choice.bartlett else ""
            yield f"Its p was adjusted for the search {adjusted}{first}."
    if result.delong:
        yield f"AUCs were compared by DeLong's test{cite('delong')}."
    if result.has_risks:
        yield (
            f"Calibration was assessed by intercept, slope and a spline curve{cite('calibration')}."
        )
    if result.outcome.cuts:
        yield f"Curves and calibration take {at_cut(result).outcome.subject} as the event."
    if result.has_risks and result.offers(Needs.RISK):
        yield f"Clinical usefulness was assessed by net benefit{cite('net_benefit')}."
    if has_checks(result):
        yield "Sensitivity analyses, from a fixed list, each changed one choice."
    if result.settings.subgroup is not None and _has_subgroups(result):
        yield f"The models were also scored in each group of {quoted(result.settings.subgroup)}."
    yield f"Analyses used predimp {version('predimp')}; the supplement has further methods."


def _intervals(result: Result, cite: Citations) -> Iterator[str]:
    yield result.resampling.description.partition(". ")[2]
    if result.has_risks and has_refits(result):
        yield "Intervals for calibration come from the percentiles of its optimism."
    if has_shifted_intervals(result):
        yield f"The published location-shifted interval{cite('shifted')} is given for comparison."


def _checks(result: Result, cite: Citations) -> Iterator[str]:
    if result.models:
        yield from _assumptions(result)
    if "sample_size" in adequacy_sentences(result):
        yield f"The sample size was checked against Riley's criteria{cite('sample_size')}."


def _assumptions(result: Result) -> Iterator[str]:
    numbers = [x for x in result.models["new"].design.codings.values() if not x.levels]
    if lines := [each.name for each in numbers if not each.knots and each.name in bendable(result)]:
        tried = {x for each in alternatives(result) for x in each.changes.get("splines") or ()}
        checked = [name for name in lines if name in tried and result.verdict]
        if checked:
            yield f"Linearity was checked by refitting with splines for {named(checked, 30)}."
        if assumed := [name for name in lines if name not in checked]:
            yield f"Linearity was assumed, and not checked, for {named(assumed, 30)}."
    elif any(each.knots for each in numbers):
        yield "Linearity was not assumed for any covariate that had values enough for a spline."
    unchecked = result.settings.fitting_method.wide or result.settings.robust
    if result.offers(Needs.FOLLOW_UP) and unchecked:
        yield "Proportional hazards were assumed, and not checked."
    elif result.offers(Needs.FOLLOW_UP):
        failed = any("not proportional" in caution.text for caution in result.cautions)
        yield (
            "Proportional hazards were checked in the new model by the trend of the scaled "
            "Schoenfeld residuals with the rank of time, at p < 0.01 after Bonferroni's "
            f"correction; {'see the cautions' if failed else 'no term failed'}."
        )


def _has_subgroups(result: Result) -> bool:
    try:
        return bool(groups_of(result, str(result.settings.subgroup)))
    except PredimpError:
        return False
