"""The calls on models: their records, their diagnostics and their files."""

from typing import Annotated, Any

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from wagwalsh.model.decision import ThresholdChoice
from wagwalsh.model.report import TradeOff
from wagwalsh.model.views import WalshView, WeightsView, question_numbers, walsh_view, weights_view
from wagwalsh.replies.models import ModelDetail
from wagwalsh_service.errors import NotFoundError
from wagwalsh_service.http.api_docs.bodies import BINARY, file_reply, form_body
from wagwalsh_service.http.idempotency import Idempotency, IdempotencyKey
from wagwalsh_service.http.paging import PagingDep
from wagwalsh_service.http.problems import error_responses
from wagwalsh_service.http.routing import LOCATION, ServicesDep, attachment, link, new_router
from wagwalsh_service.http.uploads import receive_upload
from wagwalsh_service.models import catalog, tasks
from wagwalsh_service.models.cache import ModelsDep, read_stored
from wagwalsh_service.models.decisions import add_decided_model, find_trade_off
from wagwalsh_service.models.offload import run_in_subprocess
from wagwalsh_service.models.schemas import ModelPage, ModelRef
from wagwalsh_service.services import Services
from wagwalsh_service.storage.tables import ModelRecord

# Pair matrices for more members than this are built in a child process.
MAX_PAIRED_IN_PROCESS = 400
BYTES = "application/octet-stream"
UPLOAD_FORM = {
    "title": "ModelUpload",
    "type": "object",
    "properties": {"file": BINARY | {"description": "A model file, from any wagwalsh server."}},
    "required": ["file"],
}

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
    """Delete a model and its files, unless an alias names it or a job is using it."""
    models.forget(await run_in_threadpool(catalog.remove_model, services, ref))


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


@router.post(
    "/v1/models",
    status_code=201,
    responses={201: LOCATION, **error_responses(413, 429, 507)},
    openapi_extra=form_body(UPLOAD_FORM),
)
async def upload_model(
    request: Request, response: Response, services: ServicesDep, key: IdempotencyKey = None
) -> ModelDetail:
    """Store a model file under a new id. Nothing is stored unless the whole file is valid."""
    async with receive_upload(request, services, "max_model_bytes") as upload:
        reading = services.general_pool.run(tasks.read_info, upload.path)
        info = await upload.caller.waits_for(reading)
        idempotency = Idempotency(services.database, ModelRecord, key, upload.sha256)

        def store() -> ModelRecord:
            record, files = catalog.new_model(info, upload.path)
            with services.files.adding(files) as session:
                upload.caller.check_present()
                session.add(idempotency.mark(record))
            return record

        record = await run_in_threadpool(idempotency.create, store)
    return await _created(record, response, services)


@router.post(
    "/v1/models/{ref}/decision",
    status_code=201,
    responses={201: LOCATION, **error_responses(404, 409, 410, 413, 507)},
)
async def decide_model(
    ref: ModelRef,
    choice: ThresholdChoice,
    response: Response,
    services: ServicesDep,
    models: ModelsDep,
    key: IdempotencyKey = None,
) -> ModelDetail:
    """Make a copy of a model with another threshold, and its metrics, without training."""
    record = await add_decided_model(services, models, ref, choice, key)
    return await _created(record, response, services)


@router.get("/v1/models/{ref}/trade-off", responses=error_responses(404, 409, 410, 507))
async def get_trade_off(
    ref: ModelRef,
    positive_class: Annotated[str, Query(description="The class to flag.", examples=["yes"])],
    services: ServicesDep,
    models: ModelsDep,
) -> TradeOff:
    """What each threshold would flag, find and miss among the held-out rows."""
    return await find_trade_off(services, models, ref, positive_class)


async def _created(record: ModelRecord, response: Response, services: Services) -> ModelDetail:
    response.headers["Location"] = link(services, f"/v1/models/{record.id}")
    return await run_in_threadpool(catalog.describe_model, services, record.id)


@router.get(
    "/v1/models/{ref}/file",
    response_class=Response,
    responses=file_reply("The model, as safetensors.", BYTES) | error_responses(404, 410),
)
def download_model_file(ref: ModelRef, services: ServicesDep) -> Response:
    """The file that `wagwalsh.load` reads, and that another server accepts."""

    def read(record: ModelRecord) -> Response:
        data, _ = read_stored(services, record.id)
        return Response(data, media_type=BYTES, headers=attachment(f"{record.id}.safetensors"))

    return catalog.read_files(services, ref, read)


@router.get(
    "/v1/models/{ref}/held-out",
    response_class=Response,
    responses=file_reply("One line for each validated row.", "text/csv")
    | error_responses(404, 410),
)
def download_held_out(ref: ModelRef, services: ServicesDep) -> Response:
    """The cross-validation's predictions, from which the model's metrics were computed.

    They have the table's identifier columns until one of the model's datasets is deleted.
    """

    def read(record: ModelRecord) -> Response:
        if not record.has_held_out:
            raise NotFoundError(
                f"Model {record.id} was uploaded, and a model file holds no held-out predictions. "
                "The server that trained it has them."
            )
        size, chunks = services.held_out.stream(record)
        headers = attachment(f"{record.id}.held-out.csv")
        if size is not None:
            headers["Content-Length"] = str(size)
        return StreamingResponse(chunks, media_type="text/csv", headers=headers)

    return catalog.read_files(services, ref, read)


@router.get(
    "/v1/models/{ref}/onnx",
    response_class=Response,
    responses=file_reply("The model, as ONNX.", BYTES) | error_responses(404, 410, 501, 507),
)
async def download_onnx(ref: ModelRef, services: ServicesDep, models: ModelsDep) -> Response:
    """An ONNX graph of the model, with its encoding and calibration."""
    model_id, model = await models.get(ref)
    _, response = await run_in_subprocess(services, model, tasks.write_onnx)
    response.headers.update({"Content-Type": BYTES, **attachment(f"{model_id}.onnx")})
    return response
