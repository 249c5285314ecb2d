"""Does the verdict hold under the other choices that a reviewer could ask for?"""

from collections.abc import Iterator, Sequence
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
from predimp_core.comparison.compare import analyse
from predimp_core.comparison.estimates import IndexValue, Value
from predimp_core.comparison.result import Result
from predimp_core.comparison.verdict import Verdict, deciding_index, error_share
from predimp_core.comparison.wording import VERDICT_LABELS
from predimp_core.errors import PredimpError
from predimp_core.resampling.tasks import Progress, stage
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import counted, listed, sentences

RESAMPLES = 400
"""Enough for a check, which is judged by its estimate."""

KEPT = 0.5
_MOST_NAMED = 3
_CLEARLY_WORSE = 10.83  # the chi-square on 1 df with p = 0.001, which no search of forms explains
_WRONG_FORM = "The data clearly reject this form of the marker, so it is not counted."
_NOTHING_LEFT = "The marker is an exact function of this old model's terms, so it adds nothing."


@dataclass(frozen=True)
class Check:
    """One rerun. `gain` is on the index that decided the verdict.

    `share` is that gain over the old model's loss. `holds` is about its size, whatever the verdict.
    It is None if the check is not counted, and `note` then says why.
    """

    key: str
    label: str
    clause: str
    detail: str
    verdict: Verdict | None
    gain: Value
    share: Value
    holds: bool | None
    note: str = ""

    def row(self) -> dict[str, Any]:
        named = {name: getattr(self, name) for name in ("key", "label", "verdict")}
        numbers = {name: getattr(self.gain, name) for name in ("estimate", "lower", "upper")}
        numbers["share"] = self.share.estimate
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
    def counted(self) -> list[Check]:
        return [check for check in self.checks if check.holds is not None]

    @property
    def failed(self) -> list[Check]:
        return [check for check in self.checks if check.holds is False]

    @property
    def other_verdicts(self) -> list[Check]:
        return [check for check in self.counted if check.verdict != self.verdict]

    @property
    def holds(self) -> bool:
        """Whether the size of the gain held in every check."""
        return not self.failed

    @property
    def verdict_holds(self) -> bool:
        return not self.other_verdicts

    @property
    def summary(self) -> str:
        """How often the verdict held, and how often the size of the gain."""
        if not (total := len(self.counted)):
            return "No check could be made."
        same = total - len(self.other_verdicts)
        opening = f"The verdict held in {same} of {counted(total, 'check')}"
        if self.gained:
            return f"{opening}, and at least half the gain in {total - len(self.failed)}."
        better = sum(check.verdict == "improved" for check in self.counted)
        return f"{opening}, and {better or 'none'} showed an improvement."

    @property
    def sentence(self) -> str:
        """The summary, and where either did not hold."""
        return sentences(self.summary, *self._exceptions())

    def _exceptions(self) -> Iterator[str]:
        for verdict, label in VERDICT_LABELS.items():
            if checks := [check for check in self.other_verdicts if check.verdict == verdict]:
                yield f'The verdict was "{label.lower()}" {_where(checks)}.'
        if self.failed:
            size = "under half" if self.gained else "over twice"
            yield f"The gain was {size} as large {_where(self.failed)}."
        if left := len(self.checks) - len(self.counted):
            yield f"{counted(left, 'further check')} {'was' if left == 1 else 'were'} not counted."

    @property
    def standings(self) -> dict[bool | None, str]:
        """What each value of a check's `holds` says of its gain."""
        if self.gained:
            return {True: "Half or more", False: "Under half", None: "Not counted"}
        return {True: "Not shown larger", False: "Over twice", None: "Not counted"}

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([x.row() for x in self.checks], index=[x.key for x in self.checks])

    def to_dict(self) -> dict[str, Any]:
        about = {name: getattr(self, name) for name in ("holds", "verdict_holds", "sentence")}
        about["index"] = self.gain.index.key
        return json_values(about | {"checks": [check.row() for check in self.checks]})


def _where(checks: Sequence[Check]) -> str:
    if len(checks) <= _MOST_NAMED:
        return listed([check.clause for check in checks])
    return f"in {len(checks)} checks"


