"""Every table of the database. A change here needs a migration."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, ClassVar, Literal, NamedTuple

from sqlalchemy import (
    JSON,
    BigInteger,
    ColumnElement,
    DateTime,
    Dialect,
    ForeignKey,
    MetaData,
    Text,
    TypeDecorator,
    delete,
    false,
    select,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from wagwalsh.replies.jobs import JobKind, JobStatus

ResultFormat = Literal["csv", "parquet"]

UNFINISHED: tuple[JobStatus, ...] = ("queued", "running")


def now() -> datetime:
    return datetime.now(UTC)


class UtcTime(TypeDecorator[datetime]):
    """SQLite forgets the zone, and PostgreSQL answers in the session's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class Record(DeclarativeBase):
    """Keep users' text in JSON columns: PostgreSQL's text type cannot hold a NUL."""

    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        datetime: UtcTime,
        dict[str, Any]: JSON(none_as_null=True),
    }


class Resource(Record):
    """Something that a POST creates."""

    __abstract__ = True

    id: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
    idempotency_key: Mapped[str | None] = mapped_column(unique=True)
    request_hash: Mapped[str | None]


class DatasetRecord(Resource):
    __tablename__ = "datasets"

    name: Mapped[str]
    size_bytes: Mapped[int] = mapped_column(BigInteger)
    sha256: Mapped[str]
    n_rows: Mapped[int] = mapped_column(BigInteger)
    n_columns: Mapped[int]
    profile: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    # Correcting a column's kind stores a new file, so a key's contents never change.
    table_key: Mapped[str]
    table_sha256: Mapped[str]


class JobRecord(Resource):
    """The source of truth for a job. DBOS only decides which worker runs it, and when."""

    __tablename__ = "jobs"

    kind: Mapped[JobKind] = mapped_column(Text)
    status: Mapped[JobStatus] = mapped_column(Text, default="queued", index=True)
    dataset_id: Mapped[str] = mapped_column(index=True)
    # The model that a training job made, or the one that a scoring job uses.
    model_id: Mapped[str | None] = mapped_column(index=True)
    # The alias that the request named, if it named one.
    alias: Mapped[str | None] = mapped_column(index=True)
    # A job that reads several datasets or models lists them here, as `dataset_ids` or `models`.
    spec: Mapped[dict[str, Any]]
    time_limit_seconds: Mapped[float | None]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    stage: Mapped[str] = mapped_column(default="queued")
    done: Mapped[int] = mapped_column(BigInteger, default=0)
    total: Mapped[int] = mapped_column(BigInteger, default=0)
    # The estimate of the latest attempt, which means nothing unless the job is running.
    seconds_left: Mapped[int | None] = mapped_column(BigInteger)
    error: Mapped[str | None] = mapped_column(JSON(none_as_null=True))
    # The job's `summary`, and the key and checksum of each of its `files`.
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
    def dataset_ids(self) -> list[str]:
        """The datasets that it reads."""
        return list(self.spec.get("dataset_ids", [self.dataset_id]))

    @property
    def model_ids(self) -> list[str]:
        """The models that it reads, until it ends."""
        return list(self.spec.get("models", [self.model_id] if self.model_id else []))

    @property
    def keys(self) -> list[str]:
        return [file["key"] for file in self.result["files"].values()] if self.result else []


def unfinished_jobs(session: Session) -> Sequence[JobRecord]:
    return session.scalars(select(JobRecord).where(JobRecord.status.in_(UNFINISHED))).all()


def job_reading(session: Session, resource_id: str) -> str | None:
    """The id of a queued or running job that needs this dataset or model."""
    jobs = unfinished_jobs(session)
    return next((job.id for job in jobs if resource_id in job.dataset_ids + job.model_ids), None)


class WorkerRecord(Record):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    # A count, not a time, so that the machines' clocks need not agree.
    beats: Mapped[int] = mapped_column(BigInteger, default=0)


def model_file_key(model_id: str) -> str:
    return f"models/{model_id}.safetensors"


