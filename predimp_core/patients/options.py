"""The user's choices about how patients were sampled, and about those who lack a value."""

from typing import Annotated, Literal

from pydantic import Field

from predimp_core.data.options import Names, Needs, Options


class ImputationOptions(Options):
    incomplete: Literal["impute", "exclude"] = Field(
        default="impute", description="whether to impute or exclude patients who lack a covariate"
    )
    limited_imputation: bool = Field(
        default=False,
        description="leave incomplete patients out of grouped and cross-validated studies",
    )
    trust_imputation: bool = Field(
        default=False, description="give the imputed verdict even if complete rows contradict it"
    )
    auxiliary: Annotated[tuple[str, ...], Names.GROUPS, Needs.FITTING] = Field(
        default=(), description="further columns that help to impute, and enter neither model"
    )


class SamplingOptions(Options):
    patient: Annotated[str | None, Names.GROUPS] = Field(
        default=None, description="the column that identifies patients who have several rows"
    )
    centre: Annotated[str | None, Names.ESSENTIAL, Needs.FITTING] = Field(
        default=None, description="the column of centres, each of which gets its own baseline"
    )
    matched: Annotated[str | None, Names.GROUPS, Needs.FITTING] = Field(
        default=None, description="the column that identifies matched sets of a case and controls"
    )
    weights: Annotated[str | None, Names.GROUPS] = Field(
        default=None, description="the column of sampling weights, as in a case-cohort study"
    )
    count: Annotated[str | None, Names.GROUPS] = Field(
        default=None, description="the column that says how many patients each row stands for"
    )
    case_control: bool = Field(
        default=False, description="patients were chosen by their outcome, and not matched"
    )
    prevalence: float | None = Field(
        default=None, gt=0, lt=1, description="for case-control data, the population's event rate"
    )
    known_later: Annotated[tuple[str, ...], Names.DESCRIBED] = Field(
        default=(), description="covariates that were not known at the time of prediction"
    )

    @property
    def weighted(self) -> bool:
        return self.weights is not None or self.prevalence is not None

    @property
    def robust(self) -> bool:
        """Whether the likelihood misjudges chance, so that tests need a sandwich."""
        return self.weighted or self.patient is not None

    @property
    def by_outcome(self) -> bool:
        """Whether the numbers of cases and of controls were fixed by design, with no matching."""
        return self.case_control or self.prevalence is not None

    @property
    def has_risks(self) -> bool:
        """Whether the data can tell a patient's absolute risk."""
        return self.matched is None and (self.prevalence is not None or not self.case_control)

    @property
    def plain_cohort(self) -> bool:
        """Whether rows are independent, weigh the same, and were not chosen by their outcome."""
        return self.has_risks and not self.robust
