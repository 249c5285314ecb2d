"""What only the author can tell a reader. It changes the report's words, and no number."""

from pydantic import Field

from predimp_core.data.options import Options

LONGEST_NAME = 200
LONGEST_TEXT = 2000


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
