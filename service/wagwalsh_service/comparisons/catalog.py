"""Submit a comparison."""

from fastapi.concurrency import run_in_threadpool

from wagwalsh.model.model import Model
from wagwalsh.tables.scoring.comparison import check_comparable, find_groups
from wagwalsh_service.comparisons.schemas import ComparisonCreate
from wagwalsh_service.errors import InvalidRequestError, shown
from wagwalsh_service.http.idempotency import Idempotency
from wagwalsh_service.jobs.catalog import enqueue, new_job, read_profile
from wagwalsh_service.models.cache import ModelCache
from wagwalsh_service.services import Services
from wagwalsh_service.storage.tables import JobRecord


async def submit_comparison(
    services: Services, cache: ModelCache, request: ComparisonCreate, key: str | None
) -> JobRecord:
    idempotency = Idempotency(services.database, JobRecord, key, request.model_dump(mode="json"))
    if earlier := await run_in_threadpool(idempotency.find_earlier):
        return earlier
    names: dict[str, str] = {}
    models: dict[str, Model] = {}
    for name in request.models:
        model_id, models[name] = await cache.get(name)
        if model_id in names:
            raise InvalidRequestError(
                f"{shown(names[model_id])} and {shown(name)} are the same model, {model_id}. "
                "Name each model once."
            )
        names[model_id] = name
    job = new_job("comparison", request)
    # An alias may move while the job waits, so the job holds ids.
    job.spec |= {"models": list(names), "names": request.models}

    def submit() -> JobRecord:
        profile = read_profile(services, request.dataset_id)
        check_comparable(models, profile)
        find_groups(models, profile, request.group_column)
        return enqueue(services, idempotency.mark(job))

    return await run_in_threadpool(idempotency.create, submit)
