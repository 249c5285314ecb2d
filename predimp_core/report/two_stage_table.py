"""Testing a band of patients, beside testing everyone."""

from predimp_core.analysis.two_stage import AFTER_TESTING, two_stage
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import compared_keys, value_text
from predimp_core.report.clinical_tables import scaled_text
from predimp_core.report.table import TextTable
from predimp_core.text.phrases import sentences
from predimp_core.text.rounding import percent


def two_stage_table(result: Result) -> TextTable:
    chosen = two_stage(result)
    both = chosen, two_stage(result, (0, 1), threshold=chosen.threshold)
    rows = [["Patients tested", *(percent(each.tested, 0) for each in both)]]
    per_thousand = {"Net benefit gain, per 1,000": chosen.gain.index.key}
    if chosen.tests_per_event is not None:
        per_thousand["The same, less the harm of testing"] = AFTER_TESTING
    for label, key in per_thousand.items():
        rows.append([label, *(scaled_text(x.indices[key], result, 1000, 1, True) for x in both)])
    for key in compared_keys(each.indices for each in both):
        label = chosen.indices[key].index.label
        rows.append([label, *(value_text(each.indices[key], result) for each in both)])
    caption = sentences(
        chosen.sentence,
        "Untested patients keep their old risk, and every gain is over all the patients.",
    )
    return TextTable("Testing in two stages", caption, ["", "The band", "Everyone"], rows)
