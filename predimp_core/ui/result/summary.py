"""What a result opens with: the verdict, three numbers and the cautions."""

from collections.abc import Callable, Sequence
from math import isfinite

from predimp_core.comparison.estimates import IndexValue
from predimp_core.comparison.result import Result
from predimp_core.comparison.verdict import deciding_index
from predimp_core.comparison.wording import apparent_text, is_nil
from predimp_core.data.table import Table
from predimp_core.errors import Remedy
from predimp_core.text.phrases import counted
from predimp_core.text.rounding import UNDEFINED, decimals, fixed, interval_text, p_text
from predimp_core.ui.controls import finding
from predimp_core.ui.text import Tone, caption, notice, number_cards
from predimp_core.ui.workspace import workspace

_TONES: dict[str | None, Tone] = {"improved": "good", "worse": "bad", None: "caution"}
Card = tuple[str, str, str, str]


def describe_study(result: Result) -> None:
    settings, predicted = result.settings, result.outcome.subject
    patients = (
        result.size.replace("patient", "validation patient") if result.validated else result.size
    )
    if lost := sum(each.count for each in result.scored.patients.exclusions):
        patients += f" ({counted(lost, 'row')} excluded)"
    fit = "ready-made risks" if settings.ready_made else settings.fitting_method.label
    fitted, scored = result.development.table, result.scored.table
    files = fitted.name
    if result.validation_table is not None or settings.validation_sheet:
        files = f"fitted to {_source(fitted)}, scored on {_source(scored)}"
    caption(" · ".join([files, f"predicting {predicted}", patients, fit]))


def _source(table: Table) -> str:
    return f"{table.name} ({table.assumed.sheet})" if len(table.sheets) > 1 else table.name


def show_verdict(result: Result) -> None:
    conclusion = result.conclusion
    notice(conclusion.explanation, _TONES.get(result.verdict, "neutral"), conclusion.headline)


def show_numbers(result: Result) -> None:
    headline = (result.indices["odds_idi"], result.indices["delta_auc"])
    number_cards([*map(_index_card, headline), _test_card(result)], brief=True)


def show_cautions(result: Result) -> None:
    for number, caution in enumerate(result.cautions):
        offer(caution.text, "caution", caution.remedies, f"caution{number}", workspace().settle)


def offer(
    text: str, tone: Tone, remedies: Sequence[Remedy], key: str, act: Callable[[Remedy], None]
) -> None:
    """A finding of the result. Its remedies are withheld once they would act on other data."""
    finding(text, tone, () if workspace().out_of_date else remedies, key, act)


def recall_unsettled(result: Result) -> None:
    """For pages that show numbers without the cautions."""
    if any(caution.withholds_verdict for caution in result.cautions):
        notice("These numbers may mislead until you settle the cautions under Result.", "caution")


def _index_card(value: IndexValue) -> Card:
    label, meaning, limits = value.index.label, value.index.meaning, interval_text(value)
    if value.unstable:
        return label, "Unstable", f"Apparent value {apparent_text(value)}", meaning
    if is_nil(value):
        return label, "0", "The models do not differ on this", meaning
    if limits == UNDEFINED:
        return label, apparent_text(value), "Apparent value, with no interval", meaning
    return label, fixed(value.estimate, decimals(value), True), f"95% interval {limits}", meaning


def _test_card(result: Result) -> Card:
    if test := result.nested_test:
        statistic = f"χ² = {fixed(test.chisq, 2)} on {test.df} df"
        statistic += ", in the development patients" if result.validated else ""
        meaning = "Whether the added terms are associated with the outcome, given the old model."
        return "Nested test", p_text(test.p), statistic, meaning
    if result.delong and isfinite(result.delong.p):
        meaning = "Whether the two AUCs differ by more than chance would explain."
        return "DeLong's test", p_text(result.delong.p), "On risks not fitted here", meaning
    return _index_card(deciding_index(result.indices))
