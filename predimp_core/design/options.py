"""The user's choices about how covariates become model terms."""

from typing import Annotated, Literal

from pydantic import Field

from predimp_core.data.options import Names, Needs, Options


class TermOptions(Options):
    shape: Literal["auto", "linear"] = Field(
        default="auto", description="auto chooses logarithms and bends; linear gives straight lines"
    )
    linear: Annotated[tuple[str, ...], Names.DESCRIBED, Needs.FITTING] = Field(
        default=(), description="covariates that enter as straight lines"
    )
    log: Annotated[tuple[str, ...], Names.DESCRIBED, Needs.FITTING] = Field(
        default=(), description="covariates that enter as their logarithm"
    )
    splines: Annotated[dict[str, int], Names.DESCRIBED, Needs.FITTING] = Field(
        default={},
        description="covariates that enter as restricted cubic splines, each with 3 to 7 knots",
    )
    units: Annotated[
        dict[str, float | Literal["sd", "doubling"]], Names.DESCRIBED, Needs.FITTING
    ] = Field(default={}, description="the step in a covariate that its odds ratio is shown for")
    interactions: Annotated[tuple[tuple[str, str], ...], Names.DESCRIBED, Needs.FITTING] = Field(
        default=(), description="pairs that interact in each model that holds both"
    )
    new_interactions: Annotated[tuple[tuple[str, str], ...], Names.DESCRIBED, Needs.FITTING] = (
        Field(default=(), description="pairs that interact in the new model alone")
    )

    def pins(self, name: str) -> bool:
        """Whether the user has said what form this covariate takes."""
        return name in self.linear or name in self.log or name in self.splines
