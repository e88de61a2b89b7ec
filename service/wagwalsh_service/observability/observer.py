"""The outermost middleware: request ids, uncaught errors, the access log and request metrics."""

import asyncio
import logging
import random
import re
from time import perf_counter

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wagwalsh_service.http.problems import answer_error
from wagwalsh_service.observability.logs import flush_lines, request_id, write_line
from wagwalsh_service.observability.metrics import OTHER, Metrics

LATENCY_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)
METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
ACCESS_LOGGER = "wagwalsh_service.access"
FLUSH_SECONDS = 0.1  # A write for each line would add 4% to a one-row request.
_VALID_REQUEST_ID = re.compile(rb"[A-Za-z0-9._:=-]{1,128}")
_POLLED = {
    *("/health/live", "/health/serving", "/health/ready"),
    *("/v2/health/live", "/v2/health/ready", "/metrics"),
}
_NO_SNIFFING = (b"x-content-type-options", b"nosniff")


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics, access_log: bool) -> None:
        self._app = app
        self._requests = metrics.counter(
            "requests", "Requests answered.", "method", "route", "status"
        )
        self._latency = metrics.histogram(
            "request_duration_seconds",
            "From a request's headers to the end of its reply.",
            "method",
            "route",
            buckets=LATENCY_BUCKETS,
        )
        self._access_log = access_log
        self._logger = logging.getLogger(ACCESS_LOGGER)
        self._timer: asyncio.TimerHandle | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = perf_counter()
        this_id = _request_id_for(scope)
        # Each request has a task, and so a context, of its own.
        request_id.set(this_id.decode())
        status = 0

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", this_id), _NO_SNIFFING]
            await send(message)

        try:
            await self._app(scope, receive, send_with_headers)
        except Exception as error:
            if status:
                raise
            # Errors from middleware, and unexpected ones, bypass the application's handlers.
            response = await answer_error(Request(scope), error)
            await response(scope, receive, send_with_headers)
        finally:
            self._record(scope, status, perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path", OTHER)
        method = scope["method"] if scope["method"] in METHODS else OTHER
        self._requests(method, route, status).inc()
        self._latency(method, route).observe(seconds)
        if not self._access_log or (status == 200 and route in _POLLED):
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
            write_line(name, ACCESS_LOGGER, "request", fields)
            if self._timer is None:
                self._timer = asyncio.get_running_loop().call_later(FLUSH_SECONDS, self._flush)

    def _flush(self) -> None:
        self._timer = None
        flush_lines()


def _request_id_for(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == b"x-request-id" and _VALID_REQUEST_ID.fullmatch(value):
            return bytes(value)
    return b"%024x" % random.getrandbits(96)
