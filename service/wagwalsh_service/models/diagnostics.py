"""Routes that look inside a model: the rows it takes, its weights and its Walsh spectrum."""

from typing import Annotated, Any

from fastapi import Query, Response
from fastapi.concurrency import run_in_threadpool

from wagwalsh.model.views import WalshView, WeightsView, question_numbers, walsh_view, weights_view
from wagwalsh_service.http.problems import error_responses
from wagwalsh_service.http.routing import ServicesDep, new_router
from wagwalsh_service.models import tasks
from wagwalsh_service.models.cache import ModelsDep
from wagwalsh_service.models.offload import run_in_subprocess
from wagwalsh_service.models.schemas import ModelRef

# Pair matrices for more members than this are built in a child process.
MAX_PAIRED_IN_PROCESS = 400

router = new_router("models")


@router.get("/v1/models/{ref}/schema", responses=error_responses(404, 410))
async def get_model_schema(ref: ModelRef, models: ModelsDep) -> dict[str, Any]:
    """The JSON Schema of one row, with a typical row under `examples`."""
    _, model = await models.get(ref)
    return await run_in_threadpool(model.schema.json_schema)


@router.get("/v1/models/{ref}/weights", responses=error_responses(404, 410))
async def get_model_weights(ref: ModelRef, models: ModelsDep) -> WeightsView:
    """A wagged model's averaged weights, from which its probabilities can be worked out."""
    _, model = await models.get(ref)
    return await run_in_threadpool(weights_view, model)


@router.get(
    "/v1/models/{ref}/walsh",
    response_model=WalshView,
    responses=error_responses(404, 410, 413, 507),
)
async def get_model_walsh(
    ref: ModelRef,
    models: ModelsDep,
    services: ServicesDep,
    pairs: Annotated[bool, Query(description="Add `s2`, the second-order coefficients.")] = False,
    added_error: Annotated[bool, Query(description="Add each pair's added error.")] = False,
    question: Annotated[
        int | None, Query(ge=0, description="Only the members that answer this question.")
    ] = None,
) -> WalshView | Response:
    """The Walsh counts, coefficients and weight of every trained member, of either algorithm."""
    _, model = await models.get(ref)
    options: dict[str, Any] = {"pairs": pairs, "added_error": added_error, "question": question}
    questions = await run_in_threadpool(question_numbers, model.spectrum)
    n_shown = len(questions) if question is None else questions.count(question)
    if not (pairs or added_error) or n_shown <= MAX_PAIRED_IN_PROCESS:
        return await run_in_threadpool(walsh_view, model, **options)
    _, response = await run_in_subprocess(
        services, model, tasks.write_walsh_view, pairs, added_error, question
    )
    response.headers["content-type"] = "application/json"
    return response
