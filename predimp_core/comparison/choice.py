"""An account of a search for the best marker or cut-off: what won, how often, and what it hid."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from math import isfinite, nan
from typing import Any, Self

import numpy as np
from scipy.special import chdtrc, chdtri

from predimp_core.comparison.choosing import Choose, Chosen
from predimp_core.comparison.estimates import IndexValue, index_measure, index_values
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.verdict import error_change, error_share
from predimp_core.design.terms import cut_text
from predimp_core.indices.index import Index
from predimp_core.models.model import RatioTest
from predimp_core.models.search import Cuts, Markers
from predimp_core.resampling.experiment import Experiment
from predimp_core.resampling.tasks import Progress
from predimp_core.text.phrases import counted, quoted, sentences
from predimp_core.text.rounding import p_text, significant


@dataclass(frozen=True)
class Choice:
    """`winner` is the marker that was chosen, or that was cut at `cut`, among `tried` options.

    Attributes
    ----------
    wins
        The share of resamples that each candidate won, the largest first. Empty for a cut-off.
    cut_limits
        The 95% interval of the cut-off.
    uncorrected, unadjusted_p
        The deciding gain and the nested test's p, as if the winner had been named in advance.
        The gain is None unless the choice was repeated in resamples.
    bartlett
        Whether the nested test has Bartlett's correction.
    """

    winner: str
    tried: int
    unadjusted_p: float = nan
    uncorrected: IndexValue | None = None
    wins: Mapping[str, float] = field(default_factory=dict)
    cut: float | None = None
    cut_limits: tuple[float, float] = (nan, nan)
    bartlett: bool = False

    @classmethod
    def of(
        cls,
        chosen: Chosen,
        experiment: Experiment,
        deciding: Index,
        test: RatioTest | None,
        executor: Executor | None,
        progress: Progress,
    ) -> Self:
        search, names = chosen.step.search, chosen.pool.designs[1].candidates
        p = test.p if test else nan
        found = cls(chosen.coding.name, len(names), p, bartlett=chosen.step.corrects_its_test)
        if isinstance(search, Cuts):
            found = replace(found, tried=len(search.cuts), cut=chosen.coding.cut)
        if not (batches := experiment.learnt_by(Choose)):
            return found
        options, plain = np.concatenate(batches), as_if_named(experiment)
        resampled = plain.run(index_measure([deciding]), executor, progress)[1]
        found = replace(found, uncorrected=index_values(plain, [deciding], resampled)[deciding.key])
        if isinstance(search, Markers):
            shares = np.bincount(search.marker_of[options], minlength=len(names)) / len(options)
            order = np.argsort(-shares, kind="stable")
            return replace(found, wins={names[at]: float(shares[at]) for at in order})
        if experiment.plan.kind != "bootstrap":
            return found
        return replace(found, cut_limits=cut_limits(chosen, experiment))

    @property
    def subject(self) -> str:
        """What the new model adds, as it stands in a verdict."""
        if self.cut is not None:
            return f"{quoted(self.winner)} at its best cut-off ({cut_text(self.cut)})"
        best = f" (the best of {self.tried:,} candidates)" if self.tried > 1 else ""
        return quoted(self.winner) + best

    @property
    def sentence(self) -> str:
        """How firm the choice is, and what allowing for it changed."""
        firmness = ""
        if self.wins:
            firmness = f"{quoted(self.winner)} won in {self.wins[self.winner]:.0%} of resamples."
        elif isfinite(self.cut_limits[0]):
            lower, upper = (significant(x) for x in self.cut_limits)
            firmness = f"The cut-off's 95% interval is {lower} to {upper}."
        if self.uncorrected is None or self.uncorrected.unstable or self.tried == 1:
            return firmness
        seemed = error_change(error_share(self.uncorrected).estimate)
        p = f" ({p_text(self.unadjusted_p)})" if isfinite(self.unadjusted_p) else ""
        return sentences(
            firmness,
            f"Without allowing for the search, prediction error would have seemed {seemed}{p}.",
        )

    @property
    def methods(self) -> str:
        if self.cut is None:
            return (
                f"{quoted(self.winner)} was the best of {counted(self.tried, 'candidate')}, by "
                "the score test of adding each to the old model."
            )
        return (
            f"That was the best of {counted(self.tried, 'possible cut-off')}, by the sum of the "
            "old model's residuals above it, which extends Youden's index to covariates."
        )

    def to_dict(self) -> dict[str, Any]:
        gain = self.uncorrected
        parts = ("estimate", "lower", "upper")
        seemed = gain and {"index": gain.index.key} | {x: getattr(gain, x) for x in parts}
        return vars(self) | {"uncorrected": seemed}


def as_if_named(experiment: Experiment) -> Experiment:
    """The same resamples, each of which keeps the full data's choice."""
    steps = tuple(step for step in experiment.steps if not step.searches)
    return replace(experiment, steps=steps, learnt=())


def naming_the_winner(chosen: Chosen, settings: Settings) -> Settings:
    """The settings of the same two models, had there been no search."""
    name, cut = chosen.coding.name, chosen.coding.cut
    if settings.cut_to_find:
        return settings.changed(split=settings.split | {name: cut})
    return settings.adding([name])


def allowing_for_the_search(test: RatioTest | None, chosen: Chosen) -> RatioTest | None:
    """The winner's own statistic, with the chance that any winner's p would be as small."""
    step = chosen.step
    if test is None or len(step.search.widths) == 1:
        return test
    own = _in_small_samples(test, step)
    return test._replace(p=step.search.adjusted_p(step.in_full_data(), own, step.settings.seed))


def _in_small_samples(test: RatioTest, step: Choose) -> float:
    """The p under Bartlett's (1938) correction, as it is for a linear regression.

    A search reads the far tail, where a statistic a few percent too large errs twice as often.
    """
    if not step.corrects_its_test:
        return test.p
    spent = len(step.design.terms) + test.df / 2 + 1
    share = max(1 - spent / step.family.weight.sum(), 0.1)
    return float(chdtrc(test.df, share * chdtri(test.df, test.p)))


def cut_limits(chosen: Chosen, experiment: Experiment) -> tuple[float, float]:
    """Percentiles of the resamples' cuts. In ranks, each arm is at least half of the other.

    The resamples stray to the side of the true step that the best cut already errs to.
    """
    search, resampled = chosen.step.search, np.concatenate(experiment.learnt_by(Choose))
    assert isinstance(search, Cuts)
    lower, upper = np.quantile(resampled, [0.025, 0.975], method="nearest")
    arms = np.maximum([chosen.option - lower, upper - chosen.option], 0)
    below, above = np.maximum(arms, arms[::-1] // 2)
    lower, upper = search.cuts.take([chosen.option - below, chosen.option + above], mode="clip")
    return float(lower), float(upper)
