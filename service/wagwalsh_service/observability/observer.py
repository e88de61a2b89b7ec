"""The outermost middleware: each request gets an id, an answer, a log line and a count."""

import logging
import random
import re
from time import perf_counter

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wagwalsh_service.observability.logs import LineBuffer, format_line, request_id
from wagwalsh_service.observability.metrics import OTHER, Metrics

ACCESS_LOGGER = "wagwalsh_service.access"
_CALLERS_ID = re.compile(rb"[A-Za-z0-9._:=-]{1,128}")
_POLLED = re.compile(r"(/v2)?/health/.*|/metrics")
_NO_SNIFFING = (b"x-content-type-options", b"nosniff")


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics, access_log: bool) -> None:
        self._app = app
        self._metrics = metrics
        self._access_log = access_log
        self._logger = logging.getLogger(ACCESS_LOGGER)
        self._lines = LineBuffer()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, _flushing(send, self._lines))
            return
        started = perf_counter()
        this_id = _choose_id(scope)
        # Each request has a task, and so a context, of its own.
        request_id.set(this_id.decode())
        status = 0

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", this_id), _NO_SNIFFING]
            await send(message)

        try:
            await self._app(scope, receive, send_marked)
        except Exception as error:
            if status:
                raise
            # Errors from middleware, and unexpected ones, pass by the application's handlers.
            handlers = scope["app"].exception_handlers
            handler = next(handlers[kind] for kind in type(error).__mro__ if kind in handlers)
            response = await handler(Request(scope), error)
            await response(scope, receive, send_marked)
        finally:
            self._record(scope, status, perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path", OTHER)
        self._metrics.count_request(scope["method"], route, status, seconds)
        if not self._access_log or (status == 200 and _POLLED.fullmatch(route)):
            return
        level, name = (logging.ERROR, "error") if status >= 500 else (logging.INFO, "info")
        if self._logger.isEnabledFor(level):
            # Never the query string, headers or body, nor an error's text.
            fields = {
                "request_id": request_id.get(),
                "method": scope["method"],
                "path": scope["path"][:200],
                "status": status,
                "duration_ms": int(seconds * 1e6) / 1000,
                "client": scope["client"] and scope["client"][0],
                **scope.get("log_fields", {}),
            }
            # Not through `logging`, whose records are several times as slow.
            self._lines.add(format_line(name, ACCESS_LOGGER, "request", fields))


def _flushing(send: Send, lines: LineBuffer) -> Send:
    """The process may end as soon as it hears that the application has shut down."""

    async def send_after_lines(message: Message) -> None:
        lines.flush()
        await send(message)

    return send_after_lines


def _choose_id(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == b"x-request-id" and _CALLERS_ID.fullmatch(value):
            return bytes(value)
    return b"%024x" % random.getrandbits(96)
