"""Runs jobs in the worker's child, and sees that each one ends."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from wagwalsh_service.children.pool import child_threads
from wagwalsh_service.datasets.catalog import read_dataset
from wagwalsh_service.errors import (
    DiskFullError,
    InvalidRequestError,
    StoreUnavailableError,
    UnavailableError,
)
from wagwalsh_service.http.problems import describe
from wagwalsh_service.services import Services
from wagwalsh_service.storage.tables.models import model_file_key
from wagwalsh_service.worker.attempt import Attempt, SupersededError, note_stage
from wagwalsh_service.worker.warm_child import WarmChild

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

WATCH_SECONDS = 0.2
RETRY_SECONDS = 1
HAND_BACK_SECONDS = 5
STORE_PATIENCE_SECONDS = 600


class Executor:
    def __init__(self, services: Services, api_pid: int | None) -> None:
        """`api_pid` is the API process that shares this worker's cores, if one does."""
        self._services = services
        self._warm = WarmChild(services.settings, api_pid)
        self._turn = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None
        self._attempt: Attempt | None = None
        self._progress: tuple[str, int, int] | None = None
        self.job_id: str | None = None

    async def run(self, job_id: str) -> None:
        """Return when the job has ended or is someone else's. After `stop`, never return."""
        async with self._turn:
            if not self._services.stopping:
                self.job_id = job_id
                self._task = asyncio.create_task(self._run(job_id))
                await asyncio.wait([self._task])
                self.job_id = None
            if self._services.stopping:
                # Left pending, the workflow goes to the next worker that finds its owner gone.
                await asyncio.Event().wait()

    async def stop(self) -> None:
        self._services.stopping = True
        if self._task is not None:
            self._task.cancel()
            await asyncio.wait([self._task])
        self._warm.close()
        if self._attempt is not None:
            with suppress(SupersededError, UnavailableError, DiskFullError, TimeoutError):
                async with asyncio.timeout(HAND_BACK_SECONDS):
                    await asyncio.to_thread(self._attempt.hand_back)
                logger.info("Job handed back", extra={"job_id": self._attempt.job.id})

    async def _run(self, job_id: str) -> None:
        with suppress(SupersededError):
            if not self._warm.is_ready:
                await asyncio.to_thread(note_stage, self._services, job_id, "preparing the worker")
                await self._warm.ready()
            self._attempt = attempt = await _patiently(Attempt, self._services, job_id, full=True)
            logger.info("Job started", extra={"job_id": job_id, "kind": attempt.job.kind})
            status = "succeeded"
            try:
                await self._work_while_wanted(attempt)
            except SupersededError as error:
                status = str(error)
            except Exception as error:
                status = "failed"
                await _patiently(attempt.fail, describe(error)[1], full=True)
            logger.info("Job ended", extra={"job_id": job_id, "status": status})
        self._attempt = None

    async def _work_while_wanted(self, attempt: Attempt) -> None:
        self._progress = None
        limit = attempt.job.time_limit_seconds
        tasks = [
            asyncio.create_task(self._work(attempt)),
            asyncio.create_task(self._watch(attempt)),
        ]
        try:
            await asyncio.wait(tasks, timeout=limit, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            outcome, watched = await asyncio.gather(*tasks, return_exceptions=True)
        if outcome is None:
            return
        for error in (outcome, watched):
            if isinstance(error, Exception):
                raise error
        raise InvalidRequestError(
            f"The job was stopped at its time limit of {limit:g} s. "
            "Raise time_limit_seconds, or ask for less work."
        )

    async def _watch(self, attempt: Attempt) -> None:
        """Write progress, until the job is cancelled or taken over."""
        written = None
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            # The work goes on while the database is away.
            with suppress(UnavailableError, DiskFullError):
                await asyncio.to_thread(attempt.check)
                if (progress := self._progress) and progress != written:
                    await asyncio.to_thread(attempt.report, *progress)
                    written = progress

    async def _work(self, attempt: Attempt) -> None:
        services, job = self._services, attempt.job
        with services.scratch.folder() as folder:
            dataset = await _patiently(read_dataset, services, job.dataset_id)
            table = await _patiently(services.store.fetch, dataset.table_key, folder)

            async def call(function: str, **arguments: Any) -> Any:
                return await self._warm.call(
                    function,
                    self._note_progress,
                    table=str(table),
                    table_sha256=dataset.table_sha256,
                    spec=job.spec,
                    **arguments,
                )

            if job.model_id is None:
                file, held_out = folder / "model.safetensors", folder / "held-out.csv"
                info = await call(
                    "fit",
                    dataset_hash=dataset.sha256,
                    n_jobs=child_threads(services.settings),
                    model_file=str(file),
                    held_out_file=str(held_out),
                )
                await _patiently(attempt.publish_model, info, file, held_out)
            else:
                file = await _patiently(services.store.fetch, model_file_key(job.model_id), folder)
                summary = await call("score", model_file=str(file), out=str(folder))
                await _patiently(attempt.publish_scores, summary, folder)

    def _note_progress(self, stage: str, done: int, total: int) -> None:
        self._progress = (stage, done, total)


async def _patiently(call: Callable[..., Result], *arguments: Any, full: bool = False) -> Result:
    """Make a blocking call, waiting out an absent database or store, and a `full` disk if asked."""
    passing = (UnavailableError, DiskFullError) if full else (UnavailableError,)
    deadline = time.monotonic() + STORE_PATIENCE_SECONDS
    while True:
        try:
            return await asyncio.to_thread(call, *arguments)
        except passing as error:
            # Without the database, not even a failure could be recorded.
            if isinstance(error, StoreUnavailableError) and time.monotonic() > deadline:
                raise
            logger.warning("A job is waiting. %s", error)
            await asyncio.sleep(RETRY_SECONDS)
