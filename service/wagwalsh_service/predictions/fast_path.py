"""Middleware that calls the prediction routes directly.

FastAPI's routing and dependency solving would add 80% to a one-row request. These routes take
only the request and their path's strings, so they behave the same without it.
"""

from collections.abc import Sequence

from fastapi import Request
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from wagwalsh_service.http.prefix import route_path


class FastPath:
    def __init__(self, app: ASGIApp, post_routes: Sequence[APIRoute]) -> None:
        self._app = app
        self._routes = post_routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["method"] == "POST":
            path = route_path(scope)
            for route in self._routes:
                if found := route.path_regex.fullmatch(path):
                    scope["route"] = route
                    response = await route.endpoint(Request(scope, receive), **found.groupdict())
                    await response(scope, receive, send)
                    return
        await self._app(scope, receive, send)
