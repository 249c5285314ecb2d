"""The tables of a comparison itself, shared by the page and both reports."""

from math import isfinite

from predimp_core.analysis.prediction import fitted_model
from predimp_core.analysis.selection import Selection, has_selection, selection
from predimp_core.comparison.attack import CLIP_NOTE, Attack
from predimp_core.comparison.effects import Coefficient
from predimp_core.comparison.estimates import Value
from predimp_core.comparison.learning import OWN_RISKS
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import (
    apparent_text,
    best,
    estimate_label,
    estimate_note,
    gains_note,
    is_corrected,
    value_text,
)
from predimp_core.errors import PredimpError
from predimp_core.figures.theme import MODEL_LABELS
from predimp_core.report.table import INDENT, TextTable
from predimp_core.text.phrases import listed, sentences
from predimp_core.text.rounding import UNDEFINED, fixed, p_text, ratio_text, significant

MEANING = "What it measures"
GAMING = "Can it be gamed?"
_OFTEN = 0.3


def estimate_heading(result: Result, name: str = "") -> str:
    return (name or estimate_label(result)) + (" (95% interval)" if result.resampling.used else "")


def indices_table(result: Result) -> TextTable:
    both, rows = is_corrected(result), []
    for value in result.indices.values():
        index = value.index
        label = INDENT + index.label.rpartition(", ")[2] if index.part_of else index.label
        estimate = value_text(value, result)
        if value.unstable:
            estimate = "Unstable" if both else f"{apparent_text(value)} (unstable)"
        rows.append(
            [
                label,
                *([apparent_text(value)] if both else []),
                estimate,
                index.gaming,
                index.meaning,
            ]
        )
    header = ["Index", *(["Apparent"] if both else []), estimate_heading(result), GAMING, MEANING]
    caption = sentences(
        "Positive values favour the new model.",
        "Apparent values are scored on the patients that the models were fitted to, and flatter "
        "the larger model."
        if result.resampling.refitted and not result.settings.has_learner
        else "",
        OWN_RISKS if result.resampling.refitted and result.settings.has_learner else "",
        gains_note([result.indices]),
        result.outcome.indices_note,
    )
    prose = (0, len(header) - 2, len(header) - 1)
    return TextTable("Gain of the new model over the old", caption, header, rows, prose)


def performance_table(result: Result) -> TextTable:
    rows = []
    for value in result.indices.values():
        if value.index.measure_label and value.old and value.new:
            better = "Higher" if value.index.higher_is_better else "Lower"
            cells = [
                f"{apparent_text(own, False)} (apparent)"
                if isfinite(own.apparent) and not isfinite(best(own, result))
                else value_text(own, result, signed=False)
                for own in (value.old, value.new)
            ]
            rows.append([value.index.measure_label, *cells, better])
    header = ["Measure", *(estimate_heading(result, m) for m in MODEL_LABELS.values()), "Better"]
    caption = sentences(estimate_note(result), result.outcome.indices_note)
    return TextTable("Performance of each model", caption, header, rows, (0, 3))


def tests_table(result: Result) -> TextTable:
    if not (result.nested_test or result.delong):
        raise PredimpError(
            "No test applies: a likelihood-ratio test needs nested models without a ridge or lasso "
            "penalty, and DeLong's needs yes/no risks that were not fitted to these patients."
        )
    rows = []
    if test := result.nested_test:
        statistic = f"χ² = {fixed(test.chisq, 2)} on {test.df} df"
        rows.append([nested_test_name(result).capitalize(), statistic, p_text(test.p, False)])
    if delong := result.delong:
        gain = apparent_text(result.indices["delta_auc"])
        statistic = f"ΔAUC = {gain}, standard error {significant(delong.se_delta, 2)}"
        rows.append(["DeLong's test of equal AUCs", statistic, p_text(delong.p, False)])
    caption = ""
    if test and result.validated:
        caption = "The test of the added terms is on the development patients."
    if test and result.choice:
        caption = sentences(caption, "The p of the added terms allows for the search.")
    return TextTable("Tests", caption, ["Test", "Statistic", "p"], rows, (0, 1))


