"""Retraining: a training job that takes its options from a model, and stacks its datasets."""

from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field, field_validator

from wagwalsh.errors import LimitError
from wagwalsh.replies.jobs import Job
from wagwalsh.training.revising.matching import match_columns
from wagwalsh_service.errors import shown
from wagwalsh_service.http.idempotency import Idempotency, IdempotencyKey
from wagwalsh_service.http.problems import error_responses
from wagwalsh_service.http.routing import LOCATION, ServicesDep, new_router
from wagwalsh_service.jobs.catalog import enqueue, new_job, read_profile
from wagwalsh_service.jobs.cost import Shape, check_work
from wagwalsh_service.jobs.routes import accepted
from wagwalsh_service.jobs.schemas import EXAMPLE_DATASET, JobCreate, TimeLimit
from wagwalsh_service.models.cache import ModelsDep
from wagwalsh_service.models.catalog import training_options
from wagwalsh_service.models.schemas import ModelRef
from wagwalsh_service.storage.tables import JobRecord

MAX_DATASETS = 100

router = new_router("jobs")


class RetrainingCreate(BaseModel):
    """A request to train a model again, with its own options."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"dataset_ids": [EXAMPLE_DATASET]}]}
    )

    dataset_ids: list[str] = Field(
        min_length=1,
        max_length=MAX_DATASETS,
        description="All the tables to learn from. They are stacked, matching columns by name.",
    )
    time_limit_seconds: TimeLimit = None

    @field_validator("dataset_ids")
    @classmethod
    def _check_distinct(cls, ids: list[str]) -> list[str]:
        if twice := [each for each in ids if ids.count(each) > 1]:
            raise ValueError(f"{shown(twice[0])} is named twice, which would repeat its rows")
        return ids


def source_name(dataset_id: str) -> str:
    """How messages name one of the stacked datasets."""
    return f"Dataset {dataset_id}"


@router.post(
    "/v1/models/{ref}/retrain",
    status_code=202,
    responses={202: LOCATION, **error_responses(404, 410, 413, 429, 507)},
)
async def retrain_model(
    ref: ModelRef,
    body: RetrainingCreate,
    response: Response,
    services: ServicesDep,
    models: ModelsDep,
    key: IdempotencyKey = None,
) -> Job:
    """Train a new model with this one's options, columns and decision rule. No alias moves."""
    idempotency = Idempotency(services.database, JobRecord, key, [ref, body.model_dump()])
    if earlier := await run_in_threadpool(idempotency.find_earlier):
        return await run_in_threadpool(accepted, earlier, response, services)
    model_id, model = await models.get(ref)

    def submit() -> JobRecord:
        spec, ids = training_options(services, model_id), body.dataset_ids
        profiles = {source_name(each): read_profile(services, each) for each in ids}
        match_columns(model, spec, profiles)
        n_rows = sum(profile.n_rows for profile in profiles.values())
        shape = Shape(n_rows, len(model.info.features), len(model.info.classes))
        try:
            check_work(spec, shape, services.settings.max_job_work)
        except LimitError as error:
            raise LimitError(
                f"{error} Retraining keeps the model's options, so that takes a new job. "
                "Or retrain on fewer datasets.",
                fields=["dataset_ids"],
            ) from None
        request = JobCreate(
            **spec.as_options(), dataset_id=ids[0], time_limit_seconds=body.time_limit_seconds
        )
        job = new_job("training", request, ref)
        job.spec |= {"dataset_ids": ids, "models": [model_id]}
        return enqueue(services, idempotency.mark(job))

    job = await run_in_threadpool(idempotency.create, submit)
    return await run_in_threadpool(accepted, job, response, services)
