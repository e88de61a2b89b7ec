"""The tables of jobs and of the workers that run them."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import JSON, BigInteger, ColumnElement, Select, Text, select
from sqlalchemy.orm import Mapped, mapped_column

from wagwalsh_service.storage.tables.base import Record, Resource, now

JobKind = Literal["training", "scoring"]
JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
ResultFormat = Literal["csv", "parquet"]

UNFINISHED: tuple[JobStatus, ...] = ("queued", "running")


class JobRecord(Resource):
    """The source of truth for a job. DBOS only decides which worker runs it, and when."""

    __tablename__ = "jobs"

    kind: Mapped[JobKind] = mapped_column(Text)
    status: Mapped[JobStatus] = mapped_column(Text, default="queued", index=True)
    dataset_id: Mapped[str] = mapped_column(index=True)
    # The model that a training job made, or the one that a scoring job uses.
    model_id: Mapped[str | None] = mapped_column(index=True)
    spec: Mapped[dict[str, Any]]
    time_limit_seconds: Mapped[float | None]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    stage: Mapped[str] = mapped_column(default="queued")
    done: Mapped[int] = mapped_column(BigInteger, default=0)
    total: Mapped[int] = mapped_column(BigInteger, default=0)
    error: Mapped[str | None] = mapped_column(JSON(none_as_null=True))
    # A scoring job's `summary`, and the key and checksum of each of its `files`.
    result: Mapped[dict[str, Any] | None]
    # A fencing token: it counts every start, and only the latest start may write.
    attempt: Mapped[int] = mapped_column(default=0)
    # Counts the starts that ended with their worker's death.
    crashes: Mapped[int] = mapped_column(default=0)

    def end(self, status: JobStatus, error: str | None = None) -> None:
        self.status, self.error, self.finished_at = status, error, now()
        if status == "succeeded":
            self.stage = "done"
            self.done = self.total = max(self.total, 1)

    @property
    def keys(self) -> list[str]:
        return [file["key"] for file in self.result["files"].values()] if self.result else []


def unfinished_jobs(*conditions: ColumnElement[bool]) -> Select[str]:
    return select(JobRecord.id).where(JobRecord.status.in_(UNFINISHED), *conditions)


class WorkerRecord(Record):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    # A count, not a time, so that the machines' clocks need not agree.
    beats: Mapped[int] = mapped_column(BigInteger, default=0)