def nested_test_name(result: Result) -> str:
    if result.settings.robust:
        return "robust score test of the added terms"
    penalised = "tau" in result.settings.fitting_method.options
    name = ("penalised " if penalised else "") + "likelihood-ratio test of the added terms"
    return f"{name} (at the usual penalty weight)" if result.settings.tau == "tuned" else name


def coefficients_table(result: Result) -> TextTable:
    """Both models' odds or hazard ratios. The equations hold the coefficients themselves."""
    fitted_model(result, "new", "A table of coefficients")
    pairs: dict[tuple[str | None, str], dict[str, Coefficient]] = {}
    for role, model in result.models.items():
        for c in model.effects:
            if c.term.kind != "intercept":
                label = c.term.label
                if c.term.kind == "spline":
                    label = " × ".join(c.term.columns) + " (spline)"
                pair = pairs.setdefault((c.outcome_class, label), {})
                if c.estimate or role not in pair:
                    pair[role] = c
    kept = {key: pair for key, pair in pairs.items() if any(c.estimate for c in pair.values())}
    with_p = any(isfinite(c.p) for pair in kept.values() for c in pair.values())
    chosen = selection(result) if has_selection(result) else None
    rows: list[list[str]] = []
    name = result.outcome.ratio_label
    for outcome, heading in result.outcome.contrasts.items():
        if heading:
            rows.append([heading])
        for (own, label), pair in kept.items():
            if own == outcome:
                cells = [_ratio_cells(pair.get(role))[: 1 + with_p] for role in MODEL_LABELS]
                rows.append([label, *cells[0], *cells[1], *_kept_cell(chosen, pair.get("new"))])
    header = ["Term"]
    for role, model_label in MODEL_LABELS.items():
        header += [
            model_label + (" (95% interval)" if with_p else ""),
            *([f"p, {role}"] if with_p else []),
        ]
    header += ["How often kept"] if chosen else []
    kinds = {c.term.kind for pair in kept.values() for c in pair.values()}
    dropped = [
        label if own is None else f"{label} ({own})"
        for own, label in pairs
        if (own, label) not in kept
    ]
    caption = sentences(
        f"Method: {result.settings.fitting_method.label}.",
        "Numbers are per unit, unless the row says otherwise." if "number" in kinds else "",
        "It gives no valid intervals or p-values." if bool(kept) and not with_p else "",
        "A covariate with a spline has the ratio of its upper to its lower quartile"
        + (", with a Wald interval, and a p for its whole curve" if with_p else "")
        + ": see its fitted shape."
        if "quartiles" in kinds
        else "",
        "A spline that interacts has no one ratio." if "spline" in kinds else "",
        f"Left out, with a coefficient of zero: {listed(dropped, 8)}." if dropped else "",
        _about_selection(chosen, result) if chosen else "",
    )
    return TextTable(f"{name}s", caption, header, rows)


def _kept_cell(chosen: Selection | None, c: Coefficient | None) -> list[str]:
    if chosen is None:
        return []
    share = chosen.shares.get(" × ".join(c.term.columns)) if c else None
    return ["" if share is None else f"{share:.0%}"]


def _about_selection(chosen: Selection, result: Result) -> str:
    unit = "folds" if result.resampling.folds else "resamples"
    often = [
        f"{name} ({share:.0%})"
        for name, share in chosen.shares.items()
        if name not in chosen.kept and share >= _OFTEN
    ]
    return sentences(
        f"The last column is the share of {chosen.refits:,} {unit} whose lasso kept the covariate.",
        "Folds share most of their patients, so another study would agree less often."
        if result.resampling.folds
        else "",
        f"Left out here, but often kept: {listed(often, 8)}." if often else "",
    )


def attack_table(attack: Attack) -> TextTable:
    rows = [
        [
            real.index.label,
            apparent_text(Value(attack[key])),
            apparent_text(real),
            real.index.gaming,
        ]
        for key, real in attack.real.items()
        if real.index.part_of is None
    ]
    header = ["Index", "Fake marker", "Real new model", GAMING]
    return TextTable(attack.title, f"Values are apparent. {CLIP_NOTE}", header, rows, (0, 3))


def _ratio_cells(c: Coefficient | None) -> list[str]:
    if c is None:
        return ["", ""]
    if c.term.kind == "spline":
        return [UNDEFINED, UNDEFINED]
    return [ratio_text(*c.ratio), p_text(c.p, named=False)]
