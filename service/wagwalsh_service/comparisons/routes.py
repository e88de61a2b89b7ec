"""The call that compares models."""

from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from wagwalsh.replies.jobs import Job
from wagwalsh_service.comparisons.catalog import submit_comparison
from wagwalsh_service.comparisons.schemas import ComparisonCreate
from wagwalsh_service.http.idempotency import IdempotencyKey
from wagwalsh_service.http.problems import error_responses
from wagwalsh_service.http.routing import LOCATION, ServicesDep, new_router
from wagwalsh_service.jobs.routes import accepted
from wagwalsh_service.models.cache import ModelsDep

router = new_router("jobs")


@router.post(
    "/v1/comparisons",
    status_code=202,
    responses={202: LOCATION, **error_responses(404, 410, 413, 429, 507)},
)
async def compare_models(
    body: ComparisonCreate,
    response: Response,
    services: ServicesDep,
    models: ModelsDep,
    key: IdempotencyKey = None,
) -> Job:
    """Compare models on the same labelled rows. The job's `result` says which is best, if any."""
    job = await submit_comparison(services, models, body, key)
    return await run_in_threadpool(accepted, job, response, services)
