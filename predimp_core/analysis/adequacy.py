"""How much of the new model's information is new, and whether there are patients enough for it."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from math import ceil, expm1, nan
from typing import Any, Literal

import numpy as np

from predimp_core.analysis.prediction import fitted_model
from predimp_core.comparison.fitting import fit_design
from predimp_core.comparison.result import Result
from predimp_core.data.options import Needs
from predimp_core.errors import PredimpError
from predimp_core.memo import remembered
from predimp_core.models.sample_size import Criteria, max_r_squared, riley_criteria
from predimp_core.resampling.tasks import single_threaded_blas
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import counted

_ASSUMED_SHARE = 0.15  # of the largest R-squared: Riley et al.'s (2020) advice when none is known
_SOURCES = {
    "given": "as given",
    "estimated": "estimated from these data after allowing for overfitting",
    "assumed": f"assumed to be {_ASSUMED_SHARE:.0%} of the most that is possible",
}


@dataclass(frozen=True)
class NewInformation:
    """Harrell's fraction of new information, 1 - `old_chisq` / `new_chisq`.

    Each is a likelihood-ratio chi-square against the intercept alone. With Firth's methods all
    the likelihoods carry the new model's penalty, as in the nested test.
    """

    old_chisq: float
    new_chisq: float
    fraction: float
    sentence: str

    def to_dict(self) -> dict[str, Any]:
        return json_values(asdict(self))


@dataclass(frozen=True)
class SampleSize:
    """Riley's criteria for the new model, beside the patients that it was fitted on."""

    n: int
    events: int
    terms: int
    r_squared: float
    max_r_squared: float
    r_squared_source: Literal["given", "estimated", "assumed"]
    criteria: Criteria

    @property
    def needed(self) -> int:
        return self.criteria.needed

    @property
    def needed_events(self) -> int:
        return ceil(self.needed * self.events / self.n)

    @property
    def enough(self) -> bool:
        return self.n >= self.needed

    @property
    def sentence(self) -> str:
        finding = "enough to fit it"
        if self.n < max(self.criteria.shrinkage, self.criteria.optimism):
            finding = "so expect some overfitting"
        elif not self.enough:
            finding = "enough to limit overfitting but not to know the overall risk within 5 points"
        return (
            f"By Riley's criteria, a model with {counted(self.terms, 'term')} needs at least "
            f"{counted(self.needed, 'patient')} ({counted(self.needed_events, 'event')}); you have "
            f"{self.n:,} ({counted(self.events, 'event')}), {finding}. This takes Cox-Snell R² as "
            f"{self.r_squared:.2g}, {_SOURCES[self.r_squared_source]}. The criteria do not say "
            "whether there are patients enough to judge the marker, which often takes far more."
        )

    def to_dict(self) -> dict[str, Any]:
        derived = ("needed", "needed_events", "enough", "sentence")
        values = asdict(self) | {name: getattr(self, name) for name in derived}
        return json_values(values | {"criteria": self.criteria._asdict()})


def new_information(result: Result) -> NewInformation:
    tool = "The fraction of new information"
    fitted_model(result, "new", tool)
    if result.settings.robust or result.settings.centre:
        raise PredimpError(f"{tool} does not cover weights, centres or repeated patients.")
    total = _chisq_of_new_model(result)
    if total is None:
        raise PredimpError(
            f"{tool} rests on likelihood ratios, which a ridge or lasso penalty makes invalid. "
            "Choose maximum likelihood or one of Firth's methods."
        )
    if result.nested_test is None:
        raise PredimpError(f"{tool} needs a new model that contains all of the old one.")
    added = min(result.nested_test.chisq, total)
    if total < 1e-9:
        return NewInformation(0, 0, nan, "Neither model holds any information about the outcome.")
    sentence = (
        f"{added / total:.0%} of the new model's predictive information is new (likelihood-ratio "
        f"χ² {total - added:,.1f} without the added terms, {total:,.1f} with them)."
    )
    if result.nested_test.p >= 0.05:
        sentence += " Chance alone could add this much."
    return NewInformation(total - added, total, added / total, sentence)


def sample_size(result: Result, r_squared: float | None = None) -> SampleSize:
    """`r_squared` is the Cox-Snell R-squared that you expect, best taken from earlier studies.

    Without it, the new model's own is used, times van Houwelingen's shrinkage 1 - terms / chi².
    Where that is not positive or there is no chi-square, 15% of the largest possible is assumed.
    """
    tool, outcome = "The sample-size check", result.development.outcome
    terms = len(fitted_model(result, "new", tool).design.terms) - 1
    if (events := outcome.events) is None:
        raise PredimpError(f"{tool} does not cover {outcome.description}.")
    if result.settings.centre or not result.settings.plain_cohort:
        raise PredimpError(f"{tool} covers only one cohort of independent patients.")
    if not terms:
        raise PredimpError(f"{tool} needs a new model with at least one covariate.")
    n, follow_up = len(outcome), result.offers(Needs.FOLLOW_UP)
    largest = max_r_squared(events / n, follow_up)
    source: Literal["given", "estimated", "assumed"]
    if r_squared is not None:
        source = "given"
        if not 1e-6 <= r_squared < largest:
            raise PredimpError(
                f"With this many events, Cox-Snell R² lies between 0 and {largest:.3f}, so it "
                f"cannot be {r_squared:g}."
            )
    elif (chisq := _chisq_of_new_model(result)) is not None and chisq > terms:
        source, r_squared = "estimated", min(-expm1(-chisq / n), largest) * (1 - terms / chisq)
    else:
        source, r_squared = "assumed", _ASSUMED_SHARE * largest
    criteria = riley_criteria(terms, r_squared, events / n, follow_up)
    return SampleSize(n, events, terms, r_squared, largest, source, criteria)


def _chisq_of_new_model(result: Result) -> float | None:
    """Against the intercept alone; None for a method with no likelihood-ratio test."""
    new, settings = result.models["new"], result.settings
    if len(new.design.terms) == 1:
        return 0.0
    null = fit_design(result.study.fitted, new.design.only([]), np.zeros(1, bool), settings)
    test = new.model.test_against(null)
    return None if test is None else test.chisq


@remembered
def adequacy_sentences(result: Result) -> dict[str, str]:
    """Those of "new_information" and "sample_size" that apply."""
    found = {}
    for tool in (new_information, sample_size):
        with suppress(PredimpError), single_threaded_blas():
            found[tool.__name__] = tool(result).sentence
    return found
