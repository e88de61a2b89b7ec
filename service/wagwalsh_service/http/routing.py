"""What the routes of every feature share: the router, the services and links."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import aclosing
from typing import Annotated, Any, cast

import orjson
from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from wagwalsh_service.http.budget import Budget
from wagwalsh_service.http.problems import error_responses
from wagwalsh_service.http.spool import Spool, spooled
from wagwalsh_service.services import Services
from wagwalsh_service.settings import MEGABYTE

MAX_JSON_BYTES = MEGABYTE
# The most memory that a byte of JSON takes once it is parsed, as in a list of empty objects.
JSON_COST = 48

# The entry in `responses` for a reply that points to what the request made.
LOCATION: dict[str, Any] = {
    "headers": {"Location": {"description": "Where to GET it.", "schema": {"type": "string"}}}
}


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


ServicesDep = Annotated[Services, Depends(_services)]


async def limited_stream(request: Request, limit: int, advice: str = "") -> AsyncIterator[bytes]:
    """The body's chunks. Past `limit` bytes it is a 413, whether or not a length was declared."""
    # FastAPI turns any other error that is raised while it reads a body into a bare 400.
    refusal = HTTPException(413, f"The request is larger than {limit:,} bytes. {advice}".strip())
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    received, more = 0, True
    while more:
        message = await next_message(request)
        received += len(message["body"])
        if received > limit:
            raise refusal
        more = message.get("more_body", False)
        yield message["body"]


async def next_message(request: Request) -> Message:
    """The next part of the body. A client that stops sending gets a 408."""
    message = _poll(request.receive) or await _wait_for_message(request)
    if message["type"] != "http.request":
        raise ClientDisconnect
    return message


def _poll(receive: Receive) -> Message | None:
    """The next message, if it has already arrived. A timeout adds 8% to a one-row request."""
    coroutine: Any = receive()
    try:
        coroutine.send(None)
    except StopIteration as finished:
        return cast(Message, finished.value)
    coroutine.close()  # It would have to wait. Like cancelling it, this loses no data.
    return None


async def _wait_for_message(request: Request) -> Message:
    seconds = request.app.state.services.settings.max_stall_seconds
    try:
        async with asyncio.timeout(seconds):
            return await request.receive()
    except TimeoutError:
        raise HTTPException(
            408,
            f"The request sent nothing for {seconds:g} s (WAGWALSH_MAX_STALL_SECONDS), and its "
            "body is not complete. Check its Content-Length, then send it again.",
            {"Connection": "close"},
        ) from None


class _JsonRequest(Request):
    def __init__(self, request: Request, body: bytes) -> None:
        super().__init__(request.scope, request.receive)
        self._body = body

    async def json(self) -> Any:
        # Unlike the standard parser, orjson refuses lone surrogates, NaN and endless nesting.
        return orjson.loads(self._body.removeprefix(b"\xef\xbb\xbf"))


class _Route(APIRoute):
    """Charges a JSON body, or the reply to a GET, to the budget."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_bounded(request: Request) -> Response:
            budget: Budget = request.app.state.budget
            if self.body_field is not None:
                async with aclosing(Spool(budget)) as body:
                    await body.fill(limited_stream(request, MAX_JSON_BYTES))
                    async with budget.working(body.size * JSON_COST):
                        return await handle(_JsonRequest(request, await body.read()))
            response = await handle(request)
            # A download holds one chunk, and a change that was made must not end in a refusal.
            if request.method != "GET" or isinstance(response, StreamingResponse):
                return response
            return await spooled(budget, response)

        return handle_bounded


def new_router(tag: str, **options: Any) -> APIRouter:
    """A router whose operation ids are its functions' names, and whose JSON bodies are bounded.

    A route that takes more than `MAX_JSON_BYTES` reads `limited_stream` itself.
    """
    return APIRouter(
        tags=[tag],
        route_class=_Route,
        responses=error_responses(422, 500, 503),
        generate_unique_id_function=lambda route: route.name,
        **options,
    )


def link(services: Services, path: str) -> str:
    """A `Location` that holds behind a proxy: it has the prefix, and neither scheme nor host."""
    return services.settings.root_path + path


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
