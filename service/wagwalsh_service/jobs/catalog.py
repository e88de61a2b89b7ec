"""Submit, follow, cancel and delete jobs: the API's side."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from wagwalsh.common.ids import is_alias_name, is_id, new_id
from wagwalsh.replies.jobs import Job, JobKind, JobProgress
from wagwalsh.tables.profile import TableProfile
from wagwalsh.tables.scoring.result import check_scorable, check_segmentable, plan_scoring
from wagwalsh.training.spec import check_spec
from wagwalsh_service.datasets.catalog import find_dataset, read_dataset
from wagwalsh_service.errors import BusyError, ConflictError, DamagedFileError, NotFoundError, shown
from wagwalsh_service.http.idempotency import Idempotency
from wagwalsh_service.jobs.cost import Shape, check_work
from wagwalsh_service.jobs.schemas import JobCreate, ScoringCreate
from wagwalsh_service.models.cache import ModelCache
from wagwalsh_service.models.catalog import find_model
from wagwalsh_service.services import Services
from wagwalsh_service.storage.tables import UNFINISHED, JobRecord, ResultFormat

POSTGRES_QUEUE_LOCK_ID = int.from_bytes(b"wagqueue")


def find_job(session: Session, job_id: str, *, lock: bool = False) -> JobRecord:
    if is_id(job_id, "job") and (job := session.get(JobRecord, job_id, with_for_update=lock)):
        return job
    raise NotFoundError(f"There is no job {shown(job_id)}. `GET /v1/jobs?kind=all` lists them.")


def read_job(services: Services, job_id: str) -> JobRecord:
    with services.database.read() as session:
        return find_job(session, job_id)


def describe_jobs(services: Services, records: Sequence[JobRecord]) -> list[Job]:
    """One query gives the places of all that are queued."""
    queued = [record for record in records if record.status == "queued"]
    queue = []
    if queued:
        query = select(JobRecord.created_at, JobRecord.id).where(JobRecord.status == "queued")
        with services.database.read() as session:
            queue = sorted(map(tuple, session.execute(query)))
    places = {job.id: bisect_left(queue, (job.created_at, job.id)) + 1 for job in queued}
    return [_as_job(record, places.get(record.id)) for record in records]


def _as_job(record: JobRecord, queue_position: int | None) -> Job:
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
    copied = {name: getattr(record, name) for name in Job.model_fields if name not in made}
    return Job.model_validate(copied | made)


def describe_job(services: Services, record: JobRecord) -> Job:
    return describe_jobs(services, [record])[0]


def submit_training(services: Services, request: JobCreate, key: str | None) -> JobRecord:
    idempotency = Idempotency(services.database, JobRecord, key, request.model_dump(mode="json"))

    def submit() -> JobRecord:
        profile = read_profile(services, request.dataset_id)
        target, inputs = check_spec(profile, request)
        shape = Shape(profile.n_rows, len(inputs), target.n_distinct)
        check_work(request, shape, services.settings.max_job_work)
        job = new_job("training", request.spelled_as_in(profile))
        return enqueue(services, idempotency.mark(job))

    return idempotency.create(submit)


async def submit_scoring(
    services: Services, models: ModelCache, ref: str, request: ScoringCreate, key: str | None
) -> JobRecord:
    asked = [ref, request.model_dump(mode="json")]
    idempotency = Idempotency(services.database, JobRecord, key, asked)
    if earlier := await run_in_threadpool(idempotency.find_earlier):
        return earlier
    job = new_job("scoring", request, ref)
    job.model_id, model = await models.get(ref)

    def submit() -> JobRecord:
        plan_scoring(
            model, request.include, request.coverage, request.positive_class, request.threshold
        )
        profile = read_profile(services, request.dataset_id)
        check_scorable(model.schema, profile)
        if request.by is not None:
            check_segmentable(model.schema, profile, request.by)
        return enqueue(services, idempotency.mark(job))

    return await run_in_threadpool(idempotency.create, submit)


def cancel(services: Services, job_id: str) -> JobRecord:
    """The worker watches the record, and a model is published only for a running job."""
    with services.database.write() as session:
        job = find_job(session, job_id, lock=True)
        if job.status in UNFINISHED:
            job.end("cancelled")
    services.notices.send()
    return job


def remove_job(services: Services, job_id: str) -> None:
    with services.database.write() as session:
        job = find_job(session, job_id, lock=True)
        if job.status in UNFINISHED:
            raise ConflictError(f"The job {job.id} is {job.status}. Cancel it, then delete it.")
        session.delete(job)
        services.files.release(session, job.keys)
    services.files.remove_released()


def open_result(
    services: Services, job_id: str, file_format: ResultFormat
) -> tuple[int, Iterator[bytes]]:
    job = read_job(services, job_id)
    if job.kind != "scoring":
        raise ConflictError(
            f"The {job.kind} job {job.id} has no file. Only a scoring job makes one."
        )
    if job.result is None:
        raise ConflictError(f"The job {job.id} has no scored file: its status is {job.status}.")
    file = job.result["files"][file_format]
    try:
        return services.store.stream_checked(file["key"], file["sha256"])
    except DamagedFileError:
        read_job(services, job_id)  # One that was just deleted is a 404.
        raise


def read_profile(services: Services, dataset_id: str) -> TableProfile:
    return TableProfile.model_validate(read_dataset(services, dataset_id).profile)


def new_job(kind: JobKind, request: BaseModel, ref: str | None = None) -> JobRecord:
    """`ref` is the model or alias that the request's path names."""
    spec: dict[str, Any] = request.model_dump(mode="json", exclude_none=True)
    return JobRecord(
        id=new_id("job"),
        kind=kind,
        dataset_id=spec.pop("dataset_id"),
        alias=ref if ref and is_alias_name(ref) else None,
        time_limit_seconds=spec.pop("time_limit_seconds", None),
        spec=spec,
    )


def enqueue(services: Services, job: JobRecord) -> JobRecord:
    limit = services.settings.max_queued_jobs
    with services.database.write() as session:
        # Locked, so that none is deleted before the commit, and in one order, against deadlock.
        for dataset_id in sorted(job.dataset_ids):
            find_dataset(session, dataset_id, lock=True)
        for model_id in sorted(job.model_ids):
            find_model(session, model_id, lock=True)
        if not services.database.is_sqlite:
            # One at a time, as on SQLite: the count cannot see a job that is not yet committed.
            session.execute(select(func.pg_advisory_xact_lock(POSTGRES_QUEUE_LOCK_ID)))
        session.add(job)
        if (session.scalar(select(func.count()).where(JobRecord.status == "queued")) or 0) > limit:
            raise BusyError(
                f"{limit} jobs are already waiting (WAGWALSH_MAX_QUEUED_JOBS). "
                "Try again when some have started, or cancel some."
            )
        services.queue.add(session, job.id)
    services.notices.send()
    return job
