"""The results in words, made from what was really run."""

from collections.abc import Iterator, Mapping
from math import isfinite

from predimp_core.analysis.calibration import calibration
from predimp_core.analysis.clinical import classification
from predimp_core.analysis.concordance import concordance
from predimp_core.analysis.magnitude import how_much
from predimp_core.analysis.marker_effects import marker_effects
from predimp_core.analysis.robustness import robustness
from predimp_core.comparison.cuts import at_cut
from predimp_core.comparison.estimates import IndexValue, Value
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import (
    apparent_text,
    best,
    estimate_label,
    estimate_note,
    is_corrected,
    is_nil,
    value_text,
)
from predimp_core.data.options import Needs
from predimp_core.report.flow import flow_sentences
from predimp_core.report.main_tables import EFFECTS_IN_WORDS, effect_label
from predimp_core.report.names import paper_style
from predimp_core.text.phrases import listed, sentences
from predimp_core.text.rounding import estimate_text, fixed, p_text, ratio_text

Labels = Mapping[str, str]
"""What a report calls each exhibit, such as "Table 2", by its key."""


def results_paragraphs(result: Result, labels: Labels | None = None) -> list[str]:
    """Without `labels` they stand outside a report, and so must give its verdict too."""
    verdict, labels = [] if labels else [result.conclusion.headline], labels or {}
    patients = _citing(sentences(*flow_sentences(result)), labels, "flow_diagram", "baseline")
    paragraphs = [
        sentences(patients, *_effects(result, labels)),
        sentences(*_performance(result, labels)),
    ]
    if result.settings.thresholds and result.has_risks:
        pairs = zip(classification(result), how_much(result).tests_needed, strict=True)
        paragraphs += [
            sentences(_citing(found.expected, labels, "classification"), tests.sentence)
            for found, tests in pairs
        ]
    if "decision" in labels:
        paragraphs[-1] += f" {labels['decision']} shows the net benefit across thresholds."
    return [*map(paper_style(result), paragraphs), *verdict]


def checks_paragraph(result: Result, labels: Labels) -> str:
    """Apart from the rest, since the checks take several times as long as the comparison."""
    if result.verdict is None or not (found := robustness(result)).checks:
        return ""
    return _citing(found.sentence, labels, "robustness")


def _citing(text: str, labels: Labels, *keys: str) -> str:
    places = listed([labels[key] for key in keys if key in labels])
    if places and text.endswith(")."):
        return f"{text.removesuffix(').')}; {places})."
    return f"{text.removesuffix('.')} ({places})." if places else text


def _effects(result: Result, labels: Labels) -> Iterator[str]:
    effects, ratio = marker_effects(result), result.outcome.ratio_label.lower()
    if len(effects) > EFFECTS_IN_WORDS:
        text = f"Each marker has its unadjusted and adjusted {ratio} in the supplement."
        yield _citing(text, labels, "marker_effects")
    for pair in effects if len(effects) <= EFFECTS_IN_WORDS else ():
        alone, adjusted = (ratio_text(*each.ratio).replace("(", "(95% interval ") for each in pair)
        yield (
            f"For {effect_label(pair.adjusted, result)}, the {ratio} was {alone} unadjusted, and "
            f"{adjusted} in the new model."
        )
    if test := result.nested_test:
        yield (
            f"The test of the added terms gave χ² = {fixed(test.chisq, 2)} on {test.df} df, "
            f"{p_text(test.p)}{' after allowing for the search' if result.choice else ''}"
            f"{', in the development patients' if result.validated else ''}."
        )
    if result.choice:
        yield result.choice.sentence


def _performance(result: Result, labels: Labels) -> Iterator[str]:
    indices = result.indices
    area = indices["delta_auc"]
    note = estimate_note(result)
    if is_corrected(result):
        done = (
            "corrected for optimism" if estimate_label(result) == "Corrected" else "cross-validated"
        )
        note = f"Measures of performance are {done} throughout, unless called apparent."
    yield _citing(note, labels, "summary")
    yield result.outcome.indices_note
    if result.alike:
        yield "The two fitted models gave every patient the same risk, so every gain is zero."
    yield _citing(_rise("The AUC", area, result), labels, "roc")
    if result.offers(Needs.FOLLOW_UP):
        yield _rise("Harrell's C", concordance(result)["harrell_c"], result)
    if result.delong and isfinite(result.delong.p):
        yield f"DeLong's test gave {p_text(result.delong.p)}."
    yield (
        f"The log-loss gain was {_gain(indices['log_loss'], result)} and odds-IDI was "
        f"{_gain(indices['odds_idi'], result)}."
    )
    if indices["log_loss"].unstable:
        yield f"The Brier gain was {_gain(indices['brier'], result)}."
    if result.has_risks and result.offers(Needs.RISK) and not result.alike:
        old, new = (_own(each.slope, result) for each in calibration(result))
        where = f" for {at_cut(result).outcome.subject}" if result.outcome.cuts else ""
        text = f"The calibration slope{where} was {old} for the old model and {new} for the new."
        yield _citing(text, labels, "calibration")


def _rise(name: str, value: IndexValue, result: Result) -> str:
    assert value.old and value.new
    old, new = (fixed(best(each, result), 3) for each in (value.old, value.new))
    return (
        f"{name} was {old} for the old model and {new} for the new, a difference of "
        f"{_gain(value, result)}."
    )


def _own(value: Value, result: Result) -> str:
    if not isfinite(best(value, result)):
        return "undefined"
    return value_text(value, result, signed=False).replace("(", "(95% interval ")


def _gain(value: IndexValue, result: Result) -> str:
    if value.unstable:
        return f"unstable (apparent value {apparent_text(value)})"
    if not isfinite(best(value, result)):
        return "undefined"
    if is_nil(value):
        return "0"
    return estimate_text(value) if result.resampling.used else apparent_text(value)
