"""The ways of sampling that cannot be analysed together, or with other settings."""

from collections.abc import Mapping
from typing import Any

from predimp_core.errors import PredimpError, Remedy
from predimp_core.text.phrases import quoted

_FOLLOW_UP = ("time", "dates")
_NOT_YES_OR_NO = (*_FOLLOW_UP, "multicategory", "ordinal", "order")
_VALIDATION = ("validation", "validation_rows", "validation_sheet")
_BY_OUTCOME = ("prevalence", "case_control")
_LEARNERS = ("old_learner", "new_learner")
_ROLES = ("patient", "centre", "matched", "weights", "count")
PLAIN_METHODS = (None, "flic", "firth", "ml")
SHRINKING_METHODS = ("lasso", "ridge")

_REFUSED = (
    (
        _BY_OUTCOME,
        (*_NOT_YES_OR_NO, "patient", "weights"),
        'it is for a yes/no outcome with one row each. Give sampling weights as "weights" instead',
    ),
    (("matched",), _NOT_YES_OR_NO, "each set needs one case, as a yes/no outcome"),
    (
        ("matched",),
        ("patient", "centre", "weights", "count", *_BY_OUTCOME),
        "patients are compared within their own set alone",
    ),
    (("matched",), _VALIDATION, "matched sets are validated by resampling alone"),
    (_LEARNERS, ("matched", "weights", "prevalence"), "a learner takes the patients as a cohort"),
    (_LEARNERS, ("centre",), "a learner has no baselines. List the centre as a covariate instead"),
    (_LEARNERS, ("old_risk",), "a learner is fitted to covariates. List a score as one of them"),
    (_LEARNERS, ("candidates", "split"), "a learner chooses its markers and cut-offs by itself"),
    (("count",), ("patient",), "a row that stands for several patients is not one patient's"),
    (
        ("centre",),
        _VALIDATION,
        "a new centre has no baseline yet. Leaving out one centre at a time is done for you",
    ),
)


def check_combination(given: Mapping[str, Any]) -> None:
    """`given` holds the settings, and "validation" if there is a second file."""
    for firsts, seconds, reason in _REFUSED:
        for first in filter(given.get, firsts):
            for second in filter(given.get, seconds):
                raise _refusal(first, f'"{second}"', reason)
    if not (given["prevalence"] or not (given["case_control"] or given["matched"])):
        design = "matched" if given["matched"] else "case_control"
        for name in filter(given.get, ("thresholds", "cutoffs", "new_risk")):
            raise _refusal(design, f'"{name}"', 'with no "prevalence", there are no absolute risks')
    if given["method"] not in PLAIN_METHODS or given["tau"] == "tuned":
        repeated = () if given["method"] in SHRINKING_METHODS else ("patient",)
        for name in filter(given.get, (*repeated, "weights", "prevalence", "matched")):
            what = 'a tuned "tau"' if given["tau"] == "tuned" else f'the method "{given["method"]}"'
            raise PredimpError(
                f'"{name}" cannot be combined with {what}, which does not allow for that way of '
                "sampling. Use Firth's method or maximum likelihood.",
                [Remedy("Use the usual method", {"method": None, "tau": None})],
            )
    _check_columns(given)


def _check_columns(given: Mapping[str, Any]) -> None:
    taken = dict.fromkeys((*given["old"], *given["new"]), "a covariate")
    taken.pop(given["centre"], None)
    for pair in (*given["interactions"], *given["new_interactions"]):
        taken |= dict.fromkeys(pair, "part of an interaction")
    taken |= {given[name]: f'"{name}"' for name in ("outcome", "time", "old_risk", "new_risk")}
    for role in filter(given.get, _ROLES):
        if (column := given[role]) in taken:
            raise PredimpError(
                f'Column {quoted(column)} cannot be both "{role}" and {taken[column]}. '
                "Remove it from one of them."
            )
        taken[column] = f'"{role}"'


def _refusal(first: str, second: str, reason: str) -> PredimpError:
    return PredimpError(f'"{first}" cannot be combined with {second}: {reason}.')
