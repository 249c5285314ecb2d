"""One of several comparisons that are set side by side. A failure is a finding like any other."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import nan
from typing import Any, Self

from predimp_core.comparison.estimates import IndexValue, Value
from predimp_core.comparison.result import Result
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.verdict import Verdict
from predimp_core.errors import Cancelled, Caution, PredimpError
from predimp_core.indices.catalogue import HEADLINE_INDICES
from predimp_core.models.model import RatioTest


@dataclass(frozen=True)
class Variant:
    """A result without its patients and fits, or the `problem` that stopped it.

    `compare(data, settings=variant.settings)` gives the whole result. `adjusted_p` is NaN unless
    the variant is one of several candidates.
    """

    name: str
    label: str
    settings: Settings | None = None
    n: int | None = None
    verdict: Verdict | None = None
    indices: Mapping[str, IndexValue] = field(default_factory=dict)
    nested_test: RatioTest | None = None
    cautions: tuple[Caution, ...] = ()
    problem: str | None = None
    adjusted_p: float = nan

    @classmethod
    def attempt(cls, name: str, label: str, run: Callable[[], Result]) -> Self:
        try:
            found = run()
        except Cancelled:
            raise
        except PredimpError as error:
            return cls(name, label, problem=str(error))
        return cls(
            *(name, label, found.settings, found.n, found.verdict),
            *(found.indices, found.nested_test, found.cautions),
        )

    @property
    def p(self) -> float:
        return nan if self.nested_test is None else self.nested_test.p

    def row(self) -> dict[str, Any]:
        """Flat values: each main index's estimate, and its "_apparent", "_lower", "_upper"."""
        row: dict[str, Any] = {"name": self.name, "label": self.label, "verdict": self.verdict}
        for key in (*HEADLINE_INDICES, "brier"):
            value = self.indices.get(key, Value(nan))
            row[key] = value.estimate
            row |= {
                f"{key}_{part}": getattr(value, part) for part in ("lower", "upper", "apparent")
            }
        chisq, df, p = self.nested_test or (nan, nan, nan)
        cautions = [caution.text for caution in self.cautions]
        return row | {
            "chisq": chisq,
            "df": df,
            "p": p,
            "cautions": cautions,
            "problem": self.problem,
        }
