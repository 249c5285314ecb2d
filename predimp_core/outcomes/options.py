"""The user's choices about what is predicted."""

from typing import Annotated, Literal

from pydantic import Field

from predimp_core.data.options import Length, Names, Needs, Options

Unit = Literal["hours", "days", "weeks", "months", "years"]


class OutcomeOptions(Options):
    outcome: Annotated[str, Names.ESSENTIAL] = Field(
        description="the column that holds the outcome"
    )
    event: Annotated[str | None, Needs.EVENT] = Field(
        None, description='the outcome\'s value that counts as the event, or a rule such as ">= 7"'
    )
    time: Annotated[str | None, Names.ESSENTIAL, Needs.FOLLOW_UP] = Field(
        None, description="the column that holds the follow-up time"
    )
    dates: Annotated[tuple[str, str] | None, Names.ESSENTIAL, Needs.FOLLOW_UP] = Field(
        None, description="in place of a time, the columns of the dates that start and end it"
    )
    entry: Annotated[str | None, Names.ESSENTIAL, Needs.FOLLOW_UP] = Field(
        None, description="the column that holds the time at which a patient came under observation"
    )
    horizon: Annotated[float | None, Needs.FOLLOW_UP] = Field(
        None, gt=0, allow_inf_nan=False, description="the time by which risk is predicted"
    )
    landmark: Length | None = Field(
        None, description="the time of prediction, on the scale of time; the horizon counts from it"
    )
    horizon_unit: Annotated[Unit | None, Needs.FOLLOW_UP] = Field(
        None, description="the horizon's unit, such as years; by default that of the times"
    )
    time_unit: Annotated[Unit | None, Needs.FOLLOW_UP] = Field(
        None, description="the unit of the times, such as days, if the column's name lacks it"
    )
    competing: Annotated[tuple[str, ...], Needs.FOLLOW_UP] = Field(
        (), description="the outcome's values that prevent the event, such as another death"
    )
    censored: Annotated[tuple[str, ...], Needs.FOLLOW_UP] = Field(
        (), description="the outcome's values for patients who could still have the event"
    )
    unrecorded_competing: Annotated[bool, Needs.FOLLOW_UP] = Field(
        False, description="something can prevent the event, but the outcome does not record it"
    )
    censoring: Literal["modelled", "independent"] = Field(
        "modelled", description="with follow-up: modelled on the covariates, or independent"
    )
    fit_to: Literal["horizon", "all"] = Field(
        "horizon", description="with follow-up: fit the models up to the horizon, or to all of it"
    )
    multicategory: Annotated[bool, Needs.CLASSES] = Field(
        False, description="the outcome has several classes"
    )
    ordinal: Annotated[bool, Needs.ORDER] = Field(
        False, description="the outcome is an ordered scale, or a measurement"
    )
    order: Annotated[tuple[str, ...], Needs.ORDER] = Field(
        (), description="the scale's levels from lowest to highest; numbers need none"
    )
    cut: Annotated[str | None, Needs.ORDER] = Field(
        None, description="for curves, the level of the scale from which an outcome is the event"
    )
