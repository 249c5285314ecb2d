"""The user's choices about how covariates become model terms."""

from typing import Annotated, Literal

from pydantic import Field, FiniteFloat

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
    split: Annotated[dict[str, FiniteFloat | Literal["best"]], Names.DESCRIBED, Needs.FITTING] = (
        Field(
            default={},
            description="numbers that enter as high or low: high from this value, or from the best",
        )
    )
    interactions: Annotated[tuple[tuple[str, str], ...], Names.DESCRIBED, Needs.FITTING] = Field(
        default=(), description="pairs that interact in each model that holds both"
    )
    new_interactions: Annotated[tuple[tuple[str, str], ...], Names.DESCRIBED, Needs.FITTING] = (
        Field(default=(), description="pairs that interact in the new model alone")
    )

    @property
    def cut_to_find(self) -> str | None:
        """The marker whose best cut-off is searched for."""
        return next((name for name, value in self.split.items() if value == "best"), None)

    def pins(self, name: str) -> bool:
        """Whether the user has said what form this covariate takes."""
        return name in self.linear or name in self.log or name in self.splines
