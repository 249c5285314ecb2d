"""Values that any JSON reader accepts."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

import numpy as np


def json_values(value: Any) -> Any:
    """Dictionaries, lists and Python scalars, with None for whatever is NaN or infinite."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: json_values(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_values(item) for item in value]
    return None if isinstance(value, float) and not isfinite(value) else value
