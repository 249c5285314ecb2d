"""What a result opens with: the verdict, how much it means for patients, and the cautions."""

from collections.abc import Callable, Sequence

from predimp_core.analysis.clinical import Classification, per_thousand
from predimp_core.comparison.cuts import at_cut
from predimp_core.comparison.estimates import IndexValue
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import apparent_text, best, is_nil
from predimp_core.data.table import Table
from predimp_core.errors import Remedy
from predimp_core.text.phrases import counted
from predimp_core.text.rounding import UNDEFINED, decimals, fixed, interval_text
from predimp_core.ui.controls import finding
from predimp_core.ui.setup.review import show_picture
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
    fitted, scored = result.development.table, result.scored.table
    files = fitted.name
    if result.validation_table is not None or settings.validation_sheet:
        files = f"fitted to {_source(fitted)}, scored on {_source(scored)}"
    caption(" · ".join([files, f"predicting {predicted}", patients]))


def _source(table: Table) -> str:
    return f"{table.name} ({table.assumed.sheet})" if len(table.sheets) > 1 else table.name


def show_verdict(result: Result) -> None:
    """A verdict's grounds follow the numbers; the reason for none cannot wait."""
    conclusion = result.conclusion
    why = "" if result.verdict else conclusion.explanation
    notice(why, _TONES.get(result.verdict, "neutral"), conclusion.headline)


def show_numbers(result: Result, decisions: Sequence[Classification]) -> None:
    changes = [_decision_card(each, result) for each in decisions]
    number_cards([_auc_card(result), *changes, _index_card(result.indices["odds_idi"])], brief=True)


def show_cautions(result: Result) -> None:
    for number, caution in enumerate(result.cautions):
        show_picture(caution)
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


def _auc_card(result: Result) -> Card:
    gain = result.indices["delta_auc"]
    assert gain.old and gain.new
    old, new = (fixed(best(each, result), 3) for each in (gain.old, gain.new))
    _, change, detail, meaning = _index_card(gain)
    if gain.upper > gain.lower:
        detail = f"{change} ({detail})"
    return "AUC", f"{old} → {new}", detail, meaning


def _decision_card(found: Classification, result: Result) -> Card:
    """The net benefit leads, as either of its parts alone could point the wrong way."""
    events = per_thousand(result, found.measures["true_positives"], "event")
    alarms = per_thousand(result, found.measures["false_positives"], "false alarm")
    net = fixed(1000 * best(found.measures["net_benefit"], result), 1, signed=True)
    label = f"Per 1,000 patients, from {100 * found.threshold:g}% risk"
    if result.outcome.cuts:
        label += f" of {at_cut(result).outcome.subject}"
    return label, f"Net {net} events", f"{events} found, {alarms}", found.expected
