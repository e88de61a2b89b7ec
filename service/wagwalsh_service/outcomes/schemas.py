"""The request for an outcomes job."""

from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from wagwalsh.replies.outcomes import Period
from wagwalsh_service.jobs.schemas import EXAMPLE_DATASET, TimeLimit

Repeats = Literal["last", "first", "all"]


def _not_a_number(given: object) -> object:
    """pydantic would take `20260301` for seconds since 1970."""
    if given is not None and "-" not in str(given)[1:]:
        raise ValueError("must be a date or time such as 2026-03-01 or 2026-03-01T09:00:00Z")
    return given


Moment = Annotated[
    datetime,
    BeforeValidator(_not_a_number),
    AfterValidator(lambda time: time.replace(tzinfo=time.tzinfo or UTC)),
]


class OutcomesCreate(BaseModel):
    """A request to join a table of ids and labels to what an alias answered."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"dataset_id": EXAMPLE_DATASET}]}
    )

    dataset_id: str = Field(description="The table of ids and labels.")
    id_column: str | None = Field(
        default=None, description="The table's column of ids. By default, the one that is recorded."
    )
    label_column: str | None = Field(
        default=None,
        description="The table's column of labels. By default the model's target, or else the "
        "only other column.",
    )
    since: Moment | None = Field(
        default=None, description="Only answers from this date or time on. Without a zone, UTC."
    )
    until: Moment | None = Field(default=None, description="Only answers before this date or time.")
    repeats: Repeats = Field(
        default="last",
        description="Which answers count, for an id that was answered several times.",
    )
    period: Period | None = Field(
        default=None,
        description="How answers are grouped in time. By default days, or weeks if they span more "
        "than a month, or months if more than half a year.",
    )
    time_limit_seconds: TimeLimit = None

    @model_validator(mode="after")
    def _check_window(self) -> Self:
        if self.since and self.until and self.since >= self.until:
            raise ValueError("`since` must be before `until`")
        return self
