"""Names as a paper writes them. Messages quote a column, so that it can be found in the file."""

import re
from collections.abc import Callable

from predimp_core.comparison.result import Result
from predimp_core.data.options import Needs
from predimp_core.text.phrases import quoted

_LONGEST_OUTCOME = 60
# Without its quotation marks, any other name could be taken for a part of the sentence.
_READS_AS_A_NAME = re.compile(r"(?!.* (?:and|or) )[^\W\d_][\w -]{1,58}\w")


def outcome_name(result: Result) -> str:
    """The author's words for the event, up to where they go on to describe it; or else empty."""
    name = re.split(r"[,;:(]|\.(?:\s|$)", result.settings.outcome_name or "")[0]
    name = " ".join(name.split())
    return name if result.offers(Needs.EVENT) and len(name) <= _LONGEST_OUTCOME else ""


def paper_style(result: Result) -> Callable[[str], str]:
    """Drops the quotation marks around columns, and calls the event what the author did."""
    outcome, settings = result.outcome, result.settings
    columns = {outcome.name, *result.development.patients.columns, *settings.new}
    spellings = {quoted(name): name for name in columns if _READS_AS_A_NAME.fullmatch(name)}
    if name := outcome_name(result):
        for column in (outcome.name, quoted(outcome.name)):
            event = f"{column} = {outcome.labels[1]}"
            horizon = outcome.subject.removeprefix(f"{outcome.name} = {outcome.labels[1]}")
            spellings[event] = name
            if horizon and name.endswith(horizon):
                spellings[event + horizon] = name
            if not result.offers(Needs.FOLLOW_UP):
                spellings[f"{column} = {outcome.labels[0]}"] = f"Without {name}"
    if not spellings:
        return str
    longest_first = sorted(spellings, key=len, reverse=True)
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)")
    return lambda text: pattern.sub(lambda match: spellings[match[0]], text)
