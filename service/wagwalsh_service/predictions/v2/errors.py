"""Under /v2, errors have the protocol's shape and statuses."""

from collections.abc import Awaitable, Callable
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse

from wagwalsh_service.http.prefix import route_path
from wagwalsh_service.http.problems import MEANINGS, is_protocol_path
from wagwalsh_service.predictions.v2.schemas import InferenceError

Handler = Callable[[Request, Any], Awaitable[Response]]
_OWN_MEANINGS = MEANINGS | {400: "The request cannot be carried out. `error` names the cause."}


def declare(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {
        code: {"model": InferenceError, "description": _OWN_MEANINGS[code]} for code in statuses
    }


def reshape_errors(app: FastAPI) -> None:
    """Call this once the application has all of its exception handlers."""
    handlers: dict[Any, Any] = app.exception_handlers
    for kind, handler in handlers.items():
        handlers[kind] = _reshaping(handler)


def _reshaping(handler: Handler) -> Handler:
    async def answer(request: Request, error: Any) -> Response:
        problem = await handler(request, error)
        if not is_protocol_path(route_path(request.scope)):
            return problem
        return JSONResponse(
            {"error": orjson.loads(problem.body)["detail"]},
            400 if problem.status_code == 422 else problem.status_code,
            {
                name: text
                for name, text in problem.headers.items()
                if not name.startswith("content-")
            },
        )

    return answer
