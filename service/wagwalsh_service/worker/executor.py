"""Runs jobs in the worker's child, and records how each one ends."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from wagwalsh.training.spec import TrainingSpec
from wagwalsh_service.children.child import P, Result, child_threads
from wagwalsh_service.children.messages import relayed_progress
from wagwalsh_service.datasets.catalog import read_dataset
from wagwalsh_service.datasets.tasks import TableFile
from wagwalsh_service.errors import (
    DiskFullError,
    InvalidRequestError,
    StoreUnavailableError,
    UnavailableError,
)
from wagwalsh_service.http.problems import describe
from wagwalsh_service.services import Services
from wagwalsh_service.storage.tables import model_file_key
from wagwalsh_service.worker import tasks
from wagwalsh_service.worker.attempt import Attempt, SupersededError, set_queued_stage
from wagwalsh_service.worker.warm_child import WarmChild

logger = logging.getLogger(__name__)

WATCH_SECONDS = 0.2
RETRY_SECONDS = 1
REQUEUE_SECONDS = 5
STORE_TIMEOUT_SECONDS = 600
# The errors to wait out. A full disk fails a job, but its start and its failure must be recorded.
OUTAGE = (UnavailableError,)
OUTAGE_OR_FULL_DISK = (UnavailableError, DiskFullError)


class Executor:
    def __init__(self, services: Services, api_pid: int | None) -> None:
        """`api_pid` is the API process that shares this worker's cores, if one does."""
        self._services = services
        self._warm = WarmChild(services.settings, api_pid, self._store_progress)
        self._lock = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None
        self._attempt: Attempt | None = None
        self._progress: tuple[str, int, int] | None = None
        self.job_id: str | None = None

    async def run(self, job_id: str) -> None:
        """Return when the job has ended or is someone else's. After `stop`, never return."""
        async with self._lock:
            if not self._services.stopping:
                self.job_id = job_id
                self._task = asyncio.create_task(self._run(job_id))
                await asyncio.wait([self._task])
                self.job_id = None
                await asyncio.to_thread(self._services.notices.send)
            if self._services.stopping:
                # Leave the workflow pending, so that another worker recovers it.
                await asyncio.Event().wait()

    async def stop(self) -> None:
        self._services.stopping = True
        if self._task is not None:
            self._task.cancel()
            await asyncio.wait([self._task])
        self._warm.close()
        if self._attempt is not None:
            with suppress(SupersededError, UnavailableError, DiskFullError, TimeoutError):
                async with asyncio.timeout(REQUEUE_SECONDS):
                    await asyncio.to_thread(self._attempt.requeue)
                logger.info("Job handed back", extra={"job_id": self._attempt.job.id})

    async def _run(self, job_id: str) -> None:
        with suppress(SupersededError):
            if not self._warm.is_ready:
                await asyncio.to_thread(
                    set_queued_stage, self._services, job_id, "preparing the worker"
                )
                await self._warm.ready()
            self._attempt = attempt = await _retry(
                OUTAGE_OR_FULL_DISK, Attempt, self._services, job_id
            )
            logger.info("Job started", extra={"job_id": job_id, "kind": attempt.job.kind})
            status = "succeeded"
            try:
                await self._work_until_stopped(attempt)
            except SupersededError as error:
                status = str(error)
            except Exception as error:
                status = "failed"
                await _retry(OUTAGE_OR_FULL_DISK, attempt.fail, describe(error)[1])
            logger.info("Job ended", extra={"job_id": job_id, "status": status})
        self._attempt = None

    async def _work_until_stopped(self, attempt: Attempt) -> None:
        self._progress = None
        limit = attempt.job.time_limit_seconds
        pending = [
            asyncio.create_task(self._work(attempt)),
            asyncio.create_task(self._watch(attempt)),
        ]
        try:
            await asyncio.wait(pending, timeout=limit, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in pending:
                task.cancel()
            outcome, watched = await asyncio.gather(*pending, return_exceptions=True)
        if outcome is None:
            return
        for error in (outcome, watched):
            if isinstance(error, Exception):
                raise error
        raise InvalidRequestError(
            f"The job was stopped at its time limit of {limit:g} s. "
            "Raise `time_limit_seconds`, or ask for less work."
        )

    async def _watch(self, attempt: Attempt) -> None:
        """Write progress, until the job is cancelled or taken over."""
        written = None
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            # The work goes on during a database outage.
            with suppress(UnavailableError, DiskFullError):
                await asyncio.to_thread(attempt.check)
                if (progress := self._progress) and progress != written:
                    await asyncio.to_thread(attempt.report, *progress)
                    written = progress

    async def _work(self, attempt: Attempt) -> None:
        services, job = self._services, attempt.job
        with services.scratch.folder() as folder:
            dataset = await _retry(OUTAGE, read_dataset, services, job.dataset_id)
            path = await _retry(OUTAGE, services.store.fetch, dataset.table_key, folder)
            table = TableFile(path, dataset.table_sha256)
            if job.model_id is None:
                file, held_out = folder / "model.safetensors", folder / "held-out.csv"
                spec, n_jobs = TrainingSpec(**job.spec), child_threads(services.settings)
                info = await self._warm.run(
                    tasks.fit, relayed_progress, table, spec, dataset.sha256, n_jobs, file, held_out
                )
                await _retry(OUTAGE, attempt.publish_model, info, file, held_out)
            else:
                key = model_file_key(job.model_id)
                file = await _retry(OUTAGE, services.store.fetch, key, folder)
                summary = await self._warm.run(
                    tasks.score, relayed_progress, table, job.spec, file, folder
                )
                await _retry(OUTAGE, attempt.publish_scores, summary, folder)

    def _store_progress(self, stage: str, done: int, total: int) -> None:
        self._progress = (stage, done, total)


async def _retry(
    transient: tuple[type[Exception], ...],
    call: Callable[P, Result],
    *args: P.args,
    **kwargs: P.kwargs,
) -> Result:
    """Make a blocking call on a thread, again and again while it raises a `transient` error."""
    deadline = time.monotonic() + STORE_TIMEOUT_SECONDS
    while True:
        try:
            return await asyncio.to_thread(call, *args, **kwargs)
        except transient as error:
            # Only the store has a deadline: without the database no failure could be recorded.
            if isinstance(error, StoreUnavailableError) and time.monotonic() > deadline:
                raise
            logger.warning("A job is waiting. %s", error)
            await asyncio.sleep(RETRY_SECONDS)
