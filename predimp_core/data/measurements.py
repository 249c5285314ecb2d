"""Turn a draft into numbers, or name the cells that stand in the way."""

import numpy as np

from predimp_core.data.column import Column
from predimp_core.data.detection import (
    cut_off_below,
    may_be_below_limit,
    says_above_limit,
    says_below_limit,
    stand_ins,
)
from predimp_core.data.draft import Draft
from predimp_core.data.labels import INFINITE, MISSING_AMONG_NUMBERS, looks_like_date
from predimp_core.data.numerals import parse_numeral, split_limit, split_unit
from predimp_core.data.options import ColumnOptions
from predimp_core.errors import PredimpError, Remedy
from predimp_core.text.phrases import counted, number_text, quoted

_MOST_CODES = 9
_STRAY_SHARE = 0.1
_XPORT_ZERO = 16.0**-65
_LOOKALIKE_DIGITS = str.maketrans("OoIl", "0011")


def holds_measurements(draft: Draft) -> bool:
    """Are these numbers with some faulty cells, rather than labels such as 1, 2, 3a and 3b?"""
    words = [word for word in draft.remaining() if draft.keys[word] not in MISSING_AMONG_NUMBERS]
    if not words:
        return not draft.remaining() or not np.isnan(draft.numbers).all()
    numbers = draft.numbers[~np.isnan(draft.numbers)]
    texts = [draft.words[word] for word in words]
    if all(parse_numeral(text) for text in texts):
        return True
    if len(numbers) == 0:
        sample = texts[:200]
        if sum(map(looks_like_date, sample)) > len(sample) / 2:
            return False
        units = [split[1] for text in sample if (split := split_unit(text))]
        few_units = len(set(units)) <= len(units) / 4
        if len(units) == len(sample) and set(units) == {"%"}:
            return True
        return len(units) > max(_MOST_CODES, 0.8 * len(sample)) and few_units
    distinct = np.unique(numbers)
    stray = int(draft.word_counts()[words].sum())
    if len(distinct) > _MOST_CODES:
        return len(distinct) >= len(words) / 4 or any(map(split_unit, texts[:20]))
    if any(draft.keys[word] in INFINITE for word in words):
        return True
    if len(distinct) > 2 and (distinct % 1).any():
        return True
    if len(distinct) > 4 and any(map(split_limit, texts)):
        return True
    return len(distinct) > 1 and stray <= max(1, _STRAY_SHARE * (stray + len(numbers)))


def as_number(draft: Draft, options: ColumnOptions) -> Column:
    unit = _strip_shared_unit(draft, draft.name in options.numeric)
    if choice := options.detection_limit.get(draft.name):
        _settle_limits(draft, choice)
    if words := draft.remaining():
        raise _unreadable(draft, words)
    if (zeros := np.abs(draft.numbers - _XPORT_ZERO) < _XPORT_ZERO / 100).any():
        draft.numbers[zeros] = 0
        draft.note("5.4e-79, which is how a SAS transport file's zero is misread, counted as 0")
    if len(draft.marks) > 1:
        draft.note("both the point and the comma were read as decimal marks")
    elif draft.marks == {","} and draft.notation.likely == ".":
        draft.note("the comma was read as a decimal mark")
    return Column(
        draft.name, "number", draft.numbers, (), tuple(draft.notes), draft.row_numbers, unit=unit
    )


def _shared_unit(draft: Draft) -> str:
    """The unit that follows the number in every cell, if there is one."""
    if not draft.words or not np.isnan(draft.numbers).all():
        return ""
    splits = (split_unit(draft.words[word]) for word in draft.remaining())
    units = {split[1] if split else "" for split in splits}
    return units.pop() if len(units) == 1 else ""


def _strip_shared_unit(draft: Draft, asked: bool) -> str:
    unit = _shared_unit(draft)
    if unit != "%" and not (unit and asked):
        return ""
    for word in draft.remaining():
        draft.words[word] = (split_unit(draft.words[word]) or ("", ""))[0]
    draft.read_numerals({word: draft.words[word] for word in draft.remaining()})
    draft.note(f"every number is followed by {quoted(unit)}, which was left off")
    return unit


def _settle_limits(draft: Draft, choice: str) -> None:
    values = {}
    for word in draft.remaining():
        split = split_limit(draft.words[word])
        if split is None or (limit := draft.value_of(split[1])) is None:
            continue
        # Half of an upper limit would put the highest values among the middling ones.
        halved = choice == "half" and split[0] == "<"
        values[word] = np.nan if choice == "missing" else limit / 2 if halved else limit
        reading = "missing" if choice == "missing" else number_text(values[word])
        draft.note(f"{draft.describe([word])} was read as {reading}, as you chose")
    draft.resolve(values)


