"""Numbers as they are shown to readers: to the precision that their interval supports."""

from math import floor, isfinite, log10
from typing import Protocol

import numpy as np

UNDEFINED = "–"


class Estimated(Protocol):
    @property
    def apparent(self) -> float: ...
    @property
    def estimate(self) -> float: ...
    @property
    def lower(self) -> float: ...
    @property
    def upper(self) -> float: ...


def decimals(value: Estimated) -> int:
    """Enough for two significant digits of the interval's width, or else of the value."""
    scale = value.upper - value.lower if value.upper > value.lower else abs(value.apparent)
    fewest = 3 if scale < 0.3 else 2
    return min(max(1 - floor(log10(scale)), fewest), 6) if scale > 1e-9 else 3


def fixed(number: float, places: int, signed: bool = False) -> str:
    if not isfinite(number):
        return UNDEFINED
    sign = "+" if signed and round(number, places) else ""
    text = f"{number:{sign}.2e}" if abs(number) >= 1e6 else f"{number:{sign}z.{places}f}"
    return text.replace("-", "−")


def interval_text(value: Estimated, signed: bool = True) -> str:
    """Such as "+0.003 to +0.021"."""
    if not (isfinite(value.lower) and isfinite(value.upper)):
        return UNDEFINED
    return " to ".join(limit_text(x, decimals(value), signed) for x in (value.lower, value.upper))


def limit_text(limit: float, places: int, signed: bool = False) -> str:
    """Never rounded to zero, which would hide the side of zero that it is on."""
    while places < 6 and abs(limit) > 5e-7 and not round(limit, places):
        places += 1
    return fixed(limit, places, signed)


def estimate_text(value: Estimated, signed: bool = True) -> str:
    """Such as "+0.012 (95% interval +0.003 to +0.021)"."""
    estimate, interval = (
        fixed(value.estimate, decimals(value), signed),
        interval_text(value, signed),
    )
    return estimate if interval == UNDEFINED else f"{estimate} (95% interval {interval})"


def significant(number: float, digits: int = 3) -> str:
    """For ratios and coefficients, whose size depends on their unit."""
    if not isfinite(number) or not number:
        return fixed(number, 0)
    if not 1e-4 <= abs(number) < 1e6:
        return f"{number:.{digits - 1}e}".replace("-", "−")
    return fixed(number, max(digits - 1 - floor(log10(abs(number))), 0))


def p_text(p: float, named: bool = True) -> str:
    """Such as "p = 0.032" or "p < 0.001"; in a table's cell, "0.032" or "< 0.001"."""
    if not isfinite(p):
        return UNDEFINED
    number = "< 0.001" if p < 0.001 else fixed(p, 3 if p < 0.1 else 2)
    return number if not named else f"p {number}" if p < 0.001 else f"p = {number}"


def percent_text(share: float | np.floating) -> str:
    """Never rounded to 0% or 100% unless it is exactly so."""
    if 0 < share < 0.0005 or 0.9995 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return fixed(100 * float(share), 1).removesuffix(".0") + "%"


def ratio_text(ratio: float, lower: float, upper: float) -> str:
    """Such as "1.52 (1.10 to 2.13)", with more digits for a ratio that is close to 1."""
    if not isfinite(lower + upper):
        return significant(ratio)
    digits = next((d for d in (3, 4, 5) if upper - lower > ratio * 3 * 10.0 ** (1 - d)), 6)
    texts = [significant(value, digits - (value < 1)) for value in (ratio, lower, upper)]
    return f"{texts[0]} ({texts[1]} to {texts[2]})"


def percent(share: float, places: int = 1) -> str:
    return f"{fixed(100 * share, places)}%" if isfinite(share) else UNDEFINED
