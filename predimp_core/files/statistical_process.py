"""Run as a script: a statistical file on standard input, its pickled contents on standard output.

A damaged file can crash pyreadstat's C library. In a process of its own that is a message to the
user, not the end of the dashboard. Importing nothing of the package keeps the start quick.
"""

import io
import pickle
import sys
from typing import Any

import numpy as np

UNREADABLE, OUT_OF_MEMORY = 65, 71  # exit statuses
_DESCRIBING = (
    *("number_rows", "variable_value_labels", "column_names_to_labels"),
    *("original_variable_types", "variable_storage_width"),
)


def read(content: bytes, function: str, encoding: str | None, limits: list[int]) -> tuple:
    """The shape, the columns unless it is past a limit, and what the file says about them."""
    import pyreadstat

    def call(**arguments: Any) -> Any:
        reader = getattr(pyreadstat, function)
        return reader(
            io.BytesIO(content),
            encoding=encoding,
            output_format="dict",
            disable_datetime_conversion=True,
            **arguments,
        )

    max_rows, max_columns, max_cells, batch_cells = limits
    _, about = call(metadataonly=True)
    described = {name: getattr(about, name) for name in _DESCRIBING}
    width = max(about.number_columns, 1)
    most_rows = min(max_rows, max_cells // width)
    if width > max_columns or (about.number_rows or 0) > most_rows:
        return (about.number_rows or 0, width), {}, described

    # Some files do not say how long they are, and every cell is a Python object at first.
    step, rows = batch_cells // width, 0
    pieces: dict[str, list[np.ndarray]] = {name: [] for name in about.column_names}
    while rows <= most_rows:
        batch, _ = call(row_offset=rows, row_limit=step)
        size = max(map(len, batch.values()), default=0)
        for name, values in batch.items():
            numeric = set(map(type, values)) <= {int, float, type(None)}
            pieces[name].append(np.array(values, float if numeric else object))
        rows += size
        if size < step:
            break
    columns = {name: np.concatenate(each) for name, each in pieces.items() if rows <= most_rows}
    return (rows, width), columns, described


if __name__ == "__main__":
    function, encoding, *limits = sys.argv[1:]
    try:
        contents = read(sys.stdin.buffer.read(), function, encoding or None, list(map(int, limits)))
    except ImportError:
        raise
    except Exception as error:
        sys.exit(OUT_OF_MEMORY if isinstance(error, MemoryError) else UNREADABLE)
    pickle.dump(contents, sys.stdout.buffer)
