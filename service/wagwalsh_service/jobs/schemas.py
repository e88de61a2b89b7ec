"""Requests for jobs."""

from operator import not_
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from wagwalsh.model.model import DEFAULT_COVERAGE
from wagwalsh.replies.jobs import Job
from wagwalsh.tables.scoring.result import FILE_INCLUDES, FileInclude
from wagwalsh.training.spec import TrainingSpec
from wagwalsh_service.http.paging import Page
from wagwalsh_service.predictions.schemas import Threshold

EXAMPLE_DATASET = "ds_5f0c1b7e9a3d4c2e8b6a1f04"
YEAR_SECONDS = 365 * 24 * 3600

TimeLimit = Annotated[
    float | None,
    Field(
        gt=0,
        le=YEAR_SECONDS,
        description="The job fails if it runs for longer. Time in the queue does not count.",
    ),
]


class JobCreate(TrainingSpec):
    """A request to train a model. Only the dataset and the target are required."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"dataset_id": EXAMPLE_DATASET, "target": "target"}]}
    )

    dataset_id: str = Field(description="The table to learn from.")
    time_limit_seconds: TimeLimit = None


class ScoringCreate(BaseModel):
    """A request to score every row of a dataset."""

    model_config = ConfigDict(
        extra="forbid",
        coerce_numbers_to_str=True,
        json_schema_extra={"examples": [{"dataset_id": EXAMPLE_DATASET}]},
    )

    dataset_id: str = Field(description="The table to score.")
    positive_class: str | None = Field(
        default=None,
        description="The class that `threshold` applies to, and that contributions are toward. "
        "By default, the model's.",
    )
    threshold: Threshold = None
    strict: bool = Field(
        default=False,
        description="Fail on a missing, unseen or far-off value, instead of warning about it.",
    )
    # These are stored only if used: an earlier worker refuses their names.
    include: list[FileInclude] = Field(
        default_factory=list,
        max_length=len(FILE_INCLUDES),
        description="Columns to add to the file. With contributions come each row's top reasons.",
        exclude_if=not_,
    )
    coverage: float = Field(
        default=DEFAULT_COVERAGE,
        gt=0,
        le=1,
        strict=True,
        description="The share of rows whose conformal set should hold the true class.",
        exclude_if=lambda coverage: coverage == DEFAULT_COVERAGE,
    )
    by: str | None = Field(
        default=None,
        title="Segment by",
        description="A column. The result gives counts and metrics for each of its values.",
        exclude_if=lambda name: name is None,
    )
    time_limit_seconds: TimeLimit = None


class JobPage(Page[Job]):
    """A page of jobs."""
