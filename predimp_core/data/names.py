"""What a column's name suggests about it."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_a-zA-Z]+")
_PERSON = "patient|pat|pt|subject|subj|participant|person|record|case|study|hospital|p"
_IDENTIFIER = re.compile(
    rf"id|mrn|usubjid|patient|subject|participant|(?:{_PERSON}) ?(?:id|no|nr|num|number|code)"
    r"|患者番号|患者 id|症例番号"
)
_CENTRE = re.compile(
    r"(?:(?:study|trial|recruiting|source) ?)?(?:cent(?:re|er|ro)|zentrum|site|hospital|hosp|"
    r"clinic|klinik|inst|institution|practice|facility|lab|laboratory)"
    r"(?: ?(?:id|no|nr|number|code|name))?"
    r"|施設名?|病院名?"
)
_COUNT = re.compile(r"n|counts?|freq|frequency|(?:(?:n|no|number)(?: of)? )?patients|人数|度数")
_SAMPLING_WEIGHT = re.compile(
    r"(?:sampling|samp|survey|design|ip) ?(?:weights?|wt|wgt)|ipw|pweight"
)
_FOLLOW_UP = re.compile(
    r"\b(?:follow ?up|futime|dtime|rtime|stime|surv ?time|survival|(?:os|pfs|dfs|rfs|efs|fu) "
    r"(?:time|days|months|years)|(?:time|days|months|years) to (?:death|event))\b|観察期間|生存期間"
)
_DURATION = re.compile(
    r"\b(?:\w?time|days?|weeks?|months?|years?|yrs?|os|pfs|dfs|rfs|fu|tte)\b|期間|日数"
)
_NOT_FOLLOW_UP = re.compile(
    r"\b(?:age|birth|old|pack|smok\w*|education|school\w*|per|prothrombin|clotting|since)\b"
)


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=1024)
def _words(name: str) -> str:
    return " ".join(words_of(name))


def names_a_patient(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(_words(name)))


def names_an_identifier(name: str) -> bool:
    return names_a_patient(name) or "id" in words_of(name)


def names_a_centre(name: str) -> bool:
    return bool(_CENTRE.fullmatch(_words(name)))


def names_a_unit(name: str) -> bool:
    return bool(re.search(r"\b(?:units?|uom|einheit|unidad|unité|assay)\b|単位", _words(name)))


def names_a_count(name: str) -> bool:
    return bool(_COUNT.fullmatch(_words(name)))


def names_a_sampling_weight(name: str) -> bool:
    return bool(_SAMPLING_WEIGHT.fullmatch(_words(name)))


def hints_at_a_weight(name: str) -> bool:
    """Of any kind, in sampling or on the scales, but not at birth."""
    words = _words(name)
    weight = r"weig|wg?h?t|^[ps]?w$|gewicht|poids|pond|peso|expan|ウ[ェエ]イト|重み|权重|가중"
    return bool(re.search(weight, words)) and not re.search(r"birth|^bw|geburt|naiss", words)


def names_survey_design(name: str) -> bool:
    return bool(re.search(r"psu|strat(?:a|um)|sdmvstra|ststr", name.casefold()))


def names_a_risk(name: str) -> bool:
    words = _words(name)
    return bool(re.search(r"\b(?:risk|prob|pred)", words)) and "points" not in words


def names_survival(name: str) -> bool:
    return bool(re.search(r"\b(?:surv|alive|event free)", _words(name)))


def names_a_date(name: str) -> bool:
    return bool({"date", "datum", "dob", "fecha"} & set(words_of(name)))


def names_follow_up(name: str) -> bool:
    return bool(_FOLLOW_UP.search(_words(name)))


def names_a_duration(name: str) -> bool:
    words = _words(name)
    return names_follow_up(name) or bool(
        _DURATION.search(words) and not _NOT_FOLLOW_UP.search(words)
    )
