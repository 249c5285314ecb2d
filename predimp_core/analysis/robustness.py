"""Does the verdict hold under the other choices that a reviewer could ask for?"""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from math import isfinite, nan
from typing import Any

import pandas as pd

from predimp_core.analysis.alternatives import CENTRES, Alternative, alternatives, has_gain
from predimp_core.analysis.centres import leave_centres_out
from predimp_core.analysis.influence import without_patients
from predimp_core.analysis.variants import Variant
from predimp_core.comparison.compare import compare
from predimp_core.comparison.estimates import IndexValue, Value
from predimp_core.comparison.result import Result
from predimp_core.comparison.verdict import Verdict, deciding_index
from predimp_core.data.options import Needs
from predimp_core.errors import Cancelled, PredimpError
from predimp_core.resampling.tasks import Progress, stage
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import counted, listed

RESAMPLES = 400
"""Enough for a check, which is judged by its estimate."""

KEPT = 0.5
_CLEARLY_WORSE = 10.83  # the chi-square on 1 df with p = 0.001, which no search of forms explains
_WRONG_FORM = "The data clearly reject this form of the marker, so it is not counted."
_NOTHING_LEFT = "The marker is an exact function of this old model's terms, so it adds nothing."


@dataclass(frozen=True)
class Check:
    """One rerun. `gain` is on the index that decided the verdict.

    `holds` is None if the check is not counted, and `note` then says why.
    """

    key: str
    label: str
    clause: str
    detail: str
    verdict: Verdict | None
    gain: Value
    holds: bool | None
    note: str = ""

    def row(self) -> dict[str, Any]:
        named = {name: getattr(self, name) for name in ("key", "label", "verdict")}
        numbers = {name: getattr(self.gain, name) for name in ("estimate", "lower", "upper")}
        return named | numbers | {"holds": self.holds, "detail": self.detail, "note": self.note}


@dataclass(frozen=True)
class Robustness:
    """The checks in a fixed order, beside the `gain` and `verdict` of the analysis itself.

    `gained` says that there was a gain to take away. Otherwise the checks look for one.
    """

    gain: IndexValue
    verdict: Verdict
    gained: bool
    resamples: int
    checks: tuple[Check, ...]

    @property
    def failed(self) -> list[Check]:
        return [check for check in self.checks if check.holds is False]

    @property
    def holds(self) -> bool:
        return not self.failed

    @property
    def sentence(self) -> str:
        total, failed = sum(check.holds is not None for check in self.checks), self.failed
        left = len(self.checks) - total
        aside = f" ({left} more not counted)" if left else ""
        if not total:
            return f"No check could be made{aside}."
        if not failed:
            return f"Holds in {f'all {total} checks' if total > 1 else 'the one check'}{aside}."
        change = "it fails" if self.gained else "a gain appears"
        where = listed([check.clause for check in failed], 3)
        return (
            f"Holds in {total - len(failed)} of {counted(total, 'check')}{aside}; {change} {where}."
        )

    @property
    def rule(self) -> str:
        if self.gained:
            return "A check fails if it takes away more than half of the gain."
        return "A check fails if it shows an improvement with more than twice the gain."

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([x.row() for x in self.checks], index=[x.key for x in self.checks])

    def to_dict(self) -> dict[str, Any]:
        about = {"holds": self.holds, "sentence": self.sentence, "index": self.gain.index.key}
        return json_values(about | {"checks": [check.row() for check in self.checks]})


def robustness(
    result: Result, *, progress: Progress | None = None, executor: Executor | None = None
) -> Robustness:
    """Repeat the comparison with one choice changed at a time. It never picks among them.

    Each check is kept with the result, so that its report shows them at no further cost.
    """
    if result.verdict is None:
        raise PredimpError(f"There is no verdict to check. {result.conclusion.explanation}")
    gain, gained, chosen = deciding_index(result.indices), has_gain(result), alternatives(result)
    resamples, checks = min(result.settings.planned_resamples, RESAMPLES), []
    for done, each in enumerate(chosen):
        report = stage(progress, done / len(chosen), (done + 1) / len(chosen))
        report(0)
        if (Check, each.key) not in result.memo:
            run = partial(_rerun, result, each, resamples, report, executor)
            rerun = partial(Variant.attempt, each.key, each.label, run)
            variant = _in_other_centres(each, result) if each.key == CENTRES else rerun()
            result.memo[Check, each.key] = _judged(each, variant, result, gained)
        if (check := result.memo[Check, each.key]).verdict or not each.if_possible:
            checks.append(check)
    return Robustness(gain, result.verdict, gained, resamples, tuple(checks))


