"""Where a request is answered: on the event loop, on a thread, or in a child process.

A small request takes less time than handing it to a thread would. A large one cannot stay in
this process at all: parsing JSON holds the interpreter's lock, which would stall the probes.

The body's size says where it is parsed. `choose_place` then says, from the cost of the parsed
query, where it is scored. A child is sent the body, as a parsed query takes as long to copy.
All but the smallest bodies are spooled first, and then wait for their share of the budget.
"""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from fastapi import Request, Response

from wagwalsh.common.cpus import available_cpus
from wagwalsh.model.model import Model, Scored
from wagwalsh_service.drift.counter import TrafficCounter
from wagwalsh_service.http.budget import FREE_BYTES, Budget, FairSemaphore
from wagwalsh_service.http.spool import Spool, spooled
from wagwalsh_service.models.cache import ModelCache
from wagwalsh_service.models.offload import run_in_subprocess
from wagwalsh_service.observability.metrics import Metrics
from wagwalsh_service.predictions.bodies import read_small, unpacked_stream
from wagwalsh_service.predictions.metrics import PredictionMetrics
from wagwalsh_service.predictions.queries import Context, Limit, Query, Reply, count_brackets
from wagwalsh_service.predictions.tasks import answer_file
from wagwalsh_service.recording.batches import Batch
from wagwalsh_service.recording.recorder import Recorder
from wagwalsh_service.services import Services
from wagwalsh_service.settings import MEGABYTE

JSON = "application/json"


class Answered(NamedTuple):
    reply: Reply
    response: Response
    scored: Sequence[Scored]
    """Empty if a child answered."""
    batch: Batch | None


class BodyLimits(NamedTuple):
    """The most bytes that are read on the event loop, and on a thread."""

    loop: int
    thread: int


# Each of the loop's limits is a few milliseconds, for which a thread would hold the GIL too.
PLAIN_BODY = BodyLimits(MEGABYTE, 8 * MEGABYTE)
# Python takes words and lists apart one by one, which costs up to 100 times as much a byte.
SPLIT_BODY = BodyLimits(4096, MEGABYTE)
MAX_LOOP_REPLY_SIZE = 4000
MAX_LOOP_WORK = 256 * MEGABYTE  # Rows scored, times the model's size in bytes.
MAX_THREAD_INPUTS = 8_000_000  # Rows times inputs: a short cell may stand for hundreds.
MAX_THREAD_REPLY_SIZE = 100_000
MAX_THREAD_BRACKETS = 250_000  # Two bytes of JSON can open an object that takes 200.
# The memory that the largest body for a thread takes, as objects and arrays. Others take a share.
THREAD_BODY_COST = 128 * MEGABYTE


def body_limits(model: Model) -> BodyLimits:
    return SPLIT_BODY if model.inputs.splits_cells else PLAIN_BODY


def choose_place(query: Query, model: Model) -> Literal["loop", "thread", "child"]:
    n_inputs = query.n_rows * len(model.inputs.described)
    if query.reply_size > MAX_THREAD_REPLY_SIZE or n_inputs > MAX_THREAD_INPUTS:
        return "child"
    size = max(query.reply_size, query.count_warnings())
    if size <= MAX_LOOP_REPLY_SIZE and query.evaluations * model.nbytes <= MAX_LOOP_WORK:
        return "loop"
    return "thread" if size <= MAX_THREAD_REPLY_SIZE else "child"


