"""The other choices that a reviewer could ask for. Each changes one thing about a result."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np

from predimp_core.analysis.centres import can_leave_centres_out
from predimp_core.analysis.follow_up import follow_up_of
from predimp_core.analysis.influence import most_influential
from predimp_core.arrays import Array
from predimp_core.comparison.result import Result
from predimp_core.comparison.verdict import deciding_index
from predimp_core.data.options import Needs
from predimp_core.design.options import TermOptions
from predimp_core.design.shapes import Budget, choose_forms
from predimp_core.design.terms import Form
from predimp_core.errors import PredimpError
from predimp_core.memo import remembered
from predimp_core.models.methods import Method
from predimp_core.resampling.tasks import single_threaded_blas
from predimp_core.text.phrases import counted, in_rows, listed

CENTRES = "centres"
"""The key of the one check that is no rerun of the comparison."""

_EVENTS_PER_TERM = 5  # both models share a stronger old model's overfitting, so it may be bold
_MOST_TERMS = 60
_MOST_KNOTS = 5
_MOST_PAIRS = 3
_SEARCHED_COVARIATES = 20
_SEARCHED_PATIENTS = 5000
_HORIZONS = {"earlier": 2 / 3, "later": 3 / 2}


@dataclass(frozen=True)
class Alternative:
    """`label` names it in a figure, and `clause` follows "it was under half" in a sentence.

    Attributes
    ----------
    changes, without
        The settings that differ, and the row numbers of the scored patients who are left out.
    strengthens_old
        Whether the old model gains terms, which may come to hold the marker itself.
    reshapes_marker
        Whether the marker takes another form, which may simply be a wrong one.
    if_possible
        Whether it is dropped unmentioned if the data do not allow it.
    """

    key: str
    label: str
    clause: str
    changes: Mapping[str, Any] = field(default_factory=dict)
    detail: str = ""
    without: tuple[int, ...] = ()
    strengthens_old: bool = False
    reshapes_marker: bool = False
    if_possible: bool = False


@remembered
@single_threaded_blas()
def alternatives(result: Result) -> list[Alternative]:
    """Those that apply."""
    found: list[Alternative] = []
    if result.models:
        for kind in (_more_knots, _interactions, _straight_lines, _marker_forms, _methods):
            found += kind(result)
    found += [*_patients(result), *_follow_up(result)]
    return [each for each in found if _is_allowed(each, result)]


def _is_allowed(alternative: Alternative, result: Result) -> bool:
    """The way in which patients were sampled rules some fitting methods out."""
    try:
        result.settings.changed(**alternative.changes)
    except PredimpError:
        return False
    return True


def has_gain(result: Result) -> bool:
    """Whether there is a gain for the checks to take away. If not, they look for one."""
    positive = deciding_index(result.indices).estimate > 0
    return positive and result.verdict in ("improved", "informative")


@remembered
def bendable(result: Result) -> list[str]:
    """The new model's covariates that have values enough for a spline."""
    forms = _freest_forms(result, list(result.settings.new))
    return [name for name, form in forms.items() if form.knots]


def _forms(result: Result) -> dict[str, Form]:
    """Of each number but a published score, which enters as it was published."""
    codings = (each for model in result.models.values() for each in model.design.codings.values())
    score = result.settings.old_risk
    return {each.name: each.form for each in codings if not each.levels and each.name != score}


def _shared(result: Result) -> list[str]:
    settings = result.settings
    return [name for name in settings.old if name in settings.new]


def _pinning(result: Result, forms: Mapping[str, Form]) -> dict[str, Any]:
    """The settings that give these forms. Other bends are pinned too, or the rule may drop them."""
    settings = result.settings
    forms = {name: form for name, form in _forms(result).items() if form.knots} | dict(forms)
    return {
        "linear": [name for name in settings.linear if name not in forms]
        + [name for name, form in forms.items() if not (form.log or form.knots)],
        "log": [name for name in settings.log if name not in forms]
        + [name for name, form in forms.items() if form.log],
        "splines": {name: form.knots for name, form in forms.items() if form.knots},
        "units": None,
    }


