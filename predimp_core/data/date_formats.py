"""Numbers that a spreadsheet shows as dates, because their cells are formatted so."""

import re
from datetime import datetime, timedelta
from statistics import median

from predimp_core.data.draft import Draft
from predimp_core.errors import PredimpError, Remedy
from predimp_core.text.phrases import number_text, quoted

_SHOWN = re.compile(r"19[0-5]\d-\d\d-\d\d(?: [\d:.]+)?|\d\d:\d\d:[\d.]+")
# Excel counts a 29 February 1900, which no calendar has, so 59 and 60 both come out as this.
_EITHER = "1900-02-28"
_FOUR_YEARS, _TEN_YEARS = 1461, 3652


def undo_date_format(draft: Draft, wanted: bool) -> None:
    """Days of follow-up, formatted as dates, fall in the years from 1900."""
    if not any(word.startswith("190") for word in draft.words):
        return
    dated = [word for word in draft.remaining() if draft.words[word][:1].isdigit()]
    if not dated or not all(_SHOWN.fullmatch(draft.words[word]) for word in dated):
        return
    try:
        numbers = {word: _serial(draft.words[word]) for word in dated}
    except ValueError:
        return
    if min(numbers.values()) > _FOUR_YEARS or median(numbers.values()) > _TEN_YEARS:
        return
    if not wanted:
        raise PredimpError(
            f"Column {quoted(draft.name)} is formatted as dates in the spreadsheet, but seems to "
            f"hold plain numbers: {draft.describe(dated[:1])} is {numbers[dated[0]]:g}.",
            [Remedy("Use its numbers", {"numeric": [draft.name]})],
        )
    for word in dated:
        if (text := draft.words[word]).startswith(_EITHER):
            raise PredimpError(
                f"In {quoted(draft.name)}, the date format hides whether {draft.describe([word])} "
                "is 59 or 60. Format the column as numbers, or say which.",
                [
                    Remedy(f"It is {meant}", {"replace": {draft.name: {text: meant}}})
                    for meant in (number_text(numbers[word] + day) for day in (0, 1))
                ],
            )
    draft.note("the numbers behind the date format were used, as you chose")
    draft.resolve(numbers)


def _serial(text: str) -> float:
    moment = datetime.fromisoformat(text if "-" in text else f"1899-12-31 {text}")
    days = (moment - datetime(1899, 12, 31)) / timedelta(days=1)
    return round(days + (days >= 60), 6)
