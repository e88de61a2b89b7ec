"""The call for live drift."""

from typing import Annotated

from fastapi import Query, Request
from fastapi.concurrency import run_in_threadpool

from wagwalsh.replies.drift import LiveDrift
from wagwalsh_service.drift.window import read_drift
from wagwalsh_service.errors import ConflictError
from wagwalsh_service.http.problems import error_responses
from wagwalsh_service.http.routing import ServicesDep, new_router
from wagwalsh_service.models.cache import ModelsDep
from wagwalsh_service.models.schemas import ModelRef

router = new_router("models")

Hours = Annotated[float, Query(gt=0, le=366 * 24, description="How far back to look.")]


@router.get("/v1/models/{ref}/drift", responses=error_responses(404, 409, 410))
async def get_model_drift(
    ref: ModelRef, request: Request, services: ServicesDep, models: ModelsDep, hours: Hours = 24
) -> LiveDrift:
    """How the rows that the model has lately answered differ from training, under any name."""
    model_id, model = await models.get(ref)
    if not services.settings.live_drift:
        raise ConflictError("This server counts no traffic, as WAGWALSH_LIVE_DRIFT is false.")
    await request.app.state.traffic.write()
    return await run_in_threadpool(read_drift, services.database, model_id, model.monitor, hours)