class ModelRecord(Resource):
    __tablename__ = "models"

    algorithm: Mapped[str]
    # Not foreign keys: a model outlives its job and its dataset. Uploaded models have neither.
    job_id: Mapped[str | None] = mapped_column(unique=True)
    dataset_id: Mapped[str | None]
    # Those stacked under the first, if it was retrained on several.
    more_dataset_ids: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
    size_bytes: Mapped[int] = mapped_column(BigInteger)
    held_out_sha256: Mapped[str | None]
    # The held-out file's key, once it is known to have no identifiers: see `HeldOutFiles`.
    stripped_key: Mapped[str | None]
    # Whether the latest reading of its file failed.
    damaged: Mapped[bool] = mapped_column(default=False, server_default=false())
    # The model's `ModelInfo` in two parts, since lists do not need the large report.
    info: Mapped[dict[str, Any]]
    report: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)

    @property
    def dataset_ids(self) -> list[str]:
        return [self.dataset_id, *(self.more_dataset_ids or ())] if self.dataset_id else []

    @property
    def has_held_out(self) -> bool:
        return self.held_out_sha256 is not None

    @property
    def held_out_key(self) -> str:
        return self.stripped_key or f"models/{self.id}.held-out.csv"

    @property
    def keys(self) -> list[str]:
        return [model_file_key(self.id), *([self.held_out_key] if self.has_held_out else [])]


class Recording(NamedTuple):
    """An alias that records its rows."""

    alias: str
    alias_created_at: datetime
    """Tells it from a later alias of the same name."""
    id_column: str


class AliasRecord(Record):
    __tablename__ = "aliases"

    name: Mapped[str] = mapped_column(primary_key=True)
    model_id: Mapped[str] = mapped_column(ForeignKey("models.id"), index=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    updated_at: Mapped[datetime] = mapped_column(default=now)
    # `id_column` and `days`, while its rows and answers are kept.
    record: Mapped[dict[str, Any] | None]
    # The latest `record` that was not null. It governs the rows that are already kept.
    last_record: Mapped[dict[str, Any] | None]

    @property
    def recording(self) -> Recording | None:
        if self.record is None:
            return None
        return Recording(self.name, self.created_at, self.record["id_column"])


class SegmentRecord(Record):
    """A stored file of an alias's rows and answers. Lock the alias to add or remove one."""

    __tablename__ = "segments"

    key: Mapped[str] = mapped_column(primary_key=True)
    alias: Mapped[str] = mapped_column(ForeignKey("aliases.name"), index=True)
    # Seconds since 1970. No row of it was answered later.
    last_at: Mapped[int] = mapped_column(BigInteger)
    n_rows: Mapped[int] = mapped_column(BigInteger)
    size_bytes: Mapped[int] = mapped_column(BigInteger)
    sha256: Mapped[str]
    damaged: Mapped[bool] = mapped_column(default=False)


def remove_segments(session: Session, alias: str, *which: ColumnElement[bool]) -> Sequence[str]:
    """Returns their keys, for `Files.release`."""
    query = delete(SegmentRecord).where(SegmentRecord.alias == alias, *which)
    return session.scalars(query.returning(SegmentRecord.key)).all()


class AliasMoveRecord(Record):
    __tablename__ = "alias_moves"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(ForeignKey("aliases.name", ondelete="CASCADE"), index=True)
    action: Mapped[str]
    model_id: Mapped[str]
    previous_model_id: Mapped[str | None]
    idempotency_key: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    note: Mapped[str | None] = mapped_column(JSON(none_as_null=True))
    # What would have stopped the move, had it not been forced.
    differences: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))


class TrafficRecord(Record):
    """A model's running total of drift counts, up to the end of one minute since 1970."""

    __tablename__ = "traffic"

    model_id: Mapped[str] = mapped_column(
        ForeignKey("models.id", ondelete="CASCADE"), primary_key=True
    )
    minute: Mapped[int] = mapped_column(primary_key=True, autoincrement=False, index=True)
    totals: Mapped[bytes]


class LooseFile(Record):
    """A stored file that no record owns: see `Files`."""

    __tablename__ = "loose_files"

    key: Mapped[str] = mapped_column(primary_key=True)
    listed_at: Mapped[datetime] = mapped_column(default=now)
    released: Mapped[bool] = mapped_column("condemned", default=False)
    # Whether an attempt to remove it has failed.
    failed: Mapped[bool] = mapped_column(default=False, server_default=false())
