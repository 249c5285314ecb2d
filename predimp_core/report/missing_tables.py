"""Tables and words about imputed data."""

from collections.abc import Iterator
from dataclasses import replace
from math import isfinite

import numpy as np

from predimp_core.analysis.missingness import Missingness, complete_rows, missingness
from predimp_core.analysis.variants import Variant
from predimp_core.comparison.result import Result
from predimp_core.data.options import Needs
from predimp_core.imputation.equations import CYCLES
from predimp_core.outcomes.wording import Cite
from predimp_core.report.group_tables import described, variants_table
from predimp_core.report.table import INDENT, TextTable
from predimp_core.text.phrases import counted, listed, named
from predimp_core.text.rounding import percent

_MOST_PATTERNS = 8
_MOST_STATES = 12  # an outcome with more values is a measurement


def missing_table(result: Result) -> TextTable:
    rows = []
    for found in missingness(result):
        n, patterns = len(found.dataset.outcome), list(found.patterns.items())
        rows.append([_heading(found, "Each column")])
        rows += [_row(f"{name} is missing", count, n) for name, count in found.counts.items()]
        rows.append([_heading(found, "Patterns")])
        for names, count in patterns[:_MOST_PATTERNS]:
            rows.append(_row(f"Lacks {listed(names, 8)}" if names else "Complete", count, n))
        if rest := patterns[_MOST_PATTERNS:]:
            rows.append(_row(counted(len(rest), "rarer pattern"), sum(x for _, x in rest), n))
    caption = "Each patient is in one pattern."
    return TextTable("Missing values", caption, ["", "Patients", "Share"], rows)


def incomplete_table(result: Result) -> TextTable:
    rows = []
    for found in missingness(result):
        patients = found.dataset.patients
        groups = [~patients.incomplete, patients.incomplete]
        if found.label:
            rows.append([f"{found.label} patients"])
        rows.append(["Patients", *(f"{each.sum():,}" for each in groups)])
        for name, column in patients.columns.items():
            if column.kind != "date" and np.nanmin(column.values) < np.nanmax(column.values):
                is_status = name == patients.outcome and len(set(column.values)) <= _MOST_STATES
                rows += described(column.as_categories() if is_status else column, groups)
    caption = "Values are medians (quartiles) or counts (%) of those recorded."
    header = ["Characteristic", "Complete", "Incomplete"]
    return TextTable("Complete and incomplete patients", caption, header, rows)


def complete_rows_table(result: Result) -> TextTable:
    both = [Variant.attempt("impute", "Imputed", lambda: result), complete_rows(result)]
    sized = [
        replace(
            x,
            label=f"{x.label} ({x.n:,})" if x.n else x.label,
            cautions=tuple(caution for caution in x.cautions if caution.withholds_verdict),
        )
        for x in both
    ]
    caption = (
        "Complete rows have less power, and are biased if being complete depends on the outcome."
    )
    return variants_table("With and without imputation", caption, "Patients", sized, False)


def imputation_methods(result: Result, cite: Cite) -> Iterator[str]:
    helping = result.settings.auxiliary
    works = ["imputation", *(["imputed_follow_up"] if result.offers(Needs.FOLLOW_UP) else [])]
    sources = ["the other covariates", *([] if result.is_wide else ["the outcome"])]
    sources += [named(helping, 30)] if helping else []
    yield (
        "Both models used the same patients. Missing covariates, never the outcome, were imputed "
        f"{result.imputations} times by chained equations{cite(*works)} from {listed(sources)}. "
        "This assumes that they were missing at random given those values."
    )
    if result.is_wide:
        yield (
            "The outcome was left out so that no held-out patient's could leak into a fold. A "
            "number got its prediction, which tends to understate a marker that has gaps."
        )
    else:
        yield (
            f"In each of {CYCLES} cycles, a patient got their prediction plus the residual of a "
            f"donor with a similar one{cite('local_residuals')}."
        )
    if result.settings.patient or result.settings.matched:
        yield "The equations had a random intercept for rows that belong together."
    if result.validated:
        yield "The development and the validation patients were imputed separately."
    centred = ", centred on the equations of all the data" if _is_centred(result) else ""
    yield f"The models were fitted and scored on the stacked imputations{centred}."
    if result.models and any(isfinite(c.p) for c in result.models["new"].coefficients):
        pooled = "the robust score tests were pooled"
        if not result.settings.robust:
            pooled = (
                f"the stacked likelihood ratio{cite('pooled_ratio')} was divided by the rise in "
                "variance that they give"
            )
        yield f"Standard errors follow Rubin's rules, and {pooled}."
    if result.resampling.used and not result.is_wide:
        yield (
            "Resamples did not impute afresh: each refitted the imputation equations, and "
            "reweighted every patient's imputations by how likely those made them. The gain "
            "concerns new patients in whom every covariate is measured."
        )


def _is_centred(result: Result) -> bool:
    return not (result.is_wide or result.settings.fitting_method.wide)


def _heading(found: Missingness, words: str) -> str:
    return f"{found.label} patients: {words.lower()}" if found.label else words


def _row(label: str, count: int, n: int) -> list[str]:
    return [INDENT + label, f"{count:,}", percent(count / n)]