def _freest_forms(result: Result, names: list[str]) -> dict[str, Form]:
    """What the rule would choose for these covariates with any number of events."""
    present = _forms(result)
    names = [name for name in names if name in present]
    later = result.scored.patients.filled().columns if result.validated else None
    columns = result.development.patients.filled().columns
    return choose_forms(TermOptions(), columns, (names, names), Budget(10**9, 1), later)


def _affordable_terms(result: Result) -> int:
    """How many terms can be added to the new model."""
    outcome = result.development.outcome
    most = min(outcome.limiting_count // _EVENTS_PER_TERM, _MOST_TERMS // len(outcome.contrasts))
    return most - result.models["new"].design.slopes


def _more_knots(result: Result) -> Iterator[Alternative]:
    present, new = _forms(result), result.models["new"].design
    interacting = {name for pair in new.interactions for name in pair}
    free = _freest_forms(result, [x for x in _shared(result) if x not in interacting])
    forms = {name: replace(present[name], log=present[name].log or free[name].log) for name in free}
    bending = [name for name in _by_closeness(result) if name in free and free[name].knots]
    spare = _affordable_terms(result)
    for name in bending * 2:
        knots = forms[name].knots or 2
        if spare > 0 and knots < _MOST_KNOTS:
            forms[name], spare = replace(forms[name], knots=knots + 1), spare - 1
    if changed := {name: form for name, form in forms.items() if form != present[name]}:
        yield Alternative(
            "more_bends",
            "A more flexible old model",
            "with a more flexible old model",
            _pinning(result, changed),
            listed([f"{name}: {_in_words(form)}" for name, form in changed.items()]),
            strengthens_old=True,
        )


def _in_words(form: Form) -> str:
    if form.knots:
        return f"{form.knots} knots{' on its logarithm' if form.log else ''}"
    return "its logarithm" if form.log else "a straight line"


def _first_terms(result: Result) -> tuple[dict[str, Array], Array, Array]:
    """Each shared covariate's first term, the old design, and the added terms, standardised."""
    old, new = (model.design for model in result.models.values())
    rows = slice(None, None, len(new.matrix) // _SEARCHED_PATIENTS + 1)
    matrix = new.matrix[rows] - new.matrix[rows].mean(axis=0)
    matrix /= np.maximum(matrix.std(axis=0), 1e-300)
    first = {x: matrix[:, new.terms.index(new.codings[x].terms[0])] for x in _shared(result)}
    known = {term.name for term in old.terms}
    return first, old.matrix[rows], matrix[:, [term.name not in known for term in new.terms]]


def _by_closeness(result: Result) -> list[str]:
    """The shared covariates, those first that the markers could best stand in for."""
    first, _, added = _first_terms(result)
    return sorted(first, key=lambda name: -np.square(first[name] @ added).sum())


def _interactions(result: Result) -> Iterator[Alternative]:
    """The pairs whose products come closest to the markers. The outcome has no say."""
    first, old, added = _first_terms(result)
    new, present = result.models["new"].design, _forms(result)
    taken = [set(pair) for pair in new.interactions]
    names = [x for x in _by_closeness(result) if len(new.codings[x].levels) <= 3]
    pairs = [x for x in combinations(names[:_SEARCHED_COVARIATES], 2) if set(x) not in taken]
    if not pairs:
        return
    products = np.column_stack([first[a] * first[b] for a, b in pairs])
    products -= old @ np.linalg.lstsq(old, products, rcond=None)[0]
    spread = np.square(products).sum(axis=0)
    closeness = np.square(products.T @ added).sum(axis=1) / np.maximum(spread, 1e-6)
    width = {name: min(len(new.codings[name].terms), 2) for name in names}
    chosen, spare = list[tuple[str, str]](), _affordable_terms(result)
    for at in np.argsort(-closeness, kind="stable"):
        cost = width[pairs[at][0]] * width[pairs[at][1]]
        if spread[at] > 1e-6 and cost <= spare and len(chosen) < _MOST_PAIRS:
            chosen, spare = [*chosen, pairs[at]], spare - cost
    if chosen:
        bent = (x for pair in chosen for x in pair if x in present and present[x].knots)
        yield Alternative(
            "interactions",
            "Old covariates may interact",
            "when the old covariates may interact",
            _pinning(result, {name: replace(present[name], knots=3) for name in bent})
            | {"interactions": [*result.settings.interactions, *chosen]},
            listed([" × ".join(pair) for pair in chosen]),
            strengthens_old=True,
        )


def _straight_lines(result: Result) -> Iterator[Alternative]:
    forms = _forms(result)
    if curved := [x for x, form in forms.items() if form != Form(automatic=form.automatic)]:
        yield Alternative(
            "straight_lines",
            "Straight lines throughout",
            "with straight lines throughout",
            {"shape": "linear"} | dict.fromkeys(("log", "splines", "units")),
            reshapes_marker=any(name not in result.settings.old for name in curved),
        )


def _marker_forms(result: Result) -> Iterator[Alternative]:
    present, columns = _forms(result), result.development.patients.columns
    old, new = (model.design.covariates for model in result.models.values())
    markers = [name for name in new if name not in old]
    free = _freest_forms(result, markers)
    bent = {x: replace(present[x], knots=None) for x in free if present[x].knots}
    straight = {
        x: replace(present[x], knots=3) for x in free if free[x].knots and not present[x].knots
    }
    logged = {x: replace(present[x], log=False) for x in free if present[x].log}
    positive = {
        x: replace(present[x], log=True)
        for x in free
        if not present[x].log and np.nanmin(columns[x].values) >= 0
    }
    if len(straight) > _affordable_terms(result):
        straight = {}
    for key, forms, words in (
        ("marker_bent", straight, "is a spline"),
        ("marker_straight", bent, "has no spline"),
        ("marker_log", positive, "is logged"),
        ("marker_unlogged", logged, "is not logged"),
    ):
        if forms:
            subject = "the marker" if len(markers) == 1 else "each marker"
            yield Alternative(
                key,
                f"{subject.capitalize()} {words}",
                f"when {subject} {words}",
                _pinning(result, forms),
                listed([f"{name}: {_in_words(form)}" for name, form in forms.items()]),
                reshapes_marker=True,
            )


def _methods(result: Result) -> Iterator[Alternative]:
    """A method that was chosen for having many terms is set beside others that allow them."""
    own = result.settings.fitting_method
    for method in result.outcome.methods():
        if method is not own and (method.wide if own.wide else method.routine):
            yield fitted_by(method, result)


def fitted_by(method: Method, result: Result) -> Alternative:
    changes = result.settings.fitting_method.changes_for(method) | {"penalty": None}
    return Alternative(
        f"method_{method.key}", f"Fitted by {method.name}", f"under {method.name}", changes
    )


def _patients(result: Result) -> Iterator[Alternative]:
    if result.imputations:
        changes = {"incomplete": "exclude", "auxiliary": None} | _same_forms(result)
        label = "Complete rows, with the same forms"
        yield Alternative("complete_rows", label, "in the complete rows", changes)
    # A centre that is left out of the fits still had its say in any search.
    if can_leave_centres_out(result) and not (result.indices["log_loss"].unstable or result.choice):
        yield Alternative(CENTRES, "Each centre left out", "when each centre is left out")
    if rows := most_influential(result, favouring_new=has_gain(result)):
        who = counted(len(rows), "most influential patient").removeprefix("1 ")
        yield Alternative(
            "influential",
            f"Without the {who}",
            f"without the {who}",
            _same_forms(result),
            in_rows(rows),
            without=rows,
        )


def _same_forms(result: Result) -> dict[str, Any]:
    """With fewer events, the rule could take a bend away."""
    return _pinning(result, {}) if result.models else {}


def _follow_up(result: Result) -> Iterator[Alternative]:
    settings = result.settings
    if not result.offers(Needs.FOLLOW_UP) or settings.horizon is None:
        return
    if result.outcome.censoring_note:
        other = "independent" if settings.censoring == "modelled" else "modelled"
        words = f"censoring is {'taken as ' if other == 'independent' else ''}{other}"
        yield Alternative("censoring", words.capitalize(), f"when {words}", {"censoring": other})
    time_units = follow_up_of(result.outcome, "Another horizon").time_units
    for key, factor in _HORIZONS.items() if result.models else ():
        horizon = float(f"{settings.horizon * factor:.2g}")
        words = f"a horizon of {time_units.length(horizon)}"
        changes = {"horizon": horizon} | _same_forms(result)
        yield Alternative(f"{key}_horizon", f"At {words}", f"at {words}", changes, if_possible=True)
