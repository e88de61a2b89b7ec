"""Where a request is answered: on the event loop, on a thread, or in a child process.

A small request takes less time than handing it to a thread would. A large one cannot stay in
this process at all: parsing JSON holds the interpreter's lock, which would stall the probes.
"""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple

from fastapi import Request, Response

from wagwalsh.common.cpus import available_cpus
from wagwalsh.errors import LimitError
from wagwalsh.model.model import Model
from wagwalsh_service.errors import BusyError
from wagwalsh_service.models.cache import ModelCache
from wagwalsh_service.models.elsewhere import run_on_model
from wagwalsh_service.observability.metrics import Metrics
from wagwalsh_service.predictions.bodies import gather, read_start
from wagwalsh_service.predictions.queries import Context, Limits, Query, Reply
from wagwalsh_service.services import Services
from wagwalsh_service.settings import MEGABYTE

JSON = "application/json"


class Budget(NamedTuple):
    """The most that one place takes on."""

    body_bytes: int
    reply_size: int
    work: float
    """Rows scored, times the model's size in bytes."""


# Each of these is a few milliseconds, for which a thread would hold the interpreter's lock too.
ON_LOOP = Budget(body_bytes=MEGABYTE // 2, reply_size=4000, work=256 * MEGABYTE)
ON_THREAD = Budget(body_bytes=8 * MEGABYTE, reply_size=100_000, work=float("inf"))


class Dispatcher:
    def __init__(self, services: Services, models: ModelCache, metrics: Metrics) -> None:
        self._services = services
        self._models = models
        self._metrics = metrics
        self._settings = settings = services.settings
        self._limits = Limits(
            settings.max_reply_members,
            settings.max_reply_values,
            settings.max_contribution_evaluations,
        )
        self._large_requests = 0
        _keep_freed_memory()

    @cached_property
    def _threads(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(available_cpus(), "predict")

    async def respond(
        self, request: Request, ref: str, query_type: type[Query], pinned: str | None = None
    ) -> Response:
        """Answer with the model that `ref` stands for, or with the one whose id is `pinned`."""
        model_id, model = await self._models.get(pinned or ref)
        headers = dict(request.scope["headers"])
        header_length = headers.get(b"inference-header-content-length", b"").decode("latin-1")
        context = Context(ref, model_id, header_length or None)
        limit = self._settings.max_predict_bytes
        body, rest = await read_start(request, headers, ON_THREAD.body_bytes, limit)

        task = query_type, model, body, context
        answered = self._attempt(ON_LOOP, *task)
        if answered is None and rest is None:
            loop = asyncio.get_running_loop()
            answered = await loop.run_in_executor(self._threads, self._attempt, ON_THREAD, *task)
        reply, response = answered or await self._in_child(rest, *task)

        self._metrics.count_predictions(ref, reply.n_rows, reply.warnings)
        request.scope["log_fields"] = {"model_id": model_id, "rows": reply.n_rows}
        return response

    def _attempt(
        self, budget: Budget, query_type: type[Query], model: Model, body: bytes, context: Context
    ) -> tuple[Reply, Response] | None:
        if len(body) > budget.body_bytes:
            return None
        query = query_type(model, body, context, self._limits)
        if query.reply_size > budget.reply_size or query.evaluations * model.nbytes > budget.work:
            return None
        try:
            reply = query.answer(min(budget.reply_size, self._settings.max_reply_warnings))
        except LimitError:
            return None
        return reply, Response(b"".join(reply.chunks), 200, reply.headers or None, JSON)

    async def _in_child(
        self,
        rest: AsyncIterator[bytes] | None,
        query_type: type[Query],
        model: Model,
        start: bytes,
        context: Context,
    ) -> tuple[Reply, Response]:
        if self._large_requests >= self._settings.max_concurrent_uploads:
            raise BusyError(
                f"{self._large_requests} large prediction requests are under way, which is the "
                "limit (WAGWALSH_MAX_CONCURRENT_UPLOADS). Try again shortly, or send fewer rows."
            )
        self._large_requests += 1
        try:
            with self._services.scratch.folder() as folder:
                with (folder / "body").open("wb") as file:
                    while start:
                        await asyncio.to_thread(file.write, start)
                        start = await gather(rest, MEGABYTE) if rest else b""
                fields, response = await run_on_model(
                    self._services,
                    "wagwalsh_service.predictions.in_child:answer_file",
                    model,
                    folder,
                    body_path=file.name,
                    query_type=f"{query_type.__module__}:{query_type.__name__}",
                    context=context,
                    limits=self._limits,
                    max_warnings=self._settings.max_reply_warnings,
                )
        finally:
            self._large_requests -= 1
        reply = Reply((), **fields)
        response.headers.update({"content-type": JSON, **reply.headers})
        return reply, response


def _keep_freed_memory() -> None:
    """Stop glibc from returning a batch's buffers to the kernel, to fault them in again next time.

    It keeps free memory up to twice the largest mapped block that it has seen freed: see
    M_MMAP_THRESHOLD in mallopt(3). This block is never touched, so it costs nothing.
    """
    bytes(4 * MEGABYTE)
