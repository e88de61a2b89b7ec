"""Every error as RFC 9457 `application/problem+json`, or under /v2 in that protocol's shape."""

import logging
import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from wagwalsh.errors import LimitError, MissingExtraError, WagwalshError
from wagwalsh.tables.options import ReadOptions
from wagwalsh_service import errors
from wagwalsh_service.http.prefix import route_path

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
MAX_LISTED_FIELDS = 10

# The first class that matches decides.
STATUSES: dict[type[Exception], int] = {
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.DamagedFileError: 410,
    errors.TooLargeError: 413,
    errors.InvalidRequestError: 422,
    errors.BusyError: 429,
    errors.StoreRefusedError: 500,
    errors.ChildFailedError: 500,
    errors.ChildDiedError: 503,
    errors.UnavailableError: 503,
    errors.DiskFullError: 507,
    LimitError: 413,
    MissingExtraError: 501,
    WagwalshError: 422,
}

MEANINGS = {
    400: "The request cannot be parsed.",
    401: "The API key is missing or wrong.",
    403: "The key, host or origin may not make this call.",
    404: "Nothing has that id or name.",
    408: "The request's body stopped arriving.",
    409: "The present state of a dataset, job or model forbids this.",
    410: "A stored file is damaged or gone.",
    413: "The request is past a size limit.",
    422: "The request cannot be carried out. `detail` names the cause.",
    429: "Too much work is waiting. Try again after `Retry-After` seconds.",
    500: "The server met an unexpected error, or the store refused it. Its log says more.",
    501: "An optional package is not installed.",
    503: "The database or the store cannot be reached, the process doing the work died, or the "
    "server is short of memory, processes or open files. Try again after `Retry-After` seconds.",
    507: "The server's disk is full.",
}


class FieldProblem(BaseModel):
    """What is wrong with one field of a request."""

    field: str = Field(description="The path to the field.", examples=["params.n_members"])
    message: str = Field(description="What is wrong with it.")


class Problem(BaseModel):
    """An error, as RFC 9457 describes it."""

    type: str = Field(description="Always `about:blank`: the status says what kind it is.")
    title: str = Field(description="The name of the status.", examples=["Unprocessable Entity"])
    status: int = Field(description="The HTTP status.", examples=[422])
    detail: str = Field(
        description="The cause, and what to do about it.",
        examples=["The table has no column 'chrun'. Did you mean 'churn'?"],
    )
    errors: list[FieldProblem] = Field(description="The fields at fault, where they are known.")


def is_protocol_path(path: str) -> bool:
    return path == "/v2" or path.startswith("/v2/")


def error_responses(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's `responses` for the errors that it can give."""
    return {status: {"model": Problem, "description": MEANINGS[status]} for status in statuses}


def describe(error: Exception) -> tuple[int, str]:
    """The status and the message for any error."""
    for kind, status in STATUSES.items():
        if isinstance(error, kind):
            return status, str(error)
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, ClientDisconnect):
        return 400, "The client left before the request was carried out."
    if errors.is_disk_full(error):
        return describe(errors.DiskFullError())
    if cause := errors.shortage(error):
        return 503, f"The server cannot do the work just now. {cause}"
    logger.error("Unexpected error\n%s", errors.trace_without_text(error))
    return 500, f"The server met an unexpected {type(error).__name__}. Its log has the stack."


async def answer_error(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        status, (detail, fields) = 422, _validation_problem(error)
    else:
        (status, detail), fields = describe(error), _carried_fields(error)
    headers = {"Retry-After": "2"} if status in (429, 503) else {}
    if isinstance(error, HTTPException):
        headers.update(error.headers or {})
        if detail in ("Not Found", "Method Not Allowed"):
            call = errors.shown(f"{request.method} {request.scope['path']}")
            detail = f"There is no call {call}. /docs lists them all."
    detail = _encodable(detail)
    if is_protocol_path(route_path(request.scope)):
        return JSONResponse({"error": detail}, 400 if status == 422 else status, headers)
    title = HTTPStatus(status).phrase
    body = Problem(type="about:blank", title=title, status=status, detail=detail, errors=fields)
    return Response(body.model_dump_json(), status, headers, MEDIA_TYPE)


def _validation_problem(error: RequestValidationError) -> tuple[str, list[FieldProblem]]:
    sentences, fields = [], []
    for entry in error.errors()[:MAX_LISTED_FIELDS]:
        if carried := _carried_fields(entry.get("ctx", {}).get("error")):
            fields += carried
            sentences.append(carried[0].message)
        else:
            fields.append(field := _field_problem(entry))
            sentences.append(f"{field.field}: {field.message}")
    return " ".join(f"{text.rstrip('.')}." for text in sentences), fields


def _carried_fields(error: object) -> list[FieldProblem]:
    if isinstance(error, errors.BreakingMoveError):
        return [FieldProblem(field="force", message=_encodable(each)) for each in error.differences]
    if not isinstance(error, WagwalshError):
        return []
    marked = dict.fromkeys(re.findall(r"`(\w+)`", str(error)))
    names = error.fields or [name for name in marked if name in ReadOptions.model_fields]
    return [FieldProblem(field=name, message=_encodable(str(error))) for name in names]


def _encodable(text: str) -> str:
    """A message may quote a lone surrogate from the request."""
    return text.encode(errors="backslashreplace").decode()


def _field_problem(entry: Mapping[str, Any]) -> FieldProblem:
    place, *path = entry["loc"] or ["body"]
    message = entry["msg"].removeprefix("Value error, ")
    if entry["type"] == "json_invalid":
        return FieldProblem(field="body", message=f"Not valid JSON: {entry['ctx']['error']}")
    if isinstance(entry.get("input"), bytes):
        message = "Send JSON, with the header Content-Type: application/json"
    return FieldProblem(field=".".join(str(part)[:80] for part in path) or place, message=message)


def install(app: FastAPI) -> None:
    ours = errors.ServiceError, WagwalshError, ClientDisconnect, OSError, Exception
    for kind in (*ours, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, answer_error)
