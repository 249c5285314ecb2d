"""A column part-way to being understood: its numbers read, its other cells still words."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from predimp_core.data.cells import Cells, distinct_text
from predimp_core.data.labels import label_key, tidy
from predimp_core.data.numerals import EITHER_WAY, Mark, Notation, marks_shown, parse_numeral
from predimp_core.text.phrases import in_rows, listed, number_text, quoted

_WORTH_BULK_READING = 500
_BLOCK = 50_000


@dataclass
class Draft:
    """Each row has a number, or the index of a word, or neither (NaN and -1) if it is missing."""

    name: str
    row_numbers: np.ndarray
    notation: Notation
    numbers: np.ndarray
    word_of_row: np.ndarray
    words: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    marks: set[Mark] = field(default_factory=set)
    largest: float = 0.0
    notes: list[str] = field(default_factory=list)

    def word_counts(self) -> np.ndarray:
        return np.bincount(self.word_of_row + 1, minlength=len(self.words) + 1)[1:]

    def remaining(self) -> list[int]:
        """The words that some row still holds."""
        return np.flatnonzero(self.word_counts()).tolist() if self.words else []

    def having_key(self, keys: frozenset[str]) -> list[int]:
        if keys.isdisjoint(self.keys):
            return []
        return [word for word in self.remaining() if self.keys[word] in keys]

    def rows_with(self, words: Iterable[int]) -> np.ndarray:
        chosen = np.zeros(len(self.words) + 1, bool)
        chosen[list(words)] = True
        return chosen[self.word_of_row]

    def describe(self, words: list[int], most: int = 4) -> str:
        """'"6O" (row 23) and "x" (rows 4 and 9)'."""
        parts = [
            f"{quoted(self.words[word])} ({in_rows(self.row_numbers[self.word_of_row == word])})"
            for word in words[:most]
        ]
        return listed(parts, most, total=len(words))

    def note(self, finding: str) -> None:
        self.notes.append(f"In {quoted(self.name)}, {finding}.")

    def value_of(self, text: str) -> float | None:
        numeral = parse_numeral(text)
        return self.notation.value(numeral, self.marks, self.largest) if numeral else None

    def resolve(self, values: dict[int, float]) -> None:
        """Give these words a number, or NaN for missing."""
        if values:
            lookup = np.full(len(self.words), np.nan)
            lookup[list(values)] = list(values.values())
            rows = self.rows_with(values)
            self.numbers[rows] = lookup[self.word_of_row[rows]]
            self.word_of_row[rows] = -1

    def drop(self, words: Iterable[int]) -> None:
        self.resolve(dict.fromkeys(words, np.nan))

    def write(self, rows: np.ndarray, word: str) -> None:
        self.numbers[rows] = np.nan
        self.word_of_row[rows] = len(self.words)
        self.words.append(tidy(word))
        self.keys.append(label_key(word))

    def read_numerals(self, texts: dict[int, str]) -> None:
        """Resolve the words whose text is a number that can be read in only one way here."""
        numerals = {word: each for word, text in texts.items() if (each := parse_numeral(text))}
        self.marks.update(marks_shown(numerals.values()))
        plain = [each.value for each in numerals.values() if not each.either_way]
        self.largest = np.fmax.reduce(np.abs(np.r_[0, self.numbers, plain]))
        values = {
            word: self.notation.value(each, self.marks, self.largest)
            for word, each in numerals.items()
        }
        read = {word: value for word, value in values.items() if value is not None}
        if thousands := [word for word in read if read[word] != numerals[word].value]:
            word = min(thousands, key=lambda word: read[word])
            self.note(f"{quoted(texts[word])} was read as {number_text(read[word])}, and so on")
        self.resolve(read)


def draft_column(name: str, cells: Cells, row_numbers: np.ndarray, notation: Notation) -> Draft:
    size = len(row_numbers)
    cells = with_clean_numbers(cells, notation)
    numbers = np.full(size, np.nan) if cells.numbers is None else cells.numbers.astype(float)
    draft = Draft(name, row_numbers, notation, numbers, np.full(size, -1, np.int32))
    if cells.text is not None:
        distinct, draft.word_of_row = distinct_text(cells.text)
        if len(distinct) > _WORTH_BULK_READING:
            distinct = _read_in_bulk(draft, distinct)
        draft.words = [tidy(text) for text in distinct.to_pylist()]
        draft.keys = [label_key(word) for word in draft.words]
        draft.read_numerals(dict(enumerate(draft.words)))
    if np.isinf(draft.numbers).any():
        draft.write(draft.numbers == np.inf, "Inf")
        draft.write(draft.numbers == -np.inf, "-Inf")
    return draft


def with_clean_numbers(cells: Cells, notation: Notation) -> Cells:
    """The fast way, for a column of text in which every cell is a plain number or empty."""
    if cells.text is None or cells.numbers is not None or notation.likely != ".":
        return cells
    text, numbers = cells.text, np.empty(len(cells))

    def convert(start: int, size: int = _BLOCK) -> None:
        block = text.slice(start, size).cast(pa.float64())
        numbers[start : start + size] = block.to_numpy(zero_copy_only=False)

    try:
        convert(0, 20)  # failing on a whole block is slow
        if len(numbers) <= _BLOCK:
            convert(0)
        else:
            with ThreadPoolExecutor(pa.cpu_count()) as pool:
                list(pool.map(convert, range(0, len(numbers), _BLOCK)))
    except pa.ArrowInvalid:
        return cells
    return replace(cells, numbers=numbers, text=None)


def _read_in_bulk(draft: Draft, distinct: pa.Array) -> pa.Array:
    """Read the ordinary numbers among many distinct texts at once, and return the other texts."""
    mark = draft.notation.likely or ","
    trimmed = pc.utf8_trim_whitespace(distinct)
    ordinary = pc.and_not(
        pc.match_substring_regex(trimmed, rf"^-?\d+([{mark}]\d+)?([eE][+-]?\d+)?$"),
        pc.match_substring_regex(trimmed, f"^{EITHER_WAY}$"),
    )
    numerals = trimmed.filter(ordinary)
    if pc.any(pc.match_substring(numerals, mark)).as_py():
        draft.marks.add(mark)
    # The extra last entry serves the rows whose index is -1.
    is_number = np.append(ordinary.to_numpy(zero_copy_only=False), False)
    values = np.full(len(is_number), np.nan)
    values[is_number] = pc.replace_substring(numerals, ",", ".").cast(pa.float64()).to_numpy()
    np.copyto(draft.numbers, values[draft.word_of_row], where=is_number[draft.word_of_row])
    renumbered = np.where(is_number, -1, np.cumsum(~is_number) - 1)
    renumbered[-1] = -1
    draft.word_of_row = renumbered[draft.word_of_row]
    return distinct.filter(pc.invert(ordinary))