def robustness(
    result: Result, *, progress: Progress | None = None, executor: Executor | None = None
) -> Robustness:
    """Repeat the comparison with one choice changed at a time. It never picks among them.

    Each check is kept with the result, so that its report shows them at no further cost.
    """
    if result.verdict is None:
        raise PredimpError(f"There is no verdict to check. {result.conclusion.explanation}")
    gain, gained, chosen = deciding_index(result.indices), has_gain(result), alternatives(result)
    resamples, checks = check_resamples(result), []
    for done, each in enumerate(chosen):
        report = stage(progress, done / len(chosen), (done + 1) / len(chosen))
        report(0)
        if (Check, each.key) not in result.memo:
            if each.key == CENTRES:
                variant = _in_other_centres(each, result)
            else:
                variant = rerun(result, each, resamples, report, executor)
            result.memo[Check, each.key] = _judged(each, variant, result, gained)
        if (check := result.memo[Check, each.key]).verdict or not each.if_possible:
            checks.append(check)
    return Robustness(gain, result.verdict, gained, resamples, tuple(checks))


def check_resamples(result: Result) -> int:
    """Never more than the result itself took."""
    return min(result.experiment.plan.resamples, RESAMPLES)


def has_checks(result: Result) -> bool:
    return result.verdict is not None and bool(alternatives(result))


def rerun(
    result: Result,
    alternative: Alternative,
    resamples: int | None = None,
    progress: Progress | None = None,
    executor: Executor | None = None,
) -> Variant:
    """The comparison with this one change. A number of `resamples` gives only its verdict."""
    settings = result.settings
    # What was confirmed stays so without a few rows, though the column's digest changes.
    changes: dict[str, Any] = {"confirmed": [*settings.confirmed, *settings.confirmed_values]}
    if resamples is not None:
        changes["resamples"] = resamples
        # The complete rows did not contradict the result, and have a check of their own.
        changes["trust_imputation"] = True
    data, scored = result.development.table, result.scored.table
    second = None if scored is data else scored
    if alternative.without and second is None:
        data = without_patients(data, alternative.without)
    elif alternative.without:
        second = without_patients(scored, alternative.without)

    def run() -> Result:
        changed = settings.changed(**changes, **alternative.changes)
        return analyse(data, changed, second, executor, progress, resamples is not None)

    return Variant.attempt(alternative.key, alternative.label, run)


def _in_other_centres(alternative: Alternative, result: Result) -> Variant:
    """The pooled gain in centres that the models were not fitted to."""
    try:
        pooled = leave_centres_out(result).pooled
    except PredimpError as error:
        return Variant.refused(alternative.key, alternative.label, error)
    unsure: Verdict = "informative" if _is_associated(result) else "no_evidence"
    verdict: Verdict = "worse" if pooled.upper < 0 else unsure
    gain = replace(result.indices["log_loss"], **vars(pooled))
    return Variant(
        alternative.key,
        alternative.label,
        verdict="improved" if pooled.lower > 0 else verdict,
        indices={"log_loss": gain},
    )


def _is_associated(result: Result) -> bool:
    return result.nested_test is not None and result.nested_test.p < 0.05


def _judged(alternative: Alternative, variant: Variant, result: Result, gained: bool) -> Check:
    about = alternative.key, alternative.label, alternative.clause, alternative.detail
    made = partial(Check, *about)
    if alternative.strengthens_old and _holds_the_marker(alternative, variant, result):
        return made("no_evidence", Value(0, 0, 0, 0), Value(0, 0, 0, 0), not gained, _NOTHING_LEFT)
    if variant.verdict is None:
        withheld = (caution.text for caution in variant.cautions if caution.withholds_verdict)
        why = variant.problem or next(withheld, "It has no interval.")
        return made(None, Value(nan), Value(nan), None, f"Not counted. {why}")
    own = deciding_index(result.indices).index.key
    key = "brier" if variant.indices[own].unstable else own
    # A share, as the old model's loss is smaller with fewer events, such as at an early horizon.
    theirs, ours = (error_share(each.indices[key]).estimate for each in (variant, result))
    gains = variant.indices[own], error_share(variant.indices[key])
    if gained:
        holds = theirs >= KEPT * ours
    else:
        holds = variant.verdict != "improved" or KEPT * theirs <= ours
    if not holds and alternative.reshapes_marker and _fits_clearly_worse(variant, result):
        return made(variant.verdict, *gains, None, _WRONG_FORM)
    note = "" if key == own else "Log loss is unstable here, so the Brier gain was compared."
    return made(variant.verdict, *gains, holds, note)


def _holds_the_marker(alternative: Alternative, variant: Variant, result: Result) -> bool:
    """Whether the stronger old model can be fitted by itself, but is collinear with one marker."""
    settings = result.settings
    markers = set(settings.new) - set(settings.old)
    repeated = any(words in (variant.problem or "") for words in ("collinear", "same in effect"))
    if len(markers) != 1 or not repeated:
        return False
    changes = dict(alternative.changes) | {"old": (), "new": settings.old, "new_interactions": ()}
    alone = replace(alternative, changes=changes)
    return not rerun(result, alone, 0).problem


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
