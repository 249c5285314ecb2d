"""Results below an assay's limit, where the file does not say what that limit is."""

import re
from math import floor, log10

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.labels import label_key
from predimp_core.text.phrases import number_text

_BELOW = re.compile(
    r"^<|l?lo[dq]|^(?:bdl|bld|blq|bql|tnd|neg\w*)$|below|less|detect|nachweis|検出|感度|陰性"
)
_NOT_DETECTED_OR_NOT_DONE = ("nd", "n.d", "n/d")
_FEWEST = 20


def says_below_limit(text: str) -> bool:
    key = label_key(text)
    return bool(_BELOW.search(key)) and not says_above_limit(text)


def says_above_limit(text: str) -> bool:
    return bool(re.search(r"^>|ulo[dq]|above|^alq$", label_key(text)))


def may_be_below_limit(text: str) -> bool:
    return says_below_limit(text) or label_key(text) in _NOT_DETECTED_OR_NOT_DONE


def cut_off_below(values: Array) -> bool:
    """Whether the values crowd against their lowest, where a whole distribution thins out."""
    if len(values) < _FEWEST or values.min() <= 0:
        return False
    lowest, tenth, lower, upper = np.quantile(np.log(values), [0, 0.1, 0.3, 0.7])
    return bool(tenth - lowest < 0.7 * (upper - lower))


def stand_ins(values: Array, limit: float | None = None) -> dict[str, str]:
    """What a result below the limit may be read as, and the words for each choice."""
    limit = limit or _likely_limit(float(values[values > 0].min()))
    half, whole = number_text(limit / 2), number_text(limit)
    return {half: f"{half}, half of a limit of {whole}", whole: f"the limit, {whole}", "0": "0"}


def _likely_limit(lowest: float) -> float:
    """The round number just under the lowest value that was detected."""
    steps = (10.0 ** (floor(log10(lowest)) - digits) for digits in (0, 1))
    rounded = (float(f"{floor(lowest / step + 1e-9) * step:.2g}") for step in steps)
    return next(each for each in rounded if each > 0.85 * lowest)
