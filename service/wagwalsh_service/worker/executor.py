"""Runs jobs in the worker's child, and records how each one ends."""

import asyncio
import logging
from contextlib import suppress

from wagwalsh_service.errors import DiskFullError, InvalidRequestError, UnavailableError
from wagwalsh_service.http.problems import describe
from wagwalsh_service.services import Services
from wagwalsh_service.worker.attempt import Attempt, SupersededError, set_queued_stage
from wagwalsh_service.worker.context import JobContext
from wagwalsh_service.worker.outages import OUTAGE_OR_FULL_DISK, retry
from wagwalsh_service.worker.runs import RUNS
from wagwalsh_service.worker.time_left import TimeLeft
from wagwalsh_service.worker.warm_child import WarmChild

logger = logging.getLogger(__name__)

WATCH_SECONDS = 0.2
REQUEUE_SECONDS = 5


class Executor:
    def __init__(self, services: Services, api_pid: int | None) -> None:
        """`api_pid` is the API process that shares this worker's cores, if one does."""
        self._services = services
        self._warm = WarmChild(services.settings, api_pid, self._store_progress)
        self._lock = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None
        self._attempt: Attempt | None = None
        self._progress: tuple[str, int, int] | None = None
        self._time_left = TimeLeft()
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
            self._attempt = attempt = await retry(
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
                await retry(OUTAGE_OR_FULL_DISK, attempt.fail, describe(error)[1])
            logger.info("Job ended", extra={"job_id": job_id, "status": status})
        self._attempt = None

    async def _work_until_stopped(self, attempt: Attempt) -> None:
        self._progress, self._time_left = None, TimeLeft()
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
                # An outcomes job counts each of its stages afresh.
                left = None if attempt.job.kind == "outcomes" else self._time_left.seconds()
                if self._progress and (progress := (*self._progress, left)) != written:
                    await asyncio.to_thread(attempt.report, *progress)
                    written = progress

    async def _work(self, attempt: Attempt) -> None:
        with self._services.scratch.folder() as folder:
            await RUNS[attempt.job.kind](JobContext(self._services, attempt, self._warm, folder))

    def _store_progress(self, stage: str, done: int, total: int) -> None:
        self._progress = (stage, done, total)
        self._time_left.add(done, total)
