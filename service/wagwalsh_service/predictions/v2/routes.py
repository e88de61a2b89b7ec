"""The protocol's health, metadata and infer calls. A model's name is its id or an alias."""

from collections.abc import Iterator
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Path, Request, Response

from wagwalsh import __version__
from wagwalsh.features.parts import Entries
from wagwalsh.model.model import Model
from wagwalsh_service.errors import NotFoundError, shown
from wagwalsh_service.http.api_docs.bodies import file_reply, json_body
from wagwalsh_service.http.problems import MEANINGS
from wagwalsh_service.http.routing import ServicesDep
from wagwalsh_service.models.cache import ModelCache, ModelsDep
from wagwalsh_service.models.schemas import ModelRef
from wagwalsh_service.observability.health import check
from wagwalsh_service.predictions.dispatch import Dispatcher
from wagwalsh_service.predictions.v2 import schemas
from wagwalsh_service.predictions.v2.query import TensorQuery

router = APIRouter(tags=["inference"], generate_unique_id_function=lambda route: route.name)


def _errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    meanings = MEANINGS | {400: "The request cannot be carried out. `error` names the cause."}
    return {
        code: {"model": schemas.InferenceError, "description": meanings[code]} for code in statuses
    }


Version = Annotated[str, Path(description="The id of the model that the name must stand for.")]
MODEL_ERRORS = _errors(404, 410, 503)
BINARY_REPLY = file_reply(
    "The outputs. If any is binary, its bytes follow the JSON.", "application/octet-stream"
)
INFER_REPLIES = BINARY_REPLY | MODEL_ERRORS | _errors(400, 413, 429, 500, 507)


@router.get("/v2")
async def v2_server_metadata() -> schemas.ServerMetadata:
    """The server's name and version, and the extensions that it offers."""
    return schemas.ServerMetadata(
        name="wagwalsh", version=__version__, extensions=["binary_tensor_data"]
    )


@router.get("/v2/health/live")
async def v2_live() -> schemas.ServerLiveness:
    """Answers for as long as the process runs. It needs no key."""
    return schemas.ServerLiveness(live=True)


@router.get("/v2/health/ready", responses=_errors(503))
async def v2_ready(services: ServicesDep) -> schemas.ServerReadiness:
    """Answers when loaded models can predict, as `/health/serving` does. It needs no key."""
    await check(services, "database")
    return schemas.ServerReadiness(ready=True)


@router.get("/v2/models/{name}", responses=MODEL_ERRORS)
async def v2_model_metadata(name: ModelRef, models: ModelsDep) -> schemas.ModelMetadata:
    """One input for each column of the model, and its outputs."""
    return _metadata(name, *await models.get(name))


@router.get("/v2/models/{name}/ready", responses=MODEL_ERRORS)
async def v2_model_ready(name: ModelRef, models: ModelsDep) -> schemas.ModelReadiness:
    """Loads the model if it is not in memory, so it also serves to warm a replica up."""
    await models.get(name)
    return schemas.ModelReadiness(name=name, ready=True)


@router.post(
    "/v2/models/{name}/infer",
    response_model=schemas.InferenceResponse,
    responses=INFER_REPLIES,
    openapi_extra=json_body(schemas.InferenceRequest),
)
async def v2_infer(request: Request, name: ModelRef) -> Response:
    """Score one matrix, or one tensor per named column.

    With the header `Inference-Header-Content-Length`, that many bytes of JSON are followed by
    binary tensors. A reply with binary outputs has the same form.
    """
    dispatcher: Dispatcher = request.app.state.dispatcher
    return await dispatcher.respond(request, name, TensorQuery)


@router.get("/v2/models/{name}/versions/{version}", responses=MODEL_ERRORS)
async def v2_version_metadata(
    name: ModelRef, version: Version, models: ModelsDep
) -> schemas.ModelMetadata:
    """The model's metadata, if the name stands for this version."""
    await _check_version(models, name, version)
    return _metadata(name, *await models.get(version))


@router.get("/v2/models/{name}/versions/{version}/ready", responses=MODEL_ERRORS)
async def v2_version_ready(
    name: ModelRef, version: Version, models: ModelsDep
) -> schemas.ModelReadiness:
    """The model's readiness, if the name stands for this version."""
    await _check_version(models, name, version)
    return await v2_model_ready(name, models)


@router.post(
    "/v2/models/{name}/versions/{version}/infer",
    response_model=schemas.InferenceResponse,
    responses=INFER_REPLIES,
    openapi_extra=json_body(schemas.InferenceRequest),
)
async def v2_version_infer(request: Request, name: ModelRef, version: Version) -> Response:
    """Score rows, if the name stands for this version."""
    await _check_version(request.app.state.models, name, version)
    dispatcher: Dispatcher = request.app.state.dispatcher
    return await dispatcher.respond(request, name, TensorQuery, pinned=version)


async def _check_version(models: ModelCache, name: str, version: str) -> None:
    if (model_id := await models.leases.model_id(name)) != version:
        raise NotFoundError(
            f"Model {shown(name)} has no version {shown(version)}. Its one version is its id, "
            f"{model_id}, and may be left out."
        )


def _inputs(model: Model) -> Iterator[schemas.TensorMetadata]:
    """Each column has a datatype that can carry all of its cells."""
    lengths = {
        part.column: part.length
        for part in model.inputs.parts
        if isinstance(part, Entries) and not part.ragged
    }
    for column in model.schema.columns:
        shape = [-1, lengths[column.name]] if column.name in lengths else [-1]
        is_number = column.name in lengths or (column.kind == "numeric" and not column.form)
        yield schemas.TensorMetadata(
            name=column.name, datatype="FP64" if is_number else "BYTES", shape=shape
        )


def _metadata(name: str, model_id: str, model: Model) -> schemas.ModelMetadata:
    tensor, classes = schemas.TensorMetadata, model.info.classes
    return schemas.ModelMetadata(
        name=name,
        versions=[model_id],
        platform="wagwalsh_safetensors",
        inputs=[*_inputs(model)],
        outputs=[
            tensor(name="label", datatype="BYTES", shape=[-1]),
            tensor(name="probabilities", datatype="FP64", shape=[-1, len(classes)]),
            tensor(name="warnings", datatype="BYTES", shape=[-1]),
        ],
        properties=schemas.ModelProperties(
            algorithm=model.info.algorithm, classes=orjson.dumps(classes).decode()
        ),
    )