def has_checks(result: Result) -> bool:
    return result.verdict is not None and bool(alternatives(result))


def _rerun(
    result: Result,
    alternative: Alternative,
    resamples: int,
    progress: Progress | None,
    executor: Executor | None,
) -> Result:
    settings = result.settings
    # What was confirmed stays so without a few rows, though the column's digest changes.
    changes: dict[str, Any] = {"confirmed": [*settings.confirmed, *settings.confirmed_values]}
    if result.offers(Needs.RISK):
        changes |= {"betas": (), "didi_grid": (0.5,), "thresholds": (), "cutoffs": ()}
    settings = settings.changed(**changes, **alternative.changes, resamples=resamples)
    data, scored = result.development.table, result.scored.table
    second = None if scored is data else scored
    if alternative.without and second is None:
        data = without_patients(data, alternative.without)
    elif alternative.without:
        second = without_patients(scored, alternative.without)
    return compare(data, settings=settings, validation=second, progress=progress, executor=executor)


def _in_other_centres(alternative: Alternative, result: Result) -> Variant:
    """The pooled gain in centres that the models were not fitted to."""
    try:
        pooled = leave_centres_out(result).pooled
    except Cancelled:
        raise
    except PredimpError as error:
        return Variant.refused(alternative.key, alternative.label, error)
    verdict: Verdict = "worse" if pooled.upper < 0 else "no_evidence"
    gain = replace(result.indices["log_loss"], **vars(pooled))
    return Variant(
        alternative.key,
        alternative.label,
        verdict="improved" if pooled.lower > 0 else verdict,
        indices={"log_loss": gain},
    )


def _judged(alternative: Alternative, variant: Variant, result: Result, gained: bool) -> Check:
    about = alternative.key, alternative.label, alternative.clause, alternative.detail
    made = partial(Check, *about)
    if alternative.strengthens_old and _holds_the_marker(alternative, variant, result):
        return made("no_evidence", Value(0, 0, 0, 0), not gained, _NOTHING_LEFT)
    if variant.verdict is None:
        withheld = (caution.text for caution in variant.cautions if caution.withholds_verdict)
        why = variant.problem or next(withheld, "It has no interval.")
        return made(None, Value(nan), None, f"Not counted. {why}")
    own = deciding_index(result.indices).index.key
    key = "brier" if variant.indices[own].unstable else own
    theirs, ours = _share(variant.indices, key), _share(result.indices, key)
    if gained:
        holds = theirs >= KEPT * ours
    else:
        holds = variant.verdict != "improved" or KEPT * theirs <= ours
    if not holds and alternative.reshapes_marker and _fits_clearly_worse(variant, result):
        return made(variant.verdict, variant.indices[own], None, _WRONG_FORM)
    note = "" if key == own else "Log loss is unstable here, so the Brier gain was compared."
    return made(variant.verdict, variant.indices[own], holds, note)


def _holds_the_marker(alternative: Alternative, variant: Variant, result: Result) -> bool:
    """Whether the stronger old model can be fitted by itself, but is collinear with one marker."""
    settings = result.settings
    markers = set(settings.new) - set(settings.old)
    repeated = any(words in (variant.problem or "") for words in ("collinear", "same in effect"))
    if len(markers) != 1 or not repeated:
        return False
    changes = dict(alternative.changes) | {"old": (), "new": settings.old, "new_interactions": ()}
    alone = replace(alternative, changes=changes)
    return not Variant.attempt("", "", partial(_rerun, result, alone, 0, None, None)).problem


def _share(indices: Mapping[str, IndexValue], key: str) -> float:
    """Of the old model's loss, which is smaller with fewer events, as at an early horizon."""
    gain = indices[key]
    assert gain.old is not None
    return gain.estimate / gain.old.apparent if gain.old.apparent else gain.estimate


def _fits_clearly_worse(variant: Variant, result: Result) -> bool:
    """A U-shaped or very skewed marker gains nothing as a straight line, and is no less real.

    The new model itself must fit worse: a gain that a better old model takes is truly gone.
    """
    theirs, ours = (each.indices["log_loss"].new for each in (variant, result))
    assert theirs is not None and ours is not None
    excess = 2 * result.n * (theirs.apparent - ours.apparent)
    tests = variant.nested_test, result.nested_test
    if tests[0] is not None and tests[1] is not None:
        excess = min(excess, tests[1].chisq - tests[0].chisq)
    return isfinite(excess) and excess > _CLEARLY_WORSE
