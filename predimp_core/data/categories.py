"""Turn a draft into categories, merging the spellings of one label."""

from collections import defaultdict

import numpy as np

from predimp_core.data.column import Column
from predimp_core.data.draft import Draft
from predimp_core.data.labels import case_may_matter, label_key, natural_order
from predimp_core.errors import PredimpError, Remedy
from predimp_core.text.phrases import named, quoted

_MOST_MERGES_SHOWN = 10
# More than this are identifiers or free text, whose order does not matter.
_MOST_LEVELS_RANKED = 1000


def as_category(draft: Draft, keep_case: bool | None, declared: tuple[str, ...]) -> Column:
    """`declared` is the order of levels that the file gives, if it gives one."""
    counts = draft.word_counts().tolist()
    spellings: dict[str, dict[str, int]] = defaultdict(dict)
    key_of_word = {}
    for word in draft.remaining():
        text = draft.words[word]
        key_of_word[word] = label_key(text, keep_case=True) if keep_case else draft.keys[word]
        group = spellings[key_of_word[word]]
        group[text] = group.get(text, 0) + counts[word]
    merged = sorted(key for key, group in spellings.items() if len(group) > 1)
    if keep_case is None:
        _ask_about_case(draft.name, merged, spellings)
    label_of = {key: _commonest(group) for key, group in spellings.items()}
    for key in merged[:_MOST_MERGES_SHOWN]:
        others = sorted(set(spellings[key]) - {label_of[key]})
        draft.note(f"{named(others)} counted as {quoted(label_of[key])}")
    if len(merged) > _MOST_MERGES_SHOWN:
        draft.note(f"{len(merged) - _MOST_MERGES_SHOWN:,} more labels had several spellings")

    numbers = Column(draft.name, "number", draft.numbers).as_categories()
    levels = sorted([*label_of.values(), *numbers.levels])
    if len(levels) <= _MOST_LEVELS_RANKED:
        levels.sort(key=natural_order)
    if declared:
        rank = {label_key(text, bool(keep_case)): i for i, text in enumerate(declared)}
        levels.sort(key=lambda level: rank.get(label_key(level, bool(keep_case)), len(declared)))
    index = {level: position for position, level in enumerate(levels)}

    level_of_word = np.full(len(draft.words) + 1, np.nan)
    level_of_word[list(key_of_word)] = [index[label_of[key]] for key in key_of_word.values()]
    values = level_of_word[draft.word_of_row]
    if numbers.levels:
        rows = ~numbers.missing
        level_of_number = np.array([index[level] for level in numbers.levels])
        values[rows] = level_of_number[numbers.values[rows].astype(np.intp)]
    return Column(
        draft.name,
        "category",
        values,
        tuple(levels),
        tuple(draft.notes),
        draft.row_numbers,
        case_sensitive=bool(keep_case),
    )


def _commonest(spellings: dict[str, int]) -> str:
    return min(spellings, key=lambda text: (-spellings[text], text))


def _ask_about_case(name: str, merged: list[str], spellings: dict[str, dict[str, int]]) -> None:
    for key in merged:
        cases = sorted({label_key(text, keep_case=True) for text in spellings[key]})
        if len(cases) > 1 and case_may_matter(key, spellings):
            raise PredimpError(
                f"Column {quoted(name)} has {named(cases)}, which differ only in upper and lower "
                "case. Say whether case matters here, as it does in genotypes.",
                [
                    Remedy("They are different categories", {"case_sensitive": {name: True}}),
                    Remedy("They are the same category", {"case_sensitive": {name: False}}),
                ],
            )
