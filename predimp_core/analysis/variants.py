"""One of several comparisons that are set side by side. A failure is a finding like any other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import nan
from typing import Any, Self

from predimp_core.comparison.estimates import IndexValue, Value
from predimp_core.comparison.result import Result
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.verdict import Verdict
from predimp_core.errors import Caution, PredimpError, Remedy
from predimp_core.indices.catalogue import HEADLINE_INDICES
from predimp_core.models.model import RatioTest
from predimp_core.text.phrases import listed


@dataclass(frozen=True)
class Variant:
    """A result without its patients and fits, or the `problem` that stopped it.

    `compare(data, settings=variant.settings)` gives the whole result. `adjusted_p` is NaN unless
    the variant is one of several candidates. `remedies` are those of the problem.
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
    remedies: tuple[Remedy, ...] = ()

    @classmethod
    def attempt(cls, name: str, label: str, run: Callable[[], Result]) -> Self:
        try:
            found = run()
        except PredimpError as error:
            return cls.refused(name, label, error)
        return cls(
            *(name, label, found.settings, found.n, found.verdict),
            *(found.indices, found.nested_test, found.cautions),
        )

    @classmethod
    def refused(cls, name: str, label: str, error: PredimpError) -> Self:
        return cls(name, label, problem=str(error), remedies=error.remedies)

    @property
    def unsettled(self) -> bool:
        """Whether a caution withholds its verdict, so that its numbers may mislead."""
        return any(caution.withholds_verdict for caution in self.cautions)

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


def cautions_among(variants: Sequence[Variant], known: Sequence[Caution] = ()) -> list[Caution]:
    """Each caution or problem once, opening with whom it is about, and the gravest first.

    `known` cautions are left out.
    """
    said = {caution.text for caution in known}
    found: dict[str, tuple[Caution, list[str]]] = {}
    for variant in variants:
        refusals = [Caution(variant.problem, variant.remedies, True)] if variant.problem else []
        for caution in (*refusals, *variant.cautions):
            if caution.text not in said:
                found.setdefault(caution.text, (caution, []))[1].append(variant.label)
    opened = [
        replace(each, text=f"With {listed(who, 4)}: {each.text}") for each, who in found.values()
    ]
    return sorted(opened, key=lambda caution: not caution.withholds_verdict)
