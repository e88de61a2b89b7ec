"""Listing, describing and deleting models."""

from fastapi.concurrency import run_in_threadpool

from wagwalsh_service.http.paging import PagingDep
from wagwalsh_service.http.problems import error_responses
from wagwalsh_service.http.routing import ServicesDep, new_router
from wagwalsh_service.models import catalog
from wagwalsh_service.models.cache import ModelsDep
from wagwalsh_service.models.schemas import ModelDetail, ModelPage, ModelRef

router = new_router("models")


@router.get("/v1/models")
def list_models(services: ServicesDep, paging: PagingDep) -> ModelPage:
    """List the models, newest first."""
    return catalog.page_of_models(services, paging)


@router.get("/v1/models/{ref}", responses=error_responses(404))
def get_model(ref: ModelRef, services: ServicesDep) -> ModelDetail:
    """A model's cross-validated metrics, warnings, report and provenance."""
    return catalog.describe_model(services, ref)


@router.delete("/v1/models/{ref}", status_code=204, responses=error_responses(404, 409, 507))
async def delete_model(ref: ModelRef, services: ServicesDep, models: ModelsDep) -> None:
    """Delete a model and its files, unless an alias names it or a job is scoring with it."""
    models.forget(await run_in_threadpool(catalog.remove_model, services, ref))
