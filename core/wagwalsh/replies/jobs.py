"""Jobs on the wire."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from wagwalsh.replies.outcomes import OutcomesResult
from wagwalsh.tables.scoring.comparison import ComparisonResult
from wagwalsh.tables.scoring.result import ScoringResult

JobKind = Literal["training", "scoring", "comparison", "outcomes"]
JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]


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
        title="JobResult",
        description="What it found, in its kind's shape. Null for training, and until it ends.",
    )
    spec: dict[str, Any] = Field(description="The options that it was given.")
    time_limit_seconds: float | None = Field(description="How long it may run.")
    created_at: datetime = Field(description="When it was queued.")
    started_at: datetime | None = Field(description="When a worker last started on it.")
    finished_at: datetime | None = Field(description="When it ended.")
