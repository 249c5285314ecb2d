"""A column's cells as the file holds them, before anything is decided about their meaning."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from predimp_core.data.labels import MISSING, label_key
from predimp_core.text.phrases import number_text


@dataclass(frozen=True, eq=False)
class Cells:
    """Stored numbers (NaN elsewhere), text (null elsewhere), or some of each."""

    numbers: np.ndarray | None = None
    text: pa.Array | pa.ChunkedArray | None = None
    value_labels: Mapping[float, str] = field(default_factory=dict)
    declared_levels: tuple[str, ...] = ()
    declared_dates: bool = False

    def __len__(self) -> int:
        return len(self.numbers) if self.numbers is not None else len(self.text or ())

    def take(self, positions: np.ndarray) -> "Cells":
        """The cells at these increasing positions."""
        if len(positions) == len(self):
            return self
        if len(positions) and positions[-1] - positions[0] + 1 == len(positions):
            return self.gather(slice(positions[0], positions[-1] + 1))
        return self.gather(positions)

    def gather(self, rows: np.ndarray | slice) -> "Cells":
        """The cells at these positions, in any order."""
        numbers = None if self.numbers is None else self.numbers[rows]
        if self.text is None:
            return replace(self, numbers=numbers)
        text = self.text[rows] if isinstance(rows, slice) else self.text.take(rows)
        return replace(self, numbers=numbers, text=text)

    def only(self, kept: np.ndarray) -> "Cells":
        """With the other cells blank."""
        numbers = None if self.numbers is None else np.where(kept, self.numbers, np.nan)
        text = None if self.text is None else pc.if_else(kept, self.text, None)
        return replace(self, numbers=numbers, text=text)

    def blank(self) -> np.ndarray:
        blank = np.ones(len(self), bool) if self.numbers is None else np.isnan(self.numbers)
        if self.text is not None:
            empty = pc.equal(pc.utf8_trim(self.text, " \t\u00a0\u3000\x00\x1a"), "")
            blank &= empty.fill_null(True).to_numpy(zero_copy_only=False)
        return blank

    def shown(self) -> list[str]:
        """Each cell as text."""
        texts = [None] * len(self) if self.text is None else self.text.to_pylist()
        if self.numbers is None:
            return [text or "" for text in texts]
        return [
            (text or "") if value != value else self.value_labels.get(value) or number_text(value)
            for text, value in zip(texts, self.numbers.tolist(), strict=True)
        ]

    def codes(self) -> np.ndarray:
        """Non-negative integers that are equal where the cells are."""
        codes = np.zeros(len(self), np.int64)
        if self.text is not None:
            codes += distinct_text(self.text)[1] + 1
        if self.numbers is not None:
            stored = ~np.isnan(self.numbers)
            codes[stored] = np.unique(self.numbers[stored], return_inverse=True)[1] + len(self) + 1
        return codes

    def identities(self) -> tuple[np.ndarray, np.ndarray]:
        """Codes from 0 that owe nothing to the rows' order, and the rows that identify nobody.

        Identifiers are compared as written: 007 is not 7.
        """
        _, first, codes = np.unique(self.codes(), return_index=True, return_inverse=True)
        written = [text.strip() for text in self.gather(first).shown()]
        nobody = np.array([label_key(text) in MISSING for text in written], bool)
        return np.unique(written, return_inverse=True)[1][codes], nobody[codes]


class LazyCells(Sequence[Cells]):
    """A table's columns, each made when it is first used."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._made: dict[int, Cells] = {}

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, position: Any) -> Any:
        position = range(self._count)[position]
        if position not in self._made:
            self._made[position] = self.make(position)
        return self._made[position]

    @abstractmethod
    def make(self, position: int) -> Cells: ...


def distinct_text(text: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The distinct texts, and each cell's index among them (-1 for null)."""
    encoded = text.dictionary_encode()
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    indices = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
    return encoded.dictionary, indices.to_numpy().astype(np.intp)


def cells_from_objects(values: Sequence[object]) -> Cells:
    """From Python values of any type, with None or '' for a blank."""
    numbers = np.full(len(values), np.nan)
    texts: list[str | None] = [None] * len(values)
    for position, value in enumerate(values):
        if type(value) is float:
            numbers[position] = value
        elif isinstance(value, str):
            texts[position] = value or None
        elif isinstance(value, Real | Decimal) and not isinstance(value, bool):
            numbers[position] = float(value)
        elif isinstance(value, timedelta):
            numbers[position] = value / timedelta(days=1)
        elif isinstance(value, datetime) and value.time() == time():
            texts[position] = str(value.date())
        elif value is not None:
            texts[position] = str(value)
    if not any(texts):
        return Cells(numbers)
    return Cells(None if np.isnan(numbers).all() else numbers, pa.array(texts, pa.string()))
