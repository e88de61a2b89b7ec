"""Serving under a path prefix, whether or not the proxy in front strips it."""

from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send


def route_path(scope: Scope) -> str:
    """The path that the routes see: the request's, without the prefix."""
    path: str = scope["path"]
    return path[len(scope["root_path"]) :]


class PathPrefix:
    """Gives every request a path that starts with the prefix, exactly once."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app = app
        self._prefix = prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            scope["root_path"] = self._prefix
            if scope["path"] == self._prefix:
                # The console's links are relative, so its address must end in a slash.
                app = RedirectResponse(f"{self._prefix}/")
            elif not scope["path"].startswith(f"{self._prefix}/"):
                scope["path"] = self._prefix + scope["path"]
        await app(scope, receive, send)
