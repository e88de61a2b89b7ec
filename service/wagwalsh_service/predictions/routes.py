"""Predictions on rows with named columns."""

from fastapi import Request, Response

from wagwalsh_service.http.api_docs.bodies import json_body
from wagwalsh_service.http.problems import error_responses
from wagwalsh_service.http.routing import new_router
from wagwalsh_service.models.schemas import ModelRef
from wagwalsh_service.predictions.dispatch import Dispatcher
from wagwalsh_service.predictions.rows import RowsQuery
from wagwalsh_service.predictions.schemas import PredictRequest, PredictResponse

router = new_router("predictions")


@router.post(
    "/v1/models/{ref}/predict",
    response_model=PredictResponse,
    responses=error_responses(404, 410, 413, 429, 507),
    openapi_extra=json_body(PredictRequest),
)
async def predict(request: Request, ref: ModelRef) -> Response:
    """Give each row a label, the probability of every class, and any warnings.

    A missing column or an unreadable value is a 422. A null, an unseen category or a value far
    outside the training range is scored, with a warning on its row.
    """
    dispatcher: Dispatcher = request.app.state.dispatcher
    return await dispatcher.respond(request, ref, RowsQuery)
