"""The items of two reporting guidelines, in our own words, and where the report answers each."""

import re
from collections.abc import Mapping

from predimp_core.comparison.result import Result
from predimp_core.outcomes.wording import Cite
from predimp_core.report.authors import blank
from predimp_core.report.table import TextTable
from predimp_core.text.phrases import listed

AUTHOR = "The author"
_UNANSWERED = "The author must answer, if it applies"
_PARTLY = "; the author must add the rest"

# An item's number, its subject, and its places: a section, an exhibit's key, a setting that the
# author may have typed, or AUTHOR for a part that no analysis can supply.
# fmt: off
_TRIPOD = (
    ("1, 2", "A title and an abstract that say what was predicted, and in whom", AUTHOR),
    ("3, 4", "Why the model is needed, for whom, known inequalities, and the aims", AUTHOR),
    ("5", "Where the data come from, and their dates", "study_setting"),
    ("6a, 6b", "The care setting, and who could take part", "study_setting", "eligibility"),
    ("6c", "Treatments that patients had", AUTHOR),
    ("7", "Cleaning and checking of the data", AUTHOR),
    ("8", "The outcome, its horizon, and who judged it", "Methods", AUTHOR),
    ("9", "Why these predictors, and how and when they were measured", "assay", AUTHOR),
    ("10", "Why the study has this size", "sample_size", AUTHOR),
    ("11", "What was done about missing values", "Methods"),
    ("12a–c", "Use of the data, forms of predictors, model and validation", "Methods"),
    ("12d, 23b", "Differences between centres or other clusters", "centres"),
    ("12e", "The measures of performance", "Methods"),
    ("12f, 24", "Any updating of a model, and its results", "score", AUTHOR),
    ("12g, 22", "The whole model, so that others can compute risks", "equations"),
    ("13", "Any correction for imbalance between outcomes", "imbalance"),
    ("14", "Fairness between groups of patients", "subgroups", AUTHOR),
    ("15", "What the model gives, and the reasons for any threshold", "classification", AUTHOR),
    ("16", "How the validation data differ in setting, eligibility and measurement", AUTHOR),
    ("17", "Ethical approval and consent", AUTHOR),
    ("18a–e", "Funding, conflicts, protocol, registration and access to the data", AUTHOR),
    ("18f", "Access to the code", "code"),
    ("19", "The part that patients and the public played", AUTHOR),
    ("20a, 21", "How many patients and events reached each analysis", "Results", "flow_diagram"),
    ("20b", "What the patients were like, with dates and treatments", "baseline", AUTHOR),
    ("20c", "The validation patients beside the development patients", "validation_baseline"),
    ("23a", "Performance, with intervals", "summary", "calibration", "subgroups"),
    ("25", "What the results mean beside earlier work", AUTHOR),
    ("26", "Limitations", "Limitations", AUTHOR),
    ("27", "Use in care, and the research that should follow", AUTHOR),
)
_REMARK = (
    ("1", "The marker, the aims and the hypotheses set beforehand", AUTHOR),
    ("2", "The patients, their source, and who could take part", "study_setting", "eligibility"),
    ("3", "Treatments, and how they were chosen", AUTHOR),
    ("4, 5", "The specimens, the assay and its blinding", "assay"),
    ("6", "How and when cases were selected, and their follow-up", "study_setting", "Results"),
    ("7", "Each end point", "Methods", "outcome_name"),
    ("8", "Every variable that was considered", "Methods", "candidates", AUTHOR),
    ("9", "Why the study has this size", "sample_size", AUTHOR),
    ("10", "The statistics, their assumptions and missing values", "Methods"),
    ("11", "The form in which the marker was analysed", "Methods"),
    ("12", "Patients and events at each stage", "Results", "flow_diagram"),
    ("13", "Characteristics and marker values, with those missing", "baseline"),
    ("14", "How the marker goes with the established predictors", AUTHOR),
    ("15", "The marker's effect by itself", "marker_effects"),
    ("16, 17", "Its effect beside the established predictors, and theirs", "coefficients"),
    ("18", "Checks of assumptions, sensitivity and validation", "Results", "robustness"),
    ("19", "Interpretation and limitations", "Limitations", AUTHOR),
    ("20", "What follows for research and for care", AUTHOR),
)
# fmt: on
CHECKLISTS = {"tripod": ("TRIPOD+AI", _TRIPOD), "remark": ("REMARK", _REMARK)}


def checklist_summary(key: str, result: Result, places: Mapping[str, str], cite: Cite) -> str:
    """The numbers of the items that the report leaves to the author, wholly or in part."""
    rows = checklist_table(key, result, places).rows

    def items(words: str) -> str:
        found = [x for numbers, _, where in rows if words in where for x in numbers.split(", ")]
        return ", ".join(sorted(found, key=lambda item: (int(re.sub(r"\D", "", item)), item)))

    left, partly = items(_UNANSWERED), items(_PARTLY)
    return f"{CHECKLISTS[key][0]}{cite(key)}: " + blank(
        f"answer items {left}, where they apply, and complete items {partly}"
    )


def checklist_table(key: str, result: Result, places: Mapping[str, str]) -> TextTable:
    """`places` gives the name in this report of each section and exhibit that it holds."""
    (name, items), given, rows = CHECKLISTS[key], result.settings.given(), []
    for number, subject, *wanted in items:
        found = []
        for place in wanted:
            if place in type(result.settings).model_fields and place not in places:
                found.append("Methods" if place in given else AUTHOR)
            elif place in places or place == AUTHOR:
                found.append(places.get(place, AUTHOR))
        answered = list(dict.fromkeys(each for each in found if each != AUTHOR))
        where = listed(answered) if answered else _UNANSWERED
        if answered and AUTHOR in found:
            where += _PARTLY
        rows.append([number, subject, where])
    caption = "The subjects are paraphrased. Journals ask for the guideline's own form."
    return TextTable(f"{name} items", caption, ["Item", "Subject", "Where"], rows, (0, 1, 2))
