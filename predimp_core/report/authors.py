"""What only the author knows. Whatever was not given is a marked blank, and is never invented."""

import re
from collections.abc import Iterator

from predimp_core.comparison.result import Result
from predimp_core.data.options import Names
from predimp_core.text.phrases import listed, named, quoted

BLANK = re.compile(r"(\[Author: [^\]]*\])")
_MOST_NAMES = 30


def blank(what: str) -> str:
    return f"[Author: {what.replace(']', ')').replace('[', '(')}]"


def measured_columns(result: Result) -> list[str]:
    """The covariates that could have a unit."""
    columns = result.development.patients.columns
    return [
        name
        for name in result.settings.columns(Names.COVARIATES)
        if columns[name].kind == "number" and not set(columns[name].values[:200]) <= {0, 1}
    ]


def study_sentences(result: Result) -> Iterator[str]:
    settings = result.settings
    for topic, given, asked in (
        ("Setting", settings.study_setting, "say where, when and how patients were recruited"),
        ("Eligibility", settings.eligibility, "give the criteria for inclusion and exclusion"),
        ("Outcome", settings.outcome_name, "name the outcome, and say how it was ascertained"),
        ("Marker", settings.assay, "describe the specimen and the assay, and any blinding"),
    ):
        text = " ".join((given or "").split()).removesuffix(".")
        yield f"{topic}: {text or blank(asked)}."
    numbers = measured_columns(result)
    units = {name: unit for name in numbers if (unit := settings.measured_in.get(name))}
    parts = [f"{quoted(name)} in {unit}" for name, unit in units.items()]
    if lacking := [name for name in numbers if name not in units]:
        parts.append(blank(f"give the units of {named(lacking)}"))
    if parts:
        yield f"Units: {listed(parts, _MOST_NAMES)}."