def _unreadable(draft: Draft, words: list[int]) -> PredimpError:
    name = draft.name
    column = f"Column {quoted(name)}"
    limits = {word: split for word in words if (split := split_limit(draft.words[word]))}
    doubtful = [
        word
        for word in words
        if parse_numeral(text := limits[word][1] if word in limits else draft.words[word])
        and draft.value_of(text) is None
    ]
    if doubtful:
        return PredimpError(
            f"{column} has {draft.describe(doubtful, 2)}, where the mark could be a decimal mark "
            "or could separate thousands. Say which decimal mark the file uses.",
            [
                Remedy("The decimal mark is a point", {"decimal": "."}),
                Remedy("The decimal mark is a comma", {"decimal": ","}),
            ],
        )
    if unit := _shared_unit(draft):
        return PredimpError(
            f"{column} has the unit {quoted(unit)} in every cell, as in "
            f"{draft.describe(words[:1])}. Set the column to numeric to leave the unit off.",
            [Remedy(f"Read the numbers without {unit}", {"numeric": [name]})],
        )
    as_categories = []
    if len(np.unique(draft.numbers)) + len(words) <= 2 * _MOST_CODES:
        as_categories = [Remedy("Treat the column as categories", {"categorical": {name: None}})]
    if limits:
        choices = {"half": "Use half the limit", "limit": "Use the limit"}
        if all(side == ">" for side, _ in limits.values()):
            del choices["half"]
        choices["missing"] = "Treat as missing"
        return PredimpError(
            f"{column} has {draft.describe(list(limits))}, beyond a limit of measurement. Choose "
            "what such a cell stands for: the limit, "
            f"{'half of it, ' if 'half' in choices else ''}or "
            "missing. Leaving out the most extreme values can bias the result.",
            [Remedy(label, {"detection_limit": {name: key}}) for key, label in choices.items()]
            + as_categories,
        )
    texts = [draft.words[word] for word in words]
    if beyond := _beyond_an_unstated_limit(draft, words):
        return beyond
    remedies = [
        Remedy(f"Read {text} as {meant}", {"replace": {name: {text: meant}}})
        for text in texts[:3]
        if (meant := _likely_meant(text))
    ]
    if len(texts) <= 50 and not np.isnan(draft.numbers).all():
        remedies.append(Remedy("Treat as missing", {"missing": {name: texts}}))
    cells = counted(int(draft.rows_with(words).sum()), "cell is", "cells are")
    return PredimpError(
        f"{column} should hold numbers, but {cells} not a number: {draft.describe(words)}. "
        f"{_advice(draft, words)}",
        remedies + as_categories,
    )


def _beyond_an_unstated_limit(draft: Draft, words: list[int]) -> PredimpError | None:
    """ND or <LOD. Any frequent word may mean that, if the numbers stop short at their low end."""
    values = draft.numbers[~np.isnan(draft.numbers)]
    if not len(values) or values.min() < 0 or values.max() == 0:
        return None
    cut_off, counts, said = cut_off_below(values), draft.word_counts(), draft.words
    below = [word for word in words if may_be_below_limit(said[word])]
    above = [word for word in words if says_above_limit(said[word])]
    if cut_off and not below + above:
        frequent = max(5, len(values) / 20)
        worded = (word for word in words if not any(map(str.isdigit, said[word])))
        below = [w for w in worded if counts[w] >= frequent and not _likely_meant(said[w])]
        below = [word for word in below if draft.keys[word] not in INFINITE]
    if not (found := below or above):
        return None
    texts, highest = [said[word] for word in found], number_text(values.max())
    meanings = stand_ins(values) if below else {highest: f"the highest value, {highest}"}
    readings = [
        Remedy(f"Read as {label}", {"replace": {draft.name: dict.fromkeys(texts, meant)}})
        for meant, label in meanings.items()
    ]
    unmeasured = Remedy("Not measured: treat as missing", {"missing": {draft.name: texts}})
    likely = cut_off or not below or any(map(says_below_limit, texts))
    return PredimpError(
        f"Column {quoted(draft.name)} has {draft.describe(found)}, which may mean "
        f"{'below' if below else 'above'} the limit of measurement. Such a value is not missing, "
        "and must not be imputed from those that were measured. Say what it stands for.",
        [*readings, unmeasured] if likely else [unmeasured, *readings],
    )


def _likely_meant(text: str) -> str | None:
    if text.casefold() in ("none", "nil"):
        return "0"
    digits = text.translate(_LOOKALIKE_DIGITS)
    return digits if parse_numeral(digits) else None


def _advice(draft: Draft, words: list[int]) -> str:
    texts = [draft.words[word] for word in words]
    if draft.name in texts:
        return "The column names appear again there, as when two files are joined. Delete that row."
    if any(draft.keys[word] in INFINITE for word in words):
        return (
            "An infinite value often comes from the logarithm of zero or a division by zero. "
            "Correct it or treat it as missing."
        )
    if any(split_unit(text) and not _likely_meant(text) for text in texts[:20]):
        return (
            "Its unit may differ from the rest of the column. Enter the number alone, in the "
            "column's unit, or treat it as missing."
        )
    if not all(map(str.isascii, texts)):
        return "Correct it or treat it as missing. If its letters look wrong, name the encoding."
    return "Correct it or treat it as missing."