class Dispatcher:
    def __init__(
        self,
        services: Services,
        budget: Budget,
        models: ModelCache,
        metrics: Metrics,
        traffic: TrafficCounter,
        recorder: Recorder,
    ) -> None:
        self._recorder = recorder
        self._traffic = traffic if services.settings.live_drift else None
        self._services, self._budget = services, budget
        self._models = models
        self._metrics = PredictionMetrics(metrics)
        self._settings = services.settings
        self._limits = {name: getattr(services.settings, name) for name in get_args(Limit)}
        self._children = FairSemaphore(
            self._settings.max_children,
            self._settings.max_wait_seconds,
            "Other large prediction requests take up every process (WAGWALSH_MAX_CHILDREN). "
            "Try again shortly, or send fewer rows.",
        )
        self._threads = ThreadPoolExecutor(available_cpus(), "predict")

    async def respond(
        self, request: Request, ref: str, query_type: type[Query], pinned: str | None = None
    ) -> Response:
        """Answer with the model that `ref` stands for, or with the one whose id is `pinned`."""
        _, recording = await self._models.leases.target(ref)
        model_id, model = await self._models.get(pinned or ref)
        headers = dict(request.scope["headers"])
        header_length = headers.get(b"inference-header-content-length", b"").decode("latin-1")
        id_column = recording.id_column if recording else None
        context = Context(ref, model_id, header_length or None, self._limits, id_column)
        limit = self._settings.max_predict_bytes
        body, answered = await read_small(request, headers, limit), None

        if body is not None:
            answered = await self._in_process(query_type, model, body, context)
        if answered is None:
            async with aclosing(Spool(self._budget)) as spool:
                if body is None:
                    await spool.fill(unpacked_stream(request, limit))
                    answered = await self._within_budget(query_type, model, spool, context)
                else:
                    await spool.write(body)
                answered = answered or await self._in_child(query_type, model, spool, context)
        reply, response, scored, batch = answered
        response = await spooled(self._budget, response)  # It may yet refuse, so count only after.

        if self._traffic and reply.tracks_drift:
            self._traffic.add(model_id, model.monitor, scored, reply.tally)
        if recording and batch:
            self._recorder.add(recording, reply.n_rows, batch)
        self._metrics.count(ref, reply)
        request.scope["log_fields"] = {"model_id": model_id, "rows": reply.n_rows}
        return response

    async def _within_budget(
        self, query_type: type[Query], model: Model, body: Spool, context: Context
    ) -> Answered | None:
        if body.size > (largest := body_limits(model).thread):
            return None
        cost = THREAD_BODY_COST * body.size // largest if body.size > FREE_BYTES else 0
        async with self._budget.working(cost):
            return await self._in_process(query_type, model, await body.read(), context)

    async def _in_process(
        self, query_type: type[Query], model: Model, body: bytes, context: Context
    ) -> Answered | None:
        """The answer, or None if its place is a child."""
        if len(body) > body_limits(model).loop:
            # One call for both steps, so that queued requests hold only their bodies.
            work = partial(_parse_and_answer, query_type, model, body, context)
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        query = query_type(model, body, context)
        if (place := choose_place(query, model)) == "thread":
            return await asyncio.get_running_loop().run_in_executor(self._threads, _answer, query)
        return _answer(query) if place == "loop" else None

    async def _in_child(
        self, query_type: type[Query], model: Model, body: Spool, context: Context
    ) -> Answered:
        body_file = await body.path()
        batch_file, batch = body_file.with_name("batch"), None
        async with self._children.holding(1):
            reply, response = await run_in_subprocess(
                self._services, model, answer_file, query_type, body_file, batch_file, context
            )
            if context.id_column and reply.n_rows:
                data = await asyncio.to_thread(_read_if_there, batch_file)
                batch = Batch(data, reply.n_without_id, is_packed=True)
        response.headers.update({"content-type": JSON, **reply.headers})
        return Answered(reply, response, (), batch)


def _read_if_there(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _parse_and_answer(
    query_type: type[Query], model: Model, body: bytes, context: Context
) -> Answered | None:
    if count_brackets(body) > MAX_THREAD_BRACKETS:
        return None
    query = query_type(model, body, context)
    return None if choose_place(query, model) == "child" else _answer(query)


def _answer(query: Query) -> Answered:
    reply = query.answer()
    response = Response(b"".join(reply.chunks), 200, reply.headers or None, JSON)
    return Answered(reply, response, query.scored, query.batch())
