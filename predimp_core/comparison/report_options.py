"""What the author adds to the report. It changes no fit, and no verdict."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from predimp_core.data.options import Options
from predimp_core.errors import PredimpError

LONGEST_NAME = 200
LONGEST_TEXT = 2000

Risk = Annotated[float, Field(ge=0, le=1)]


class ReportOptions(Options):
    outcome_name: str | None = Field(
        default=None, max_length=LONGEST_NAME, description="the outcome in words, for the report"
    )
    measured_in: dict[str, str] = Field(
        default={}, description="a column's unit of measurement, such as ng/L, for the report"
    )
    study_setting: str | None = Field(
        default=None, max_length=LONGEST_TEXT, description="where and when patients were recruited"
    )
    eligibility: str | None = Field(
        default=None, max_length=LONGEST_TEXT, description="who was eligible, in words"
    )
    assay: str | None = Field(
        default=None, max_length=LONGEST_TEXT, description="how the marker was measured"
    )
    test_between: tuple[Risk, Risk] | None = Field(
        default=None, description="also score testing only patients whose old risk is in this band"
    )
    tests_per_event: float | None = Field(
        default=None,
        ge=1,
        allow_inf_nan=False,
        description="with that band, how many tests one more event found is worth",
    )

    @model_validator(mode="after")
    def _check_band(self) -> Self:
        if self.test_between and self.test_between[0] >= self.test_between[1]:
            raise PredimpError("The band of patients to test needs its lower risk first.")
        return self
