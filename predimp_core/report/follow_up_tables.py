"""Tables of follow-up."""

import numpy as np

from predimp_core.analysis.concordance import concordance
from predimp_core.analysis.follow_up import follow_up_of
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import estimate_note, value_text
from predimp_core.figures.follow_up import follow_up_groups, observed_risk
from predimp_core.figures.theme import MODEL_LABELS
from predimp_core.report.table import INDENT, TextTable
from predimp_core.report.tables import estimate_heading
from predimp_core.text.phrases import sentences
from predimp_core.text.rounding import UNDEFINED, percent


def follow_up_table(result: Result) -> TextTable:
    outcome, by_model = follow_up_groups(result)
    horizon, time_units = outcome.horizon, outcome.time_units
    marked = {
        f"At risk at {time_units.text(time)}": outcome.survival.at_risk(time)
        for time in (time_units.recorded(time_units.spoken(horizon) / 2), horizon)
    }
    marked["Events"] = outcome.classes
    if outcome.competing_labels:
        marked["Competing events"] = outcome.survival.competing & (outcome.time <= horizon)
    marked["Censored"] = outcome.censored_early

    def row(label: str, chosen: np.ndarray) -> list[str]:
        risk, lower, upper = map(percent, observed_risk(outcome, chosen).at(horizon))
        counts = [chosen.sum(), *(each[chosen].sum() for each in marked.values())]
        shown = risk if UNDEFINED in (lower, upper) else f"{risk} ({lower} to {upper})"
        return [label, *(f"{count:,}" for count in counts), shown]

    rows = [row("All patients", np.ones(result.n, bool))]
    for model, groups in by_model.items():
        rows += [[model], *(row(INDENT + label, chosen) for label, chosen in groups.items())]
    limits = " (95% interval)" if outcome.sampling.is_plain else ""
    header = ["Group", "Patients", *marked, f"{outcome.estimator} risk{limits}"]
    caption = (
        f"Events, censoring and risk are those {outcome.horizon_text}. Groups are thirds of each "
        f"model's predicted risk. Median follow-up: {outcome.median_text}."
    )
    return TextTable("Follow-up to the horizon", caption, header, rows)


def concordance_table(result: Result) -> TextTable:
    outcome, rows = follow_up_of(result.outcome, "Concordance"), []
    for value in concordance(result).values():
        own = (value_text(each, result, signed=False) for each in (value.old, value.new) if each)
        rows.append([value.index.measure_label, *own, value_text(value, result)])
    columns = (*MODEL_LABELS.values(), "Difference")
    caption = sentences(
        "Harrell's C covers all of follow-up, and depends on how long that was. Uno's covers "
        f"events {outcome.horizon_text}, with Kaplan-Meier weights for censoring.",
        "A patient with a competing event counts as never having the event (Wolbers' version)."
        if outcome.competing_labels
        else "",
        estimate_note(result),
    )
    header = ["Measure", *(estimate_heading(result, column) for column in columns)]
    return TextTable("Concordance", caption, header, rows)
