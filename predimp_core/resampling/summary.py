"""An account of the resampling: what was done, and every resample that was unusual."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from predimp_core.errors import Caution
from predimp_core.resampling.experiment import Experiment
from predimp_core.resampling.intervals import WIDEST, WINSORISED_SHARE
from predimp_core.resampling.plans import CrossValidation, FixedRisks
from predimp_core.resampling.steps import Fit
from predimp_core.resampling.what_if import CHANGED
from predimp_core.text.phrases import counted, sentences

_WORTH_A_CAUTION = 0.05


@dataclass(frozen=True)
class ResamplingSummary:
    """`kind` is "bootstrap", "cross_validation" or "fixed_risks". The rest count resamples.

    `further` ones were scored on the deciding index alone, because the call was close. `normal`
    says that fewer were drawn than usual, and that limits came from their standard deviation.
    """

    kind: str
    used: int
    skipped: int
    dropped_term: int
    separated: int
    unconverged: int
    folds: int | None
    further: int
    stretch: float = 1.0
    normal: bool = False

    @classmethod
    def of(cls, experiment: Experiment, used: int, further: int) -> Self:
        def count(flag: str) -> int:
            either = (
                [getattr(x, flag) for x in fits.values()] for fits in experiment.learnt_by(Fit)
            )
            return sum(int(np.any(flags, axis=0).sum()) for flags in either)

        plan = experiment.plan
        flags = {flag: count(flag) for flag in ("dropped_term", "separated", "unconverged")}
        folds = plan.folds if isinstance(plan, CrossValidation) else None
        return cls(
            plan.kind,
            used,
            plan.planned - used,
            **flags,
            folds=folds,
            further=further,
            stretch=plan.stretch,
            normal=plan.normal,
        )

    @property
    def refitted(self) -> bool:
        """Whether the risks were fitted to the scored patients, and so carry optimism."""
        return self.kind != FixedRisks.kind

    @property
    def description(self) -> str:
        """How the estimates and intervals were made."""
        if not self.used:
            return "No resamples were drawn, so there are no intervals."
        unit = "folds" if self.folds else "resamples"
        return sentences(
            self._recipe(),
            "With so many events the resampled values are nearly normal, so their percentiles were "
            "taken from their standard deviation, unless a test of normality failed."
            if self.normal
            else "",
            "For the limited number of independent patients, they were widened by a further "
            f"{self.stretch - 1:.0%}."
            if self.stretch > 1.005 and not self.folds
            else "",
            f"Each gain's interval also allows for {CHANGED} patients of a kind that the sample "
            "may lack, which matters for a rare marker.",
            f"As a limit lay near zero, the deciding gain rests on {self.further:,} further {unit}."
            if self.further
            else "",
        )

    def _recipe(self) -> str:
        if self.folds:
            return (
                "The bootstrap cannot correct so flexible a model for overfitting, so estimates "
                f"are means over held-out patients in {self.folds}-fold cross-validation, run "
                f"{counted(self.used // self.folds, 'time')}, with "
                "Nadeau and Bengio's t intervals at twice their variance."
            )
        if not self.refitted:
            return (
                "predimp fitted nothing to these patients, so no correction for optimism was made. "
                f"Intervals are percentiles of {self.used:,} bootstrap resamples."
            )
        return (
            f"Estimates are corrected for optimism with {self.used:,} bootstrap resamples, in each "
            "of which both models were refitted. Intervals are percentile intervals, moved onto "
            f"the estimate and widened by up to {WIDEST - 1:.0%} for the variability of the fitted "
            "models. For odds-IDI, the most extreme "
            f"{WINSORISED_SHARE:.0%} of resamples on each side were winsorised."
        )

    @property
    def findings(self) -> list[str]:
        return [text for count, text in self._findings() if count]

    def cautions(self) -> list[Caution]:
        total = self.used + self.skipped
        return [
            Caution(text) for count, text in self._findings() if count > _WORTH_A_CAUTION * total
        ]

    def _findings(self) -> list[tuple[int, str]]:
        unit = "fold" if self.folds else "resample"
        return [
            (count, f"In {count:,} of {counted(self.used + self.skipped, unit)}, {what}.")
            for count, what in (
                (self.skipped, "one outcome did not occur, so nothing could be scored"),
                (self.dropped_term, "a term did not vary and was given a coefficient of zero"),
                (self.separated, "maximum likelihood did not exist and a penalised fit was used"),
                (self.unconverged, "a fit did not converge and its best point was used"),
            )
        ]
