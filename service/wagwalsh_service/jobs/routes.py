"""The calls on jobs."""

import asyncio
import time
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic.json_schema import SkipJsonSchema
from sqlalchemy import false, select

from wagwalsh.common.ids import is_alias_name
from wagwalsh.replies.jobs import Job, JobKind, JobStatus
from wagwalsh_service.http.api_docs.bodies import BINARY
from wagwalsh_service.http.idempotency import IdempotencyKey
from wagwalsh_service.http.paging import PagingDep
from wagwalsh_service.http.problems import error_responses
from wagwalsh_service.http.routing import LOCATION, ServicesDep, attachment, link, new_router
from wagwalsh_service.jobs import catalog
from wagwalsh_service.jobs.schemas import JobCreate, JobPage, ScoringCreate
from wagwalsh_service.models.cache import ModelsDep
from wagwalsh_service.models.schemas import ModelRef
from wagwalsh_service.services import Services
from wagwalsh_service.storage.tables import UNFINISHED, JobRecord, ResultFormat

router = new_router("jobs")

Absent = SkipJsonSchema[None]  # A query has no way to say null.
JobId = Annotated[str, Path(description="The job's id.")]

MEDIA_TYPES: dict[ResultFormat, str] = {"csv": "text/csv", "parquet": "application/octet-stream"}
# Never add to these: a generated client cannot parse a list that holds a kind new to it.
DEFAULT_KINDS: list[JobKind] = ["training", "scoring"]
POLL_SECONDS = 1  # In case a notice is lost, or the client has gone.


def accepted(job: JobRecord, response: Response, services: Services) -> Job:
    """The reply to a call that has queued a job. It reads the database."""
    response.headers["Location"] = link(services, f"/v1/jobs/{job.id}")
    return catalog.describe_job(services, job)


@router.post(
    "/v1/jobs", status_code=202, responses={202: LOCATION, **error_responses(404, 413, 429, 507)}
)
def create_job(
    body: JobCreate, response: Response, services: ServicesDep, key: IdempotencyKey = None
) -> Job:
    """Train a model in the background. Follow the job at `Location` for its `model_id`."""
    return accepted(catalog.submit_training(services, body, key), response, services)


@router.post(
    "/v1/models/{ref}/score",
    status_code=202,
    responses={202: LOCATION, **error_responses(404, 410, 413, 429, 507)},
)
async def score_dataset(
    ref: ModelRef,
    body: ScoringCreate,
    response: Response,
    services: ServicesDep,
    models: ModelsDep,
    key: IdempotencyKey = None,
) -> Job:
    """Score a whole dataset in the background. The job's `/result` is the scored file."""
    job = await catalog.submit_scoring(services, models, ref, body, key)
    return await run_in_threadpool(accepted, job, response, services)


@router.get("/v1/jobs")
def list_jobs(
    services: ServicesDep,
    paging: PagingDep,
    status: Annotated[JobStatus | Absent, Query(description="Only jobs with this status.")] = None,
    kind: Annotated[
        Literal[JobKind, "all"] | Absent,
        Query(description="Jobs of this kind, or of `all`. By default, training and scoring."),
    ] = None,
    alias: Annotated[str | Absent, Query(description="Only jobs that named this alias.")] = None,
) -> JobPage:
    """List the jobs, newest first."""
    query = select(JobRecord).order_by(JobRecord.created_at.desc(), JobRecord.id)
    if status is not None:
        query = query.where(JobRecord.status == status)
    if kind != "all":
        query = query.where(JobRecord.kind.in_([kind] if kind else DEFAULT_KINDS))
    if alias is not None:
        query = query.where(JobRecord.alias == alias if is_alias_name(alias) else false())
    with services.database.read() as session:
        page = paging.fetch(session, query)
    return JobPage(**page | {"items": catalog.describe_jobs(services, page["items"])})


@router.get("/v1/jobs/{job_id}", responses=error_responses(404))
async def get_job(
    job_id: JobId,
    request: Request,
    services: ServicesDep,
    wait: Annotated[
        float,
        Query(ge=0, le=3600, description="Hold the reply until the job ends, at most this long."),
    ] = 0,
) -> Job:
    """A job's status and progress. `wait` is in seconds."""
    start = time.monotonic()
    while True:
        changed = services.jobs_changed
        job = await run_in_threadpool(catalog.read_job, services, job_id)
        waited = time.monotonic() - start
        given_up = waited >= wait or services.stopping
        if given_up or job.status not in UNFINISHED or await request.is_disconnected():
            return await run_in_threadpool(catalog.describe_job, services, job)
        with suppress(TimeoutError):
            async with asyncio.timeout(min(POLL_SECONDS, wait - waited)):
                await changed.wait()


@router.post("/v1/jobs/{job_id}/cancel", responses=error_responses(404, 507))
def cancel_job(job_id: JobId, services: ServicesDep) -> Job:
    """Stop a job. One that has already ended is returned as it is."""
    return catalog.describe_job(services, catalog.cancel(services, job_id))


@router.get(
    "/v1/jobs/{job_id}/result",
    response_class=StreamingResponse,
    responses={
        200: {
            "description": "The dataset's rows in their order, each with its prediction.",
            "content": {kind: {"schema": BINARY} for kind in reversed(MEDIA_TYPES.values())},
        },
        **error_responses(404, 409, 410),
    },
)
def get_job_result(
    job_id: JobId,
    services: ServicesDep,
    format: Annotated[ResultFormat, Query(description="The file's format.")] = "csv",
) -> StreamingResponse:
    """Download the file that a scoring job made."""
    size, chunks = catalog.open_result(services, job_id, format)
    headers = {"Content-Length": str(size), **attachment(f"{job_id}.{format}")}
    return StreamingResponse(chunks, media_type=MEDIA_TYPES[format], headers=headers)


@router.delete("/v1/jobs/{job_id}", status_code=204, responses=error_responses(404, 409, 507))
def delete_job(job_id: JobId, services: ServicesDep) -> None:
    """Delete a job that has ended, and its scored file. A model that it made stays."""
    catalog.remove_job(services, job_id)
