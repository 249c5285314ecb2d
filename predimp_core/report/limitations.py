"""The limitations that follow from this run, and the recipe of its intervals."""

from collections.abc import Iterator
from contextlib import suppress

from predimp_core.analysis.adequacy import sample_size
from predimp_core.analysis.planning.plan import plan
from predimp_core.analysis.robustness import Robustness, robustness
from predimp_core.analysis.screening import screening_of
from predimp_core.comparison.result import Result
from predimp_core.data.options import Needs
from predimp_core.errors import PredimpError
from predimp_core.report.authors import blank
from predimp_core.report.blocks import Block, Text
from predimp_core.resampling.intervals import (
    COUNTED_STRETCH,
    SKEW_STRETCH,
    UNBOUNDED_STRETCH,
    WIDEST,
)
from predimp_core.resampling.what_if import CHANGED
from predimp_core.text.phrases import counted, quoted
from predimp_core.text.rounding import percent

_FEW_EVENTS = 100


def limitations(result: Result) -> Iterator[str]:
    yield from _of_validation(result)
    yield from _of_size(result)
    yield from _of_missing_values(result)
    if result.outcome.censoring_note:
        yield "Results are biased if patients left for reasons that foretold their outcome."
    if result.verdict:
        yield from _of_checks(robustness(result))
    if result.conclusion.close:
        yield "The verdict is a close call, which other resamples could have decided otherwise."
    if not result.has_risks:
        yield "Patients were chosen by their outcome, so absolute risks could not be assessed."
    elif result.offers(Needs.RISK) and not result.settings.thresholds:
        yield "No risk threshold was chosen, so the effect on decisions is shown only as a curve."
    if found := screening_of(result):
        yield (
            f"We also tried {counted(len(found.candidates), 'candidate marker')} on these data. "
            "The gain of a marker that is chosen from among others is overstated."
        )
    if result.choice:
        yield (
            f"The ratio for {quoted(result.choice.winner)}, its interval and its own p do not "
            "allow for the search, and overstate its effect."
        )
    yield (
        f"The intervals allow for no {'other ' if result.choice else ''}choice of marker, form or "
        "subgroup that was made after looking at these data. "
        f"{blank('say what was planned, and what else was tried')}"
    )


def _of_validation(result: Result) -> Iterator[str]:
    if result.settings.ready_made:
        yield "The validation is external only if neither model was developed on these patients."
    elif result.settings.validation_rows:
        yield (
            "The models were validated on held-out rows of the same data. This is an external "
            "validation only if those patients come from another time or place."
        )
    elif result.resampling.refitted and not result.resampling.used:
        yield "The models were not validated: all values are apparent, and so optimistic."
    elif result.resampling.refitted:
        yield "The models were internally validated only, and may do worse in other patients."


def _of_checks(found: Robustness) -> Iterator[str]:
    parts = {"verdict": found.verdict_holds, "size of the gain": found.holds}
    if changed := [part for part, held in parts.items() if not held]:
        depend = "depend" if changed[1:] else "depends"
        yield f"The {' and the '.join(changed)} {depend} on how the data are analysed."


def _of_size(result: Result) -> Iterator[str]:
    if result.outcome.limiting_count < _FEW_EVENTS:
        yield f"{result.outcome.scarcity}, so performance, and calibration above all, is imprecise."
    with suppress(PredimpError):
        if not (size := sample_size(result)).enough:
            yield f"Riley's criteria ask for {size.needed:,} patients to develop the new model."
    if result.verdict == "informative":
        with suppress(PredimpError):
            yield f"A new study could settle the gain. {plan(result).sentence}"


def _of_missing_values(result: Result) -> Iterator[str]:
    patients = result.scored.patients
    if imputed := int(patients.incomplete.sum()):
        yield (
            f"The result leans on imputed values for {percent(imputed / result.n)} of the patients."
        )
    if lost := sum(each.count for each in patients.exclusions if not each.ineligible):
        yield f"Missing values excluded {counted(lost, 'row')}, which may differ from the rest."


def interval_recipe(result: Result) -> Iterator[Block]:
    """Enough to compute a gain's interval by hand, from the resamples' values."""
    resampling = result.resampling
    if not resampling.used:
        return
    yield Text("subheading", "The interval of a gain")
    if resampling.folds:
        words = "With K folds, J scored folds in all, and s² the variance of the gain over them:"
        lines = ["interval = mean ± t(K − 1, 0.975) √(2 s² (1 / J + 1 / (K − 1)))"]
    elif not resampling.refitted:
        words = "U is the gain in a resample of the patients, with their risks held fixed:"
        lines = ["interval = the 2.5% point of U to its 97.5% point"]
        lines.append("each arm is at least half of that about the median of U")
    else:
        words = (
            "A is the apparent gain. U is the gain of the models refitted to a resample, scored on "
            "it, and V their gain scored on the original patients. Over the resamples, m is the "
            "mean (for odds-IDI, winsorised) and Q a quantile:"
        )
        lines = [
            "estimate = A − m(U − V)",
            "a− = max(m(U) − Q(U, 0.025), 0);  a+ = max(Q(U, 0.975) − m(U), 0);  w = a− + a+",
            "v−, v+ = the same two arms of V",
            f"s± = min(max((a± − a∓) / w, 0), {SKEW_STRETCH});  for odds-IDI, {UNBOUNDED_STRETCH}",
            f"e± = √(((1 + s±) a±)² + v±²) − a±;  c = min(1, {WIDEST - 1:.2f} w / (e− + e+))",
            "interval = estimate − (a− + c e−) to estimate + (a+ + c e+)",
            f"for what is counted at a threshold: the arms of U − V, × {1 + COUNTED_STRETCH}",
        ]
        if result.choice:
            lines.append("after a search: the upper limit is raised by max(m(U − V), 0)")
        if result.settings.tunes_penalty:
            lines.append("with a tuned penalty: an upper arm of at least that of V − U")
    yield Text("paragraph", words)
    if resampling.stretch > 1 and not resampling.folds:
        lines.append(f"each arm × {resampling.stretch:.3f}, for the few independent units")
    yield Text("code", "\n".join(lines))
    yield Text(
        "paragraph",
        "Unless a model has more parameters than half of the patients, the gain is then scored "
        "twice more with the models as fitted. With g the log of the new over the old probability "
        f"of an outcome, {CHANGED} patients are first switched to another outcome, chosen in "
        "proportion to the squared change in g times the lesser of its two probabilities (the mean "
        f"of four stratified choices); then the weight of {CHANGED} more patients is spread in "
        "proportion to g². Each moves the gain by some d, and the arm a on that side becomes "
        "√(a² + d²). These widenings are predimp's own, and were chosen by simulation.",
    )
