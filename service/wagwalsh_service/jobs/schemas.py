"""Jobs on the wire."""

from datetime import datetime
from operator import not_
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from wagwalsh.model.model import DEFAULT_COVERAGE
from wagwalsh.tables.scoring.comparison import ComparisonResult
from wagwalsh.tables.scoring.result import FILE_INCLUDES, FileInclude, ScoringResult
from wagwalsh.training.spec import TrainingSpec
from wagwalsh_service.http.paging import Page
from wagwalsh_service.predictions.schemas import Threshold
from wagwalsh_service.recording.results import OutcomesResult
from wagwalsh_service.storage.tables import JobKind, JobRecord, JobStatus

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


class JobProgress(BaseModel):
    """How far a job has come."""

    stage: str = Field(description="What it is doing.", examples=["fold 2 of 5: 40 of 100 members"])
    done: int = Field(description="Work done, over the whole job.")
    total: int = Field(description="Work in all, or 0 until that is known.")
    seconds_left: int | None = Field(
        description="An estimate from its pace so far. Null unless it is running and has come "
        "far enough to tell."
    )
    queue_position: int | None = Field(
        description="Its place among the queued jobs, where 1 is next. Null unless it is queued."
    )


class Job(BaseModel):
    """Work that runs in the background."""

    id: str = Field(description="Its id.", examples=["job_9d41c07a6e5b4f3a8c2d1e70"])
    kind: JobKind = Field(description="What it does. Retraining is `training`.")
    status: JobStatus = Field(description="It has ended unless this is `queued` or `running`.")
    progress: JobProgress
    dataset_id: str = Field(description="The table that it reads, or the first of several.")
    model_id: str | None = Field(description="The model that it made, or that it scores with.")
    alias: str | None = Field(description="The alias that its request named, if any.")
    error: str | None = Field(description="Why it failed.")
    result: ScoringResult | ComparisonResult | OutcomesResult | None = Field(
        description="What it found, in the shape of its kind. Null for training, and until it ends."
    )
    spec: dict[str, Any] = Field(description="The options that it was given.")
    time_limit_seconds: float | None = Field(description="How long it may run.")
    created_at: datetime = Field(description="When it was queued.")
    started_at: datetime | None = Field(description="When a worker last started on it.")
    finished_at: datetime | None = Field(description="When it ended.")

    @classmethod
    def of(cls, record: JobRecord, queue_position: int | None) -> "Job":
        made = {
            "progress": JobProgress(
                stage=record.stage,
                done=record.done,
                total=record.total,
                seconds_left=record.seconds_left if record.status == "running" else None,
                queue_position=queue_position,
            ),
            "result": record.result and record.result["summary"],
        }
        copied = {name: getattr(record, name) for name in cls.model_fields if name not in made}
        return cls.model_validate(copied | made)


class JobPage(Page[Job]):
    """A page of jobs."""
