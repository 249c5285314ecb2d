"""A pandas DataFrame as a table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from predimp_core.data.cells import Cells, LazyCells, cells_from_objects
from predimp_core.data.labels import tidy
from predimp_core.data.numerals import Notation
from predimp_core.data.options import ReadOptions
from predimp_core.data.table import Table
from predimp_core.errors import PredimpError
from predimp_core.limits import check_shape

ValueLabels = Mapping[str, Mapping[Any, str]]
FRAME_NAME = "the data"


def read_frame(
    frame: pd.DataFrame,
    options: ReadOptions,
    name: str = FRAME_NAME,
    value_labels: ValueLabels | None = None,
) -> Table:
    check_shape("The table", *frame.shape, max_cells=frame.size)
    if frame.empty:
        raise PredimpError(f"There are no rows of data in {name}.")
    headings = tuple(
        tidy(" ".join(map(str, heading)) if isinstance(heading, tuple) else str(heading))
        for heading in frame.columns.tolist()
    )
    return Table(
        name,
        headings,
        _FrameCells(frame, value_labels or {}),
        np.arange(1, len(frame) + 1),
        ReadOptions(decimal=options.decimal),
        Notation(options.decimal, stated=options.decimal is not None),
    )


class _FrameCells(LazyCells):
    def __init__(self, frame: pd.DataFrame, value_labels: ValueLabels) -> None:
        super().__init__(frame.shape[1])
        self._frame = frame.copy(deep=False)
        self._headings = frame.columns.tolist()
        self._frame.columns = pd.RangeIndex(frame.shape[1])
        self._value_labels = value_labels

    def make(self, position: int) -> Cells:
        value_labels = self._value_labels.get(self._headings[position])
        series = self._frame[position]
        return _labelled_cells(series, value_labels) if value_labels else _cells(series)


def _labelled_cells(series: pd.Series, value_labels: Mapping[Any, str]) -> Cells:
    cells = _cells(series)
    if cells.text is not None:
        return _cells(series.replace(dict(value_labels)))
    numeric = {float(code): text for code, text in value_labels.items() if type(code) is not str}
    return replace(cells, value_labels=numeric)


def _cells(series: pd.Series) -> Cells:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        levels = cells_from_objects(dtype.categories.tolist()).shown()
        codes = series.cat.codes.to_numpy()
        text = pa.array(levels, pa.string()).take(pa.array(codes, mask=codes < 0))
        return Cells(text=text, declared_levels=tuple(levels))
    if dtype.kind in "iuf":
        return Cells(series.to_numpy(float, na_value=np.nan))
    if dtype.kind == "m":
        return Cells(series.dt.total_seconds().to_numpy(float, na_value=np.nan) / 86_400)
    if dtype.kind in "bM":
        return Cells(text=pa.array(series.astype("str")), declared_dates=dtype.kind == "M")
    if isinstance(dtype, pd.StringDtype):
        return Cells(text=pa.array(series.array, pa.large_string()))
    return cells_from_objects(series.astype(object).where(series.notna(), None).tolist())
