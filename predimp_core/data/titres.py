"""Titres, such as 1:160, which are amounts and not labels."""

import re

import numpy as np

from predimp_core.data.draft import Draft
from predimp_core.data.numerals import plain_form
from predimp_core.text.phrases import quoted

_TITRE = re.compile(r"([<>]=?)?\s*1\s*[:/]\s*([1-9]\d{0,6})")


def read_titres(draft: Draft) -> bool:
    """Reads each as its dilution, if they form a series that doubles or grows tenfold."""
    words = draft.remaining()
    if not any(_TITRE.fullmatch(plain_form(draft.words[word])) for word in words[:20]):
        return False
    found = {w: match for w in words if (match := _TITRE.fullmatch(plain_form(draft.words[w])))}
    dilutions = np.unique([int(match[2]) for match in found.values()])
    steps = dilutions[1:] / dilutions[:-1]
    regular = np.isin(steps, (2, 4, 8, 10))
    if len(found) < len(words) / 2 or len(steps) < 2 or regular.mean() < 0.5:
        return False
    word, match = next(iter(found.items()))
    draft.note(f"titres were read as dilutions: {quoted(match[0])} as {match[1] or ''}{match[2]}")
    for word, match in found.items():
        draft.words[word] = f"{match[1] or ''}{match[2]}"
    draft.resolve({word: float(match[2]) for word, match in found.items() if not match[1]})
    return True
