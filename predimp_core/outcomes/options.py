"""The user's choices about what is predicted."""

from typing import Annotated, Literal

from pydantic import Field

from predimp_core.data.options import Names, Needs, Options


class OutcomeOptions(Options):
    outcome: Annotated[str, Names.ESSENTIAL] = Field(
        description="the column that holds the outcome"
    )
    event: Annotated[str | None, Needs.EVENT] = Field(
        None, description="the outcome's value that counts as the event"
    )
    time: Annotated[str | None, Names.ESSENTIAL, Needs.FOLLOW_UP] = Field(
        None, description="the column that holds the follow-up time"
    )
    horizon: Annotated[float | None, Needs.FOLLOW_UP] = Field(
        None, gt=0, allow_inf_nan=False, description="the time by which risk is predicted"
    )
    censoring: Annotated[Literal["independent"], Needs.FOLLOW_UP] = Field(
        "independent", description="whether censoring may depend on the covariates"
    )
    multicategory: Annotated[bool, Needs.CLASSES] = Field(
        False, description="the outcome has several classes"
    )
