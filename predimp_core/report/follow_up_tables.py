"""Tables of follow-up."""

import numpy as np

from predimp_core.comparison.result import Result
from predimp_core.curves.survival import kaplan_meier
from predimp_core.figures.follow_up import follow_up_groups
from predimp_core.report.table import INDENT, TextTable
from predimp_core.text.rounding import UNDEFINED, percent


def follow_up_table(result: Result) -> TextTable:
    outcome, by_model = follow_up_groups(result)
    times = [outcome.horizon / 2, outcome.horizon]

    def row(label: str, chosen: np.ndarray) -> list[str]:
        time = outcome.time[chosen]
        curve = kaplan_meier(time, outcome.observed[chosen])
        risk, lower, upper = map(percent, curve.at(outcome.horizon))
        counts = [len(time), *((time >= each).sum() for each in times)]
        counts += [outcome.classes[chosen].sum(), outcome.censored_early[chosen].sum()]
        shown = risk if UNDEFINED in (lower, upper) else f"{risk} ({lower} to {upper})"
        return [label, *(f"{count:,}" for count in counts), shown]

    rows = [row("All patients", np.ones(result.n, bool))]
    for model, groups in by_model.items():
        rows += [[model], *(row(INDENT + label, chosen) for label, chosen in groups.items())]
    header = ["Group", "Patients", *(f"At risk at {time:g}" for time in times)]
    header += ["Events", "Censored", "Kaplan-Meier risk (95% interval)"]
    caption = (
        f"Events, censoring and risk are those {outcome.horizon_text}. "
        "Groups are thirds of each model's predicted risk."
    )
    return TextTable("Follow-up to the horizon", caption, header, rows)
