"""The user's choices about patients who lack a value."""

from typing import Annotated, Literal

from pydantic import Field

from predimp_core.data.options import Names, Needs, Options


class ImputationOptions(Options):
    incomplete: Literal["impute", "exclude"] = Field(
        default="impute", description="whether to impute or exclude patients who lack a covariate"
    )
    auxiliary: Annotated[tuple[str, ...], Names.GROUPS, Needs.FITTING] = Field(
        default=(), description="further columns that help to impute, and enter neither model"
    )
