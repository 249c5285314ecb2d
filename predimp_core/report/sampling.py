"""How the study was sampled, in the Methods, and the tables of centres and of a published score."""

from collections.abc import Iterator

from predimp_core.analysis.calibration import calibration
from predimp_core.analysis.centres import can_leave_centres_out, leave_centres_out
from predimp_core.analysis.published_score import KEYS, as_supplied
from predimp_core.comparison.estimates import Value
from predimp_core.comparison.result import Result
from predimp_core.comparison.sampled import is_stratified
from predimp_core.comparison.timing_checks import known_by_landmark
from predimp_core.comparison.wording import estimate_note, value_text
from predimp_core.figures.centres import shown_centres
from predimp_core.outcomes.wording import Cite
from predimp_core.report.table import TextTable
from predimp_core.text.phrases import named, quoted, sentences
from predimp_core.text.rounding import UNDEFINED, decimals, fixed, interval_text

_CALIBRATION = {
    "intercept": "Calibration intercept",
    "slope": "Calibration slope",
    "observed_expected": "Observed over expected",
}


def sampling_methods(result: Result, cite: Cite) -> Iterator[str]:
    settings = result.settings
    yield from _score(result)
    if settings.count:
        yield f"Each row stood for the number of patients in {quoted(settings.count)}."
    yield _how_chosen(result)
    if settings.patient:
        yield (
            f"Rows with the same {quoted(settings.patient)} belong to one patient, and were "
            "resampled together."
        )
    if settings.robust and result.models and not settings.fitting_method.wide:
        yield "Intervals for the coefficients come from the sandwich variance."
    yield from _centres(result)
    if late := [x for x in settings.known_later if x in result.development.patients.columns]:
        when = "the time of prediction"
        if known_by_landmark(result.development.table, settings):
            when = "follow-up began, and we took it that this was by the landmark"
        yield f"{named(late, 30)} became known only after {when}."


def assumed_sampling(result: Result) -> Iterator[str]:
    """What was taken for granted, as the author said nothing else."""
    settings = result.settings
    if not _how_chosen(result):
        independent = "" if settings.centre else "independent, and "
        yield f"We took the patients to be {independent}chosen without regard to their outcome."
    if not any(name in result.development.patients.columns for name in settings.known_later):
        yield "We took it that every predictor was known at the time of prediction."


def _how_chosen(result: Result) -> str:
    settings = result.settings
    if settings.matched:
        return (
            f"Each case was matched to the controls with the same {quoted(settings.matched)}, and "
            "whole sets were resampled. Such data give no absolute risks."
        )
    if settings.weights:
        return (
            "Fits and scores were weighted to the population by the sampling weights in "
            f"{quoted(settings.weights)}."
        )
    if settings.by_outcome:
        weighted = "With no prevalence, such data give no absolute risks."
        if settings.prevalence:
            weighted = (
                "Fits and scores were weighted to an event rate of "
                f"{100 * settings.prevalence:g}%, which we took as known."
            )
        return f"Cases and controls were sampled, and resampled, separately. {weighted}"
    return ""


def _score(result: Result) -> Iterator[str]:
    if (name := result.settings.score) is None:
        return
    supplied = result.models["old"].design.codings[name].form.supplied
    yield (
        f"The published score {quoted(name)} entered both models"
        f"{f' as its {supplied.words}' if supplied else ''}, and so was recalibrated on these "
        "patients: the new model gets no credit for that."
    )


def _centres(result: Result) -> Iterator[str]:
    if (name := result.settings.centre) is None:
        return
    count, outcome = len(result.development.patients.columns[name].levels), result.outcome
    yield f"Both models gave each of the {count:,} centres in {quoted(name)} its own baseline."
    if is_stratified(outcome, result.settings, count):
        yield outcome.strata_methods
    if can_leave_centres_out(result):
        yield (
            "Each centre was also scored by models fitted to the others, and these gains were "
            "pooled with random effects."
        )


def centres_table(result: Result) -> TextTable:
    check = leave_centres_out(result)
    centres, note = shown_centres(check)
    header = ["Centre", "Patients", "Events", "Log-loss gain"]
    header += list(_CALIBRATION.values())[:2] if result.has_risks else []
    rows = [
        [
            *(each.label, f"{each.n:,}", f"{each.events:,}"),
            *(_with_interval(each.gain, True), _with_interval(each.intercept, True)),
            _with_interval(each.slope, False),
        ][: len(header)]
        for each in centres
    ]
    caption = sentences(
        "Each centre is scored by models fitted to the others; brackets hold 95% intervals.",
        "For the gain, both models get the centre's own baseline.",
        "Calibration is the new model's, with the other centres' mean baseline."
        if result.has_risks
        else "",
        note,
    )
    return TextTable("Centres in numbers", caption, header, rows)


def _with_interval(value: Value, signed: bool) -> str:
    if (limits := interval_text(value, signed)) == UNDEFINED:
        return UNDEFINED
    return f"{fixed(value.estimate, decimals(value), signed)} ({limits})"


def score_table(result: Result) -> TextTable:
    supplied = as_supplied(result)
    shown = [(supplied, "old"), (result, "old"), (result, "new")]
    rows = [
        [
            str(result.indices[key].index.measure_label),
            *(value_text(getattr(each.indices[key], role), each, False) for each, role in shown),
        ]
        for key in KEYS
    ]
    found = [(each, next(x for x in calibration(each) if x.model == role)) for each, role in shown]
    rows += [
        [label, *(value_text(getattr(own, key), each, key == "intercept") for each, own in found)]
        for key, label in _CALIBRATION.items()
    ]
    caption = sentences(
        "The verdict compares the last two columns. The first is scored as it stands.",
        "The others also have each centre's own baseline." if result.settings.centre else "",
        estimate_note(result),
        "Brackets hold 95% intervals." if result.resampling.used else "",
    )
    header = ["Measure", "As supplied", "Recalibrated (old model)", "With the marker (new model)"]
    return TextTable(
        f"{result.settings.score}, as supplied and recalibrated", caption, header, rows
    )
