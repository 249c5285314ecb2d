"""Whole numbers that may be labels, such as a centre or a marital status, and not amounts."""

import re

import numpy as np

from predimp_core.data.column import Column
from predimp_core.errors import Caution, Remedy
from predimp_core.text.phrases import named

_MOST_CODES = 12
_MOST_NAMED_CODES = 100
_LABELS = re.compile(
    r"cent(?:re|er)|\bsite|hospital\b|clinic\b|marital|\brace|ethnic|region|country|\barm\b|type|"
    r"occupation|religion|cause|histology|diagnosis|\bward|\bcode|施設"
)
_AMOUNTS = re.compile(
    r"grade|stage|score|scale|class|level|index|count|number|\b(?:n|no|num|nr)\b|nodes|visits|"
    r"children|parity|preg|days|weeks|months|years|\bage|severity|ecog|nyha|\basa\b|wfns|gcs|"
    r"rankin|killip|gleason|vessels|dose|decile|quintile|quartile|tertile|education"
)


def may_be_codes(column: Column) -> bool:
    """Few whole numbers, nearly all in a row, under a name that does not say they are amounts."""
    name = re.sub(r"[\W\d_]+", " ", column.name.casefold())
    named_so = bool(_LABELS.search(name))
    if column.kind != "number" or (_AMOUNTS.search(name) and not named_so):
        return False
    distinct = np.unique(column.values[~column.missing])
    if not 2 < len(distinct) <= (_MOST_NAMED_CODES if named_so else _MOST_CODES):
        return False
    in_a_row = 0 <= distinct[0] <= 1 and np.ptp(distinct) <= len(distinct)
    return not (distinct % 1).any() and bool(named_so or in_a_row)


def ask_about_codes(names: list[str]) -> list[Caution]:
    """One question for all of these columns."""
    if not names:
        return []
    text = (
        f"{named(names)} {'hold' if names[1:] else 'holds'} a few whole numbers, which were "
        "analysed as amounts. If they only label groups, such as centres or marital states, they "
        "must be categories."
    )
    remedies = [Remedy(f"{name} holds categories", {"categorical": {name: None}}) for name in names]
    return [Caution(text, (*remedies[:4], Remedy("They are amounts", {"numeric": names})))]
