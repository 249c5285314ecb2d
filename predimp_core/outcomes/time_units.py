"""The unit that times are recorded in, and the one that the horizon is spoken of in."""

import re
from dataclasses import dataclass
from math import floor, isclose, log10
from typing import Self

from predimp_core.data.dates import DAYS_IN
from predimp_core.data.names import words_of
from predimp_core.errors import PredimpError, Remedy
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.text.phrases import named, quoted

UNITS = {"hours": 1 / 24, **DAYS_IN}
_SHORT_FORMS = {"day": "days", "yrs": "years", "mos": "months", "wks": "weeks", "hrs": "hours"}


def unit_in_name(name: str) -> str | None:
    units = UNITS.keys() & {_SHORT_FORMS.get(word, word) for word in words_of(name)}
    # In a name such as "survival_10_years", the word need not be the unit.
    return units.pop() if len(units) == 1 and not re.search(r"\d", name) else None


@dataclass(frozen=True)
class TimeUnits:
    """`source` says where the times come from. A unit is None if nobody has named it."""

    source: str = '"time"'
    unit: str | None = None
    spoken_unit: str | None = None
    from_landmark: bool = False

    @classmethod
    def of(cls, options: OutcomeOptions) -> Self:
        if options.dates:
            source = f"the dates {named(options.dates)}"
            return cls(source, "days", options.horizon_unit or "days", bool(options.landmark))
        source, unit = (
            quoted(str(options.time)),
            options.time_unit or unit_in_name(str(options.time)),
        )
        if options.horizon_unit and not unit:
            raise PredimpError(
                f"The horizon is in {options.horizon_unit}. Say which unit {source} is in.",
                [Remedy(f"It is in {each}", {"time_unit": each}) for each in DAYS_IN],
            )
        return cls(source, unit, options.horizon_unit or unit, bool(options.landmark))

    @property
    def scale(self) -> float:
        """How many recorded units make a spoken one."""
        return UNITS[self.spoken_unit] / UNITS[self.unit] if self.unit and self.spoken_unit else 1

    def recorded(self, spoken: float) -> float:
        """Five years are 1,826 whole days, so whoever was last seen then has reached them."""
        time = spoken * self.scale
        whole = self.unit in ("days", "weeks") and self.scale > 1 and time >= 1
        return float(floor(time + 1e-9)) if whole else time

    def spoken(self, time: float) -> float:
        """The roundest number that `recorded` turns into this time."""
        tried = (float(f"{time / self.scale:.{digits}g}") for digits in range(1, 7))
        return next((x for x in tried if isclose(self.recorded(x), time)), time / self.scale)

    def rounded_down(self, time: float) -> float:
        """A spoken horizon of two digits that is no later than this positive time."""
        step = 10.0 ** (floor(log10(time / self.scale)) - 1)
        return float(f"{floor(time / self.scale / step + 1e-9) * step:.2g}")

    def length(self, spoken: float) -> str:
        """Such as "5 years", or "5" with no unit."""
        unit = self.spoken_unit or ""
        return f"{spoken:g} {unit.removesuffix('s') if spoken == 1 else unit}".strip()

    def text(self, time: float) -> str:
        return self.length(self.spoken(time))

    def rough_text(self, time: float) -> str:
        return self.length(float(f"{time / self.scale:.{3 if time < 999 * self.scale else 5}g}"))

    def within(self, time: float) -> str:
        if self.from_landmark:
            return f"within {self.text(time)} of the landmark"
        return f"{'within' if self.spoken_unit else 'by time'} {self.text(time)}"

    def use_horizon(self, time: float) -> list[Remedy]:
        if time <= 0:
            return []
        spoken = self.rounded_down(time)
        return [Remedy(f"Use a horizon of {self.length(spoken)}", {"horizon": spoken})]
